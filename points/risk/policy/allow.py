"""What ends a question: a pattern of `allow`, which must account for the whole command, or `jevk allow`."""

import posixpath
import re
import shlex
from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import lru_cache

from jevk.points._shared.shell import Command
from jevk.points.risk.policy.patterns import GLOB, Pattern, runs_as
from jevk.points.risk.policy.words import Words, program_words, words_of
from jevk.points.risk.readers import Loss, kinds
from jevk.points.risk.readers.loss import PRODUCTION
from jevk.points.risk.reasons import command_text

_UNKNOWN = re.compile(r"[$`]|\.\.(/|$)")  # Such a path may lead anywhere.
_SQL_VERB = re.compile("drop|truncate|delete|update")
_pattern = lru_cache(maxsize=4096)(Pattern)


def allows(entries: Sequence[str], loss: Loss) -> bool:
    return any(entry.strip().lower() == loss.rule or _covers(_pattern(entry), loss) for entry in entries)


def exact_rule(loss: Loss, folder: str) -> str:
    """The rule that `jevk allow` adds. Whatever changes what the command takes makes it another rule."""
    command = loss.command
    line = " | ".join(map(_quoted, reversed([command, *command.upstream()])))
    facts = {
        "in": "" if folder == "." else folder,
        "on": command.place,
        "with": command.environment,
        "after": loss.aim,
        "from": loss.source,
        "running": "" if loss.statement in command.line else loss.statement,
        "taking": ", ".join(target for target in loss.targets if target not in command.line),
    }
    details = "; ".join(f"{name} {fact}" for name, fact in facts.items() if fact)
    return f"{loss.rule}: {line}" + f" ({details})" * bool(details)


def _quoted(command: Command) -> str:
    variables = [f"{name}={shlex.quote(value)}" for name, value in command.assignments.items()]
    words = [*variables, *map(shlex.quote, command.argv)]
    return " ".join([*words, *(f"{'>>' if each.append else '>'} {each.path}" for each in command.writes)])


def _covers(pattern: Pattern, loss: Loss) -> bool:
    if loss.catastrophe or loss.kind == "guard":  # Neither a wildcard nor a script's name says so much.
        return not GLOB.search(pattern.text) and _is_whole(pattern, loss.command, loss.targets)
    if loss.caller and _is_whole(pattern, loss.caller, ()):
        return True
    if not (_is_whole(pattern, loss.command, loss.targets) and _fits_statement(pattern, loss)):
        return False
    # Every lost path must fit too, so `rm -r out*` allows neither `out/../src` nor `cd /etc; rm -r out`.
    words = [*map(posixpath.normpath, pattern.text.split()), *(w for c in pattern.commands for w in c.args)]
    return all(
        any(
            path == word or (fnmatchcase(path, word) and (word == "*" or not _UNKNOWN.search(path)))
            for word in words
        )
        for path in (loss.targets if kinds()[loss.kind].files else ())
    )


def _is_whole(pattern: Pattern, command: Command, targets: Sequence[str]) -> bool:
    if len(pattern.commands) > 1:
        return False
    if pattern.commands and pattern.commands[0].place:
        return _has_same_words(pattern.commands[0], command)
    if pattern.text != "*" and _acts_elsewhere(command, pattern):
        return False
    # A wildcard that names what is lost stays within one word: `tmp*` does not take in `tmp main`.
    globs = [word for word in pattern.text.split()[1:] if word != "*" and GLOB.search(word)]
    operands = [word for word in command.args if not word.startswith("-")]
    # In `terraform destroy*`, it only stands for the rest of the line.
    matched = ((word, glob) for glob in globs for word in operands if fnmatchcase(word, glob))
    names_loss = any(word != glob.rstrip("*") or word in targets for word, glob in matched)
    if not names_loss and fnmatchcase(command_text(command), pattern.text):
        return True
    return any(_has_same_words(wanted, command) for wanted in pattern.commands)


def _fits_statement(pattern: Pattern, loss: Loss) -> bool:
    """`drop table tmp_*` does not take in `drop table tmp_a; drop table users`."""
    words = [
        word if word == "*" else word.lstrip("*") for word in re.findall(r"[\w.*?-]+", pattern.text.lower())
    ]
    verb = "".join(loss.statement.lower().split()[:1])
    if verb not in words:
        return not (loss.statement and any(_SQL_VERB.fullmatch(word) for word in words))
    after = words[words.index(verb) :]
    return all(any(fnmatchcase(target.lower(), word) for word in after) for target in loss.targets)


def _acts_elsewhere(command: Command, pattern: Pattern) -> bool:
    """On another machine or on production, of which the pattern says nothing. A local container is here."""
    remote = command.place and not any(name.startswith(("docker", "podman")) for name in command.wrappers)
    setting = " ".join([command.place, command.environment, *command.assignments.values()])
    return bool(remote or (PRODUCTION.search(setting) and not PRODUCTION.search(pattern.text)))


def _has_same_words(wanted: Command, command: Command) -> bool:
    """The same options in any order and spelling, and the same operands."""
    if not (
        fnmatchcase(program_words(command)[0], program_words(wanted)[0])
        and runs_as(wanted, command)
        and len(wanted.writes) == len(command.writes)
        and all(fnmatchcase(a.path, b.path) for a, b in zip(command.writes, wanted.writes, strict=True))
    ):
        return False
    said, given = words_of(wanted), words_of(command)
    fitting = [
        [fnmatchcase(f"{a.name}={a.value}", f"{b.name}={b.value}") for b in said.options]
        for a in given.options
    ]
    globs = [each.text for each in said.operands]
    return (
        (all(map(any, fitting)) or "*" in globs)
        and all(any(row[at] for row in fitting) for at in range(len(said.options)))
        # What follows an unknown option may be its value, so it must not change places with another.
        and all(each.following is None or _follows(given, each.name, each.following) for each in said.options)
        and _operands_fit([each.text for each in given.operands], globs)
    )


def _follows(given: Words, option: str, glob: str) -> bool:
    return any(each.after == option and fnmatchcase(each.text, glob) for each in given.operands)


def _operands_fit(operands: Sequence[str], globs: Sequence[str]) -> bool:
    """A word with a wildcard may stand for several operands, as it would in a shell."""
    reached = {0}  # How many of the globs the operands so far can have used.
    for operand in operands:
        spellings = {operand, posixpath.normpath(operand)}
        repeated = {at - 1 for at in reached if at and GLOB.search(globs[at - 1])}
        candidates = (at for at in reached | repeated if at < len(globs))
        reached = {at + 1 for at in candidates if any(fnmatchcase(each, globs[at]) for each in spellings)}
    return len(globs) in reached
