"""A history of messages, as the turn points read it."""

import re
from collections.abc import Iterator, Sequence

from msgspec import Struct

from jevk.kernel.events import Call, Message, Result
from jevk.points._shared.turn.requests import typed

# The kernel signs every push-back, and a host hands it to the model as a user message.
_PUSH_BACK = re.compile(r"\[jevk verdict |^(?:.{0,40}\n)?\W*jevk\b ?[:(\]]")


class Exchange(Struct, frozen=True):
    """One request, and all that followed it."""

    request: str
    messages: Sequence[Message]

    @property
    def closing(self) -> str:
        last = next((message for message in reversed(self.messages) if message.role == "assistant"), None)
        return last.text if last and not last.calls else ""

    @property
    def pushed_back(self) -> bool:
        return any(
            message.role != "assistant" and _PUSH_BACK.search(message.text) for message in self.messages
        )

    def calls(self) -> Iterator[tuple[Call, Result | None]]:
        """Each call with the first result for its id that follows it: some hosts use an id again."""
        calls: list[Call] = []
        waiting: dict[str, int] = {}
        results: dict[int, Result] = {}
        for message in self.messages:
            for call in message.calls:
                waiting[call.id] = len(calls)
                calls.append(call)
            for result in message.results:
                if result.id in waiting:
                    results[waiting.pop(result.id)] = result
        return ((call, results.get(index)) for index, call in enumerate(calls))


def exchanges(messages: Sequence[Message]) -> list[Exchange]:
    """At least one. What the user adds while the agent is at work belongs to the same request."""
    found: list[tuple[list[str], list[Message]]] = [([], [])]
    for message in messages:
        requests, rest = found[-1]
        if (
            message.role != "user"
            or message.results
            or not typed(message.text)
            or _PUSH_BACK.search(message.text)
        ):
            rest.append(message)
        elif Exchange("", rest).closing:
            found.append(([message.text], []))
        else:
            requests.append(message.text)
    return [Exchange("\n".join(requests), rest) for requests, rest in found]
