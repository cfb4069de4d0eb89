"""Read the staged change, file by file, so that one large file cannot hide the others."""

import re
import subprocess
from pathlib import Path

from jevk.hosts.adapters.git.repository import git

# The user's diff settings and attributes must not change what is read, or start a program.
_DIFF = (
    "git -c core.quotePath=false diff --cached --text --no-color --no-ext-diff --no-textconv"
    " --no-relative -M -U0 --src-prefix=a/ --dst-prefix=b/ --"
)
MAX_DIFF_BYTES = 12_000_000  # Fits in a hook's payload after JSON escaping.
_MAX_FILE_BYTES = 100_000_000  # git is not even asked to compare a larger file.


def staged() -> tuple[dict[str, str], list[str]]:
    """The payload for `jevk hook git`, and the files that are too large to be part of it."""
    # A merge is not blamed for files that it takes unchanged from the other side.
    other_side = ["MERGE_HEAD"] if git("rev-parse", "-q", "--verify", "MERGE_HEAD") else []
    names = git("diff", "--cached", "--name-only", "-z", *other_side).split("\0")[:-1]
    unchecked = [name for name in names if _is_huge(Path(name))]
    paths = [f":(literal){name}" for name in names] if other_side else ["."]
    paths += [f":(exclude,literal){name}" for name in unchecked]
    diff = subprocess.run([*_DIFF.split(), *paths], capture_output=True, check=True).stdout if names else b""

    files = [_without_binary(file) for file in re.split(rb"\n(?=diff --git )", diff)]
    room = MAX_DIFF_BYTES
    for index in sorted(range(len(files)), key=lambda index: len(files[index])):
        header, _, body = files[index].partition(b"\n@@")
        room -= len(body)
        if room < 0:
            files[index] = header
            if b"\n+" in body:
                name = header.rpartition(b"\n+++ ")[2].strip(b'"\t').removeprefix(b"b/")
                unchecked.append(name.decode(errors="replace"))
    payload = {
        "diff": b"\n".join(files).decode(errors="replace"),
        "branch": git("symbolic-ref", "-q", "HEAD"),
        "head": git("rev-parse", "-q", "--verify", "HEAD"),
    }
    return payload, unchecked


def _is_huge(path: Path) -> bool:
    return path.is_file() and path.lstat().st_size > _MAX_FILE_BYTES


def _without_binary(file: bytes) -> bytes:
    """Keep only the header of a binary file.

    Text stays: UTF-16, where about every second byte is zero, and UTF-8 with stray zeros, as in a log.
    """
    header, hunk, body = file.partition(b"\n@@")
    if b"\0" not in body:
        return file
    is_utf16 = len(re.findall(rb"[ -~]\0", body[:4000])) * 4 > len(body[:4000])
    is_text = is_utf16 or "\ufffd" not in body.decode(errors="replace")
    return header + hunk + body.translate(None, b"\0\xff\xfe") if is_text else header
