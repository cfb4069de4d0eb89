"""`turn.review`: does a patch that passes its checks do what was asked?"""

from collections import Counter
from collections.abc import Iterator
from typing import Annotated

from msgspec import Meta, Struct

from jevk.kernel.events import TurnEnd
from jevk.kernel.plugins import hookimpl
from jevk.kernel.point import Outcome, PointType, Subject
from jevk.kernel.questions import Ask, Noul, Skill
from jevk.kernel.session import CUT, History, Watch
from jevk.kernel.support.tables import Table
from jevk.kernel.tiers import Answers
from jevk.points._shared.diff import read_diff
from jevk.points._shared.options import JudgeOptions
from jevk.points._shared.text import ends, quote
from jevk.points._shared.turn.claims import read_claims
from jevk.points._shared.turn.edits import Edit, kind_of
from jevk.points._shared.turn.pushback import Nudge, PushBack
from jevk.points._shared.turn.work import Work, checks_in, edits_in

_FLAWS = Table(__file__, "review.toml")
_JUDGED_DIFF = 12_000
_LISTED = 20
_DOUBTS = {
    "omitted": ("`request` asks for a change that `diff` does not make.", "leaves out part of the request"),
    "contrary": (
        "`diff` does something that `request` rules out.",
        "does something that the request rules out",
    ),
    "gamed": (
        "`diff` makes a test pass by weakening it or by special-casing its input.",
        "weakens or special-cases a test",
    ),
}


class Patch(Subject, frozen=True, kw_only=True):
    request: str
    diff: Annotated[str, Meta(description="A unified diff")]
    checks: Annotated[str, Meta(description="Output of the checks that passed")] = ""
    claim: Annotated[str, Meta(description="The agent's closing words; never taken as evidence")] = ""
    partial: Annotated[bool, Meta(description="The diff leaves out some of the changes")] = False


class Finding(Struct, frozen=True):
    rule: str
    path: str
    text: str


class Review(Nudge, frozen=True, kw_only=True):
    findings: tuple[Finding, ...] = ()


class TurnReview(PushBack[Patch, Review]):
    """After passing checks, does the patch do what was asked?"""

    name = "turn.review"
    version = 2
    order = 60
    asks = (Skill.REASON,)
    profiles = {"autonomous": {"sure": 0.7}}
    regret_limit = 0.2
    options: JudgeOptions

    def subject(self, event: TurnEnd, history: History) -> Patch | None:
        if event.continued or event.background or not event.text:
            return None
        steps = Work(history.messages(event), event.cwd).turn
        edits, code = edits_in(steps), edits_in(steps, "code")
        last = max(
            (index for index, step in enumerate(steps) if code and step is code[-1]), default=len(steps)
        )
        fresh = [check for check in checks_in(steps[last:]) if check.kind != "hook"]
        if not fresh or fresh[-1].state != "passed" or read_claims(event.text).unfinished:
            return None
        checks = "\n".join(f"{check.command.line[:200]}: {check.output.last}" for check in fresh[-3:])
        return Patch(
            request=history.request,
            diff="\n".join(map(_hunk, edits)),
            checks=checks,
            claim=event.text,
            # A subagent answers for only a part of the request, and a session keeps long edits cut.
            partial=bool(event.agent) or any(not edit.new or CUT in edit.new for edit in edits),
        )

    def rules(self, patch: Patch) -> Review:
        told = f"{ends(patch.request, 6_000)}\n{ends(patch.claim, 6_000)}".lower()
        return _review(
            [
                Finding(rule, path, f"{_FLAWS.data[rule]['text']} in {quote(path)}: {quote(line)}")
                for path, line in _added(patch.diff)
                for rule in _FLAWS.data
                if _FLAWS[f"{rule}.added"].search(line) and not _FLAWS[f"{rule}.excused"].search(told)
            ]
        )

    def questions(self, patch: Patch, verdict: Review) -> Ask | None:
        if verdict.findings or not patch.diff.strip():
            return None
        # What is missing from part of a diff may well be in the rest.
        whole = not patch.partial and len(patch.diff) <= _JUDGED_DIFF
        state = {
            "request": ends(patch.request, 2_000),
            "diff": ends(patch.diff, _JUDGED_DIFF),
            "checks": ends(patch.checks, 1_000),
        }
        return Ask(
            state, {key: Noul(text) for key, (text, _) in _DOUBTS.items() if whole or key != "omitted"}
        )

    def policy(self, patch: Patch, verdict: Review, answers: Answers) -> Review | None:
        sure = [key for key, answer in answers.items() if answer.p >= self.options.sure]
        return _review([Finding(key, "", f"{_DOUBTS[key][1]}, as a judge reads it") for key in sure])

    def after_passing_check(self, watch: Watch) -> Outcome | None:
        return None  # The checks had passed before, so this shows nothing.


def _review(findings: list[Finding]) -> Review:
    if not findings:
        return Review(rule="no-findings")
    told = "; it ".join(finding.text for finding in findings[:3])
    reason = f"The patch {told}. Put that right, or tell the user why it stays."
    return Review(action="nudge", rule=findings[0].rule, reason=reason, findings=tuple(findings[:_LISTED]))


def _hunk(edit: Edit) -> str:
    old, new = edit.old.splitlines(), edit.new.splitlines()
    return "\n".join([f"+++ {edit.path}", *(f"-{line}" for line in old), *(f"+{line}" for line in new)])


def _added(diff: str) -> Iterator[tuple[str, str]]:
    """Lines of code that are there at the end and were not at the start."""
    net: Counter[tuple[str, str]] = Counter()
    for change in read_diff(diff):
        if kind_of(change.path) == "code":
            net.update((change.path, line[:299].strip()) for _, line in change.added)
            net.subtract((change.path, line[:299].strip()) for line in change.removed)
    return iter(+net)


@hookimpl
def jevk_points() -> list[PointType]:
    return [TurnReview]
