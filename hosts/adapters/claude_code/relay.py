"""Tool events that `module.js` sends to the resident's socket, so that Python need not be started.

The module only learns whether jevk has something to say. If not, it lets the command hook exit at once.
If so, the command hook runs as usual, and gets the effects that were held for it. So effects reach Claude
Code by one route only, and a failure of the module costs nothing but time.
"""

import os
from collections.abc import Sequence

from jevk.hosts.adapters._shared.recent import Recent
from jevk.hosts.adapters._shared.rows import text
from jevk.hosts.resident import launcher
from jevk.kernel.effects import Effect
from jevk.kernel.host import Request, Row

CONNECT = "jevk.connect"
FLAG = "--module"
_LONGEST_PATH = 100  # Bytes, for a socket.


def skippable(command: str) -> str:
    """A hook line that does nothing while the module says so. A nested agent has another parent process."""
    return f'{{ [ "$JEVK_SILENT" = "$PPID" ] && exec cat >/dev/null; {command}; }}'


class Relay:
    def __init__(self) -> None:
        self._held: Recent[tuple[str, ...], list[Effect]] = Recent()
        self._sessions: Recent[str, bool] = Recent()  # Those in which the module is running.

    def connect(self, request: Request, host: str) -> Row:
        """The socket, and the header that the launcher would put before a payload."""
        self._sessions[text(request.payload.get("session_id"))] = True
        folder = launcher.run_folder({os.fsencode(key): os.fsencode(it) for key, it in request.env.items()})
        socket = os.path.join(os.fsencode(request.cwd), folder, launcher.SOCKET.encode())  # noqa: PTH118
        variables = (f"{name}={value}" for name, value in request.env.items())
        header = "\0".join([launcher.__file__, request.cwd, host, *request.args, FLAG, "", *variables])
        try:
            usable = len(socket) <= _LONGEST_PATH and os.stat(socket).st_uid == os.geteuid()  # noqa: PTH116
            return (
                {"socket": socket.decode(), "header": f"{len(header.encode())}\n{header}"} if usable else {}
            )
        except (OSError, UnicodeError):
            return {}

    def has_module(self, request: Request) -> bool:
        return FLAG in request.args or text(request.payload.get("session_id")) in self._sessions

    def hold(self, request: Request, effects: Sequence[Effect]) -> Row:
        """With both the plugin and `jevk install`, a second module asks about the same event."""
        key = _key(request.payload)
        self._held[key] = held = self._held.get(key) or list(effects)
        return {"silent": not held}

    def is_answered(self, request: Request) -> bool:
        return FLAG not in request.args and bool(self._held) and _key(request.payload) in self._held

    def release(self, request: Request) -> list[Effect]:
        """The held effects, for the first command hook that asks."""
        key = _key(request.payload)
        effects = self._held.get(key, [])
        if effects:
            self._held[key] = []
        return effects


def _key(payload: Row) -> tuple[str, ...]:
    names = ("session_id", "hook_event_name", "tool_use_id")
    return (*(text(payload.get(name)) for name in names), str(hash(repr(payload.get("tool_input")))))
