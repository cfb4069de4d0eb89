"""`jevk stop`."""

import os

from jevk.hosts.resident import launcher
from jevk.kernel.errors import JevkError


def command() -> None:
    """Stop the resident kernel, once it has finished and recorded what it accepted.

    The next hook starts it again.
    """
    try:
        stopped = launcher.stop(launcher.run_folder(dict(os.environb)))
    except TimeoutError:
        raise JevkError("The resident does not answer.", "Its process id is in run/kernel.lock.") from None
    print("Stopped the resident." if stopped else "No resident is running.")
