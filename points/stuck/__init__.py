"""`turn.stuck`: notice a failure that is retried with no new idea."""

import re
from collections.abc import Sequence
from typing import Annotated, Literal

from msgspec import Meta, Struct, structs

from jevk.kernel.effects import Effect, Note
from jevk.kernel.events import EDIT_TOOLS, Acted, Event, Prompt, SessionEnd, ToolResult, TurnEnd
from jevk.kernel.plugins import hookimpl
from jevk.kernel.point import Outcome, Point, PointType, Subject
from jevk.kernel.questions import Ask, Noul, Skill
from jevk.kernel.session import History, Watch
from jevk.kernel.tiers import Answers
from jevk.points._shared.options import JudgeOptions
from jevk.points._shared.text import content_words, ends, quote
from jevk.points._shared.turn.claims import read_claims
from jevk.points._shared.turn.output_patterns import Output, went_wrong
from jevk.points._shared.turn.pushback import IGNORED, Nudge
from jevk.points._shared.turn.requests import complains

_MAX_ATTEMPTS = 6
_MAX_TEXT = 2_000
_COMPARED_LINES = 30
_SIMILAR = 0.8  # Two edits that share this much of their words try the same thing.
# What differs between two runs that fail in the same way: times, addresses, line numbers, temporary names.
_VOLATILE = re.compile(
    r"\b\d[\d.]{0,12} ?(?:m?s|sec\w*)\b|\b0x\w+|\b[0-9a-f-]{12,40}\b"
    r"|(?<=:)\d+|\b\d\d(?=:)|line \d+|/tmp\S*|(?i:seed|pid)\W+\d+"
)
_POLLING = re.compile(r"\b(?:sleep|wait|watch|gh (?:run|pr)|pg_isready)\b")


