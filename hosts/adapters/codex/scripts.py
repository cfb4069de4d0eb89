"""Commands inside code mode's scripts, for the rollouts that do not list them as items."""

import re
from collections.abc import Iterator

from jevk.hosts.adapters._shared.rows import text
from jevk.hosts.adapters._shared.translation import json_object
from jevk.kernel.host import Row

_COMMAND = re.compile(r"""tools\.exec_command\(\{\s*"?cmd"?\s*:\s*("(?:[^"\\]|\\.)*+")\s*[,}]""")
_STILL_RUNNING = re.compile(r"Script running with cell ID (\w+)")


class Scripts:
    def __init__(self) -> None:
        self.listed = False  # This rollout does list its commands, so there is nothing to do.
        self._sources: dict[str, str] = {}  # By call id, or by cell id while one is still running.

    def start(self, call_id: str, given: str) -> None:
        """`exec` is given a script, and `wait` the cell id of one that is running."""
        cell = json_object(given).get("cell_id") if given.startswith("{") else None
        self._sources[call_id] = given if cell is None else self._sources.pop(str(cell), "")

    def finish(self, call_id: str, printed: str) -> Iterator[tuple[str, Row, str]]:
        """The id, tool and output of each command. All that the script printed goes to the last."""
        source = self._sources.pop(call_id, "")
        if self.listed or not source:
            return
        if running := _STILL_RUNNING.match(printed):
            self._sources[running[1]] = source
            return
        commands = (
            text(json_object(f'{{"cmd": {quoted}}}').get("cmd")) for quoted in _COMMAND.findall(source)
        )
        tools: list[Row] = [
            {"tool": "Bash", "input": {"command": command}} for command in commands if command
        ]
        if not tools and "tools.write_stdin(" in source:
            tools = [{"tool": "BashOutput", "input": {}}]
        output = printed.partition("\nOutput:\n")[2].lstrip("\n")
        for index, tool in enumerate(tools):
            yield f"exec-{call_id}-{index}", tool, output if tool is tools[-1] else ""
