"""Output for people and for programs. Users' text stays text: no markup, no control codes."""

import sys
import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING

import msgspec

from jevk.kernel.support.text import plain

if TYPE_CHECKING:
    from rich.console import Console
    from rich.progress import Progress
    from rich.table import Table


def console(stderr: bool = False) -> "Console":
    """Markup is off. Style with `style=` or `rich.text.Text`, and pass users' text through `plain`."""
    from rich.console import Console

    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def table(*headings: str, left: int = 1) -> "Table":
    """The first `left` columns are text; the others hold numbers."""
    from rich.table import Column, Table

    columns = (
        Column(heading, justify="left" if index < left else "right", overflow="fold")
        for index, heading in enumerate(headings)
    )
    return Table(*columns, box=None, pad_edge=False, header_style="bold")


def progress() -> "Progress":
    """A bar on stderr that leaves nothing behind, and is silent where stderr is no terminal."""
    from rich.progress import Progress

    return Progress(
        console=console(stderr=True),
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
        disable=not sys.stderr.isatty(),
    )


def cell(text: str) -> str:
    """For CSV. A spreadsheet would run a cell that starts like a formula."""
    text = plain(text)
    return "'" * text.lstrip().startswith(("=", "+", "-", "@")) + text


def print_json(value: object) -> None:
    """One line of UTF-8, whatever the locale."""
    sys.stdout.buffer.write(msgspec.json.encode(value) + b"\n")
    sys.stdout.buffer.flush()


def print_pairs(pairs: Sequence[tuple[str, str]], width: int) -> None:
    """Names, and texts that wrap beside them. No word or command name is split, and no line is padded."""
    indent = max(len(name) for name, _ in pairs) + 2
    for name, text in pairs:
        lines = textwrap.wrap(
            plain(text), max(20, width - indent), break_long_words=False, break_on_hyphens=False
        )
        print(plain(name).ljust(indent) + f"\n{' ' * indent}".join(lines))
