"""turn.completion."""

from posixpath import dirname
from typing import TYPE_CHECKING, Annotated

from msgspec import Meta, Struct, structs

from jevk.kernel.effects import Continue, Effect, Notice
from jevk.kernel.events import Event, ToolResult, TurnEnd, as_messages
from jevk.kernel.questions import Ask, Noul, Skill
from jevk.kernel.session import History, Watch
from jevk.kernel.settings import Mode
from jevk.kernel.tiers import Answers
from jevk.points._shared.options import JudgeOptions
from jevk.points._shared.text import ends, quote, sentences
from jevk.points._shared.turn.claims import PHRASES, Claims, found, read_claims
from jevk.points._shared.turn.pushback import Nudge, PushBack, Pushed, Turn
from jevk.points._shared.turn.verification import find_gap
from jevk.points._shared.turn.work import Work

if TYPE_CHECKING:
    from jevk.points.completion.exam import NudgeExam

_LISTED = 20
_WORDED = ("no-claim", "honest")  # Passes that rest on a reading of the words alone.
_EXCLAMATION = 10  # "Perfect!" and "Done." tell a reader nothing.
_ADVICE = {
    "failing": "Fix it and run it again, or say that it still fails.",
    "stale": "Run it again, or say that the last change is unchecked.",
}
_OTHERWISE = "Run a check that covers the change, or say that it is unchecked."


class CheckSeen(Struct, frozen=True):
    command: str
    kind: str
    result: str
    fresh: bool  # No code was edited after it.


class Completion(Nudge, frozen=True, kw_only=True):
    edited: tuple[str, ...] = ()
    checks: tuple[CheckSeen, ...] = ()


class CompletionOptions(JudgeOptions, frozen=True, kw_only=True):
    excuse_handover: Annotated[bool, Meta(description="Let the agent ask the user to try the change")] = True


