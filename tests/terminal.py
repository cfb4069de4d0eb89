"""Answer a command's questions on a real pseudo-terminal."""

import os
import pty
import select
import subprocess
from contextlib import suppress


def converse(command, replies, env):
    """`replies` pairs a piece of each prompt with what to type. Returns all that was shown."""
    ours, theirs = pty.openpty()
    terminal = {"stdin": theirs, "stdout": theirs, "stderr": theirs, "start_new_session": True}
    shown = b""
    with subprocess.Popen(command, env=env, **terminal) as child:
        os.close(theirs)
        try:
            for prompt, reply in replies:
                start = len(shown)
                while prompt.encode() not in shown[start:] or not shown.endswith(b": "):
                    assert select.select([ours], [], [], 60)[0], f"No prompt with {prompt!r}"
                    shown += os.read(ours, 4096)
                os.write(ours, f"{reply}\n".encode())
            with suppress(OSError):  # Linux ends a terminal's output with an error.
                while more := os.read(ours, 4096):
                    shown += more
        finally:
            print(shown.decode())
            os.close(ours)
    assert child.returncode == 0
    return shown.decode()
