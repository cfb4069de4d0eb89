"""Tell whether a command is a check, of what kind, and over which tests."""

import posixpath
import re

from msgspec import Struct

from jevk.kernel.support.tables import Table
from jevk.points._shared.shell import Command, parse
from jevk.points._shared.turn.source import FILES

RUNNERS = Table(__file__, "runners.toml", then=r"(?!\S)")

_WRAPPER_WORDS = 8  # How far into a command a runner is looked for, behind a wrapper that nobody listed.
_WORDS = 60
_INLINE = ("-c", "-e", "-r", "--eval", "-p")
_QUOTING = (
    "-Command",
    "--command",
    "--cmd",
    "--run",
)  # After these, as after a script, a word may be a whole command.
_EVERYTHING = re.compile(
    r"[./]*(?:\.\.\.|tests?|specs?|src|lib|run|discover|all|\S+\.(?:sln|csproj))?/?(?::all)?"
)


class Runner(Struct, frozen=True):
    kind: str  # "test", "types", "lint", "build", "any" (the project's own mix) or "run".
    family: str = ""
    selection: frozenset[str] = frozenset()  # Empty for all that the runner would find.


def script_of(command: Command) -> str:
    """The file that the command runs, if it is one of the project's own."""
    if RUNNERS["interpreters"].fullmatch(command.program):
        inline = any(word in _INLINE for word in command.args)
        return "" if inline else next((word for word in command.args if "." in word and word[0] != "-"), "")
    return command.argv[0] if command.argv and "/" in command.argv[0] else ""


def inline_code(command: Command) -> str:
    if script_of(command) or not RUNNERS["interpreters"].fullmatch(command.program):
        return ""
    return command.stdin or "\n".join(command.args)


def is_bystander(command: Command) -> bool:
    """It checks nothing, even if it prints a runner's summary."""
    # `bin/test` and `pdm run test` are the project's own, not the shell's `test`.
    own = command.program == "test" and ("/" in command.argv[0] or _managed(command))
    listed = not command.program or (RUNNERS["bystanders"].fullmatch(command.program) and not own)
    return bool(listed or any(map(RUNNERS["idle"].fullmatch, command.args[:_WORDS])))


def runner_of(command: Command, code: str) -> Runner | None:
    """`code` is the script that the command runs, where that is known."""
    words = [command.program]
    for word in command.args[:_WORDS]:
        handed = words[-1] in _QUOTING or (len(words) == 1 and "/" in command.argv[0])
        words += word[:200].split() if handed else [word[:200]]
    if "rtk" in command.wrappers and words[0] in ("test", "lint", "err") and words[1:]:
        words = words[1:]  # The name of an output filter, in front of the command.
    if words == ["test"] and command.place:  # For an image's entry point, which is then a test runner.
        return Runner("test")
    if "--check" not in words and words[0] == command.program and is_bystander(command):
        return None
    for start, word in enumerate(words[:_WRAPPER_WORDS]):
        if RUNNERS["acquiring"].fullmatch(word):
            return None
        name = posixpath.basename(word)
        if runner := _listed([name, *words[start + 1 :]]):
            return runner
        if word in _INLINE and inline_code(command):
            break
    return _own_script(command, code)


def matches(command: Command, wanted: str) -> bool:
    """Is this the wanted command, perhaps behind a wrapper or with more options?"""
    return any(_words(each) <= _words(command) for each in parse(wanted).commands[-1:])


def _words(command: Command) -> set[str]:
    return {command.program, *(word.removeprefix("./").rstrip("/") for word in command.args)} - {"run"}


def _managed(command: Command) -> bool:
    """It runs in the project's environment, as with `uv run` or `python -m`."""
    return not command.place and any(re.search("python|run$|exec$", name) for name in command.wrappers)


def _listed(words: list[str]) -> Runner | None:
    line = " ".join(words)
    for key in RUNNERS.data["runners"]:
        if found := RUNNERS[f"runners.{key}"].match(line):
            kind, _, family = key.partition("-")
            return _runner(kind, family, words[found[0].count(" ") + 1 :], line)
    family = next((key for key in RUNNERS.data["tasks"] if RUNNERS[f"tasks.{key}"].fullmatch(words[0])), None)
    if family is None or (len(words) > 1 and RUNNERS["acquiring"].fullmatch(words[1]) and family != "jvm"):
        return None
    if words[0] in ("make", "just", "ninja") and "-n" in words:  # A dry run.
        return None
    tasks = [word for word in words[1:] if not word.startswith("-") and "=" not in word]
    for kind in RUNNERS.data["task_names"]:
        if task := next(filter(RUNNERS[f"task_names.{kind}"].fullmatch, tasks), None):
            part = [task] if re.search(r"\w[:_-]\w", task) and not re.search("all|ci|cov|run", task) else []
            return _runner(kind, family.replace("any", ""), part + words[words.index(task) + 1 :], line)
    default_target = words[0] in ("make", "gmake", "ninja") and (not tasks or words[-2] in ("-C", "-j"))
    return Runner("build") if default_target else None


def _own_script(command: Command, code: str) -> Runner | None:
    script = script_of(command)
    name = posixpath.basename(script) or command.program
    if RUNNERS["chores"].fullmatch(name):
        return None
    if not script and code:
        if not FILES["shell.loading"].search(code):
            return None
    elif not script and not _managed(command):
        return None
    stem = re.sub(r"\.\w+$", "", name).lower()
    rest = command.argv[command.argv.index(script) + 1 :] if script else command.args
    if rest[:1] == ("test",) or re.search(r"(?:^|/)(?:tests?|spec)/(?:run|runner|all|index)\.\w+$", script):
        return _runner("test", "", list(rest), command.line)
    if re.search(r"(?:^|run|[_.-])(?:tests?|specs?)(?:$|[_.:-])", stem):
        whole = re.fullmatch(r"(?:run|all|unit)?[_-]?tests?", stem)
        return _runner("test", "", [*([] if whole else [script]), *rest], command.line)
    kind = next(
        (key for key in RUNNERS.data["task_names"] if RUNNERS[f"task_names.{key}"].fullmatch(stem)), "run"
    )
    return Runner(kind) if kind != "test" else Runner("run")


def _runner(kind: str, family: str, arguments: list[str], line: str) -> Runner:
    if kind != "test":
        return Runner(kind, family)
    if RUNNERS["build_only"].search(line):
        return Runner("build", family)
    selection = set()
    for before, word in zip(["", *arguments], arguments, strict=False):
        option, _, value = word.partition("=")
        picked = RUNNERS["selecting"].fullmatch(before) or (before == "-p" and family == "rust")
        setting = word.startswith("-") or value or word.isdigit() or RUNNERS["valued"].fullmatch(before)
        if RUNNERS["excluding"].fullmatch(before) or RUNNERS["excluding"].fullmatch(option):
            selection.add("not all")
        elif value and RUNNERS["selecting"].fullmatch(option):
            selection.add(value)
        elif picked or not setting:
            selection.add(word)
    return Runner(kind, family, frozenset(word for word in selection if not _EVERYTHING.fullmatch(word)))
