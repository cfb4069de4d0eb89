"""The base of a host that jevk knows only from its transcripts."""

from jevk.kernel.effects import Confirm, Continue, Deny, Honours, Note, Replace, Rewrite
from jevk.kernel.events import Event
from jevk.kernel.host import Host, Request


class RecordedHost(Host):
    def honoured(self, request: Request, event: Event) -> Honours:
        """With no adapter to limit them, verdicts are taken as they would be on a host that can do it all."""
        return (Deny, Confirm, Note, Continue, Replace, Rewrite)
