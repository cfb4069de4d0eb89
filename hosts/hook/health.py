"""When each hook last fired, and what has gone wrong lately. It holds no content, and never raises."""

import os
import time
from contextlib import suppress
from pathlib import Path

from jevk.kernel.config.site import Home
from jevk.kernel.support.files import open_to_append, write_atomically

_MAX_FAULT_BYTES = 64_000


def fired(home: Home, host: str, event: str) -> None:
    mark = _folder(home) / f"{host}.{event}"
    with suppress(OSError):
        try:
            os.utime(mark)
        except FileNotFoundError:
            write_atomically(mark, b"")


def last_fired(home: Home) -> dict[str, dict[str, float]]:
    """Times by host and event."""
    times: dict[str, dict[str, float]] = {}
    with suppress(OSError):
        for mark in sorted(_folder(home).glob("[!.]*.*")):
            times.setdefault(mark.stem, {})[mark.suffix[1:]] = mark.stat().st_mtime
    return times


def fault(home: Home, what: str) -> None:
    path = _folder(home) / "faults"
    with suppress(OSError), os.fdopen(open_to_append(path), "ab") as file:
        file.write(f"{time.time():.0f} {' '.join(what.split())}\n".encode(errors="replace"))
        if file.tell() > _MAX_FAULT_BYTES:
            write_atomically(path, path.read_bytes()[_MAX_FAULT_BYTES // 2 :].partition(b"\n")[2])


def faults(home: Home) -> list[tuple[float, str]]:
    """Oldest first."""
    with suppress(OSError):
        lines = (_folder(home) / "faults").read_text("utf-8", "replace").split("\n")
        return [(int(at), what) for at, _, what in (line.partition(" ") for line in lines) if at.isdigit()]
    return []


def _folder(home: Home) -> Path:
    return home.state / "pulse"
