"""What the hosts that can replace their history have in common."""

from jevk.kernel.core import Kernel
from jevk.kernel.events import Message
from jevk.kernel.settings import Mode
from jevk.kernel.support.validation import convert


def messages(data: object) -> tuple[Message, ...]:
    """A history that a bundle has sent in the shape of `jevk call`."""
    return convert(data, tuple[Message, ...], "messages")


def compaction_due(kernel: Kernel, percent: object) -> bool:
    """Is the window full enough to compact before the host would? Never in shadow."""
    options = kernel.site.options.get("context.compaction")
    active = options is not None and options.mode is Mode.ACTIVE
    return active and isinstance(percent, int | float) and percent >= getattr(options, "at_percent", 100)
