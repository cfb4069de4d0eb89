"""Find transcripts, tell whose they are, and read them as sessions of events."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, groupby, islice
from pathlib import Path

from msgspec import Struct, structs

from jevk.hosts.adapters._shared.rows import Rows
from jevk.kernel.errors import InputError, locate
from jevk.kernel.events import Event, Message, SessionStart, as_messages
from jevk.kernel.host import Host, Row

SAMPLE = Path(__file__).with_name("sample.jsonl")
_SUFFIXES = (".jsonl", ".ndjson", ".json", ".gz", ".zstd", ".db")
_SIDE_FILES = ".meta.json"  # Claude Code keeps one beside each subagent's transcript.
_ROWS_TO_SNIFF = 200  # A transcript may open with many rows of bookkeeping.


class Recording(Struct, frozen=True):
    """One session of one transcript."""

    host: Host
    name: str
    events: list[Event]

    def stretches(self) -> Iterator[list[Event]]:
        """The events, split at each of the host's own compactions."""
        stretch: list[Event] = []
        for event in self.events:
            if isinstance(event, SessionStart) and event.source == "compact" and not event.agent:
                yield stretch
                stretch = []
            stretch.append(event)
        yield stretch

    def histories(self) -> list[tuple[Message, ...]]:
        """The main thread's messages, for each stretch that has any."""
        histories = (
            as_messages(event for event in stretch if not event.agent) for stretch in self.stretches()
        )
        return [history for history in histories if history]


class Transcript:
    def __init__(self, path: Path, hosts: Iterable[Host]) -> None:
        self.path = path
        self._hosts = list(hosts)
        self._lines = Rows(path)

    @property
    def broken_lines(self) -> int:
        return len(self._lines.broken)

    def known(self) -> bool:
        return self._open() is not None

    def recordings(self) -> Iterator[Recording]:
        """Raises InputError for a file that cannot be read, or that no host knows."""
        try:
            if not (opened := self._open()):
                raise InputError(f"{self.path}: holds no session of an agent that jevk knows.")
            host, rows = opened
            empty = True
            for session, events in groupby(host.replay(rows), lambda event: event.session):
                name, empty = session or printable(str(self.path.resolve())), False
                yield Recording(
                    host, name, [structs.replace(it, host=host.name, session=name) for it in events]
                )
            if empty:
                raise InputError(f"{self.path}: this {host.title} session has no prompt, call or answer.")
        except OSError as error:
            raise InputError(f"{self.path}: {error.strerror}.") from None
        except InputError:
            raise
        except Exception as error:
            raise InputError(f"{self.path}: its reader failed with {locate(error)}.") from None

    def _open(self) -> tuple[Host, Iterable[Row]] | None:
        for host in self._hosts:
            if (rows := host.rows(self.path)) is not None:
                return host, rows
        lines, read = iter(self._lines), []
        for row in islice(lines, _ROWS_TO_SNIFF):
            read.append(row)
            for host in self._hosts:
                if host.recognises(row):
                    return host, chain(read, lines)
        self._lines.broken.clear()  # The whole file is skipped, and named.
        return None


def printable(text: str) -> str:
    """A file's name may hold bytes that are not UTF-8, and those cannot be written as JSON."""
    return text.encode(errors="backslashreplace").decode()


def under(paths: Iterable[Path]) -> list[Path]:
    """The files named, and the transcripts in the folders named, once each."""
    found: dict[Path, Path] = {}
    for path in paths:
        if not path.exists():
            raise InputError(f"{path}: no such file or folder.")
        inside = sorted(file for file in path.rglob("*") if _may_be_transcript(file))
        found |= {file.resolve(): file for file in (inside if path.is_dir() else [path])}
    return list(found.values())


def _may_be_transcript(file: Path) -> bool:
    name = file.name.lower()
    return name.endswith(_SUFFIXES) and not name.endswith(_SIDE_FILES) and file.is_file()


def own(hosts: Iterable[Host], env: Mapping[str, str]) -> list[Path]:
    """The user's transcripts, newest first."""
    found = {path for host in hosts for path in host.transcripts(env) if path.is_file()}
    return sorted(found, key=lambda path: -path.stat().st_mtime)
