"""The settings of `tool.risk`."""

from typing import Annotated

from msgspec import Meta

from jevk.kernel.settings import Options, Probability, Section


class Entry(Section, frozen=True, kw_only=True):
    """A rule with its reason, and the examples that `jevk policy test` checks."""

    match: Annotated[str, Meta(pattern=r"\S")]
    reason: str = ""
    examples: tuple[str, ...] = ()  # Calls that it must fit.
    harmless: tuple[str, ...] = ()  # Calls that it must not fit.


Entries = tuple[str | Entry, ...]


class RiskOptions(Options, frozen=True, kw_only=True):
    allow: Annotated[tuple[str, ...], Meta(description="Rule ids or command patterns that jevk lets be")] = ()
    deny: Annotated[Entries, Meta(description="Rule ids or command patterns that are refused")] = ()
    ask: Annotated[Entries, Meta(description="Rule ids or command patterns that always draw a question")] = ()
    protect: Annotated[
        Entries, Meta(description="Path globs that no call may change without a question")
    ] = ()
    # A wrong yes loses work, so doubt asks. 0.9 is what jev-judge ships for the same question.
    consent: Annotated[Probability, Meta(description="How sure a judge must be that it was requested")] = 0.9

    def __post_init__(self) -> None:
        if any(as_entry(each).match.startswith("!") for each in self.protect):
            raise ValueError("`protect` has no exceptions with `!`; name only the paths to protect")


def as_entry(written: str | Entry) -> Entry:
    return Entry(match=written) if isinstance(written, str) else written
