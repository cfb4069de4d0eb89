"""The resident kernel: it keeps parsers, models and judge connections warm behind a Unix socket."""

import gc
import os
import re
import select
import signal
import socket
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

from jevk.hosts.hook.handler import Caller, Hooks, parse
from jevk.hosts.resident import launcher
from jevk.hosts.resident.background import Background
from jevk.hosts.resident.freshness import Freshness, is_ours

IDLE_SECONDS = 1800
_TICK_SECONDS = 5
_READ_SECONDS = 10
_RELEASE_EVERY = 500_000  # Bytes of payloads, after which freed memory is given back.
_DRAIN_SECONDS = 18  # Just under the launcher's wait for a reply.


class Resident:
    def __init__(self, listener: socket.socket, lock: int) -> None:
        self._listener, self._lock = listener, lock
        self._path = Path(launcher.SOCKET).absolute()
        self._inode = self._path.stat().st_ino
        self._freshness = Freshness()
        self._background = Background()
        self._hooks = Hooks(self._background.after_reply, self._background.in_background)
        self._alarm, self._wake = os.pipe()
        self._serving: set[threading.Thread] = set()
        self._other_installations: set[str] = set()
        self._stoppers: list[socket.socket] = []
        self._received = 0

    def run(self) -> None:
        signal.signal(signal.SIGTERM, lambda *_: self._retire())
        self._listener.setblocking(False)
        last = time.monotonic()
        while True:
            ready = select.select([self._listener.fileno(), self._alarm], [], [], _TICK_SECONDS)[0]
            if self._alarm in ready:
                break
            if ready:
                self._accept()
                last = time.monotonic()
            elif time.monotonic() - last > IDLE_SECONDS or not self._reachable():
                break
        self._close()

    def _retire(self) -> None:
        os.write(self._wake, b".")

    def _reachable(self) -> bool:
        with suppress(OSError):
            return self._path.stat().st_ino == self._inode
        return False

    def _accept(self) -> bool:
        try:
            link, _ = self._listener.accept()
        except OSError:
            return False
        thread = threading.Thread(target=self._serve, args=(link,), daemon=True)
        self._serving.add(thread)
        thread.start()
        return True

    def _serve(self, link: socket.socket) -> None:
        try:
            with link, self._background.held():
                self._answer(link)
            if self._freshness.outdated(thoroughly=True):
                self._retire()
        except (OSError, ValueError):
            pass  # The caller has gone, or is not one of ours.
        finally:
            self._serving.discard(threading.current_thread())

    def _answer(self, link: socket.socket) -> None:
        link.settimeout(_READ_SECONDS)
        if link.recv(1, socket.MSG_PEEK) == b"P":
            self._answer_post(link)
            return
        request = b"".join(iter(lambda: link.recv(1 << 18), b""))
        if request == launcher.STOP:
            self._stoppers.append(link.dup())
            link.sendall(launcher.ACCEPTED)
            self._retire()
            return
        caller, payload = parse(request)
        if self._freshness.outdated(caller.launcher):
            self._retire()
            return
        # This fails if the caller has given up and is deciding by itself, so nothing is recorded twice.
        link.sendall(launcher.ACCEPTED)
        link.sendall(launcher.DONE + self._reply(caller, payload))
        if not is_ours(caller.launcher) and caller.launcher not in self._other_installations:
            self._other_installations.add(caller.launcher)
            ours, theirs = (Path(path).parents[2] for path in (launcher.__file__, caller.launcher))
            self._hooks.fault(
                caller, f"the jevk in {ours} answers for the one in {theirs}. Remove one of them."
            )

    def _answer_post(self, link: socket.socket) -> None:
        """The same request over HTTP. Status 503 means that nothing was done."""
        with link.makefile("rb") as stream:
            head = b"".join(iter(lambda: stream.readline().lstrip(), b""))
            length = re.search(rb"(?im)^content-length: *(\d+)", head)
            caller, payload = parse(stream.read(int(length[1]) if length else 0))
        if self._freshness.outdated(caller.launcher):
            self._retire()
            status, reply = b"503 Service Unavailable", b""
        else:
            status, reply = b"200 OK", self._reply(caller, payload)
        link.sendall(
            b"HTTP/1.1 %s\r\nContent-Length: %d\r\nConnection: close\r\n\r\n%s" % (status, len(reply), reply)
        )

    def _reply(self, caller: Caller, payload: bytes) -> bytes:
        reply = self._hooks.answer(caller, payload)
        self._received += len(payload)
        if self._received > _RELEASE_EVERY:
            self._received = 0
            self._background.after_reply(_release_memory)
        return reply

    def _close(self) -> None:
        """Let a successor start at once, and then finish all that was accepted or is queued."""
        if self._reachable():
            with suppress(OSError):
                self._path.unlink()
        os.close(self._lock)
        while self._accept():
            pass
        self._listener.close()
        end = time.monotonic() + _DRAIN_SECONDS
        for thread in self._serving.copy():
            thread.join(max(0, end - time.monotonic()))
        self._background.drain(end)
        for link in self._stoppers:
            with suppress(OSError):
                link.sendall(launcher.DONE)


def _release_memory() -> None:
    """glibc keeps freed memory, such as that of a large result, until it is told to give it back."""
    import ctypes

    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)


def main() -> None:
    os.umask(0o077)
    # A guard's answer should not wait the usual 5 ms behind another agent's long log.
    sys.setswitchinterval(0.0005)
    listener, lock = map(int, sys.argv[1:])
    with suppress(OSError):  # The disk may be full.
        os.write(lock, str(os.getpid()).encode())
    resident = Resident(socket.socket(fileno=listener), lock)
    gc.freeze()
    resident.run()
    os._exit(0)


if __name__ == "__main__":
    main()
