"""The SQLite file behind the cache and the daily limits. It holds digests and numbers, and no content."""

import os
import threading
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from jevk.judges.middleware.wrapper import one_per_process
from jevk.kernel.config.site import Home
from jevk.kernel.support.files import open_to_append

if TYPE_CHECKING:
    import sqlite3

_SCHEMA = """
pragma journal_mode = wal;
pragma synchronous = normal;
pragma journal_size_limit = 1000000;
create table if not exists answers (digest blob primary key, expires real, reply blob);
create table if not exists spent (day text, judge text, requests int, bytes int, primary key (day, judge));
"""
_LOCK_SECONDS = 0.5


class Database:
    """A damaged file is replaced. If no file can be written, the tables are kept in memory."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.problem = ""
        self._lock = threading.Lock()
        self._link: sqlite3.Connection | None = None
        self._inode = 0

    def run(self, statement: str, *values: object) -> list[Any] | None:
        """The rows, or the number of rows changed. None if the statement could not be run."""
        import sqlite3

        with self._lock:
            for _ in range(3):
                try:
                    cursor = self._connected().execute(statement, values)
                    return cursor.fetchall() if cursor.description else [(cursor.rowcount,)]
                except sqlite3.Error as error:
                    self.problem = str(error)
                    if getattr(error, "sqlite_errorname", "").startswith(("SQLITE_BUSY", "SQLITE_FULL")):
                        continue
                    self._discard()
        return None

    def _connected(self) -> "sqlite3.Connection":
        import sqlite3

        if self._link and self._inode in (0, self._on_disk()):
            return self._link
        self._close()  # The file was purged.
        try:
            if not self.path.exists():
                os.close(open_to_append(self.path))
            if not os.access(self.path, os.W_OK) or not self.path.is_file():
                raise PermissionError(0, "not a writable file")
            place, self._inode = str(self.path), self._on_disk()
        except OSError as error:
            place, self._inode, self.problem = ":memory:", 0, error.strerror or ""
        link = sqlite3.connect(place, _LOCK_SECONDS, isolation_level=None, check_same_thread=False)
        link.executescript(_SCHEMA)
        self._link = link
        return link

    def _on_disk(self) -> int:
        try:
            return self.path.stat().st_ino
        except OSError:
            return -1

    def _close(self) -> None:
        if self._link:
            self._link.close()
        self._link = None

    def _discard(self) -> None:
        self._close()
        for suffix in ("", "-wal", "-shm"):
            with suppress(OSError):
                Path(f"{self.path}{suffix}").unlink()


@one_per_process
def database(home: Home) -> Database:
    return Database(home.state / "cache" / "judges-v1.sqlite")
