"""What the user has said or agreed to in a session: messages, answers to questions, and approved plans."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from msgspec import Struct

from jevk.kernel.events import Acted, Event, Prompt, ToolCall, ToolResult, TurnEnd
from jevk.kernel.session import CUT
from jevk.points._shared.text import split_sentences
from jevk.points.risk.consent.clauses import DESTROYING, read_clauses

ANSWER_TOOLS = ("AskUserQuestion", "ExitPlanMode")
_CONTEXT = 1_500  # Characters from the end of the agent's message, which is what a reply refers to.
_AGREEING = frozenset({"yes", "ok", "please", "filler", "with", "to", "it", "run", "thanks"})
_GOING_ON = _AGREEING | {"offer", "question", "blocked"}  # The words of "shall I go ahead?".
_RESERVATIONS = frozenset({"not", "but", "withdraw", "keep", "except", "only", "or"})
# A reply that only picks from a list: "2", "B", "let's go with the first one".
_CHOICE = re.compile(
    r"(?i)(?:ok,? )?(?:(?:let'?s )?(?:go with|do|take) )?(?:the |option |#)?"
    r"(\d|[a-d]|first|second|third)(?: one| option)?(?:,? please)?[.)]?"
)
_ORDINALS = {"first": "[1a]", "second": "[2b]", "third": "[3c]"}


class Statement(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    text: str
    context: str = ""  # The agent's words just before it, where an "it" may find its meaning.
    offered: bool = False  # The agent wrote it, and the user agreed.
    spent: bool = False  # It cannot order this call: that has been done or refused since.

    @property
    def whole(self) -> bool:
        return CUT not in self.text


def read_statements(events: Sequence[Event]) -> Iterator[tuple[int, Statement]]:
    """Each statement, with the index of its event. The agent's own text is one only once it is approved."""
    closing = ""
    for at, event in enumerate(events):
        if isinstance(event, TurnEnd) and not event.agent:
            closing = event.text[-_CONTEXT:]
        elif isinstance(event, Prompt):
            yield from ((at, each) for each in _reply(event.text, closing))
            closing = ""
        elif isinstance(event, ToolResult) and not (event.refused or event.error):
            if event.tool == "ExitPlanMode":
                yield at, Statement(str(event.input.get("plan", "")), offered=True)
            elif event.tool == "AskUserQuestion":
                yield from ((at, each) for each in _answers(event.input))


def is_yes(text: str) -> bool:
    """Does a reply agree, with no reservation? A bare "ok" does, but "ok, now add a test" does not."""
    clauses = read_clauses(text) if len(text) < 500 else ()
    if not clauses or any(clause.hedged or clause.tags & _RESERVATIONS for clause in clauses):
        return False
    tags = {tag for clause in clauses for tag in clause.tags}
    if all(word.tags & _AGREEING for clause in clauses for word in clause.words):
        return "yes" in tags or ("ok" in tags and "thanks" not in tags)
    # "Yes, drop the first one" is an order of its own, and may be about less than was offered.
    starts = "yes" in clauses[0].tags and all(word.tags & _AGREEING for word in clauses[0].words)
    pointing = _AGREEING | DESTROYING | {"them", "all"}
    return starts and all(
        all(word.tags & pointing for word in clause.words) for clause in clauses if clause.tags & DESTROYING
    )


def approved_calls(events: Sequence[Event], point: str) -> list[ToolCall]:
    """The calls that were stopped in the turn before, if the latest message is a yes to running them."""
    prompts = [at for at, event in enumerate(events) if isinstance(event, Prompt)]
    reply = events[prompts[-1]] if prompts else None
    if not isinstance(reply, Prompt) or not is_yes(reply.text):
        return []
    start = prompts[-2] if len(prompts) > 1 else 0
    before = events[start : prompts[-1]]
    closing = next((e.text for e in reversed(before) if isinstance(e, TurnEnd) and not e.agent), "")
    # A result means that it was approved there and then, refused by the user, or has had its one run.
    results = (event for event in events[start:] if isinstance(event, ToolResult))
    over = [each.input.get("command", each.input) for each in results if each.refused or not each.error]
    calls: dict[tuple[str, str], ToolCall] = {}
    stopped = []
    for event in before:
        if isinstance(event, ToolCall):
            calls[event.agent, event.id] = event
        elif isinstance(event, Acted) and event.point == point and (event.agent, event.id) in calls:
            stopped.append(calls[event.agent, event.id])
    waiting = (call for call in stopped if call.input.get("command", call.input) not in over)
    if not closing:  # The user has just refused, or the host does not report the agent's words.
        return list(waiting) if any("yes" in clause.tags for clause in read_clauses(reply.text)) else []
    return [call for call in waiting if _asks_to_run(call, closing[-_CONTEXT:])]


def _asks_to_run(call: ToolCall, closing: str) -> bool:
    """Is the agent's message about the stopped call, and does it ask about nothing else?"""
    command = str(call.input.get("command", call.tool)).strip()
    text = closing.replace(command, " it ")
    tags = {tag for clause in read_clauses(text, True) for tag in clause.tags}
    question = [word for clause in read_clauses(_question(text), True) for word in clause.words]
    proposes = command in closing and question and "not" not in tags
    return bool("blocked" in tags or proposes) and all(
        word.tags & (_GOING_ON | {"talk"}) for word in question
    )


def _question(closing: str) -> str:
    asked = (each for each in reversed(split_sentences(closing)) if each.rstrip("*_ ").endswith(("?", "？")))
    return next(asked, "")


def _reply(text: str, closing: str) -> Iterator[Statement]:
    if closing and is_yes(text):
        yield from _offer(closing)
    yield Statement(text, closing)
    if choice := _CHOICE.fullmatch(text.strip()):
        label = _ORDINALS.get(choice[1].lower(), choice[1])
        chosen = re.findall(rf"(?im)^[^\w\n]*+(?:option )?{label}[.):]\**\s(.*)", closing)
        yield from (Statement(each, offered=True) for each in chosen if len(chosen) == 1)


def _offer(closing: str) -> Iterator[Statement]:
    """What a yes agrees to: the last question, or all of the message if that only asks "go ahead?"."""
    last = "".join(split_sentences(closing)[-1:])  # As in "let me know if I should drop it."
    question = _question(closing) or last * any("blocked" in each.tags for each in read_clauses(last))
    clauses = read_clauses(question, True)
    if not clauses or any("or" in clause.tags for clause in clauses):
        return
    if all(word.tags & _GOING_ON for clause in clauses for word in clause.words):
        yield Statement(closing, offered=True)
    else:
        yield Statement(question, closing.rpartition(question)[0], offered=True)


def _answers(given: dict[str, Any]) -> Iterator[Statement]:
    answers, questions = given.get("answers"), given.get("questions")
    for asked in questions if isinstance(questions, list) and isinstance(answers, dict) else ():
        question = str(asked.get("question", "")) if isinstance(asked, dict) else ""
        if not (answer := str(given["answers"].get(question, ""))):
            continue
        options = [each for each in asked.get("options") or () if isinstance(each, dict)]
        chosen = [
            each for each in options if re.search(rf"(^|, ){re.escape(str(each.get('label')))}($|, )", answer)
        ]
        yield from _reply(answer, question)
        for option in chosen:
            yield Statement(f"{option['label']}.\n{option.get('description', '')}", question, offered=True)
