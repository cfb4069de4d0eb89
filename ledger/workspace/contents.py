"""Read a version of a file, and judge whether its content lives on in others."""

import os
from collections.abc import Iterable, Iterator, Sequence

from jevk.kernel.workspace import Version
from jevk.ledger.workspace.disk import Disk
from jevk.ledger.workspace.git import GitError
from jevk.ledger.workspace.objects import Objects
from jevk.ledger.workspace.paths import MAX_TEXT_BYTES

_SAMPLE = 100
_CHUNK = 256
# Formatters change spaces, quotes, brackets and commas, and move line breaks.
_LAYOUT = b" \t\r'\"`,;(){}[]\\"


class Contents:
    def __init__(self, objects: Objects, disk: Disk) -> None:
        self.objects = objects
        self._disk = disk

    def read(self, version: Version | None, limit: int = MAX_TEXT_BYTES) -> bytes | None:
        """Empty for no version. None if it is over the limit or cannot be had."""
        if version is None:
            return b""
        if not version.digest or version.size > limit:
            return None
        data = b""
        try:
            for piece in self.pieces(version):
                if len(data := data + piece) > limit:
                    return None
        except (OSError, GitError):
            return None
        return data

    def pieces(self, version: Version, path: str = "") -> Iterator[bytes]:
        """With its path, a committed file comes as a checkout would write it: the user's filters run."""
        if not version.repository:
            return self.objects.pieces(version.digest)
        how = ["--filters", f"--path={os.path.relpath(path, version.repository)}"] if path else ["blob"]
        return self._disk.repository(version.repository).git.stream("cat-file", *how, version.digest)


def as_text(data: bytes | None) -> str | None:
    return None if data is None or b"\0" in data else data.decode(errors="replace")


def parts(data: bytes) -> list[bytes]:
    """The lines of a text, or the chunks of a binary file, that say something."""
    if b"\0" in data:
        found = [data[at : at + _CHUNK].strip(b"\0") for at in range(0, len(data), _CHUNK)]
    else:
        found = data.translate(None, _LAYOUT).split(b"\n")
    return list(dict.fromkeys(filter(None, found)))


def squeezed(data: bytes) -> bytes:
    """What `survives` searches."""
    return data if b"\0" in data else data.translate(None, _LAYOUT + b"\n")


def added(data: bytes, base: bytes) -> list[bytes]:
    old = set(parts(base))
    return [part for part in parts(data) if part not in old]


def survives(work: Sequence[bytes], places: Iterable[bytes]) -> bool:
    """Is at least half of the work, by size, in these squeezed contents?"""
    sample, places = work[:: len(work) // _SAMPLE + 1], list(places)
    kept = sum(len(part) for part in sample if any(part in place for place in places))
    return 2 * kept >= sum(map(len, sample))
