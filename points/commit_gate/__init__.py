"""commit.gate: stop a commit that is destructive or unfinished."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import Annotated, Literal

from msgspec import Meta, Struct

from jevk.kernel.allowing import MAX_RULES
from jevk.kernel.effects import Deny, Effect
from jevk.kernel.events import Commit, Event
from jevk.kernel.plugins import hookimpl
from jevk.kernel.point import Outcome, Point, PointType, Subject, Verdict
from jevk.kernel.questions import Ask, Noul, Skill
from jevk.kernel.session import History, Watch
from jevk.kernel.settings import Count, Mode, Options, Probability
from jevk.kernel.support.text import one_line
from jevk.kernel.tiers import Answers
from jevk.points._shared.diff import read_diff
from jevk.points.commit_gate.faults import ALLOW_COMMENT, Fault, faults_in, mass_deletion

_MAX_LISTED = 10
_MAX_JUDGED_DIFF = 12_000
_ADVICE = f"If it is meant, the user can put `{ALLOW_COMMENT}` on the line, or run `git commit --no-verify`."
_QUESTIONS = {
    "unfinished": "leaves code half written, such as a placeholder or a call to something that it removes",
    "destructive": "removes working code, tests or data, and puts nothing in their place",
}


class Staged(Subject, frozen=True, kw_only=True):
    diff: Annotated[str, Meta(description="The staged change, as a unified diff")]


class Gate(Verdict, frozen=True, kw_only=True):
    action: Literal["pass", "deny"] = "pass"
    reason: str = ""
    findings: tuple[Fault, ...] = ()


class GateOptions(Options, frozen=True, kw_only=True):
    allow: Annotated[tuple[str, ...], Meta(description="Rule ids, or patterns of paths, to let through")] = ()
    # Both are set well above an ordinary refactoring, and are not measured.
    files: Annotated[Count, Meta(description="Deleted files that make a mass deletion")] = 20
    lines: Annotated[Count, Meta(description="Removed lines that make a mass deletion")] = 2000
    sure: Annotated[Probability, Meta(description="How sure a judge must be to block a commit")] = 0.95


class Blocked(Struct):
    """Needs no fields: the watch's `event` is HEAD at the time of the block."""


class CommitGate(Point[Staged, Gate]):
    """Is the staged change destructive or unfinished?"""

    name = "commit.gate"
    version = 2
    starts = Mode.ACTIVE
    events = (Commit,)
    effects = (Deny,)
    asks = (Skill.REASON,)
    judges_start_on_trial = True
    guard = True
    profiles = {"autonomous": {"files": 10, "lines": 1000, "sure": 0.9}}
    clue = Blocked
    rule_names = {
        "secret": "a secret in the commit",
        "stub": "a stub that fails when it is reached",
        "elided-code": "a comment in place of code",
        "debugger": "a debugger call",
    }
    options: GateOptions

    def subject(self, event: Commit, history: History) -> Staged | None:
        return Staged(diff=event.diff) if event.diff else None

    def rules(self, subject: Staged) -> Gate:
        allowed = self.options.allow
        changes = [
            change
            for change in read_diff(subject.diff)
            if not any(fnmatchcase(change.path, entry) for entry in allowed)
        ]
        found = [fault for change in changes for fault in faults_in(change)]
        if deletion := mass_deletion(changes, self.options.files, self.options.lines):
            found.append(deletion)
        return self._verdict(subject, found)

    def questions(self, subject: Staged, verdict: Gate) -> Ask | None:
        if verdict.findings or len(subject.diff) > _MAX_JUDGED_DIFF:
            return None
        questions = {name: Noul(f"The change in `diff` {text}.") for name, text in _QUESTIONS.items()}
        return Ask({"diff": subject.diff}, dict(questions))

    def policy(self, subject: Staged, verdict: Gate, answers: Answers) -> Gate | None:
        sure = [name for name in _QUESTIONS if (answers.p(name) or 0) >= self.options.sure]
        return self._verdict(
            subject, [Fault(name, f"a judge finds that it {_QUESTIONS[name]}") for name in sure]
        )

    def effect(self, subject: Staged, verdict: Gate) -> Effect | None:
        return Deny(verdict.reason) if verdict.action == "deny" else None

    def describe(self, subject: Staged, verdict: Gate) -> str:
        return "\n".join(map(_line, verdict.findings[:_MAX_LISTED]))

    def allow_rules(self, subject: Staged, verdict: Gate) -> list[str]:
        rules = self._rules_for(subject, verdict.findings)
        return rules if len(rules) <= MAX_RULES else [self._whole_rule(subject)]

    def watch(self, subject: Staged, verdict: Gate) -> Blocked:
        return Blocked()

    def outcome(self, watch: Watch, later: Event) -> Outcome | None:
        """`--no-verify` runs no hook, so it shows only later, as a branch that has moved on."""
        if not isinstance(later, Commit):
            return None
        if later.id != watch.event:
            return Outcome("regret", "bypassed") if watch.applied else Outcome("unknown", "not-blocked")
        return None if self.rules(Staged(diff=later.diff)).findings else Outcome("confirmed", "mended")

    def _rules_for(self, subject: Staged, faults: Sequence[Fault]) -> list[str]:
        """A finding is known by its line's digest, so another secret in the same file is still stopped."""
        changes = read_diff(subject.diff) if faults else ()
        lines = {(change.path, number): line.strip() for change in changes for number, line in change.added}
        whole = self._whole_rule(subject) if faults else ""
        return [
            f"{fault.rule}: that line of {fault.path} (digest {self.store.digest(line)})"
            # The first line of a private key is the same in every key.
            if (line := lines.get((fault.path, fault.line))) and "private-key" not in fault.text
            else whole
            for fault in faults
        ]

    def _whole_rule(self, subject: Staged) -> str:
        return f"commit: exactly that staged change (digest {self.store.digest(subject.diff)})"

    def _verdict(self, subject: Staged, found: list[Fault]) -> Gate:
        faults = {(fault.rule, fault.path, fault.line): fault for fault in found}
        findings = tuple(fault for fault in faults.values() if fault.rule not in self.options.allow)
        if findings and self.kernel.site.allowed:
            rules = () if self.is_allowed(self._whole_rule(subject)) else self._rules_for(subject, findings)
            findings = tuple(
                fault for fault, rule in zip(findings, rules, strict=False) if not self.is_allowed(rule)
            )
        if not findings:
            return Gate()
        more = [f"and {len(findings) - _MAX_LISTED:,} more"] if len(findings) > _MAX_LISTED else []
        listed = "".join(f"  {line}\n" for line in [*map(_line, findings[:_MAX_LISTED]), *more])
        reason = f"jevk stopped this commit; the changes are still staged.\n{listed}{_ADVICE}"
        return Gate(action="deny", rule=findings[0].rule, reason=reason, findings=findings)


def _line(fault: Fault) -> str:
    path = one_line(fault.path, 200)
    return f"{f'{path}:{fault.line}: ' if path else ''}{fault.text} ({fault.rule})"


@hookimpl
def jevk_points() -> list[PointType]:
    return [CommitGate]
