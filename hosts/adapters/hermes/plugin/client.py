"""jevk's client, in the standard library alone. hosts/resident/launcher.py describes the protocol."""

import json
import os
import socket
import subprocess
import time
from functools import cache
from pathlib import Path
from typing import Any

_ACCEPT_SECONDS = 4.0
_DEADLINE_SECONDS = 25.0  # For both routes together. At 30, newer Hermes blocks the tool.
_LONGEST_PATH = 100  # Bytes, for a socket.


@cache
def installation() -> Any:
    return json.loads(Path(__file__).with_name("installation.json").read_bytes())


def ask(payload: dict[str, Any]) -> dict[str, Any]:
    """Empty on any failure. The launcher starts a resident or decides itself, so no guard is skipped."""
    end = time.monotonic() + _DEADLINE_SECONDS
    try:
        body = json.dumps(payload, default=lambda _: None).encode()
        try:
            reply = _resident(body)
        except OSError:
            reply = run([*installation()["launcher"], "hermes"], body, end - time.monotonic()).stdout
        return dict(json.loads(reply or "{}"))
    except Exception:
        return {}


def run(
    command: list[str], stdin: bytes, seconds: float | None = None
) -> "subprocess.CompletedProcess[bytes]":
    return subprocess.run(command, input=stdin, capture_output=True, timeout=seconds)


def _run_folder() -> Path:
    if chosen := os.environ.get("JEVK_HOME"):
        return Path(chosen).expanduser() / "run"
    return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state", "jevk/run")


def _resident(body: bytes) -> bytes:
    variables = map(b"=".join, os.environb.copy().items())
    header = b"\0".join([*map(os.fsencode, (installation()["origin"], Path.cwd(), "hermes", "")), *variables])
    with socket.socket(socket.AF_UNIX) as link:
        link.settimeout(_ACCEPT_SECONDS)
        _connect(link, _run_folder())
        link.sendall(b"%d\n%b%b" % (len(header), header, body))
        link.shutdown(socket.SHUT_WR)
        accepted = link.recv(1)
        link.settimeout(_DEADLINE_SECONDS - _ACCEPT_SECONDS)
        reply = b"".join([accepted, *iter(lambda: link.recv(65536), b"")])
    if not reply.startswith(b"+="):
        raise ConnectionResetError
    return reply[2:]


def _connect(link: socket.socket, folder: Path) -> None:
    """Where there is no /proc, a long path is left to the launcher, which may change directory."""
    handle = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        if os.fstat(handle).st_uid != os.geteuid():
            raise PermissionError
        path = os.fsencode(folder / "kernel.sock")
        link.connect(path if len(path) <= _LONGEST_PATH else f"/proc/self/fd/{handle}/kernel.sock")
    finally:
        os.close(handle)
