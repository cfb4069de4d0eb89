"""What the pre-commit hook runs. Unlike `jevk hook`, it gives its verdict as an exit status."""

import os
import sys
from pathlib import Path
from subprocess import CalledProcessError

import msgspec

from jevk.hosts.adapters.git import STOPPED, Git
from jevk.hosts.adapters.git.staged import staged
from jevk.hosts.hook.handler import Caller, Hooks
from jevk.kernel.config.site import Home
from jevk.kernel.core import Work

caller = Caller(__file__, str(Path.cwd()), (Git.name,), dict(os.environ), Home.of(os.environ))
try:
    payload, unchecked = staged()
except (OSError, CalledProcessError):
    sys.stdout.write("jevk did not check this commit: `git diff --cached` failed.\n")
    sys.exit()
if unchecked:
    names = ", ".join(map(repr, unchecked[:20]))
    more = f" and {len(unchecked) - 20:,} more" if len(unchecked) > 20 else ""
    sys.stdout.buffer.write(f"jevk did not check {names}{more}: too large.\n".encode())
    sys.stdout.flush()
trials: list[Work] = []
reply = Hooks(in_background=trials.append).answer(caller, msgspec.json.encode(payload))
if trials and not os.fork():  # The commit waits neither for a judge on trial nor for our streams.
    os.setsid()
    for stream in range(3):
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    for trial in trials:
        trial()
    os._exit(0)
if reply:
    sys.stdout.buffer.write(f"{msgspec.json.decode(reply)['reason']}\n".encode())
    sys.exit(STOPPED)
