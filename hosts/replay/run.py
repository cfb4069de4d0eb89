"""Feed recorded events to the kernel, with every point in shadow."""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from pathlib import Path

from msgspec import structs

from jevk.hosts.bootstrap import assemble, installed_plugins, site_at
from jevk.hosts.replay.transcripts import Recording
from jevk.kernel.config.site import workspace_of
from jevk.kernel.core import Kernel, Runtime
from jevk.kernel.dispatch import dispatch
from jevk.kernel.events import Compaction, Event, SessionEnd, ToolResult, as_messages
from jevk.kernel.host import Request
from jevk.kernel.records import Record
from jevk.kernel.settings import Mode
from jevk.kernel.store import DryRunStore, Store
from jevk.kernel.support.secrets import redact
from jevk.kernel.workspace import NoDisk

# A compaction is tried this far into each long stretch, which leaves the rest to show its regret.
COMPACT_AT = 0.6
LONG_BYTES = 20_000


class Descriptions(DryRunStore):
    """Holds what verdicts were about in memory, and in the real store too when recording."""

    def __init__(self, store: Store, lasting: bool) -> None:
        super().__init__(store)
        self.texts: dict[str, str] = {}
        self._keep = store.keep_subject if lasting else store.digest

    def keep_subject(self, text: str) -> str:
        self.texts[name := self._keep(text)] = redact(text)
        return name


class Replay:
    def __init__(self, kernel: Kernel, *, judges: bool, lasting: bool) -> None:
        self.descriptions = Descriptions(kernel.store, lasting)
        self.faults: list[str] = []
        self._env: Mapping[str, str] = kernel.site.env
        self._judges = judges
        self._records: list[Record] = []
        self._done: dict[tuple[str, str, str], int] = {}
        self._kernel = lru_cache(maxsize=32)(self._build)

    def run(self, recording: Recording) -> list[Record]:
        """The records of a session, less those of any copy of it that this replay has already run."""
        events = [event for stretch in recording.stretches() for event in _with_compaction(stretch)]
        key = (recording.host.name, recording.name, repr(recording.events[0]))
        done = self._done.get(key, 0)
        self._done[key] = max(done, len(events))
        self._records.clear()
        self.descriptions.texts.clear()
        if len(events) <= done:
            return []
        kernel = self._kernel(workspace_of(next((event.cwd for event in events if event.cwd), "/")))
        session, request = kernel.new_session(), Request({})
        for index, event in enumerate(events):
            if index < done:
                session.add(event)
            else:
                dispatch(kernel, event, recording.host.honoured(request, event), session)
        if not isinstance(last := events[-1], SessionEnd):
            # Without it, a regret would be counted and work that simply went on to its end would not.
            dispatch(kernel, SessionEnd(host=last.host, session=last.session, at=last.at), (), session)
        return list(self._records)

    def _build(self, workspace: Path) -> Kernel:
        site = site_at(str(workspace), self._env)
        shadowed = {
            name: options if options.mode is Mode.OFF else structs.replace(options, mode=Mode.SHADOW)
            for name, options in site.options.items()
        }
        site = structs.replace(site, options=shadowed)
        runtime = Runtime(source="replay", record=self._records.append, fault=self.faults.append)
        registry = assemble(site).registry if self._judges else lambda names, explicit: ()
        return Kernel(
            site, installed_plugins(), self.descriptions, registry, runtime, lambda *_: NoDisk(savable=True)
        )


def _with_compaction(stretch: list[Event]) -> Iterator[Event]:
    results = [event for event in stretch if isinstance(event, ToolResult) and not event.agent]
    early = results[: int(len(results) * COMPACT_AT)]
    last = early[-1] if sum(len(result.output) for result in early) >= LONG_BYTES else None
    for index, event in enumerate(stretch):
        yield event
        if event is last:
            messages = as_messages(before for before in stretch[: index + 1] if not before.agent)
            # Its id stays the same as the transcript grows, so that it is recorded only once.
            name = f"compaction-{results[0].id or results[0].at}"
            yield Compaction(
                id=name, host=event.host, session=event.session, cwd=event.cwd, at=event.at, messages=messages
            )
