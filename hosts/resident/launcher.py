"""The hook itself: forward stdin to the resident kernel, and print its reply.

This runs on every tool call, under `python -I -S`, so the usual path imports only built-in modules.
It always exits 0: hosts read other codes as "block".

A request is `LENGTH\\n`, a header of that length, and the payload up to the end of the stream. The
header is NUL-separated: this file's path, the working folder, the arguments, an empty field, and
`NAME=value` for each variable. The resident sends ACCEPTED at once, then DONE and the reply. If it
closes before ACCEPTED it has done nothing, and the request may be sent again.

A client that has only HTTP may POST the same bytes to the same socket.
"""

import _socket
import posix
import sys

SOCKET = "kernel.sock"
ACCEPTED, DONE = b"+", b"="
STOP = b"stop\n"
MAX_PAYLOAD = 32 * 1024 * 1024

_ACCEPT_SECONDS = 4.0  # Covers a cold start on a busy machine.
_REPLY_SECONDS = 20.0  # Above the longest deadline that the config allows a hook's judges.


def run_folder(env: dict[bytes, bytes]) -> bytes:
    home = env.get(b"HOME", b"/")
    if chosen := env.get(b"JEVK_HOME"):
        return (home + chosen[1:] if chosen.startswith(b"~/") else chosen) + b"/run"
    return (env.get(b"XDG_STATE_HOME") or home + b"/.local/state") + b"/jevk/run"


def spare_folder(folder: bytes) -> bytes:
    """Where the socket goes when the run folder is on a full or read-only disk."""
    parent = b"/dev/shm" if posix.access(b"/dev/shm", posix.W_OK) else b"/tmp"
    return b"%s/jevk-%d-%x" % (parent, posix.geteuid(), int.from_bytes(folder) % (2**61 - 1))


def main(arguments: list[str]) -> None:
    try:
        reply = _answer(arguments)
        while reply:
            reply = reply[posix.write(1, reply) :]
    finally:
        posix._exit(0)


def _answer(arguments: list[str]) -> bytes:
    try:
        cwd = posix.getcwdb()
    except OSError:
        cwd = b"/"
    named = [word.encode("utf-8", "surrogateescape") for word in (__file__, *arguments) if word]
    header = b"\0".join([named[0], cwd, *named[1:], b"", *map(b"=".join, posix.environ.items())])
    request = b"".join([b"%d\n" % len(header), header, *_stdin()])
    folder = run_folder(posix.environ)
    if not folder.startswith(b"/"):
        folder = cwd + b"/" + folder
    try:
        return send(folder, request)
    except OSError as error:
        hung = isinstance(error, TimeoutError)
    if sys.flags.no_site:
        import site

        site.main()
        site.addsitedir(__file__.rsplit("/", 4)[0])
    from jevk.hosts.resident.cold import answer

    return answer(folder, request, hung)


def _stdin() -> list[bytes]:
    """Past the limit the rest is read and dropped, so that the host's write does not fail."""
    chunks, total = [], 0
    while not posix.isatty(0) and (chunk := posix.read(0, 65536)):
        if total <= MAX_PAYLOAD:
            chunks.append(chunk)
        total += len(chunk)
    return chunks


def send(folder: bytes | str, request: bytes) -> bytes:
    """The resident's reply. A socket's path is limited to about 100 bytes, so it is reached from within."""
    posix.chdir(folder)
    if posix.stat(".").st_uid != posix.geteuid():
        raise PermissionError
    link = _socket.socket(_socket.AF_UNIX)
    try:
        link.settimeout(_ACCEPT_SECONDS)
        link.connect(SOCKET)
        link.sendall(request)
        link.shutdown(_socket.SHUT_WR)
        if link.recv(1) != ACCEPTED:
            raise ConnectionResetError
        link.settimeout(_REPLY_SECONDS)
        chunks = []
        while chunk := link.recv(65536):
            chunks.append(chunk)
    finally:
        link.close()
    reply = b"".join(chunks)
    if not reply.startswith(DONE):
        raise ConnectionAbortedError
    return reply[1:]


def stop(folder: bytes | str) -> bool:
    """Wait until the resident has finished what it accepted. False if there was none."""
    folder = folder.encode("utf-8", "surrogateescape") if isinstance(folder, str) else folder
    stopped = False
    for each in (folder, spare_folder(folder)):
        try:
            send(each, STOP)
            stopped = True
        except (FileNotFoundError, NotADirectoryError, ConnectionError):
            pass
    return stopped
