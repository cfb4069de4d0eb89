"""Replace a result without making it an error: have Gemini CLI read the new text from a file."""

import os
from contextlib import suppress
from pathlib import Path

from jevk.kernel.host import Row
from jevk.kernel.support.files import write_atomically

_MAX_LENGTH = 2_000  # `read_file` cuts both lines and files at this length.


def hand_over(transcript: str, text: str) -> Row | None:
    """The tail call. None where it would not give the model this very text."""
    lines = text.split("\n")
    folder = _folder(transcript)
    if (
        folder is None
        or len(lines) > _MAX_LENGTH
        or max(map(len, lines)) > _MAX_LENGTH
        or _looks_binary(text)
    ):
        return None
    path = folder / f"jevk-{os.urandom(8).hex()}.txt"
    try:
        write_atomically(path, text.encode())
    except OSError:
        return None
    return {"name": "read_file", "args": {"file_path": str(path)}}


def clear(transcript: str, read: str) -> None:
    path = Path(read)
    if path.parent == _folder(transcript) and path.match("jevk-*.txt"):
        with suppress(OSError):
            path.unlink()


def _folder(transcript: str) -> Path | None:
    """Gemini CLI's own folder for the project: the one place outside it that `read_file` accepts."""
    chats = next((folder for folder in Path(transcript).parents if folder.name == "chats"), None)
    return chats.parent if chats and os.path.isdir(chats.parent) else None  # noqa: PTH112


def _looks_binary(text: str) -> bool:
    return any(character < "\t" for character in text[:4096])
