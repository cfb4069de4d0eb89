"""mini-swe-agent. jevk has no hooks there; it reads `.traj.json` files, or trajectories one a line."""

import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from jevk.hosts.adapters._shared.recorded import RecordedHost
from jevk.hosts.adapters._shared.rows import blocks, mapping, text
from jevk.kernel.events import Event, Prompt, ToolCall, TurnEnd
from jevk.kernel.host import Host, Row
from jevk.kernel.plugins import hookimpl
from jevk.kernel.support.files import user_folder

_SUBMIT = "COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT"
_FENCE = re.compile(r"```(?:bash|mswea_bash_command)\n")
# The harness adds its own standing instructions to the task.
_INSTRUCTIONS = re.compile(r"<instructions>|You can execute bash commands and edit files")
_RETURNCODE = re.compile(r"<returncode>(-?\d{1,3})</returncode>\n")


class MiniSweAgent(RecordedHost):
    name = "mini-swe-agent"
    title = "mini-swe-agent"

    def transcripts(self, env: Mapping[str, str]) -> Iterable[Path]:
        roots = [user_folder(env, "XDG_CONFIG_HOME", ".config")]
        roots.append(user_folder(env) / "Library/Application Support")
        folders = [env.get("MSWEA_GLOBAL_CONFIG_DIR") or root / "mini-swe-agent" for root in roots]
        return [Path(folder, "last_mini_run.traj.json") for folder in folders]

    def recognises(self, row: Row) -> bool:
        return text(row.get("trajectory_format")).startswith("mini-swe-agent")

    def replay(self, rows: Iterable[Row]) -> Iterator[Event]:
        for index, row in enumerate(rows):
            # A session with no name is known by its file.
            yield from _run(text(row.get("instance_id")) or str(index or ""), blocks(row.get("messages")))


def _run(session: str, messages: list[Row]) -> Iterator[Event]:
    waiting: list[ToolCall] = []
    started = False
    for index, message in enumerate(messages):
        words, extra = text(message.get("content")), mapping(message.get("extra"))
        if message.get("role") == "assistant" or "actions" in extra:
            started, waiting = True, []
            for item in blocks(message.get("output")):  # A reply from OpenAI's Responses API.
                words += text(item.get("content")) if item.get("type") == "message" else ""
            said, commands = _commands(words, extra)
            for number, command in enumerate(commands):
                if _SUBMIT in command:
                    yield TurnEnd(session=session, text=said)
                    break
                name = f"step-{index}" + f"-{number}" * bool(number)
                given = {"command": command}
                waiting.append(
                    ToolCall(session=session, id=name, tool="Bash", input=given, preceding_text=said)
                )
                yield waiting[-1]
                said = ""
        elif waiting and (result := _result(words, extra)):
            yield waiting.pop(0).result(output=result[0], exit_code=result[1], error=bool(result[1]))
        elif message.get("role") == "user" and not started:
            yield Prompt(session=session, text=_INSTRUCTIONS.split(words)[0].strip())


def _commands(words: str, extra: Row) -> tuple[str, list[str]]:
    """The model's text and its commands. From version 2, a trajectory lists the commands."""
    said, *fenced = _FENCE.split(words)
    if "actions" in extra:
        return said, [text(action.get("command")) for action in blocks(extra["actions"])]
    # Version 1 refuses a reply with several commands, and runs none.
    command = fenced[0].rpartition("\n```")[0] if len(fenced) == 1 else ""
    return said, [command] if command else []


def _result(words: str, extra: Row) -> tuple[str, int] | None:
    if isinstance(code := extra.get("returncode"), int):
        return text(extra.get("raw_output")), code
    if tag := _RETURNCODE.match(words):
        return words[tag.end() :].removeprefix("<output>\n").removesuffix("</output>"), int(tag[1])
    return None


@hookimpl
def jevk_hosts() -> list[Host]:
    return [MiniSweAgent()]
