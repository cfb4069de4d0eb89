"""The launcher's slow path: start a resident, or decide in this process."""

import os
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from jevk.hosts.resident import launcher
from jevk.kernel.support.files import private_folder
from jevk.kernel.support.locks import try_lock

LOCK = "kernel.lock"
_PATIENCE_SECONDS = 3.0
_BACKLOG = 512
# More threads would spin on the cores that the agent's build needs, and more arenas would hoard memory.
_FRUGAL = {"OPENBLAS_NUM_THREADS": "1", "MALLOC_ARENA_MAX": "1"}


def answer(folder: bytes, request: bytes, hung: bool) -> bytes:
    """Slow is acceptable; a skipped guard is not."""
    if hung:
        # With its socket and lock gone it exits if it ever wakes, and the next hook need not wait for it.
        for name in (launcher.SOCKET, LOCK):
            with suppress(OSError):
                Path(os.fsdecode(folder), name).unlink()
    for candidate in () if hung else (folder, launcher.spare_folder(folder)):
        with suppress(OSError):
            if (reply := _ask_resident(candidate, request)) is not None:
                return reply
            break
    from jevk.hosts.hook.handler import Hooks, parse

    # Judges on trial are left unasked: the host would have to wait for them.
    return Hooks(in_background=lambda _: None).answer(*parse(request))


def _ask_resident(folder: bytes, request: bytes) -> bytes | None:
    """Start a resident if there is none. None: it gave no answer. OSError: none can live in this folder."""
    give_up = time.monotonic() + _PATIENCE_SECONDS
    started = False
    while time.monotonic() < give_up:
        try:
            return launcher.send(folder, request)
        except (TimeoutError, ConnectionAbortedError):
            break
        except (FileNotFoundError, ConnectionError, BlockingIOError):
            if started:  # The resident that we started did not come up.
                break
        started = _start(Path(os.fsdecode(folder)))
        time.sleep(0 if started else 0.01)
    return None


def _start(folder: Path) -> bool:
    """Whoever gets the lock opens the socket and hands both on, so other launchers queue at once."""
    if private_folder(folder).lstat().st_uid != os.geteuid():  # Anyone can write beside the spare folder.
        raise PermissionError
    folder.chmod(0o700)
    os.chdir(folder)
    with Path(LOCK).open("ab") as lock, socket.socket(socket.AF_UNIX) as listener:
        os.fchmod(lock.fileno(), 0o600)
        if not try_lock(lock.fileno()):
            return False
        lock.truncate(0)  # The resident writes its process id here.
        Path(launcher.SOCKET).unlink(missing_ok=True)
        listener.bind(launcher.SOCKET)
        Path(launcher.SOCKET).chmod(0o600)
        listener.listen(_BACKLOG)
        handed = (listener.fileno(), lock.fileno())
        # -E and -P keep the agent's PYTHONPATH and working folder from supplying our imports.
        subprocess.Popen(
            [sys.executable, "-E", "-P", "-m", "jevk.hosts.resident.server", *map(str, handed)],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env=os.environ | _FRUGAL,
            pass_fds=handed,
            start_new_session=True,
        )
    return True
