"""Feed recorded events to the kernel, with every point in shadow."""

from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path

from msgspec import Struct, structs

from jevk.hosts.bootstrap import assemble, installed_plugins, site_at
from jevk.hosts.replay.moments import with_compactions
from jevk.hosts.replay.tally import has_acted
from jevk.hosts.replay.transcripts import Recording, Transcript, printable
from jevk.kernel.config.site import workspace_of
from jevk.kernel.core import Kernel, Runtime
from jevk.kernel.dispatch import dispatch
from jevk.kernel.errors import InputError, locate
from jevk.kernel.events import ModelCall, SessionEnd
from jevk.kernel.host import Request
from jevk.kernel.records import Record, VerdictRecord
from jevk.kernel.settings import Mode
from jevk.kernel.store import DryRunStore, Store
from jevk.kernel.support.secrets import redact
from jevk.kernel.workspace import NoDisk
from jevk.ledger.content.store import FileStore
from jevk.ledger.cost.usage import usage_records


class Descriptions(DryRunStore):
    """Holds what verdicts were about in memory, and in the real store too when recording."""

    def __init__(self, store: Store, lasting: bool) -> None:
        super().__init__(store)
        self.texts: dict[str, str] = {}
        self._keep = store.keep_subject if lasting else store.digest

    def keep_subject(self, text: str) -> str:
        self.texts[name := self._keep(text)] = text
        return name


class ReplayedSession(Struct, kw_only=True):
    host: str
    name: str
    first_event: str  # With the host and the name, it tells a copy of this session.
    events: int
    records: list[Record]
    offsets: list[int]  # For each event, how many records came before it.
    descriptions: dict[str, str]  # Of the verdicts that acted.

    def drop_before(self, event: int) -> None:
        """Leave out the verdicts on events that were already replayed from another file."""
        self.records = self.records[self.offsets[event] :] if event < self.events else []


class ReplayedFile(Struct):
    sessions: list[ReplayedSession] = []
    skipped: str = ""  # Why it could not be read, or not to its end.
    broken_lines: int = 0
    faults: list[str] = []


class Replay:
    def __init__(self, env: Mapping[str, str], *, judges: bool, lasting: bool) -> None:
        self._env, self._judges = env, judges
        self._descriptions = Descriptions(FileStore.of(site_at(env=env)), lasting)
        self._faults: list[str] = []
        self._records: list[Record] = []
        self._kernel = lru_cache(maxsize=32)(self._build)

    def run_file(self, path: Path) -> ReplayedFile:
        result, transcript = ReplayedFile(), Transcript(path, installed_plugins().hosts.values())
        self._faults.clear()
        try:
            result.sessions.extend(map(self.run, transcript.recordings()))
        except InputError as error:
            result.skipped = printable(error.message)
        except Exception as error:  # One odd transcript must not end the replay of all the others.
            result.skipped = printable(f"{path}: its replay failed with {locate(error)}.")
        result.broken_lines, result.faults = transcript.broken_lines, list(self._faults)
        return result

    def run(self, recording: Recording) -> ReplayedSession:
        events = list(with_compactions(recording))
        self._records.clear()
        self._descriptions.texts = {}
        kernel = self._kernel(workspace_of(next((event.cwd for event in events if event.cwd), "/")))
        kernel.store_names(recording.name)
        session, request, offsets = kernel.new_session(), Request({}), []
        for event in events:
            offsets.append(len(self._records))
            dispatch(kernel, event, recording.host.honoured(request, event), session)
        if events and not isinstance(last := events[-1], SessionEnd):
            # Without it, regrets would be counted but work that simply ran to its end would not.
            dispatch(kernel, SessionEnd(host=last.host, session=last.session, at=last.at), (), session)
        calls = (event for event in recording.events if isinstance(event, ModelCall))
        self._records += usage_records(calls, kernel.store.digest, kernel.workspace_id, "replay")
        texts = self._descriptions.texts
        acted = (each for each in self._records if isinstance(each, VerdictRecord) and has_acted(each))
        return ReplayedSession(
            host=recording.host.name,
            name=recording.name,
            first_event=repr(recording.events[0]),
            events=len(events),
            records=list(self._records),
            offsets=offsets,
            descriptions={each.subject: redact(texts.get(each.subject, "")) for each in acted},
        )

    def _build(self, workspace: Path) -> Kernel:
        site = site_at(str(workspace), self._env)
        shadowed = {
            name: options if options.mode is Mode.OFF else structs.replace(options, mode=Mode.SHADOW)
            for name, options in site.options.items()
        }
        site = structs.replace(site, options=shadowed)
        runtime = Runtime(source="replay", record=self._records.append, fault=self._faults.append)
        registry = assemble(site).registry if self._judges else lambda names, explicit: ()
        return Kernel(
            site, installed_plugins(), self._descriptions, registry, runtime, lambda *_: NoDisk(savable=True)
        )
