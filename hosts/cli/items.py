"""`jevk items`."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer
from msgspec import Struct

from jevk.hosts.bootstrap import open_kernel
from jevk.hosts.cli.items_progress import Progress
from jevk.hosts.cli.terminal import print_json, progress
from jevk.kernel.core import Kernel
from jevk.kernel.errors import JudgeError
from jevk.kernel.judge import Deadline
from jevk.kernel.support.text import plain
from jevk.kernel.support.user_files import read_text
from jevk.points.items import Items, Judged, JudgeItems

MAX_BYTES = 64_000_000
_NO_MATCH, _ERROR, _INTERRUPTED = 1, 2, 130
_RESUME = "The answers so far are kept: run the same command to go on."
_UNANSWERED = Judged("", None, "unsure")


class _Run(Struct):
    answers: dict[str, Judged]  # By line.
    failure: JudgeError | None = None
    saved: bool = False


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
    A run that stops early keeps its answers, and the same command goes on from there.
    """
    lines = _lines(file)
    run = _judge(open_kernel(), question, list(lines.values()))
    wanted = ("yes",) if sure else ("yes", "unsure")
    judged = [(line, run.answers.get(text, _UNANSWERED)) for line, text in lines.items()]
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
    if unanswered := sum(item is _UNANSWERED for _, item in judged):
        resume = _RESUME if run.saved else ""
        _warn(f"{unanswered:,} of {len(lines):,} lines were not judged. {run.failure or ''} {resume}")
        raise typer.Exit(_ERROR)
    if run.failure:
        _warn(f"{run.failure} A later tier answered in its place.")
    raise typer.Exit(0 if selected else _NO_MATCH)


def _lines(file: Path) -> dict[int, str]:
    """The lines that are not blank, by line number."""
    with sys.stdin.buffer if str(file) == "-" else file.open("rb") as stream:
        text = read_text(stream, "stdin" if str(file) == "-" else str(file), MAX_BYTES)
    # In a log a lone CR redraws a line. It ends a line only in a file that has no LF.
    lines = text.split("\n" if "\n" in text else "\r")
    return {number: line.removesuffix("\r") for number, line in enumerate(lines, 1) if line.strip()}


def _judge(kernel: Kernel, question: str, lines: list[str]) -> _Run:
    """Ask about the lines that no earlier run answered."""
    earlier = Progress(kernel, question)
    run = _Run(earlier.answers(lines))
    if run.answers:
        _warn(f"Going on from an earlier run, which answered {len(run.answers):,} lines.")
    left = tuple(line for line in lines if line not in run.answers)
    with progress() as bar:
        task = bar.add_task("Judging", total=None)
        deadline = Deadline(
            kernel.site.config.deadlines.call,
            lambda done, total: bar.update(task, completed=done, total=total),
        )
        with _cancelling(deadline) as interrupts:
            try:
                decision = kernel.call(
                    JudgeItems.name, Items(question=question, items=left, all=True), deadline
                )
                answered = zip(left, decision.verdict.items, strict=True)
                run.answers |= {line: item for line, item in answered if item.p is not None}
                run.failure = decision.failure
            except JudgeError as error:
                if not (run.answers or interrupts):
                    raise
                run.failure = error
    if all(line in run.answers for line in left):
        earlier.finish(lines)
    elif run.answers:
        run.saved = earlier.save(run.answers)
    if interrupts:
        _warn(f"Interrupted. {_RESUME if run.saved else ''}")
        raise typer.Exit(_INTERRUPTED)
    return run


@contextmanager
def _cancelling(deadline: Deadline) -> Iterator[list[int]]:
    """Ctrl-C ends the deadline, so that the answers so far can be kept. Yields the signals that came."""
    interrupts: list[int] = []

    def cancel(number: int, _frame: object) -> None:
        interrupts.append(number)
        deadline.cancel()

    usual = signal.signal(signal.SIGINT, cancel)
    try:
        yield interrupts
    finally:
        signal.signal(signal.SIGINT, usual)


def _warn(message: str) -> None:
    print(f"jevk: {plain(message).strip()}", file=sys.stderr)


def _score(item: Judged) -> str:
    return f"{item.answer}\t{'-' if item.p is None else format(item.p, '.2f')}\t"


def _print(line: str) -> None:
    """A pipe gets the line as it came; a terminal gets no control codes."""
    sys.stdout.buffer.write((plain(line) if sys.stdout.isatty() else line).encode() + b"\n")
