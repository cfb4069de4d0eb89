"""The point: mask a result, and stop the calls that masking would make unsafe."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from jevk.kernel.effects import Alert, Confirm, Deny, Effect, Replace
from jevk.kernel.events import SHELL_TOOLS, Event, Prompt, SessionEnd, ToolCall, ToolResult
from jevk.kernel.point import Outcome, Point, Subject, Verdict
from jevk.kernel.session import History, Watch
from jevk.kernel.settings import Mode, Options
from jevk.kernel.support.secrets import is_credentials_file
from jevk.kernel.support.text import one_line
from jevk.points.secrets import calls
from jevk.points.secrets.masking import mask, secrets_to_mask
from jevk.points.secrets.source import Source, source_of

_EDITS = ("Write", "Edit", "MultiEdit", "NotebookEdit")
_MAX_LISTED = 20
_REASONS = {
    "writes-marker": (
        "This call contains a marker that jevk showed in place of a secret. It is not the real value, "
        "which is still intact. Edit only the lines around it, or let the shell pass the value without "
        "printing it, as in `grep ^NAME= .env >> other.env` or `$NAME`."
    ),
    "loses-masked-value": "This replaces {path} and leaves out its secrets, which the agent saw only masked.",
    "cannot-mask": "This shows the credentials in {path} to the model. On this host jevk cannot mask them.",
    "cannot-mask-failure": (
        "This prints the credentials in {path}, and may then fail. On this host jevk cannot mask the "
        "output of a failed command. Read that file in a call of its own."
    ),
}


class Output(Subject, frozen=True, kw_only=True):
    tool: Annotated[str, Meta(description="The tool that ran")] = "Bash"
    command: Annotated[str, Meta(description="Its shell command, or the path that it read")] = ""
    output: Annotated[str, Meta(description="What it returned")]
    cwd: Annotated[str, Meta(description="The folder that it ran in")] = ""


class Hidden(Struct, frozen=True):
    """One masked value. It holds nothing of the value itself."""

    kind: str
    line: int
    name: str = ""


class Masked(Verdict, frozen=True, kw_only=True):
    action: Literal["pass", "mask", "ask", "deny"] = "pass"
    text: str = ""  # What the model would see.
    hidden: tuple[Hidden, ...] = ()
    reason: str = ""


class SecretsOptions(Options, frozen=True, kw_only=True):
    allow: Annotated[tuple[str, ...], Meta(description="Globs of files whose secrets the model may see")] = ()


class Asked(Struct):
    """Needs no fields: the watch's `event` is the call."""


class Secrets(Point[Output, Masked]):
    """Does this result hold a credential that the model should not see?"""

    name = "tool.secrets"
    aliases = ("secrets",)
    starts = Mode.ACTIVE
    events = (ToolCall, ToolResult)
    tools = {ToolCall: (*SHELL_TOOLS, *_EDITS, "Read", "Grep", "mcp__*")}
    effects = (Replace, Alert, Deny, Confirm)
    order = 0  # First, so that the other points see only the masked text.
    guard = True
    clue = Asked
    rule_names = {
        "masked": "credentials in a result",
        "writes-marker": "a mask about to be written as a value",
        "loses-masked-value": "a write over secrets that the agent saw masked",
        "cannot-mask": "a credentials file that the host cannot mask",
        "cannot-mask-failure": "a credentials file printed by a command that may fail",
    }
    options: SecretsOptions

    _stop: Masked | None = None  # For a call that has not run yet.

    def subject(self, event: ToolCall | ToolResult, history: History) -> Output | None:
        output = event.output if isinstance(event, ToolResult) else ""
        subject = Output(tool=event.tool, command=source_of(event), output=output, cwd=event.cwd)
        # A recorded call was made with no masks, and its disk is gone.
        if isinstance(event, ToolCall) and not event.at:
            stop = self._check(event, self._source(subject), history)
            if stop and not any(map(self.is_allowed, self.allow_rules(subject, stop))):
                self._stop = stop
        return subject if output or self._stop else None

    def rules(self, subject: Output) -> Masked:
        if self._stop:
            return self._stop
        text = subject.output
        secrets = secrets_to_mask(self._source(subject), self.options.allow)
        if not secrets:
            return Masked(text=text)
        first = sorted(secrets, key=lambda secret: (secret.start, not secret.name))[: _MAX_LISTED * 2]
        by_end = {secret.end: secret for secret in reversed(first)}  # Two rows may find one value.
        hidden = (
            Hidden(secret.kind, text.count("\n", 0, secret.start) + 1, secret.name)
            for _, secret in sorted(by_end.items())[:_MAX_LISTED]
        )
        masked = mask(text, secrets, self.store.digest)
        return Masked(action="mask", rule="masked", text=masked, hidden=tuple(hidden))

    def effect(self, subject: Output, verdict: Masked) -> Effect | None:
        if verdict.action == "mask":
            names = ", ".join(dict.fromkeys(each.name or each.kind for each in verdict.hidden))
            exposed = (
                f"jevk could not mask this {subject.tool} result, so the model may have seen credentials "
                f"({one_line(names, 200)}). They should not be repeated, and may need to be rotated."
            )
            return Replace(verdict.text, Alert(exposed))
        return {"ask": Confirm(verdict.reason), "deny": Deny(verdict.reason)}.get(verdict.action)

    def describe(self, subject: Output, verdict: Masked) -> str:
        lines = (f"line {each.line}: {each.name or each.kind}" for each in verdict.hidden)
        return verdict.reason or "\n".join(
            (f"{subject.tool} {one_line(subject.command)}: secrets masked", *lines)
        )

    def allow_rules(self, subject: Output, verdict: Masked) -> list[str]:
        """Writing a marker in place of a secret is never what the user wants."""
        call = subject.command if subject.tool in SHELL_TOOLS else f"{subject.tool} {subject.command}"
        folder = self.kernel.site.relative(subject.cwd)
        rule = f"{verdict.rule}: {call}" + f" (in {folder})" * (folder != ".")
        return [] if verdict.rule == "writes-marker" else [rule]

    def watch(self, subject: Output, verdict: Masked) -> Asked | None:
        return Asked() if verdict.action == "ask" else None

    def outcome(self, watch: Watch, later: Event) -> Outcome | None:
        if isinstance(later, ToolResult) and watch.applied and watch.event and later.id == watch.event:
            return Outcome("confirmed", "refused") if later.refused else Outcome("regret", "approved")
        return Outcome("unknown", "no-answer") if isinstance(later, Prompt | SessionEnd) else None

    def _source(self, subject: Output) -> Source:
        home = self.kernel.site.env.get("HOME", "~")
        return Source(subject.tool, subject.command, subject.output, subject.cwd, home)

    def _check(self, call: ToolCall, source: Source, history: History) -> Masked | None:
        allow = self.options.allow
        if call.tool not in ("Read", "Grep") and calls.writes_marker(call, source):
            return _stopped("deny", "writes-marker")
        if calls.loses_masked_value(call, source, history, allow):
            return _stopped("ask", "loses-masked-value", source.command)
        if call.replaceable == "always" or not is_credentials_file(source.command):
            return None
        if call.replaceable == "on-success" and not calls.may_fail(source):
            return None
        if not (path := calls.printed_credentials(call, source, allow)):
            return None
        if call.replaceable == "never":
            return _stopped("ask", "cannot-mask", path)
        return _stopped("deny", "cannot-mask-failure", path)


def _stopped(action: Literal["ask", "deny"], rule: str, path: str = "") -> Masked:
    return Masked(action=action, rule=rule, reason=_REASONS[rule].format(path=one_line(path, 200)))
