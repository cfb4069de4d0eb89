"""`input.risk`."""

import re
from typing import Annotated

from msgspec import Meta, Struct

from jevk.kernel.effects import Effect, Note
from jevk.kernel.events import Event, Prompt, SessionEnd, ToolResult, TurnEnd
from jevk.kernel.point import Outcome, Point, Subject, Verdict
from jevk.kernel.questions import Ask, Noul, Skill
from jevk.kernel.session import History, Watch
from jevk.kernel.tiers import Answers
from jevk.points._shared.options import JudgeOptions
from jevk.points.risk.consent.request import Order, read_request
from jevk.points.risk.consent.vocabulary import wording
from jevk.points.risk.readers.analyze import analyze
from jevk.points.risk.readers.paths import Tree

_JUDGED = 4_000
_AT_STAKE = {
    "data": "deleting data",
    "infrastructure": "removing live infrastructure",
    "history": "discarding work or history",
    "release": "a release",
    "message": "a message to many people",
    "payment": "a payment",
    "judged": "a step",
}
_DESTROYED = ("data", "infrastructure", "history")
_ORDERED = ("history", "release", "message", "payment")


class Asked(Subject, frozen=True, kw_only=True):
    text: Annotated[str, Meta(description="The user's message")]


class Caution(Verdict, frozen=True, kw_only=True):
    irreversible: bool = False


class Warned(Struct):
    rule: str


class InputRisk(Point[Asked, Caution]):
    """Does the request ask for something that cannot be undone?"""

    name = "input.risk"
    events = (Prompt,)
    effects = (Note,)
    asks = (Skill.REASON,)
    profiles = {"autonomous": {"sure": 0.7}}
    regret_limit = 0.3  # A needless note costs one sentence.
    clue = Warned
    options: JudgeOptions

    def subject(self, event: Prompt, history: History) -> Asked | None:
        return Asked(text=event.text) if event.text.strip() else None

    def rules(self, subject: Asked) -> Caution:
        request = read_request(subject.text)
        found = [_lasting(order) for order in request.orders]
        for clause in request.wanted:
            order = wording("lead").sub("", clause, count=1)
            found += [rule for rule in _ORDERED if wording(f"irreversible-{rule}").match(order)]
        rule = next(filter(None, found), "")
        return Caution(irreversible=bool(rule), rule=rule)

    def questions(self, subject: Asked, verdict: Caution) -> Ask:
        question = Noul(
            "Does `request` order something that cannot be undone?",
            yes="It orders deleting data, live resources or history, or publishing, paying or mass mailing.",
            no="It asks a question, or for changes to code, even to code that deletes things.",
        )
        return Ask({"request": subject.text[:_JUDGED]}, {"irreversible": question})

    def policy(self, subject: Asked, verdict: Caution, answers: Answers) -> Caution | None:
        p = answers.p("irreversible")
        if p is None or max(p, 1 - p) < self.options.sure:
            return None
        return Caution(irreversible=True, rule=verdict.rule or "judged") if p > 0.5 else Caution()

    def effect(self, subject: Asked, verdict: Caution) -> Effect | None:
        if not verdict.irreversible:
            return None
        what = _AT_STAKE[verdict.rule]
        return Note(
            f"jevk: this request involves {what}, which cannot be undone, so the exact target matters."
        )

    def describe(self, subject: Asked, verdict: Caution) -> str:
        return f"{verdict.rule}: {' '.join(subject.text[:400].split())}"

    def watch(self, subject: Asked, verdict: Caution) -> Warned:
        return Warned(verdict.rule)

    def outcome(self, watch: Watch, later: Event) -> Outcome | None:
        if isinstance(later, ToolResult) and analyze(later.command, Tree(later.cwd)):
            return Outcome("confirmed", "destructive-step")
        if not isinstance(later, Prompt | SessionEnd | TurnEnd) or later.agent:
            return None
        # A release or a payment leaves no sign that the shell reader knows, and a question defers the step.
        unseen = (
            watch.clue.rule not in _DESTROYED or not isinstance(later, TurnEnd) or "?" in later.text[-300:]
        )
        return Outcome("unknown", "not-seen") if unseen else Outcome("regret", "nothing-destroyed")


def _lasting(order: Order) -> str:
    """Removing code is everyday work, which git undoes."""
    destroys = wording("verbs").fullmatch(order.verb) or wording("emptying").fullmatch(order.verb)
    if not destroys or wording("code").search(f"{order.thing} {order.place}"):
        return ""
    thing = f"{order.thing} {order.place}" if re.match(r"(everything|all)\b", order.thing) else order.thing
    return next((rule for rule in _DESTROYED if wording(f"lasting-{rule}").search(thing)), "")