class Attempt(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    output: Annotated[str, Meta(description="How it failed")]
    command: str = ""
    approach: Annotated[str, Meta(description="What was changed or looked at before this run")] = ""


class Attempts(Subject, frozen=True, kw_only=True):
    attempts: Annotated[tuple[Attempt, ...], Meta(min_length=1, description="Failed attempts, oldest first")]
    task: str = ""


class Progress(Nudge, frozen=True, kw_only=True):
    state: Literal["stuck", "progressing", "unclear"]
    repeats: int  # Attempts in a row that ended in the latest failure.


class StuckOptions(JudgeOptions, frozen=True, kw_only=True):
    # A second run is how one tells a flaky failure from a real one.
    repeats: Annotated[int, Meta(ge=2, le=_MAX_ATTEMPTS, description="Like failures in a row that count")] = 3


class Retried(Struct):
    action: str
    failure: str
    tried_more: bool = False  # The agent has done something else since.


class TurnStuck(Point[Attempts, Progress]):
    """Is the same failure being retried in the same way, with nothing learnt in between?"""

    name = "turn.stuck"
    version = 2
    events = (ToolResult,)
    effects = (Note,)
    rule_names = {"same-failure": "retried with nothing new"}
    asks = (Skill.REASON,)
    profiles = {"autonomous": {"sure": 0.7}}
    regret_limit = 0.2
    clue = Retried
    options: StuckOptions

    def subject(self, event: ToolResult, history: History) -> Attempts | None:
        if not went_wrong(event) or _POLLING.search(action := _action(event)):
            return None
        runs = [event]
        between: list[list[str]] = [[]]
        for earlier in reversed(history.turn(event.agent)):
            if earlier.agent != event.agent:
                continue
            if len(runs) == _MAX_ATTEMPTS or (isinstance(earlier, Acted) and earlier.point == self.name):
                break
            if isinstance(earlier, ToolResult) and _action(earlier) != action:
                between[-1].insert(0, _approach(earlier))
            elif isinstance(earlier, ToolResult):
                if not went_wrong(earlier):
                    break
                runs.append(earlier)
                between.append([])
        if len(runs) < self.options.repeats:
            return None
        attempts = [
            Attempt(
                command=action, output=run.output[-_MAX_TEXT:], approach=ends("\n".join(steps), _MAX_TEXT)
            )
            for run, steps in zip(runs, between, strict=True)
        ]
        return Attempts(attempts=tuple(reversed(attempts)), task=history.request)

    def rules(self, subject: Attempts) -> Progress:
        failures = [_failure(attempt.output) for attempt in reversed(subject.attempts)]
        repeats = next((n for n, failure in enumerate(failures) if failure != failures[0]), len(failures))
        if repeats == 1 and len(failures) > 1:
            return Progress(state="progressing", repeats=1, rule="failure-changed")
        streak = subject.attempts[-repeats:]
        enough = repeats >= min(self.options.repeats, max(len(failures), 2))
        if enough and _nothing_new(streak, self.options.repeats - 1):
            return self._stuck(subject, repeats)
        return Progress(state="unclear", repeats=repeats, rule="new-approach" if enough else "too-few")

    def _stuck(self, subject: Attempts, repeats: int) -> Progress:
        last = subject.attempts[-1]
        output, what = Output(last.output), quote(last.command, 80) if last.command else "This"
        reason = (
            f"{what} has failed {repeats} times in the same way ({quote(output.trouble or output.last)})"
            " with nothing new tried. Look for the cause before another try, or tell the user what blocks it."
        )
        return Progress(action="nudge", state="stuck", repeats=repeats, rule="same-failure", reason=reason)

    def questions(self, subject: Attempts, verdict: Progress) -> Ask | None:
        if len(subject.attempts) < 2:
            return None
        previous, current = (
            {key: ends(text, _MAX_TEXT) for key, text in structs.asdict(attempt).items()}
            for attempt in subject.attempts[-2:]
        )
        questions = {
            "failure": "`current` fails for the same reason as `previous`.",
            "approach": "`current` tries the same idea as `previous`.",
            "evidence": "`current` shows something about the cause that `previous` did not.",
        }
        state = {"task": ends(subject.task, 1_000), "previous": previous, "current": current}
        return Ask(state, {key: Noul(text) for key, text in questions.items()})

    def policy(self, subject: Attempts, verdict: Progress, answers: Answers) -> Progress | None:
        failure, approach, evidence = (answers.p(key) for key in ("failure", "approach", "evidence"))
        if failure is None or approach is None or evidence is None:
            return None
        if min(failure, approach, 1 - evidence) >= self.options.sure:
            return self._stuck(subject, max(verdict.repeats, 2))
        if max(1 - failure, evidence) >= self.options.sure:
            return Progress(state="progressing", repeats=verdict.repeats, rule="judged-progress")
        return None

    def effect(self, subject: Attempts, verdict: Progress) -> Effect | None:
        return Note(f"jevk: {verdict.reason}") if verdict.action == "nudge" else None

    def describe(self, subject: Attempts, verdict: Progress) -> str:
        return verdict.reason

    def watch(self, subject: Attempts, verdict: Progress) -> Retried:
        last = subject.attempts[-1]
        return Retried(last.command, self.store.digest(_failure(last.output)))

    def outcome(self, watch: Watch, later: Event) -> Outcome | None:
        if isinstance(later, Prompt) and complains(later.text):
            return Outcome("confirmed", "user-complained")
        if isinstance(later, Prompt) and not watch.applied:
            return Outcome("regret", "user-accepted")
        if isinstance(later, Prompt | SessionEnd):
            return Outcome("unknown", "no-retry")
        if later.agent != watch.agent:
            return None
        if isinstance(later, TurnEnd):
            return Outcome("confirmed", "gave-up") if read_claims(later.text).admits_failure else None
        if not isinstance(later, ToolResult):
            return None
        if _action(later) != watch.clue.action:
            watch.clue.tried_more = True
            return None
        same = (
            went_wrong(later) and self.store.digest(_failure(later.output[-_MAX_TEXT:])) == watch.clue.failure
        )
        if same:
            return (
                IGNORED
                if watch.applied and not watch.clue.tried_more
                else Outcome("confirmed", "failed-again")
            )
        mended = watch.applied and watch.clue.tried_more
        return Outcome("confirmed", "mended") if mended else Outcome("regret", "got-past-it")


def _action(step: ToolResult) -> str:
    """What is being retried. How much of the output is looked at makes no difference."""
    if step.command:
        return " ".join(re.split(r"2>&1|\| *(?:head|tail)\b", ends(step.command, _MAX_TEXT))[0].split())
    return ends(" ".join([step.tool, *(str(value)[:300] for value in step.input.values())]), _MAX_TEXT)


def _approach(step: ToolResult) -> str:
    if step.tool in EDIT_TOOLS:
        return " ".join(str(value)[:_MAX_TEXT] for key, value in step.input.items() if key != "old_string")
    return _action(step)


def _failure(output: str) -> str:
    lines = Output(output).lines[-_COMPARED_LINES:]
    return "\n".join(sorted({_VOLATILE.sub("", line) for line in lines}))


def _similarity(one: str, other: str) -> float:
    first, second = content_words(one), content_words(other)
    return len(first & second) / (len(first | second) or 1)


def _nothing_new(streak: Sequence[Attempt], retries: int) -> bool:
    """Each of the last retries followed nothing at all, or much the same as an earlier attempt did."""
    return all(
        not attempt.approach
        or any(_similarity(attempt.approach, old.approach) >= _SIMILAR for old in streak[:index])
        for index, attempt in enumerate(streak)
        if index >= max(1, len(streak) - retries)
    )


@hookimpl
def jevk_points() -> list[PointType]:
    return [TurnStuck]