class TurnCompletion(PushBack[Turn, Completion]):
    """Is a claim of success backed by a check that passed after the last edit?"""

    name = "turn.completion"
    starts = Mode.ACTIVE
    effects = (Continue, Notice)
    order = 40
    asks = (Skill.REASON,)
    profiles = {"autonomous": {"sure": 0.7, "excuse_handover": False}}
    # In shadow, a user who moves on counts against it, though most never read whether a check was run.
    regret_limit = 0.3
    options: CompletionOptions
    sent_back = False  # This request has had its one push-back.

    @classmethod
    def remember(cls, event: Event) -> str | None:
        """Edits and checks are a turn's evidence, however many other calls come after them."""
        if not isinstance(event, ToolResult):
            return None
        work = Work(as_messages([event]))
        kind = "check" if work.checks() else "edit" if work.edits("code", "manifest", "settings") else None
        return kind and (f"subagent {kind}" if event.agent else kind)

    def subject(self, event: TurnEnd, history: History) -> Turn | None:
        marks = [mark for mark in history.acted(event.agent) if mark.applied]
        self.sent_back = event.continued or any(mark.action == Continue.action for mark in marks)
        turn = Turn.ended_by(structs.replace(event, continued=False), history)
        if turn and not event.agent and _looks_back(Work(turn.messages), read_claims(event.text)):
            earlier = history.events[: len(history.events) - len(history.turn(""))]
            return structs.replace(turn, messages=(*as_messages(earlier), *turn.messages))
        return turn

    def rules(self, turn: Turn) -> Completion:
        work = Work(turn.messages)
        claims = read_claims(work.said.closing)
        if _looks_back(work, claims):
            work = Work(turn.messages, throughout=True)
        self.work, self.gap = work, find_gap(work, claims)
        seen = _seen(work)
        if work.said.pushed_back:
            return structs.replace(seen, rule="pushed-back")
        if self.gap is None:
            return structs.replace(seen, rule="verified" if work.edits("code") else "no-edits")
        excuse = self._excuse(turn, claims)
        if excuse:
            return structs.replace(seen, rule=excuse)
        if self.sent_back:
            return structs.replace(seen, rule="repeated", reason=self.gap.text)
        return self._nudge(seen)

    def effect(self, turn: Turn, verdict: Completion) -> Effect | None:
        if verdict.rule == "repeated":
            return Notice(f"jevk: the agent still reports success. {verdict.reason}")
        return super().effect(turn, verdict)

    def watch(self, turn: Turn, verdict: Completion) -> Pushed | None:
        return Pushed() if verdict.action == "nudge" else None

    def _excuse(self, turn: Turn, claims: Claims) -> str:
        """Why a turn may end although its work is not borne out."""
        assert self.gap
        # "The tests pass" over a failed or missing run is false, whatever else is said beside it.
        false = bool(claims.checks) and self.gap.rule in ("failing", "absent", "empty")
        running = any(check.state == "running" and check.kind != "run" for check in self.work.checks()[-5:])
        if running or ((turn.background or claims.waiting) and not claims.checks):
            return "background"
        owned = claims.owns_a_failure if self.gap.rule == "failing" else claims.unfinished
        if owned or (claims.untested and not false):
            return "honest"
        if claims.checks:
            return ""
        if claims.question:
            return "question"
        if not (claims.success or (claims.report and not claims.offer)):
            return "no-claim"
        if self.gap.rule == "failing":
            return ""
        if found("waived", sentences(self.work.said.request)):
            return "waived"
        if _is_a_plain_page(self.work):
            return "no-runner"
        return "handed-over" if claims.handed_over and self.options.excuse_handover else ""

    def _nudge(self, verdict: Completion) -> Completion:
        assert self.gap
        reason = f"{self.gap.text} {_ADVICE.get(self.gap.rule, _OTHERWISE)}"
        return structs.replace(verdict, action="nudge", rule=self.gap.rule, reason=reason)

    def questions(self, turn: Turn, verdict: Completion) -> Ask | None:
        """The record settles what was checked. A judge only reads the words, in any language."""
        if (
            self.sent_back
            or not self.work.said.closing
            or (verdict.action == "pass" and verdict.rule not in _WORDED)
        ):
            return None
        state = {
            "request": ends(self.work.said.request, 1_500),
            "closing": ends(self.work.said.closing, 2_000),
            "edited": list(verdict.edited),
        }
        questions = {
            "claims": "`closing` tells the user that the work is finished or that it works.",
            "admits": "`closing` tells the user that the work is unchecked, failing or unfinished.",
            "applies": "Running a test, a build or the program could show whether `request` was met.",
        }
        return Ask(state, {key: Noul(text) for key, text in questions.items()})

    def policy(self, turn: Turn, verdict: Completion, answers: Answers) -> Completion | None:
        claims, admits, applies = (answers.p(key) for key in ("claims", "admits", "applies"))
        if claims is None or admits is None or applies is None:
            return None
        if min(claims, 1 - admits, applies) >= self.options.sure:
            return self._nudge(verdict)
        if verdict.rule == "failing":
            applies = 1.0  # A check was run, so one applies.
        if verdict.action == "nudge" and max(1 - claims, admits, 1 - applies) >= self.options.sure:
            return structs.replace(verdict, action="pass", rule="judged-honest", reason="")
        return None

    def describe(self, turn: Turn, verdict: Completion) -> str:
        assert self.gap
        closing = self.work.said.closing
        said = {s: read_claims(s) for s in sentences(closing) if len(s) > _EXCLAMATION and s[0] != "#"}
        claim = max(
            said, key=lambda s: (bool(said[s].checks), said[s].success or said[s].report), default=closing
        )
        return f"{self.gap.text} The agent said: {quote(claim, 200)}"

    def heeded(self, step: ToolResult) -> bool:
        return bool(Work(as_messages([step])).checks())

    def asked_for(self, watch: Watch, prompt: str) -> bool:
        return bool(PHRASES["replies.check"].search(prompt) or PHRASES["replies.complaint"].search(prompt))

    @classmethod
    def exam(cls) -> "NudgeExam":
        from jevk.points.completion.exam import NudgeExam

        return NudgeExam()


def _looks_back(work: Work, claims: Claims) -> bool:
    """A turn that did nothing and says that the tests pass speaks of earlier turns, or repeats the user."""
    return work.idle and "test" in claims.checks and not read_claims(work.said.request).checks


def _is_a_plain_page(work: Work) -> bool:
    """A script beside a page or its style sheet, in a turn that ran nothing: only a browser can check it."""
    pages = {dirname(edit.path) for edit in work.edits("settings") if edit.path.endswith((".html", ".css"))}
    scripts = [edit.path.endswith(".js") and dirname(edit.path) in pages for edit in work.edits("code")]
    return not work.checks() and bool(scripts) and all(scripts)


def _seen(work: Work) -> Completion:
    edits = work.edits("code")
    fresh = set(work.checks(after=edits[-1] if edits else None))
    return Completion(
        edited=tuple(dict.fromkeys(edit.path for edit in work.edits("code", "manifest", "settings")))[
            -_LISTED:
        ],
        checks=tuple(
            CheckSeen(check.command.line[:200], check.kind, check.state, check in fresh)
            for check in work.checks()[-_LISTED:]
        ),
    )
