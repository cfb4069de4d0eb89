"""An installed bundle in a process of its own, with just enough of its host to fire the two tool hooks."""

import importlib
import json
import shutil
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

SCRIPT = str(Path(__file__).with_suffix(".mjs"))
BUNDLES = ("opencode", "deepseek", "hermes")


class Loaded:
    def __init__(self, host, env):
        from tests.real.drivers.opencode import OpenCode

        command = {
            "opencode": [OpenCode.program, SCRIPT, host],  # With BUN_BE_BUN, this is OpenCode's own Bun.
            "deepseek": [shutil.which("node"), SCRIPT, host],
            "hermes": [sys.executable, "-I", __file__],
        }
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 1, "text": True}
        self._process = subprocess.Popen(
            command[host], env=env | {"BUN_BE_BUN": "1"}, cwd=env["HOME"], **pipes
        )

    def call(self, command, output):
        """The seconds and the reply of the hook before the call, and of the one after it."""
        print(json.dumps([command, output]), file=self._process.stdin)
        return [(seconds, reply.encode()) for seconds, reply in json.loads(self._process.stdout.readline())]

    def close(self):
        self._process.communicate()


def hermes():
    sys.path.insert(0, str(Path.home() / ".hermes/plugins"))
    hooks = {}
    importlib.import_module("jevk").register(SimpleNamespace(register_hook=hooks.__setitem__))
    for line in sys.stdin:
        command, output = json.loads(line)
        call = {
            "tool_name": "terminal",
            "args": {"command": command},
            "session_id": "s",
            "tool_call_id": command,
        }
        result = json.dumps({"output": output, "exit_code": 0, "error": None})
        times = []
        for hook, more in (("pre_tool_call", {}), ("transform_tool_result", {"result": result})):
            started = time.perf_counter()
            reply = hooks[hook](**call, **more)
            times.append((time.perf_counter() - started, str(reply)))
        print(json.dumps(times), flush=True)


if __name__ == "__main__":
    hermes()
