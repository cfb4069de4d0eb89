"""Walk tree-sitter's tree of a PowerShell text. Aliases and short parameters get their full names."""

import re
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache

import tree_sitter_powershell
from msgspec import Struct
from msgspec.structs import replace
from tree_sitter import Language, Node, Parser

from jevk.kernel.support.tables import load_table
from jevk.points._shared.shell.cmd import Run
from jevk.points._shared.shell.script import Command, Limit, Write
from jevk.points._shared.shell.words import source

MAX_CODE = 50_000  # Characters outside strings.
_CACHED_CHARACTERS = 30_000
_POWERSHELL = Language(tree_sitter_powershell.language())

# The grammar fails on many words that native programs take, such as `--name=x` and `$dir\file`.
# So those words, and all strings, are replaced with a numbered string before it sees them.
_BARE = r"""[^\s'"|;(){}&<>]"""
_LIFTED = re.compile(
    r"""(?P<gone><\#.*?(?:\#>|\Z)|(?<!\S)\#[^\n]*+|`\r?\n|[\d*]?>&\d|[\d*]?>\s*\$null\b)"""
    r"""|@'\r?\n.*?(?:\n'@|\Z)|@"\r?\n.*?(?:\n"@|\Z)|'(?:[^']|'')*+'|"(?:`.|""|\$\((?:[^()]"""
    r"""|\([^()]*+\))*+\)|[^"`])*+\""""
    rf"""|(?:^|(?<=[\n;|{{(])|(?<=&&))[ \t]*+(?P<program>[A-Za-z.][\w.]*+/{_BARE}*+)"""
    rf"""|(?<=[ \t,])(?:--(?!\$)|-\w++[:=]|-[A-Za-z]++\d|~|\$[\w:]++[\\/]|\w++@\{{\w++\}}"""
    rf"""|(?:[\w.*\\/:-]++ ?,[ \t]*+)++"""
    rf"""|\d[\d.]*+[a-z/:-]){_BARE}*+""",
    re.DOTALL,
)
_NUMBERED = re.compile(r"'(\d+)'")
_VARIABLE = re.compile(r"`(.)|\$\{?((?:env:)?\w+)\}?(\.FullName)?", re.IGNORECASE | re.DOTALL)
_HOLDS_COMMANDS = (
    "script_block_expression",
    "parenthesized_expression",
    "sub_expression",
    "array_expression",
)
_START_OPTION = re.compile(r"(?i)-(FilePath|ArgumentList|Args|Wait|NoNewWindow|PassThru|Verb)|RunAs")
_DELETES = re.compile(r"(?i)\[(?:system\.)?io\.(?:file|directory)\]::delete\(([^,)]+)")


class _Names(Struct, frozen=True):
    cmdlets: dict[str, str]
    parameters: str
    switches: str


@cache
def _names() -> _Names:
    return load_table(__file__, "powershell.toml", _Names)


@cache
def _cmdlets() -> dict[str, str]:
    return {
        alias.lower(): name
        for name, aliases in _names().cmdlets.items()
        for alias in (name, *aliases.split())
    }


def _tree(text: str) -> tuple[Node, list[str]]:
    """The root, and the strings that were lifted out of the text."""
    lifted: list[str] = []

    def lift(match: re.Match[str]) -> str:
        if match["gone"]:
            return " "
        lifted.append(match["program"] or match[0])
        return "& " * bool(match["program"]) + f"'{len(lifted) - 1}'"

    code = _LIFTED.sub(lift, text)
    if len(code) > MAX_CODE:
        raise Limit(f"it has over {MAX_CODE:,} characters outside strings")
    return Parser(_POWERSHELL).parse(f"{code}\n".encode("utf-8", "replace")).root_node, lifted


_cached_tree = lru_cache(maxsize=2)(_tree)  # An agent runs one script many times, with other arguments.


