"""Which files a tool call changes, by an edit tool or through the shell."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

from msgspec import Struct

from jevk.kernel.events import Call
from jevk.points._shared.diff import read_diff
from jevk.points._shared.shell import Command
from jevk.points._shared.turn.source import FILES, is_cosmetic

UNNAMED = "the code"

_PRINTERS = ("echo", "printf")
_AUTHORS = (*_PRINTERS, "cat", "sed", "awk", "jq", "")  # What they print is a file's text, not a log.
_PATCHED = re.compile(r"^(?:\*\*\* (?:Add|Update|Delete) File: |\+\+\+ (?:b/)?)(\S+)", re.MULTILINE)
_STRING = re.compile(r"""['"]([\w@~./*-]{3,200})(?=['"])""")
_SUBSTITUTION = re.compile(r"(?:^|[\d/$])s([/|#@])(?P<old>(?:\\.|(?!\1).)*)\1(?P<new>(?:\\.|(?!\1).)*)\1")
_DELETION = re.compile(r"/(?P<old>[^/]+)/(?:,\S+)?d(?P<new>)$")
_INSERTION = re.compile(r"(?:\d+|/[^/]+/) ?[ai](?P<old>)[ \\]\s*(?P<new>.+)", re.DOTALL)
_REPLACE_CALL = re.compile(
    r"""\.replace\(\s*(['"]{1,3})(?P<old>.+?)\1,\s*(['"]{1,3})(?P<new>.*?)\3""", re.DOTALL
)


class Edit(Struct, frozen=True):
    path: str
    old: str = ""  # With `new`, as much of the file as is known to have changed.
    new: str = ""
    whole: bool = False  # `new` is the whole file.
    removed: bool = False
    restored: bool = False  # It was taken from git.
    harmless: bool = False  # It is known to change no behaviour, as with a formatter.

    @property
    def kind(self) -> str:
        """What the file is: "code", "settings", or "none" for one that no check depends on."""
        kind = kind_of(self.path)
        return "settings" if self.restored and kind == "code" else kind

    @property
    def matters(self) -> bool:
        """Could it change how a check comes out?"""
        return self.kind != "none" and not self.harmless and not _is_cosmetic(self.path, self.old, self.new)


@lru_cache(maxsize=4_096)
def kind_of(path: str) -> str:
    return FILES.label("kinds", path[-300:]) or "code"


def project_path(path: str, cwd: str) -> str:
    """Relative to the project where it lies inside, with forward slashes."""
    path, cwd = path.replace("\\", "/"), cwd.replace("\\", "/").rstrip("/")
    if cwd and path.startswith(f"{cwd}/"):
        return path[len(cwd) + 1 :]
    # A temporary folder holds scratch files, unless it is the project.
    return f"/tmp/{posixpath.basename(path)}" if cwd and FILES["temporary"].search(path) else path


def tool_edits(call: Call) -> Iterator[Edit]:
    given = call.input
    path = _text(given, "file_path") or _text(given, "notebook_path") or _text(given, "path")
    if not path:
        patch = "\n".join(value for value in given.values() if isinstance(value, str))
        yield from _patch_edits(patch) or [Edit(UNNAMED)]
        return
    parts, deleted = given.get("edits"), given.get("deleted")
    deleted = [name for name in deleted if isinstance(name, str)] if isinstance(deleted, list) else []
    yield from (Edit(name, removed=True) for name in deleted)
    for part in parts if isinstance(parts, list) and parts else [given]:
        old, new = _text(part, "old_string"), _text(part, "new_string") or _text(part, "content")
        if (name := _text(part, "file_path") or path) not in deleted:
            yield Edit(
                name, old, new, whole=call.tool == "Write", harmless=given.get("cell_type") == "markdown"
            )


def shell_edits(command: Command, code: str) -> Iterator[Edit]:
    """A guess from the command's text. `code` is the script that it runs, where that is known."""
    line = command.line[:2_000]
    named = [word for word in command.args if _is_file(word)]
    yield from _redirections(command, named)
    if FILES["shell.rewriting"].match(line):
        found = [word for source in command.upstream() for word in source.args if _is_file(word)]
        old, new = _replaced(command.args, _SUBSTITUTION, _DELETION, _INSERTION)
        spacing = bool(FILES["shell.spacing"].match(line))
        yield from _patch_edits("\n".join((command.stdin, *command.args))) or [
            Edit(command.path(name), old, new, harmless=spacing) for name in named or found or [UNNAMED]
        ]
    elif FILES["shell.restoring"].match(line):
        if not named or any(kind_of(name) != "none" for name in named):
            yield Edit(named[0] if named else UNNAMED, restored=True)
    elif re.match("(?:git )?rm ", line):
        for word in command.args:
            of_code = word in named or FILES["shell.sources"].match(word)
            lasting = of_code and not FILES["shell.throwaway"].match(word)
            yield Edit(command.path(word), removed=True, harmless=not lasting)
    elif re.match("(?:(?:git )?mv|cp|install) ", line) and named:
        target = command.path(command.args[-1])
        if "." not in posixpath.basename(target):
            target = f"{target}/{posixpath.basename(named[0])}"
        if "mv" in command.argv[:2]:
            yield Edit(command.path(named[0]), removed=True)
        yield Edit(target)
    elif rewrites(code):
        old, new = _replaced((code,), _REPLACE_CALL)
        for name in [word for word in _STRING.findall(code) if _is_file(word)] or named[1:]:
            yield Edit(name, old, new)


def rewrites(code: str) -> bool:
    """A script that changes files, as opposed to a test that writes its own fixtures."""
    return bool(FILES["shell.writing"].search(code)) and not FILES["shell.fixtures"].search(code)


def _redirections(command: Command, named: list[str]) -> Iterator[Edit]:
    written = [write.path for write in command.writes if not write.errors]
    source = next(command.upstream(), command) if command.program == "tee" else command
    appends = any(write.append for write in command.writes) or "-a" in command.args
    text = " ".join(command.args).replace("\\n", "\n") if command.program in _PRINTERS else command.stdin
    for name in written + named * (command.program == "tee"):
        if (kind_of(name) == "code" and _is_file(name)) or (
            source.program in _AUTHORS and re.search("[./]", name)
        ):
            yield Edit(command.path(name), new=text, whole=not appends)


def _patch_edits(patch: str) -> list[Edit]:
    lines = {change.path: change for change in read_diff(patch)}
    return [
        Edit(name, "\n".join(change.removed), "\n".join(line for _, line in change.added))
        if (change := lines.get(name))
        else Edit(name)
        for name in _PATCHED.findall(patch)
    ]


def _replaced(scripts: tuple[str, ...], *forms: re.Pattern[str]) -> tuple[str, str]:
    """The text that some `sed` scripts, or the like, take out and put in."""
    found = [match for script in scripts[:20] for form in forms for match in form.finditer(script[:2_000])]
    old, new = ("\n".join(match[side] for match in found).replace("\\n", "\n") for side in ("old", "new"))
    return old.replace("\\", ""), new.replace("\\", "")


@lru_cache(maxsize=256)
def _is_cosmetic(path: str, old: str, new: str) -> bool:
    return is_cosmetic(path, old, new) if old or new else bool(FILES["cosmetic.files"].search(path))


def _is_file(word: str) -> bool:
    return len(word) < 300 and not word.startswith("-") and bool(FILES["shell.file"].fullmatch(word))


def _text(given: Any, key: str) -> str:
    value = given.get(key) if isinstance(given, Mapping) else None
    return value if isinstance(value, str) else ""
