"""Read the queries and one-line programs that a command hands to a client or an interpreter."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import pairwise

from msgspec import Struct, structs

from jevk.kernel.support.tables import load_table
from jevk.points._shared.shell import Command
from jevk.points.risk.readers.loss import Loss, kinds, pattern
from jevk.points.risk.readers.paths import Tree
from jevk.points.risk.readers.removals import removing

_SQL_TEXT = re.compile(r"'(?:[^']|'')*+'?|--[^\n]*+|/\*(?s:.*?)(?:\*/|\Z)")
_CODE_TEXT = re.compile(
    r"""(?s)('''|\"\"\")(.*?)(?:\1|\Z)|(["'`])((?:\\.|(?!\3)[^\\\n])*+)\3?|(?:(?<!\S)\#|(?<!\S)//)[^\n]*+"""
)
_CODE_OPTIONS = ("-c", "-e", "-E", "-p", "-r", "--eval", "--execute", "--command", "runner", "eval")
_THROWAWAY = re.compile(r":memory:|\btempfile\b|mkdtemp|tmpdir|settings\.configure\(")
_RUNS_SQL = re.compile(r"(?:execute\w*|exec|query|statement|raw|sql|text|Unsafe)\($")
_RUNS_SHELL = re.compile(r"\b(?:system|execSync|popen|subprocess\.\w+)\($")
_MAX_STATEMENT = 2_000  # A statement's start says what it does. Its end, where a WHERE stands, is kept too.


class Statement(Struct, frozen=True, forbid_unknown_fields=True):
    id: str
    pattern: str
    kind: str
    examples: tuple[str, ...]
    harmless: tuple[str, ...] = ()


class Statements(Struct, frozen=True):
    readers: dict[str, str]
    sql: tuple[Statement, ...]
    code: tuple[Statement, ...]


class _Program(Struct, frozen=True):
    """Source with its comments and the insides of its strings blanked out, and the strings by position."""

    bare: str
    strings: dict[int, str]


@cache
def statements() -> Statements:
    return load_table(__file__, "statements.toml", Statements)


@cache
def _readers(language: str) -> frozenset[str]:
    return frozenset(statements().readers[language].split())


def queried(command: Command, tree: Tree) -> Iterator[Loss]:
    if command.program in _readers("sql") or "dbshell" in command.args:
        databases = [word for word in command.args if re.search(r"\.(db|sqlite3?|duckdb)$|^:memory:$", word)]
        if not any(
            name == ":memory:" or tree.is_expendable(tree.locate(command, name)) for name in databases
        ):
            texts = [
                re.sub(r"^(--[\w-]+=|-[ceQq](?=\w+ ))", "", word) for word in command.args if " " in word
            ]
            yield from _sql(command, ";\n".join([*texts, command.stdin]))
    if command.program in _readers("code") and (code := _code_of(command)) and not _THROWAWAY.search(code):
        yield from _code(command, _program(code), tree)


def shell_texts(command: Command) -> Iterator[str]:
    """What a one-line program passes to a shell of its own."""
    if command.program in _readers("code") and (code := _code_of(command)):
        yield from _passed_to(_RUNS_SHELL, _program(code))


def _sql(command: Command, text: str) -> Iterator[Loss]:
    bare = _SQL_TEXT.sub(lambda match: "''" if match[0].startswith("'") else " ", text)
    bare = re.sub(r"(?m)^[ \t]*+[\\.]\w.*$", ";", bare)  # A client's own commands end at the line.
    pending: list[Loss] = []
    begun, made = 0, set()
    for written in re.sub(r'["`\[\]]', "", bare).lower().split(";"):
        statement = " ".join(written.split())
        if len(statement) > _MAX_STATEMENT:
            statement = statement[: _MAX_STATEMENT // 2] + statement[-_MAX_STATEMENT // 2 :]
        statement = statement.removeprefix("explain analyze ")
        if re.match(r"begin|start transaction|commit", statement):
            begun = len(pending)
        elif statement == "rollback":
            del pending[begun:]
        elif new := re.match(r"create (?:temp\w* )?table (?!if )([\w.]+)", statement):
            made.add(new[1])
        for row in statements().sql if statement else ():
            if match := pattern(row.pattern).match(statement):
                loss = _loss(row, command, match, statement)
                if not (loss.targets and made.issuperset(loss.targets)):
                    pending.append(loss)
                break
    if not any(pattern(kinds()["database"].scratch).search(word) for word in command.args if " " not in word):
        yield from pending


def _loss(row: Statement, command: Command, match: re.Match[str], statement: str) -> Loss:
    names = [name.strip().removeprefix("public.") for name in match[1].split(",")] if match.lastindex else []
    targets = tuple(name for name in names if name.strip("_") and name != "public")
    return Loss(row.id, row.kind, command, targets, row.kind == "some-rows", statement=statement[:200])


def _code_of(command: Command) -> str:
    args = command.args
    given = [word for option, word in pairwise(args) if option in _CODE_OPTIONS]
    attached = [word.partition("=")[2] for word in args if word.partition("=")[0] in _CODE_OPTIONS]
    return "\n".join([*given, *attached, command.stdin]).strip()


def _program(code: str) -> _Program:
    strings = {}

    def blank(match: re.Match[str]) -> str:
        if match[1] or match[3]:
            strings[match.start()] = match[2] or match[4] or ""
        return ("_" if match[1] or match[3] else " ") * len(match[0])

    return _Program(_CODE_TEXT.sub(blank, code), strings)


def _passed_to(function: re.Pattern[str], program: _Program) -> Iterator[str]:
    for at, text in program.strings.items():
        if function.search(program.bare[max(0, at - 40) : at].rstrip(" \nfr")):
            yield text


def _code(command: Command, program: _Program, tree: Tree) -> Iterator[Loss]:
    yield from _sql(command, ";".join(_passed_to(_RUNS_SQL, program)))
    taken: set[int] = set()
    for row in statements().code:
        for match in pattern(row.pattern).finditer(program.bare):
            if match.start() in taken or len(taken) > 50:
                continue
            taken.add(match.start())
            if row.kind != "files":
                yield _loss(
                    row, command, match, program.bare[match.start() : match.end() + 80].split("\n")[0]
                )
            elif loss := _removed(command, program, match.end(), tree):
                yield structs.replace(loss, rule=row.id)


def _removed(command: Command, program: _Program, call: int, tree: Tree) -> Loss | None:
    """The call's own argument if that is a string; else the program's paths, of which it removes some."""
    start = call + re.match(r"[ (r]*", program.bare[call : call + 20]).end()  # type: ignore[union-attr]
    if start in program.strings:
        return removing("", command, [tree.locate(command, program.strings[start])], tree)
    names = [text for text in program.strings.values() if re.fullmatch(r"[\w.*/~-]{3,200}", text)]
    paths = [tree.locate(command, name) for name in names if name not in ("path", "utf8", "utf-8")]
    return None if any(map(tree.is_expendable, paths)) else removing("", command, paths[:1], tree)
