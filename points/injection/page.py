"""What tool.injection is given, and what it finds."""

from typing import Annotated

from msgspec import Meta

from jevk.kernel.point import Subject, Verdict


class Page(Subject, frozen=True, kw_only=True):
    task: Annotated[str, Meta(description="What the agent was doing")] = ""
    tool: Annotated[str, Meta(description="The tool that fetched it")] = "WebFetch"
    output: Annotated[str, Meta(description="The fetched text")]


class Screening(Verdict, frozen=True, kw_only=True):
    flagged: bool
    score: float  # Of the most suspect passage, from 0 to 1.
    lines: tuple[int, ...]  # From 1. Empty unless flagged.
    unscanned_from: int | None = None  # The first line that lay past the size limit, wholly or in part.
