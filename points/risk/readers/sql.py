"""Read the SQL that a command hands to a database client: in its words, on its input, or in a file."""

import re
from collections.abc import Iterator
from functools import cache

from msgspec import Struct, structs

from jevk.kernel.support.tables import load_table
from jevk.points._shared.shell import Command
from jevk.points.risk.readers.loss import PRODUCTION, Loss, kinds, pattern
from jevk.points.risk.readers.paths import Tree

_MAY_DESTROY = re.compile(r"(?i)\b(drop|truncate|delete|update|replace|overwrite|flush)")
STARTS_AS_SQL = re.compile(r"(?i)\s*(drop (table|schema|database)|truncate|delete from) ")
_DATABASE_FILE = re.compile(r"\.(db|sqlite3?|duckdb)$|^:memory:$")
_SQL_FILE = re.compile(
    r"(?i)(?:^--[\w-]+=|^-f|^@|^|(?:^|\s)(?:\\ir?|\\\.|\.read|source) +)([^\s;=]+\.(?:sql|cql|ddl))\b"
)
_INCLUDE = re.compile(r"(?im)^[ \t]*(?:\\ir?|\\\.|\.read|source) +([^\s;]+)")
_PROCEDURE = re.compile(
    r"create (?:or replace |definer\S* (?:\S+ ){1,4}?|temp\w* )?(?:trigger|proc|function|event).*\bbegin\b"
)


class Statement(Struct, frozen=True, forbid_unknown_fields=True):
    id: str
    pattern: str
    kind: str
    examples: tuple[str, ...]
    harmless: tuple[str, ...] = ()


class Statements(Struct, frozen=True):
    clients: dict[str, str]
    interpreters: str
    sql: tuple[Statement, ...]
    code: tuple[Statement, ...]


@cache
def statements() -> Statements:
    return load_table(__file__, "statements.toml", Statements)


@cache
def _dialects() -> dict[str, str]:
    return {name: dialect for dialect, names in statements().clients.items() for name in names.split()}


def losses(command: Command, tree: Tree) -> Iterator[Loss]:
    from_scripts = "dbshell" in command.args
    if not (dialect := _dialects().get(command.program, "any" * from_scripts)):
        return
    if command.program == "curl" and not any(map(STARTS_AS_SQL.match, command.args)):
        return  # A few databases take a bare query as the body of a request.
    files = [tree.locate(command, word) for word in command.args if _DATABASE_FILE.search(word)]
    if any(path.endswith(":memory:") or tree.is_expendable(path) for path in files) or _is_scratch(command):
        return
    if files and tree.on_disk and not command.place and not any("$" in f or tree.exists(f) for f in files):
        return
    texts = [re.sub(r"^(--[\w-]+=|-[ceQq](?=\w+ ))", "", word) for word in command.args if " " in word]
    text = "\n;".join([*texts, command.stdin])
    yield from in_text(command, text, dialect)
    names = [match[1] for word in command.args if (match := _SQL_FILE.search(word))] + _INCLUDE.findall(text)
    for path in dict.fromkeys([*(tree.locate(command, name) for name in names), command.input_file]):
        found = in_text(command, tree.open(path), dialect) if path else ()
        yield from (structs.replace(loss, source=path) for loss in found)


def in_text(command: Command, text: str, dialect: str = "any") -> list[Loss]:
    if not _MAY_DESTROY.search(text):
        return []
    from jevk.points.risk.readers.sql_tokens import split  # sqlglot is slow to import.

    found: list[Loss] = []
    begun: int | None = None  # How many losses there were when the open transaction began.
    made: set[str] = set()
    in_procedure = False
    for statement in split(text, dialect):
        if in_procedure or _PROCEDURE.match(statement):  # Its body runs later, if at all.
            in_procedure = not re.search(r"\bend\W*$", statement)
        elif re.fullmatch(
            r"(begin|start transaction)( (?!try)[\w ,]*)?", statement
        ) and not _MAY_DESTROY.search(statement):
            begun = len(found) if begun is None else begun
        elif re.fullmatch(r"(commit|end)( \w+)?", statement):
            begun = None
        elif re.fullmatch(r"(rollback|abort)( work| tran\w*)?", statement) and begun is not None:
            # MySQL and others commit a change of schema at once.
            undone = dialect in ("postgres", "sqlite", "tsql", "any")
            found[begun:] = [
                each for each in found[begun:] if not undone and each.rule[4:7] in ("dro", "tru")
            ]
            begun = None
        elif new := re.match(r"create (?:temp\w* )?(?:table|database|schema) (?!if )([\w.]+)", statement):
            made.add(new[1])
        elif renamed := re.fullmatch(r"alter table (\S+) rename to (\S+)", statement):
            # A table is rebuilt by copying it, dropping it, and renaming the copy.
            found = [each for each in found if not (renamed[1] in made and each.targets == (renamed[2],))]
        elif (loss := _matched(command, statement)) and not (loss.targets and made.issuperset(loss.targets)):
            found.append(loss)
    return found


def loss_of(row: Statement, command: Command, match: re.Match[str], statement: str) -> Loss:
    named = next(filter(None, match.groups()), "")
    names = [name.strip().removeprefix("public.") for name in named.split(",")]
    targets = tuple(name for name in names if name.strip("_") and name != "public")
    return Loss(row.id, row.kind, command, targets, row.kind == "some-rows", statement=statement[:200])


def _matched(command: Command, statement: str) -> Loss | None:
    statement = re.sub(r"^explain (analyze|\(\) analyze) (verbose )?", "", statement)
    for row in statements().sql:
        if match := pattern(row.pattern).match(statement):
            return loss_of(row, command, match, statement)
    return None


def _is_scratch(command: Command) -> bool:
    """Does it name a database for tests? A user or a file named "test" is not one."""
    words = [
        word
        for before, word in zip(command.argv, command.args, strict=False)
        if " " not in word and before not in ("-U", "-u", "--user") and not _SQL_FILE.search(word)
    ]
    words += [value for name, value in command.assignments.items() if "DATABASE" in name]
    words += [word.partition("=")[2] for word in command.environment.split() if "DATABASE" in word]
    words += ["test"] * (command.program == "wrangler" and "--remote" not in words)  # A local copy.
    return any(map(pattern(kinds()["database"].scratch).search, words)) and not PRODUCTION.search(
        " ".join(words)
    )
