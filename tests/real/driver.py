"""What the scenarios need of a host. Each `drivers/NAME.py` lists its own in `DRIVERS`."""

import subprocess
import sys
from pathlib import Path

from tests.conftest import JEVK
from tests.real.model import ScriptedModel


class Driver:
    host = ""  # As `jevk install` names it.
    lacks = frozenset()  # Of the scenarios' needs: "thin", "thin-failed", "note", "continue", "tool".
    window = 0  # In tokens, for a host whose history jevk shortens in the middle of a turn.
    pressure = 0.77  # How full that window has to be.

    def __init__(self, folder):
        self.home, self.project = folder / "user", folder / "project"
        for made in (self.home, self.project, folder / "tmp"):
            made.mkdir(exist_ok=True)
        self.model = ScriptedModel(self)
        # Nothing of the caller's environment reaches the host.
        self.env = {
            "HOME": str(self.home),
            "JEVK_HOME": str(folder / "jevk"),
            "TMPDIR": str(folder / "tmp"),
            "PATH": f"{Path(sys.executable).parent}:/usr/local/bin:/usr/bin:/bin",
            "SHELL": "/bin/bash",
            "LANG": "C.UTF-8",
            "HF_HUB_OFFLINE": "1",
        }
        self.prepare()
        self.execute([JEVK, "install", self.host, "--yes"])

    def prepare(self):
        """Write the host's own settings, and add to `env`, so that it talks to `model.url`."""
        raise NotImplementedError

    def command(self, prompt):
        raise NotImplementedError

    def conversation(self, path, body):
        """The messages of a request by the agent; None for a side request, such as a title or a summary."""
        raise NotImplementedError

    def encode(self, path, body, step, number):
        """The content type and text that make the host take a step; None for a 404."""
        raise NotImplementedError

    def jevk_tool(self, name, arguments):
        """The step that calls one of jevk's own tools."""
        raise NotImplementedError

    def run(self, prompt, *steps, mode="active", arguments=()):
        """The text of each request that the model got."""
        self.model.steps, self.model.seen = list(steps), []
        self.output = self.execute([*self.command(prompt), *arguments], {"JEVK_MODE": mode})
        return self.model.seen

    def execute(self, command, env=None):
        done = subprocess.run(
            command,
            cwd=self.project,
            env=self.env | (env or {}),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=240,
        )
        self.errors = done.stderr
        assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-2000:]
        return done.stdout