class PowerShell:
    def __init__(self, run: Run, commands: list[Command], outer: Command) -> None:
        self.doubtful = False  # It may do more than its commands show.
        self._run, self._commands = run, commands
        self._directory = outer.directory
        self._variables = {"psscriptroot": ".", "pwd": "$PWD"}
        self._environment: dict[str, str] = {}
        self._lifted: list[str] = []

    def read(self, text: str, outer: Command) -> None:
        root, self._lifted = (_cached_tree if len(text) <= _CACHED_CHARACTERS else _tree)(text)
        self.doubtful |= root.has_error or "$(" in text
        self._walk(root, outer)

    def _walk(self, node: Node, outer: Command) -> None:
        kind, children = node.type, node.named_children
        if kind == "command":
            self._command(node, outer)
            return
        if kind == "pipeline_chain":
            for stage in children:
                count = len(self._commands)
                self._walk(stage, outer)
                if len(self._commands) > count:
                    outer = replace(outer, piped_from=self._commands[-1], stdin="")
                else:
                    value = self._value(source(stage))
                    outer = replace(
                        outer,
                        piped_from=Command(argv=("echo", *value.split(",")), program="echo"),
                        stdin=value,
                    )
            return
        if kind == "foreach_statement" and len(children) >= 3:
            self._walk(children[-2], outer)
            for value in self._value(source(children[-2])).split(",")[:20]:
                self._variables[source(children[-3])[1:].lower()] = value
                self._walk(children[-1], outer)
            return
        self.doubtful |= kind in ("invokation_expression", "redirection", "function_statement")
        if kind == "invokation_expression" and (call := _DELETES.match(source(node))):
            self._start(["Remove-Item", self._value(call[1]), "-Recurse"], outer)
        for child in children:
            self._walk(child, outer)
        if kind == "assignment_expression":
            name, value = source(children[0]).strip()[1:], self._value(source(children[-1]))
            self.doubtful |= not name.isidentifier()  # A property or a variable of the environment.
            self._variables[name.lower()] = value
            if name.lower().startswith("env:"):
                self._environment[name[4:]] = value

    def _command(self, node: Node, outer: Command) -> None:
        parts = [
            part
            for child in node.children
            for part in (child.children if child.type == "command_elements" else [child])
        ]
        remote = re.match(
            r"(?i)(?:Invoke-Command|icm) .*?-(?:ComputerName|Session|HostName) +(\S+)", source(node)
        )
        outer = replace(outer, place=self._value(remote[1])) if remote else outer
        words = [""]
        for part in parts:
            if part.type == "redirection" and ">" in source(part):
                operator, target = re.split(r"(?<=>)(?!>)", source(part), maxsplit=1)
                path = self._value(target).replace("\\", "/")
                outer = replace(
                    outer, writes=(*outer.writes, Write(path, ">>" in operator, directory=self._directory))
                )
            elif part.type in ("command_argument_sep", "command_invokation_operator"):
                words.append("")
            else:
                words[-1] += source(part)
                for inner in _nested(part):
                    self._walk(
                        inner,
                        outer if inner.type == "script_block_expression" else replace(outer, piped_from=None),
                    )
        self._start([self._value(word) for word in words if word.strip()], outer)

    def _start(self, argv: list[str], outer: Command) -> None:
        if not argv:
            return
        name = _cmdlets().get(argv[0].lower(), argv[0])
        if name == "Invoke-Expression":
            argv = ["pwsh", "-c", " ".join(argv[1:]) or outer.stdin]
        elif name.lower() == "start-process":
            given = [word.replace(",", " ") for word in argv[1:] if not _START_OPTION.fullmatch(word)]
            argv = ["cmd", "/c", *" ".join(given).split()]
        elif name in _names().cmdlets:
            argv = [name, *_arguments(argv[1:])]
        else:
            args = [word for word in argv[1:] if not word.lower().endswith(":$false")]
            argv = [name.replace("\\", "/"), *(_as_posix(word) for word in args)]
        if self._variables.get("whatifpreference", "").lower() == "$true" and "-" in name:
            argv.append("-WhatIf")
        here = replace(outer, directory=self._directory, assignments=outer.assignments | self._environment)
        self._directory = self._run(argv, here)

    def _value(self, text: str) -> str:
        """A word or a simple expression, with its strings put back and known variables filled in."""
        text = text.strip()
        if joined := re.fullmatch(r"(?i)\(?Join-Path +(\S+) +(\S+?)\)?", text):
            return f"{self._value(joined[1])}/{self._value(joined[2])}"
        text = re.sub(r"^@?\(([\s,'\d]*)\)$", r"\1", text)
        pieces = _NUMBERED.split(re.sub(r"\s*,\s*", ",", text))
        return "".join(
            self._unquoted(piece) if at % 2 else self._expanded(piece) for at, piece in enumerate(pieces)
        )[:100_000]

    def _unquoted(self, number: str) -> str:
        text = self._lifted[int(number)] if len(number) < 9 and int(number) < len(self._lifted) else number
        if text.startswith(("@'", '@"')):
            return text[2:-2].strip() if text[1] == "'" else self._expanded(text[2:-2].strip())
        if text.startswith("'"):
            return text[1:-1].replace("''", "'")
        return self._expanded(
            text[1:-1].replace('""', '"') if text.startswith('"') else re.sub(r" ?,\s*", ",", text)
        )

    def _expanded(self, text: str) -> str:
        def value(match: re.Match[str]) -> str:
            return (
                match[1].replace("n", "\n")
                if match[1]
                else self._variables.get(match[2].lower(), match[0])[:10_000]
            )

        return _VARIABLE.sub(value, text)


def _nested(node: Node) -> Iterator[Node]:
    """The parts of an argument that may run something."""
    if node.type in (*_HOLDS_COMMANDS, "invokation_expression", "command"):
        yield node
    else:
        for child in node.named_children:
            yield from _nested(child)


def _arguments(args: Sequence[str]) -> list[str]:
    """Operands first, in the order of `cp`: `-Destination b -Path a -r` becomes `a b -Recurse`."""
    switches = _names().switches.split()
    known = [*_names().parameters.split(), *switches]
    first: list[str] = []
    last: list[str] = []
    options: list[str] = []
    words = iter(args)
    for word in words:
        if not re.match(r"-[A-Za-z]", word):
            first.append(word)
            continue
        short, colon, value = word.partition(":")
        fits = (name for name in known if name.lower().startswith(short.lower()))
        name = next(fits, short)
        if name in switches or re.fullmatch(r"-[rfRF]{2}", name):
            options += [] if value.lower() == "$false" else [name, *[value] * bool(colon)]
        elif name in ("-Path", "-LiteralPath", "-FilePath"):
            first.insert(0, value or next(words, ""))
        elif name in ("-Destination", "-NewName"):
            last.append(value or next(words, ""))
        else:
            options += [name, value or next(words, "")]
    return [*(path.replace("\\", "/") for word in first + last for path in word.split(",")), *options]


def _as_posix(word: str) -> str:
    """A relative path such as `.\\db\\reset.sql`, with forward slashes."""
    return word.replace("\\", "/") if re.fullmatch(r"[\w.-]+(\\[\w.*-]*)+", word) else word
