"""The Python API.

>>> from jevk.hosts.api import Jevk
>>> Jevk().decide("tool.risk", request="Fix the typo", command="git reset --hard").action
'ask'
"""

from collections.abc import Mapping
from typing import Any

from jevk.hosts import calls
from jevk.hosts.bootstrap import open_kernel
from jevk.kernel.decision import Decision
from jevk.kernel.judge import Deadline
from jevk.kernel.plugins import Plugins


class Jevk:
    """The points and tools, with the settings of one workspace. Threads may share it.

    `plugins` are objects or modules with hook implementations, used beside the installed ones.
    Every failure is a `jevk.kernel.errors.JevkError`.
    """

    def __init__(self, *plugins: object, cwd: str = "", env: Mapping[str, str] | None = None) -> None:
        self.kernel = open_kernel(cwd, env, Plugins(*plugins) if plugins else None)

    def decide(self, point: str, /, **subject: Any) -> Any:
        """The verdict of a point or tool. The fields are those of `jevk call`."""
        return self.call(point, subject).verdict

    def call(self, point: str, subject: object, deadline: Deadline | None = None) -> Decision[Any, Any]:
        """The verdict together with its ledger id, its judge and the answers behind it."""
        return calls.call(self.kernel, point, subject, deadline).decision

    def recall(self, original: str) -> str:
        return self.kernel.store.recall(original)
