"""Which files a tool call changes, by an edit tool or through the shell."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from typing import Any

from msgspec import Struct

from jevk.kernel.events import Call
from jevk.kernel.support.tables import Table
from jevk.points._shared.shell import Command

FILES = Table(__file__, "files.toml")

UNNAMED = "the code"

_AUTHORS = ("echo", "printf", "cat", "sed", "awk", "jq", "")  # What they print is a file's text, not a log.
_PATCHED = re.compile(r"^(?:\*\*\* (?:Add|Update|Delete) File: |\+\+\+ (?:b/)?)(\S+)", re.MULTILINE)
_STRING = re.compile(r"""['"]([\w@~./*-]{3,200})(?=['"])""")
_HASH = r"(?:^|\s)#(?: |$).*"
_ANY_COMMENT = _HASH + r"|(?:^|\s)(?://|/\*|\*/).*|^\s*\*(?: +@.*| +[^\W\d]\S* \w.*|$)"
# By extension, since `//` divides in Python, and `--` ends a command's options in a shell.
_COMMENTS = {
    **dict.fromkeys(("py", "pyi", "sh", "bash", "rb", "pl"), _HASH),
    **dict.fromkeys(("sql", "lua", "hs"), r"(?:^|\s)(?:-- |/\*).*"),
}
_DOCSTRING = re.compile(r'^[ \t]*"""(?s:.*?)"""', re.MULTILINE)
_TRACE = re.compile(
    r"\s*(?:DEBUG\b|(?:print(?:ln!?|f)?|e?println!|dbg!|console\.\w+|fmt\.Print\w*|puts)[( ])"
)
_DIRECTIVE = re.compile(r"noqa|type: ?ignore|@ts-|eslint-|nolint|go:build")


class Edit(Struct, frozen=True):
    path: str
    stake: str  # "code", "manifest", "settings" or "none": see files.toml.
    old: str = ""
    new: str = ""
    whole: bool = False  # The file was written from scratch.
    removed: bool = False
    restored: bool = False  # It was taken from git.

    @property
    def traces(self) -> list[str]:
        """The print statements that it takes out, if it does nothing else."""
        gone = set(filter(_TRACE.match, set(self.old.split("\n")) - set(self.new.split("\n"))))
        if not gone:
            return []
        kept = "\n".join(line for line in self.old.split("\n") if line not in gone)
        return list(gone) if _same_code(self.path, kept, self.new) else []


def stake_of(path: str) -> str:
    return FILES.label("stakes", path[-300:]) or "code"


def tool_edits(call: Call) -> Iterator[Edit]:
    given = call.input
    path = _text(given, "file_path") or _text(given, "notebook_path") or _text(given, "path")
    if not path:
        patch = "\n".join(value for value in given.values() if isinstance(value, str))
        yield from (Edit(name, stake_of(name)) for name in _PATCHED.findall(patch) or [UNNAMED])
        return
    parts = given.get("edits")
    for part in parts if isinstance(parts, list) and parts else [given]:
        old, new = _text(part, "old_string"), _text(part, "new_string") or _text(part, "content")
        own = _text(part, "file_path") or path
        remark = given.get("cell_type") == "markdown" or (old and _same_code(own, old, new))
        yield Edit(own, "none" if remark else stake_of(own), old, new, whole=call.tool == "Write")


def shell_edits(command: Command, code: str) -> Iterator[Edit]:
    """`code` is the script that the command runs, where that is known."""
    line = command.line[:2_000]
    named = [word for word in command.args if _is_file(word)]
    written = [write.path for write in command.writes if not write.errors]
    for name in written + named * (command.program == "tee"):
        source = next(command.upstream(), command) if command.program == "tee" else command
        if (stake_of(name) == "code" and _is_file(name)) or (
            source.program in _AUTHORS and re.search("[./]", name)
        ):
            path = command.path(name)
            yield Edit(path, stake_of(path), new=command.stdin, whole=not _appends(command))
    if FILES["shell.rewriting"].match(line):
        found = [word for source in command.upstream() for word in source.args if _is_file(word)]
        patched = _PATCHED.findall("\n".join((command.stdin, *command.args)))
        deleted = FILES["shell.deleting"].match(line)
        for name in patched or named or found or [UNNAMED]:
            stake = "none" if FILES["shell.spacing"].match(line) else stake_of(command.path(name))
            yield Edit(name, stake, old=deleted[1] if deleted else "")
    elif FILES["shell.restoring"].match(line):
        if not named or any(stake_of(name) != "none" for name in named):
            yield Edit(named[0] if named else UNNAMED, "settings", restored=True)
    elif re.match("(?:git )?rm ", line):
        for word in command.args:
            of_code = word in named or FILES["shell.sources"].match(word)
            lasting = of_code and not FILES["shell.throwaway"].match(word)
            yield Edit(path := command.path(word), stake_of(path) if lasting else "none", removed=True)
    elif re.match("(?:(?:git )?mv|cp|install) ", line) and named:
        target = command.path(command.args[-1])
        path = target if "." in posixpath.basename(target) else f"{target}/{posixpath.basename(named[0])}"
        yield Edit(path, stake_of(path))
    elif rewrites(code):
        for name in [word for word in _STRING.findall(code) if _is_file(word)] or named[1:]:
            yield Edit(name, stake_of(name))


def rewrites(code: str) -> bool:
    """A script that changes files, as opposed to a test that writes its own fixtures."""
    return bool(FILES["shell.writing"].search(code)) and not re.search(
        "tempfile|mkdtemp|tmp_path|unittest", code
    )


def _appends(command: Command) -> bool:
    return any(write.append for write in command.writes) or "-a" in command.args


def _is_file(word: str) -> bool:
    return len(word) < 300 and not word.startswith("-") and bool(FILES["shell.file"].fullmatch(word))


def _same_code(path: str, old: str, new: str) -> bool:
    """They differ only in comments, docstrings and blank lines."""
    comment = re.compile(_COMMENTS.get(path.rpartition(".")[2], _ANY_COMMENT), re.MULTILINE)

    def bare(code: str) -> str:
        kept = comment.sub(lambda found: found[0] if _DIRECTIVE.search(found[0]) else "", _lines(code))
        return _lines(_DOCSTRING.sub("", kept))

    return bare(old) == bare(new)


def _lines(code: str) -> str:
    return "\n".join(line.rstrip() for line in code.split("\n") if line.strip())


def _text(given: Any, key: str) -> str:
    value = given.get(key) if isinstance(given, Mapping) else None
    return value if isinstance(value, str) else ""
