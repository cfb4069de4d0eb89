"""Read a unified diff into what it adds to and takes from each file."""

import re

from msgspec import Struct

_HUNK = re.compile(r"@@ -\d{1,9}(?:,(\d{1,9}))? \+(\d{1,9})(?:,(\d{1,9}))? @@")


class Change(Struct):
    path: str = ""
    added: list[tuple[int, str]] = []  # With their line numbers in the new file.
    removed: list[str] = []
    deleted: bool = False


def read_diff(diff: str) -> list[Change]:
    changes = [Change()]
    number = old = new = 0  # The counts tell a header from an added line that starts with "++".
    has_git_header = False
    for line in diff.removeprefix("\ufeff").replace("\r\n", "\n").split("\n"):
        change, outside = changes[-1], old <= 0 and new <= 0
        if line.startswith("diff --git "):
            changes.append(Change(re.split(r' "?b/', line)[-1].rstrip('"')))
            old, new, has_git_header = 0, 0, True
        elif line.startswith("deleted file mode"):
            change.deleted = True
        elif hunk := _HUNK.match(line):
            old, number, new, has_git_header = int(hunk[1] or 1), int(hunk[2]), int(hunk[3] or 1), False
        elif outside and line.startswith("--- "):
            if not has_git_header:
                changes.append(Change(_path(line)))
        elif outside and line.startswith("+++ "):
            if change.added or change.removed:  # A diff written by hand may have no `---` lines.
                changes.append(change := Change())
            change.deleted = _path(line) == "/dev/null"
            change.path = change.path if change.deleted else _path(line)
        elif line.startswith("+"):
            change.added.append((number, line[1:]))
            number, new = number + 1, new - 1
        elif line.startswith("-"):
            change.removed.append(line[1:])
            old -= 1
        elif line.startswith(" "):
            number, old, new = number + 1, old - 1, new - 1
    return changes


def _path(header: str) -> str:
    return re.sub(r"^[ab]/", "", header[4:].partition("\t")[0].strip('"'))
