"""`jevk items`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from jevk.hosts.bootstrap import open_kernel
from jevk.hosts.cli.terminal import print_json, progress
from jevk.kernel.decision import Decision
from jevk.kernel.judge import Deadline
from jevk.kernel.support.text import plain
from jevk.kernel.support.user_files import read_text
from jevk.points.items import Items, Judged, JudgeItems, Sorted

MAX_BYTES = 64_000_000
_NO_MATCH, _ERROR = 1, 2


def command(
    question: Annotated[str, typer.Argument(help='About one line: "Does this line report an error?"')],
    file: Annotated[Path, typer.Argument(help="One item a line; - is stdin.")] = Path("-"),
    sure: Annotated[bool, typer.Option("--sure", "-s", help="Leave out the unsure lines.")] = False,
    invert: Annotated[bool, typer.Option("--invert-match", "-v", help="Select the other lines.")] = False,
    number: Annotated[bool, typer.Option("--line-number", "-n", help="Print line numbers.")] = False,
    scores: Annotated[bool, typer.Option("--scores", "-p", help="Print the answer and P(yes).")] = False,
    rank: Annotated[bool, typer.Option("--rank", "-r", help="Print the likeliest first.")] = False,
    most: Annotated[int | None, typer.Option("--max-count", "-m", min=1, help="Print at most N.")] = None,
    count: Annotated[bool, typer.Option("--count", "-c", help="Print only how many.")] = False,
    quiet: Annotated[bool, typer.Option("--quiet", "-q", help="Print nothing.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print an object for each line.")] = False,
) -> None:
    """Print the lines whose answer is yes or unsure.

    Exit status: 0 if a line was selected, 1 if none was, 2 if any line could not be judged.
    """
    lines = _lines(file)
    decision = _decide(Items(question=question, items=tuple(lines.values()), all=True))
    wanted = ("yes",) if sure else ("yes", "unsure")
    judged = zip(lines, decision.verdict.items, strict=True)
    selected = [(line, item) for line, item in judged if (item.answer in wanted) != invert]
    if rank:
        selected.sort(key=lambda pair: (pair[1].p or 0) * (1 if invert else -1))
    selected = selected[:most]

    if count and not quiet:
        print(len(selected))
    for line, item in () if count or quiet else selected:
        if as_json:
            print_json({"line": line, "text": lines[line], "p": item.p, "answer": item.answer})
        else:
            _print(f"{line}:" * number + _score(item) * scores + lines[line])
    if unanswered := decision.verdict.unanswered:
        message = f"{unanswered:,} of {len(lines):,} lines were not judged. {decision.failure or ''}"
        print(f"jevk: {plain(message)}", file=sys.stderr)
        raise typer.Exit(_ERROR)
    if decision.failure:
        print(plain(f"jevk: {decision.failure} A later tier answered in its place."), file=sys.stderr)
    raise typer.Exit(0 if selected else _NO_MATCH)


def _lines(file: Path) -> dict[int, str]:
    """The lines that are not blank, by line number."""
    with sys.stdin.buffer if str(file) == "-" else file.open("rb") as stream:
        text = read_text(stream, "stdin" if str(file) == "-" else str(file), MAX_BYTES)
    # In a log a lone CR redraws a line. It ends a line only in a file that has no LF.
    lines = text.split("\n" if "\n" in text else "\r")
    return {number: line.removesuffix("\r") for number, line in enumerate(lines, 1) if line.strip()}


def _decide(items: Items) -> Decision[Items, Sorted]:
    kernel = open_kernel()
    with progress() as bar:
        task = bar.add_task("Judging", total=None)
        deadline = Deadline(
            kernel.site.config.deadlines.call,
            lambda done, total: bar.update(task, completed=done, total=total),
        )
        return kernel.call(JudgeItems.name, items, deadline)


def _score(item: Judged) -> str:
    return f"{item.answer}\t{'-' if item.p is None else format(item.p, '.2f')}\t"


def _print(line: str) -> None:
    """A pipe gets the line as it came; a terminal gets no control codes."""
    sys.stdout.buffer.write((plain(line) if sys.stdout.isatty() else line).encode() + b"\n")
