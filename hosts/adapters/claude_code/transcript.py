"""Claude Code's transcript, as the events that its hooks would have sent."""

from collections.abc import Iterable, Iterator
from typing import Any

from jevk.hosts.adapters._shared.rows import blocks, mapping, parse_time, text
from jevk.hosts.adapters.claude_code import wording
from jevk.kernel.events import Event, Prompt, SessionStart, ToolCall, TurnEnd
from jevk.kernel.host import Row


def events(rows: Iterable[Row]) -> Iterator[Event]:
    reader = _Reader()
    for row in rows:
        yield from reader.read(row)
    yield from reader.closing.values()


class _Reader:
    """A turn is spread over many rows, and prose closes it only if no call follows."""

    def __init__(self) -> None:
        self.closing: dict[str, TurnEnd] = {}  # By agent.
        self._calls: dict[str, ToolCall] = {}
        self._agents: dict[str, str] = {}  # By row.
        self._seen: set[str] = set()
        self._continued: set[str] = set()

    def read(self, row: Row) -> Iterator[Event]:
        kind, uuid = row.get("type"), text(row.get("uuid"))
        if kind not in ("user", "assistant", "system") or uuid in self._seen:
            return  # Rows that survive a compaction are written a second time.
        if uuid:
            self._seen.add(uuid)
        agent = self._agent(row, uuid)
        at = parse_time(row.get("timestamp"))
        origin: dict[str, Any] = {
            "session": text(row.get("sessionId")),
            "agent": agent,
            "cwd": text(row.get("cwd")),
            "at": at,
        }
        if not agent:
            yield from [self.closing.pop(other) for other in list(self.closing) if other]
        content = mapping(row.get("message")).get("content")
        if kind == "assistant":
            yield from self._assistant(row, content, origin)
        elif kind == "user":
            yield from self._user(row, content, origin)
        elif row.get("subtype") == "compact_boundary":
            yield from self._close(agent)
            yield SessionStart(**origin, source="compact")

    def _agent(self, row: Row, uuid: str) -> str:
        """Older versions give a subagent no id: it is then known by the first row of its chain."""
        if not row.get("isSidechain"):
            return ""
        agent = (
            text(row.get("agentId")) or self._agents.get(text(row.get("parentUuid"))) or uuid or "subagent"
        )
        self._agents[uuid] = agent
        return agent

    def _assistant(self, row: Row, content: object, origin: dict[str, Any]) -> Iterator[Event]:
        agent = origin["agent"]
        if row.get("isApiErrorMessage") or mapping(row.get("message")).get("model") == "<synthetic>":
            return
        if prose := text(content):
            before = self.closing.get(agent)
            prose = f"{before.text}\n{prose}" if before else prose
            self.closing[agent] = TurnEnd(**origin, text=prose, continued=agent in self._continued)
        for block in blocks(content):
            if block.get("type") == "tool_use":
                said = self.closing.pop(agent).text if agent in self.closing else ""
                tool, given = text(block.get("name")), mapping(block.get("input"))
                call = ToolCall(
                    **origin, id=text(block.get("id")), tool=tool, input=given, preceding_text=said
                )
                self._calls[call.id] = call
                yield call

    def _user(self, row: Row, content: object, origin: dict[str, Any]) -> Iterator[Event]:
        agent = origin["agent"]
        results = [block for block in blocks(content) if block.get("type") == "tool_result"]
        for block in results:
            if call := self._calls.pop(text(block.get("tool_use_id")), None):
                output = wording.strip_reminders(text(block.get("content")))
                if block.get("is_error"):
                    fields = wording.failure(output)
                else:
                    fields = wording.success(call.tool, row.get("toolUseResult")) | {"output": output}
                yield call.result(at=origin["at"], **fields)
        if results:
            return
        words = text(content)
        if words.startswith("[Request interrupted"):
            self.closing.pop(agent, None)  # No Stop hook fires for a turn that the user cut short.
        yield from self._close(agent)
        if words.startswith("Stop hook feedback"):
            self._continued.add(agent)
        elif not (agent or row.get("isMeta") or row.get("isCompactSummary")) and (
            own := wording.user_text(words)
        ):
            self._continued.discard(agent)
            yield Prompt(**origin, text=own)

    def _close(self, agent: str) -> Iterator[Event]:
        if agent in self.closing:
            yield self.closing.pop(agent)
