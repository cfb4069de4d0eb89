"""A history as its calls, each paired with its result."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence

from msgspec import Struct, structs

from jevk.kernel.errors import InputError
from jevk.kernel.events import EDIT_TOOLS, SHELL_TOOLS, Call, Message, Result
from jevk.points._shared.omission.mentions import written

FILE = re.compile(r"(?<![\w-])[\w-]++(?:\.[a-z]{1,5}\b)+")

SHORT = 120
_VERBATIM = frozenset({"AskUserQuestion", "ExitPlanMode", "Skill"})
_VIEW = re.compile(r"(?:^|&& |; |\n)(?:cat|nl|head|tail|sed -n|Get-Content) (?![<>])")
_EDIT = re.compile(r"\bsed -i|\.write(?:lines|_text)?\(|\bapply_patch\b")
_READ_ONLY = re.compile(
    r"(?:cd \S+ && )?(?:cat [^<>]|(?:nl|head|tail|sed -n|grep|rg|ls|find|git (?:diff|show|log)) )"
)


class Exchange(Struct, frozen=True):
    call: Call
    result: Result
    position: int  # Of the message that holds the result.

    @property
    def command(self) -> str:
        return str(self.call.input.get("command", "")) if self.call.tool in SHELL_TOOLS else ""

    @property
    def path(self) -> str:
        return str(self.call.input.get("file_path", ""))

    @property
    def files(self) -> list[str]:
        """The names of those that the call mentions."""
        return FILE.findall(self.command[:400] or self.path[-200:])

    @property
    def views_a_file(self) -> bool:
        return (
            self.call.tool == "Read"
            or self.call.tool in EDIT_TOOLS
            or bool(_VIEW.search(self.command, 0, 300))
        )

    @property
    def changes_a_file(self) -> bool:
        return self.call.tool in EDIT_TOOLS or bool(_EDIT.search(self.command))

    @property
    def runs_a_program(self) -> bool:
        return bool(self.command) and not _READ_ONLY.match(self.command)

    @property
    def stays_whole(self) -> bool:
        """It is hardly longer than a stub, or it carries the user's words or standing instructions."""
        text = self.result.text
        return len(text) <= SHORT or self.call.tool in _VERBATIM or text.startswith("The user ")

    @property
    def title(self) -> str:
        """The call in a few words."""
        return " ".join(f"{self.call.tool} {self.command or written(self.call.input)}"[:400].split())[:100]


class Unpaired(InputError):
    """Results cannot be matched with calls, so no rewrite of this history is safe."""

    def __init__(self, rule: str, message: str) -> None:
        super().__init__(message)
        self.rule = rule


def exchanges(messages: Sequence[Message]) -> list[Exchange]:
    """In the order of their results. A pending call has none."""
    calls: dict[str, Call] = {}
    paired: dict[str, Exchange] = {}
    for position, message in enumerate(messages):
        for call in message.calls:
            if call.id in calls:
                raise Unpaired("duplicate-id", f"Two calls have the duplicate id {call.id[:60]!r}.")
            calls[call.id] = call
        for result in message.results:
            if result.id in paired:
                raise Unpaired("duplicate-id", f"Two results have the duplicate id {result.id[:60]!r}.")
            if result.id not in calls:
                raise Unpaired("orphan", f"The result {result.id[:60]!r} is an orphan: no call precedes it.")
            paired[result.id] = Exchange(calls[result.id], result, position)
    return list(paired.values())


def superseded(paired: Sequence[Exchange]) -> list[bool]:
    """For each result: was the same call made again, or its file later read or written whole?"""
    longest: dict[str, float] = {}
    found = []
    for one in reversed(paired):
        asked, length = one.call.input, len(one.result.text)
        path = f"file {one.path}" if one.path and one.call.tool in ("Read", "Write") else ""
        call = f"{one.call.tool} {one.command or written(asked)} {asked.get('offset')} {asked.get('limit')}"
        # A far shorter answer, such as "unchanged since the last read", stands in for nothing.
        found.append(2 * max(longest.get(call, 0), longest.get(path, 0)) > length)
        if not one.result.error:
            longest[call] = max(longest.get(call, 0), length)
            if path and not {"offset", "limit"} & asked.keys():
                longest[path] = max(longest.get(path, 0), math.inf if one.call.tool == "Write" else length)
    return found[::-1]


def own_text(message: Message) -> str:
    """All of a message but its results."""
    return "\n".join([message.text, *(written(call.input) for call in message.calls)])


def other_text(message: Message) -> str:
    """All of a message but its results and the text of its edits."""
    calls = (call for call in message.calls if call.tool not in EDIT_TOOLS)
    paths = (str(call.input.get("file_path", "")) for call in message.calls)
    return "\n".join([message.text, *paths, *(written(call.input) for call in calls)])


def results(messages: Iterable[Message]) -> list[Result]:
    return [result for message in messages for result in message.results]


def with_texts(messages: Iterable[Message], texts: Mapping[str, str]) -> tuple[Message, ...]:
    """The same messages, with other texts for some of their results."""

    def replaced(result: Result) -> Result:
        return structs.replace(result, text=texts.get(result.id, result.text))

    return tuple(structs.replace(one, results=tuple(map(replaced, one.results))) for one in messages)
