"""mini-swe-agent. jevk has no hooks there; it reads trajectories, one a line."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from jevk.hosts.adapters._shared.recorded import RecordedHost
from jevk.hosts.adapters._shared.rows import blocks, text
from jevk.kernel.events import Event, Prompt, ToolCall, ToolResult, TurnEnd
from jevk.kernel.host import Host, Row
from jevk.kernel.plugins import hookimpl

_SUBMIT = "COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT"
_RETURNCODE = re.compile(r"<returncode>(-?\d{1,3})</returncode>\n")


class MiniSweAgent(RecordedHost):
    name = "mini-swe-agent"
    title = "mini-swe-agent"

    def recognises(self, row: Row) -> bool:
        return text(row.get("trajectory_format")).startswith("mini-swe-agent")

    def replay(self, rows: Iterable[Row]) -> Iterator[Event]:
        for number, row in enumerate(rows):
            yield from _run(text(row.get("instance_id")) or str(number), blocks(row.get("messages")))


def _run(session: str, messages: list[Row]) -> Iterator[Event]:
    call: dict[str, Any] = {}
    for index, message in enumerate(messages):
        words = text(message.get("content"))
        if message.get("role") == "assistant":
            said, _, rest = words.partition("```bash\n")
            command = rest.rpartition("\n```")[0]
            call = {
                "id": f"step-{index}",
                "tool": "Bash",
                "input": {"command": command},
                "preceding_text": said,
            }
            if "```bash\n" in rest:
                continue  # The harness refuses a reply with several commands, and runs none.
            if _SUBMIT in command:
                yield TurnEnd(session=session, text=said)
            elif command:
                yield ToolCall(session=session, **call)
        elif call and (code := _RETURNCODE.match(words)):
            output = words[code.end() :].removeprefix("<output>\n").removesuffix("</output>")
            yield ToolResult(
                session=session, **call, output=output, exit_code=int(code[1]), error=code[1] != "0"
            )
        elif message.get("role") == "user" and not call:
            # The harness appends its own standing instructions to the task.
            yield Prompt(session=session, text=words.partition("<instructions>")[0].strip())


@hookimpl
def jevk_hosts() -> list[Host]:
    return [MiniSweAgent()]
