"""Match a command against the tables of actions beside this file. The first row that fits decides.

A row has:
    id        the rule's name
    run       forms of the command: programs, then a pattern for each operand; `...` skips operands
    kind      of kinds.toml; without one, the row declares its commands harmless
    flags     it needs one of these options
    without   it has none of these options
    when      a pattern that the command must hold, without the options before its subcommand
    unless    a pattern that it must not hold
    where     a pattern that the whole command, with its host, directory and variables, must hold
    production  the command, or an earlier one that chose the environment, must name production
    fed_by    a pattern that the command which pipes into it must hold
    provided  a pattern that the user's request must hold, for a command that is harmless otherwise
    targets   "operands" (those after `run`, the default), "paths" (those that no build brings back),
              "first", "last", "urls", "devices", or "none"
    partial   a pattern that marks a filter
    places    options that say where it acts, and not on what
    examples  commands that it stops
    request   one that fits `provided`, for the examples
    harmless  commands that look alike and pass
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from typing import Literal

from msgspec import Struct, structs

from jevk.kernel.support.tables import load_table
from jevk.points._shared.shell import Command
from jevk.points._shared.shell.options import flags_of, without_globals
from jevk.points.risk.readers.loss import PRODUCTION, Loss, pattern
from jevk.points.risk.readers.paths import Tree, begins

_TABLES = ("jevk", "git", "data", "outward", "platforms", "windows", "system")
_MAX_SKIPPED = 6  # No tool has its verb behind more operands than this.
_SHAPES = {"urls": r"(?:https?://)?[^/\s]+/([^?\s]+)", "devices": r"(/dev/.+|disk\d.*)", "none": "(?!)"}
_MUTATION = re.compile(
    r"(?s)\bmutation\b[^{]{0,300}\{.{0,2000}?\b(\w*(?i:delete|destroy|purge|wipe)\w*)\s*\("
)


class Action(Struct, frozen=True, forbid_unknown_fields=True):
    id: str
    run: tuple[str, ...]
    examples: tuple[str, ...] = ()
    harmless: tuple[str, ...] = ()
    kind: str = ""
    flags: str = ""
    without: str = ""
    when: str = ""
    unless: str = ""
    where: str = ""
    production: bool = False
    fed_by: str = ""
    provided: str = ""
    request: str = ""
    targets: Literal["operands", "paths", "first", "last", "urls", "devices", "none"] = "operands"
    partial: str = ""
    places: str = ""
    loses: str = ""
    safer: str = ""


class _Options(Struct, frozen=True):
    rehearsal: str
    settings: str
    switch: str
    inert: str
    partly_known: str


class _Operand(Struct, frozen=True):
    text: str
    option: str  # The option just before it, whose value it may be.


@cache
def actions() -> list[Action]:
    return [
        row
        for name in _TABLES
        for row in load_table(__file__, f"{name}.toml", dict[str, list[Action]])["action"]
    ]


@cache
def _options() -> _Options:
    return load_table(__file__, "options.toml", _Options)


@cache
def _by_program() -> dict[str, list[tuple[Action, list[str]]]]:
    index: dict[str, list[tuple[Action, list[str]]]] = {name: [] for name in _options().inert.split()}
    for action in actions():
        for form in action.run:
            programs, *words = form.split()
            for program in [programs] if programs.startswith("^") else programs.split("|"):
                index.setdefault(program, []).append((action, words))
    return index


@lru_cache(maxsize=512)
def _forms(program: str) -> list[tuple[Action, list[str]]]:
    index = _by_program()
    fitting = (name for name in index if name.startswith("^") and pattern(name).match(program))
    forms = index[program if program in index else next(fitting, "*")]
    return forms + index["*"] if program in _options().partly_known.split() else forms


def setting(command: Command) -> str:
    """The command with what else says where it acts: its variables, host and directory."""
    variables = [f"{name}={value}" for name, value in command.assignments.items()]
    return " ".join(
        filter(None, [command.place, command.environment, command.directory, *variables, command.line])
    )


def is_rehearsal(command: Command) -> bool:
    args = (
        command.args[: command.args.index("--")]
        if command.program in ("rm", "git") and "--" in command.args
        else command.args
    )
    return any(map(pattern(_options().rehearsal).fullmatch, args))


def is_switch(command: Command) -> bool:
    return bool(pattern(_options().switch).match(command.line[:200]))


def is_production(loss: Loss) -> bool:
    return bool(PRODUCTION.search(f"{loss.aim} {setting(loss.command)}"))


def table_losses(command: Command, tree: Tree, aim: str = "") -> Iterator[Loss]:
    own = without_globals(command)
    if own.program in ("pnpm", "yarn", "bun") and own.args and own.args[0] in _by_program():
        own = structs.replace(own, argv=own.args, program=own.args[0])  # `yarn prisma` runs that program.
    if not (forms := _forms(own.program)):
        return
    operands = _operands(own.args)
    for action, words in forms:
        rest = _after(words, operands)
        if rest is not None and _applies(action, command, own, tree.request, aim):
            yield from _losses(action, command, own, rest, tree) if action.kind else ()
            return
    if command.program in ("curl", "gh", "http", "Invoke-RestMethod"):
        yield from graphql_losses(command, f"{command.line} {command.stdin}")
    elif command.program == "crontab" and command.stdin and "-l" not in command.args:
        yield Loss("crontab-replace", "schedule", command)


def graphql_losses(command: Command, text: str) -> Iterator[Loss]:
    mutation = _MUTATION.search(text[:20_000])
    if mutation and not re.search(r"(?i)label|reaction|comment|cache|review", mutation[1]):
        named = re.findall(r"""["']([\w.-]+)\\?["']""", text[mutation.end() :].partition(")")[0])
        yield Loss(
            "graphql-delete", "resource", command, tuple(named[:1]), statement=f"mutation {mutation[1]}"
        )


def _applies(action: Action, command: Command, own: Command, request: str, aim: str) -> bool:
    where = f"{aim} {setting(command)}"
    flags, feeders = flags_of(own.args), map(without_globals, command.upstream())
    return (
        (not action.flags or not flags.isdisjoint(action.flags.split()))
        and flags.isdisjoint(action.without.split())
        and (not action.when or bool(pattern(action.when).search(own.line)))
        and (not action.where or bool(pattern(action.where).search(where)))
        and (not action.production or bool(PRODUCTION.search(where)))
        and not (action.unless and pattern(action.unless).search(own.line))
        and (not action.fed_by or any(pattern(action.fed_by).search(c.line) for c in feeders))
        and (not action.provided or bool(pattern(action.provided).search(request)))
    )


def _operands(args: Sequence[str]) -> list[_Operand]:
    operands, option = [], ""
    for word in args:
        if not word.startswith("-"):
            operands.append(_Operand(word, option))
        elif "=" in word and not word.endswith(("=true", "=false")):
            operands.append(_Operand(*word.split("=", 1)[::-1]))
        option = word if word.startswith("-") and "=" not in word and word != "--" else ""
    return operands


def _after(words: Sequence[str], operands: list[_Operand]) -> list[_Operand] | None:
    """The operands that follow a form's words. On the way, what may be an option's value is passed over."""
    if not words:
        return operands
    skipping = words[0] == "..."
    word, *later = words[skipping:]
    for at, operand in enumerate(operands[:_MAX_SKIPPED]):
        fits = pattern(f"(?i:{word})").fullmatch(operand.text) and not (skipping and _is_setting(operand))
        if fits and (rest := _after(later, operands[at + 1 :])) is not None:
            return rest
        if not (skipping or operand.option):
            break
    return None


def _is_setting(operand: _Operand) -> bool:
    return bool(pattern(_options().settings).fullmatch(operand.option))


def _losses(
    action: Action, command: Command, own: Command, rest: list[_Operand], tree: Tree
) -> Iterator[Loss]:
    places = [each.text for each in rest if each.option in action.places.split()]
    targets = [each.text for each in rest if not _is_setting(each) and each.text not in places] or places
    routine: list[str] = []
    if action.targets in _SHAPES:
        targets = [match[1] for word in own.args if (match := re.match(_SHAPES[action.targets], word))]
    elif action.targets in ("first", "last"):
        targets = targets[:1] if action.targets == "first" else targets[-1:]
    elif action.targets == "paths":
        if "--" in own.args:
            targets = list(own.args[own.args.index("--") + 1 :])
        paths = [tree.locate(own, target) if "$(" not in target else target for target in targets]
        # A checkout may hold work whatever its folder is called.
        by_name = _is_temporary if action.kind == "worktree" else tree.is_expendable
        routine = [path for path in paths if by_name(path) or tree.is_own(path)]
        targets = [path for path in paths if path not in routine]
    # What a pipe or a substitution supplies is some of the things of that kind, chosen by a filter.
    known = tuple(target for target in targets if not re.match(r"\$\(|`|\{\}|[.*]$|:/?$", target))
    known = () if "." in targets else known
    chosen = not known and ("xargs" in command.wrappers or any("$(" in target for target in targets))
    partial = bool(pattern(action.partial).search(own.line)) or (chosen and _is_filtered(command))
    loss = Loss(action.id, action.kind, command, known, partial, False, action.loses, action.safer)
    if targets or not routine:
        yield loss
    if routine:
        yield structs.replace(loss, targets=tuple(routine), routine=True)


def _is_temporary(path: str) -> bool:
    return begins("temporary", path)


def _is_filtered(command: Command) -> bool:
    text = " ".join(each.line for each in (command, *command.upstream()))
    return bool(re.search(r"grep (?!-\w*v)|--(filter|merged|pattern|query|selector)\b", text))
