"""A host adapter only translates: payloads to events, effects to replies, transcripts to events."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar

from msgspec import Struct

from jevk.kernel.effects import Effect, Honours
from jevk.kernel.events import Event
from jevk.kernel.installation import Finding, Piece, Target
from jevk.kernel.point import Services
from jevk.kernel.session import History

Row = dict[str, Any]


class Request(Struct, frozen=True):
    """One call of a hook."""

    payload: Row
    args: tuple[str, ...] = ()  # What follows the host's name on the command line.
    env: Mapping[str, str] = {}
    cwd: str = ""


class Host:
    """Override what the host has: hooks, transcripts, an installer, or any of them."""

    name: ClassVar[str]
    title: ClassVar[str]
    # The events that it sends, and what it can be made to do about each.
    honours: ClassVar[Mapping[type[Event], Honours]] = {}
    rewrites_edits: ClassVar[bool] = False  # A Rewrite may change the input of an old edit.
    tested: ClassVar[bool] = True  # False: built to its documented contract, and never run.
    flags: ClassVar[frozenset[str]] = frozenset()  # The arguments that its hook takes.
    lends_hooks: ClassVar[bool] = True  # Another host may run the hooks that are registered for this one.

    def claims(self, payload: Row) -> bool:
        """Is this payload from this host, although it came through another host's hook?"""
        return False

    def event(self, request: Request) -> Event | None:
        """None for anything that jevk has no use for, or does not know."""
        return None

    def missed(self, request: Request, event: Event, history: History) -> Iterable[Event]:
        """Events that came before this one, but that no hook reported. They join the session."""
        return ()

    def resolve(self, request: Request, event: Event, history: History) -> Event | None:
        """Complete an event from what the session already holds, or drop it."""
        return event

    def honoured(self, request: Request, event: Event) -> Honours:
        """Narrow `honours` where it depends on the tool, or on how the call ended."""
        return self.honours.get(type(event), ())

    def hides_notices(self, request: Request) -> bool:
        """Is this a headless run, in which the host takes a notice and does not show it?"""
        return False

    def reply(self, request: Request, event: Event, effects: Sequence[Effect]) -> object:
        """JSON data for the host, or None for silence. Every effect is one that it honours."""
        return None

    def serve(self, request: Request, kernel: Services) -> object:
        """The reply to a request that is no event: a bundle's own question, or a tool call."""
        return None

    def earlier(self, request: Request) -> Iterable[Event]:
        """The end of the session's transcript, for a session that began before jevk saw it."""
        return ()

    def transcripts(self, env: Mapping[str, str]) -> Iterable[Path]:
        """The user's past sessions."""
        return ()

    def recognises(self, row: Row) -> bool:
        """Does this line show that the transcript is from this host?"""
        return False

    def replay(self, rows: Iterable[Row]) -> Iterator[Event]:
        """The events that its hooks would have sent. Unknown rows are skipped."""
        return iter(())

    def rows(self, path: Path) -> Iterable[Row] | None:
        """The rows of a transcript that is not JSON lines, such as a database."""
        return None

    def present(self, target: Target) -> bool:
        """Does the user seem to have this host?"""
        return False

    def pieces(self, target: Target) -> Sequence[Piece]:
        """What `jevk install` adds, as data. One installer merges it, and takes it out again."""
        return ()

    def before_install(self, target: Target) -> str:
        """A warning for the user to read before agreeing to an install. Raise InputError to refuse it."""
        return ""

    def diagnose(self, target: Target) -> Iterable[Finding]:
        """What `jevk doctor` should say of an installation, beyond whether its pieces are there."""
        return ()
