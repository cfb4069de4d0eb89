"""What the pre-commit hook runs. Unlike `jevk hook`, it gives its verdict as an exit status."""

import os
import sys
from pathlib import Path

import msgspec

from jevk.hosts.git import STOPPED, Git
from jevk.hosts.git.repository import staged
from jevk.hosts.hook import Caller, Hooks
from jevk.kernel.site import Home

caller = Caller(__file__, str(Path.cwd()), (Git.name,), dict(os.environ), Home.of(os.environ))
if reply := Hooks().answer(caller, msgspec.json.encode(staged())):
    sys.stdout.buffer.write(f"{msgspec.json.decode(reply)['reason']}\n".encode())
    sys.exit(STOPPED)
