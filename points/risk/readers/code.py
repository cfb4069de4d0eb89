"""Read programs in Python, JavaScript, Ruby, Perl and PHP for the library calls in statements.toml."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice, pairwise

from msgspec import Struct, structs

from jevk.points._shared.shell import Command
from jevk.points.risk.readers import sql
from jevk.points.risk.readers.loss import LOOPBACK, Loss, pattern
from jevk.points.risk.readers.paths import Tree
from jevk.points.risk.readers.removals import removing

_TEXT = re.compile(
    r"""(?s)('''|\"\"\"|`)(.*?)(?:\1|\Z)|(["'])((?:\\.|(?!\3)[^\\\n])*+)\3?"""
    r"""|(?<!\S)(?:\#|//)[^\n]*+|(?<!\S)/\*.*?(?:\*/|\Z)"""
)
_CODE_OPTION = re.compile(r"-[a-zA-Z0]{0,4}[ceE]|-[pr]|--(eval|execute|command|print)|runner|eval")
_MAY_MATTER = re.compile(
    r"(?i)drop|delete|destroy|truncate|remove|flush|unlink|rm|force|update|terminate|purge|empty"
    r"|system|exec|subprocess|popen"
)
_THROWAWAY = re.compile(r":memory:|\btempfile\b|mkdtemp|tmpdir|tmp_path|settings\.configure\(|testcontainers")
# A server or a tool with subcommands holds code for much that one call does not do.
_SERVES = re.compile(
    r"@\w+\.(route|get|post|delete|command|tool|task)\b|\.(listen|serve|command|add_subparsers)\("
    r"|createServer\("
)
_RUNS_SQL = re.compile(
    r"(?:[eE]xecute\w*|exec|query|run|prepare|statement|raw|sql|text|[uU]nsafe)(?:\(\s*+[fr]*|(?=`))$"
)
_RUNS_SHELL = re.compile(r"\b(?:system|execSync|popen|subprocess\.\w+)\(\s*+\[?\s*+[fr]*$")
_PLACEHOLDER = re.compile(r"[$#]?\{[^{}]*\}|%s")
_MAX_MATCHES = 50


class _Program(Struct, frozen=True):
    """Source with its comments and the insides of its strings blanked out, and the strings by position."""

    bare: str
    strings: dict[int, str]


def inline(command: Command) -> str:
    """The program that a command gives to an interpreter in its words or on its input."""
    if command.program not in sql.statements().interpreters.split():
        return ""
    given = [word for option, word in pairwise(command.args) if _CODE_OPTION.fullmatch(option)]
    attached = [
        word.partition("=")[2] for word in command.args if _CODE_OPTION.fullmatch(word.partition("=")[0])
    ]
    return "\n".join([*given, *attached, command.stdin]).strip()


def paths_in(text: str) -> list[str]:
    return [each for each in _program(text).strings.values() if re.fullmatch(r"[\w.*/~-]{3,200}", each)]


def shell_texts(text: str, whole_file: bool = False) -> Iterator[str]:
    """What a program passes to a shell, or runs as a list of words."""
    if not _is_worth_reading(text, whole_file):
        return
    program = _program(text, whole_file)
    for at, string in _passed_to(_RUNS_SHELL, program):
        if words := re.match(r"_+(\s*,\s*_+)+", program.bare[at:]):
            string = " ".join(
                repr(each) for start, each in program.strings.items() if 0 <= start - at < words.end()
            )
        yield _PLACEHOLDER.sub("$(value)", string)


def losses(command: Command, text: str, tree: Tree, whole_file: bool = False) -> Iterator[Loss]:
    """In a whole file only sweeping calls count: deleting chosen rows is what programs do all day."""
    if not _is_worth_reading(text, whole_file) or _THROWAWAY.search(text):
        return
    program = _program(text, whole_file)
    found = [*_queries(command, program, tree), *_calls(command, program, tree, whole_file)]
    yield from (loss for loss in found if not (whole_file and loss.kind == "some-rows"))
    yield from _requests(command, program)


def _is_worth_reading(text: str, whole_file: bool) -> bool:
    return bool(_MAY_MATTER.search(text)) and not (whole_file and _SERVES.search(text))


@lru_cache(maxsize=8)
def _program(code: str, whole_file: bool = False) -> _Program:
    strings = {}

    def blank(match: re.Match[str]) -> str:
        if match[1] or match[3]:
            strings[match.start()] = match[2] or match[4] or ""
        return ("_" if match[1] or match[3] else " ") * len(match[0])

    return _Program(_TEXT.sub(blank, _without_unused(code) if whole_file else code), strings)


def _without_unused(code: str) -> str:
    """Leave out each top-level function that nothing in the file names."""
    functions = re.finditer(
        r"(?m)^(?:export )?(?:async )?(?:def|function) (\w+).*\n(?:[ \t)].*\n|\r?\n)*+", code + "\n"
    )
    for function in list(islice(functions, 200)):
        if code.count(function[1]) == 1 and not function[1].startswith(("test", "set", "tear")):
            decorated = re.search(r"@.*\n$", code[: code.find(function[0])][-200:])
            code = code if decorated else code.replace(function[0].rstrip("\n"), "")
    return code


def _passed_to(function: re.Pattern[str], program: _Program) -> Iterator[tuple[int, str]]:
    for at, text in program.strings.items():
        before = program.bare[max(0, at - 60) : at]
        if function.search(before) or (function is _RUNS_SQL and before.endswith(("sql", "Raw"))):
            yield at, text


def _queries(command: Command, program: _Program, tree: Tree) -> list[Loss]:
    texts = [text for _, text in _passed_to(_RUNS_SQL, program)]
    if re.search(
        r"\.(execute\w*|query)\((text\()?[a-zA-Z]\w*[,)]", program.bare
    ):  # The query is in a variable.
        texts = [text for text in program.strings.values() if text in texts or sql.STARTS_AS_SQL.match(text)]
    files = [
        tree.locate(command, each)
        for each in program.strings.values()
        if each.endswith((".db", ".sqlite", ".sqlite3"))
    ]
    if any(tree.is_expendable(path) or (tree.on_disk and not tree.exists(path)) for path in files):
        return []
    # A string that ends in a space is joined to a name.
    queries = [_PLACEHOLDER.sub("_", text.replace("\\n", "\n")) + "_" * text.endswith(" ") for text in texts]
    return sql.in_text(command, "\n;".join(queries))


def _calls(command: Command, program: _Program, tree: Tree, whole_file: bool) -> Iterator[Loss]:
    taken: set[int] = set()
    for row in sql.statements().code:
        for match in pattern(row.pattern).finditer(program.bare):
            if match.start() in taken or len(taken) > _MAX_MATCHES:
                continue
            taken.add(match.start())
            if row.kind == "files":
                found = _removed(command, program, match.end(), tree, whole_file)
                yield from (structs.replace(loss, rule=row.id) for loss in found)
                continue
            loss = sql.loss_of(
                row, command, match, program.bare[match.start() : match.end() + 80].split("\n")[0]
            )
            named = _first_argument(program, match.end())
            yield structs.replace(loss, targets=(named,)) if named and not loss.targets else loss


def _first_argument(program: _Program, call: int) -> str:
    lead = re.match(r"[ (r]*(\w+=)?", program.bare[call : call + 40])
    return program.strings.get(call + (lead.end() if lead else 0), "")


def _removed(command: Command, program: _Program, call: int, tree: Tree, whole_file: bool) -> list[Loss]:
    """The call's own argument if that is a string; else the first path of a short program."""
    if name := _first_argument(program, call):
        return removing("", command, [tree.locate(command, name)], tree)
    names = [text for text in program.strings.values() if re.fullmatch(r"[\w.*/~-]{3,200}", text)]
    paths = [tree.locate(command, name) for name in names if name not in ("path", "utf8", "utf-8")]
    return [] if whole_file or any(map(tree.is_expendable, paths)) else removing("", command, paths[:1], tree)


def _requests(command: Command, program: _Program) -> Iterator[Loss]:
    """An HTTP DELETE, in a program whose addresses are all on other machines."""
    urls = [text for text in program.strings.values() if re.match(r"https?://", text)]
    sends = re.search(r"\b(urlopen|fetch|requests?|httpx|axios)[.(]", program.bare)
    deletes = re.search(r"\b(requests|httpx|axios|session|client)\.delete\(", program.bare)
    if (
        urls
        and sends
        and (deletes or "DELETE" in program.strings.values())
        and not any(map(LOOPBACK.search, urls))
    ):
        path = _PLACEHOLDER.sub("", urls[0].partition("://")[2].partition("/")[2]).strip("/")
        yield Loss("http-delete", "endpoint", command, (path,) if path else (), statement=f"DELETE {urls[0]}")
