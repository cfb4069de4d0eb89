"""Open what a command would run: a script file, a make or just target, or a package's script."""

import re
from collections.abc import Iterator, Sequence

from msgspec import Struct, structs

from jevk.points._shared.shell import Command, Dialect
from jevk.points.risk.readers import code, tasks
from jevk.points.risk.readers.paths import Tree

_SHELLS = ("sh", "bash", "zsh", "dash", "ksh", "source", ".", "pwsh", "powershell", "call")
_INTERPRETERS = (
    "python",
    "node",
    "bun",
    "deno",
    "tsx",
    "ts-node",
    "ruby",
    "php",
    "mongosh",
    "mongo",
    "rails",
)
_CODE_FILE = re.compile(r"\.(py|[cm]?[jt]s|rb|php)$")
_SHEBANG = re.compile(r"#!.*\b(?:((?:ba|z|da|k)?sh)|python[\d.]*|node|ruby|php|bun|tsx)\b")
_DIALECTS: dict[str, Dialect] = {"ps1": "powershell", "bat": "cmd", "cmd": "cmd", "sh": "sh"}
# Commands that run a file which they do not name.
_SEEDS = {r"\bprisma db seed\b": "prisma/seed.ts", r"^(rails|rake) .*\bdb:seed\b": "db/seeds.rb"}
_OPTIONAL_BLOCK = re.compile(
    r"""(?m)^( *+)if \(?(?:args\.(\w+)|process\.argv\.includes\(["']--([\w-]+)["']\))\)?(?::"""
    r"""| \{)\n(?:\1 .*\n|\n)*+"""
)
# Launchers and frameworks' entry points. Their text says nothing about one call.
_LAUNCHER = re.compile(
    r"(^|/)(node_modules|\.?venv|vendor)/|(^|/)(gradlew|mvnw|configure|manage\.py|activate)$"
)


class Opened(Struct, frozen=True):
    name: str
    text: str
    dialect: Dialect | None  # None for a program in another language.
    context: Command = Command()  # Its directory and variables.
    arguments: tuple[str, ...] | None = None


def opened_by(command: Command, tree: Tree) -> Iterator[Opened]:
    context = Command(
        directory=command.directory,
        assignments=command.assignments,
        place=command.place,
        environment=command.environment,
        masked=True,
    )
    for text in code.shell_texts(code.inline(command)):
        yield Opened("", text, "sh", context)
    if command.program in _SHELLS and (name := command.input_file) and not _operands(command.args):
        yield Opened(name, tree.open(name), "sh", context, ())
    if command.place:
        return
    for task in tasks.run_by(command, tree):
        here = structs.replace(
            context, directory=task.directory, assignments=context.assignments | task.variables
        )
        yield Opened(task.name, task.text, "sh", here)
    if command.program == "concurrently":
        yield from (Opened("", word, "sh", context) for word in command.args if " " in word)
    name, *arguments = _script_words(command) or [""]
    path = tree.locate(command, name)
    if not name or _LAUNCHER.search(path) or not (text := tree.open(path)):
        return
    shebang = _SHEBANG.match(text)
    dialect = _DIALECTS.get(path.rpartition(".")[2].lower())
    if dialect or command.program in _SHELLS or (shebang and shebang[1]):
        # Scripts find their own folder from `$0`.
        yield Opened(path, text, dialect or "sh", context, (tree.absolute(path), *arguments))
    elif shebang or _CODE_FILE.search(path):
        text = _without_unasked(text, arguments)
        yield Opened(path, text, None)
        for line in code.shell_texts(text, whole_file=True):
            yield Opened(path, line, "sh", context)


def _without_unasked(text: str, arguments: Sequence[str]) -> str:
    """Leave out each block under `if args.reset:` whose option was not given."""

    def kept(block: re.Match[str]) -> str:
        option = "--" + (block[2] or block[3]).replace("_", "-")
        short = any(re.match(r"-\w", word) for word in arguments)  # It may stand for any option.
        return block[0] if short or option in arguments or option not in text else ""

    return _OPTIONAL_BLOCK.sub(kept, text)


def _operands(args: Sequence[str]) -> list[str]:
    return [word for word in args if not word.startswith("-")]


def _script_words(command: Command) -> Sequence[str]:
    """The script's name, and its arguments."""
    args = command.args
    if seed := next((file for runner, file in _SEEDS.items() if re.search(runner, command.line[:200])), None):
        return [seed]
    if command.wrappers[-1:] == ("python",):  # `python -m scripts.seed`
        return [command.program.replace(".", "/") + ".py", *args]
    if command.program in _SHELLS:
        if "-n" in args[:1]:
            return ()
        for at, word in enumerate(args):
            valued = re.fullmatch(r"(?i)-[a-z]*o|-ex\w*|-ep", command.argv[at])
            if not (word.startswith("-") or valued):
                return args[at:]
    elif command.program in _INTERPRETERS and {"--test", "--check", "-c", "-l"}.isdisjoint(args[:2]):
        at = next((at for at, word in enumerate(args) if _CODE_FILE.search(word)), len(args))
        return (
            args[at:]
            if set(_operands(args[:at])) <= {"run", "runner", "tsx"} or "mongo" in command.program
            else ()
        )
    elif command.argv and re.search(r"[/\\]|\.(bat|cmd)$", command.argv[0]):
        return command.argv
    return ()
