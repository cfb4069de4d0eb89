"""The commands inside the scripts of code mode."""

import re
from collections.abc import Iterator

from jevk.hosts.adapters._shared.translation import json_object, non_empty
from jevk.kernel.host import Row

_STRING = r'"(?:[^"\\]|\\.)*+"'
_CALL = re.compile(rf'tools\.exec_command\(\{{((?:{_STRING}|[^"}}])*+)\}}')
_ARGUMENT = re.compile(rf'"?(\w+)"?\s*:\s*({_STRING})\s*(?:,|$)')
_STILL_RUNNING = re.compile(r"Script running with cell ID (\w+)")


def commands(source: str) -> Iterator[Row]:
    """The input of each command that a script gives as plain text."""
    for arguments in _CALL.findall(source):
        given = json_object("{" + ",".join(f'"{key}":{it}' for key, it in _ARGUMENT.findall(arguments)) + "}")
        if command := given.get("cmd"):
            yield {"command": command} | non_empty(workdir=given.get("workdir"))


class Scripts:
    """Follows scripts through a rollout that does not list their commands as items."""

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
        tools: list[Row] = [{"tool": "Bash", "input": given} for given in commands(source)]
        if not tools and "tools.write_stdin(" in source:
            tools = [{"tool": "BashOutput", "input": {}}]
        output = printed.partition("\nOutput:\n")[2].lstrip("\n")
        for index, tool in enumerate(tools):
            yield f"exec-{call_id}-{index}", tool, output if tool is tools[-1] else ""
