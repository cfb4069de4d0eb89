"""`jevk eval`."""

from pathlib import Path
from typing import Annotated

import typer

from jevk.hosts.bootstrap import open_kernel
from jevk.hosts.cli.terminal import console, print_json, progress, table
from jevk.hosts.replay import evaluation
from jevk.hosts.replay.tool_exam import SCORED_AS, ToolExam, bundled_set
from jevk.hosts.replay.transcripts import under
from jevk.kernel.errors import InputError
from jevk.kernel.support.text import one_line, plain


def command(
    point: Annotated[str, typer.Argument(help="A point, a tool, or recipe.ID.")],
    files: Annotated[
        list[Path] | None,
        typer.Argument(help="JSON lines or arrays, plain or gzipped, or folders. A tool has its own set."),
    ] = None,
    json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    worst: Annotated[int, typer.Option(min=0, help="How many of the worst misses to show.")] = 5,
) -> None:
    """Score the rules and each judge on a labelled set, beside a plain baseline."""
    if point.startswith("recipe."):
        from jevk.hosts.cli.recipes import evaluate

        if not files:
            raise InputError("Name a file of your own labelled cases.", "Or try `jevk eval judge.recipe`.")
        for path in under(files):
            evaluate(point, path, json)
        return
    kernel = open_kernel()
    kind = kernel.plugins.points.find(point)
    bundled = bundled_set(kind.name)
    kind = kernel.plugins.points.find(SCORED_AS.get(kind.name, kind.name))
    exam = kind.exam() or (None if kind.events else ToolExam(kind))
    if exam is None:
        scored = ", ".join(name for name, other in kernel.plugins.points.items() if other.exam())
        raise InputError(
            f"{kind.name} has no format for labelled cases.", f"These have: {scored}, and the tools."
        )
    if not files and not bundled.is_file():
        raise InputError(f"No labelled set comes with {point}.", "Name your own cases or transcripts.")
    cases = evaluation.read_cases(kernel, exam, under(files) if files else [bundled])
    with progress() as bar:
        scores = {
            name: evaluation.score(exam, contestant, bar.track(cases, description=plain(name)), worst)
            for name, contestant in evaluation.contestants(kernel, kind, exam).items()
        }
    if json:
        print_json({"point": kind.name, "cases": len(cases), "scores": scores})
    else:
        which = "" if files else "bundled, model-labelled "
        _show(f"{kind.name} on {len(cases):,} {which}cases: mean % (95% interval)", scores)


def _show(title: str, scores: dict[str, evaluation.Score]) -> None:
    out = console()
    out.print(title + "\n", style="bold")
    rows = table("", *map(plain, scores))
    for name in dict.fromkeys(name for score in scores.values() for name in score.measures):
        measures = [score.measures.get(name) for score in scores.values()]
        cells = (f"{m.mean * 100:.1f} ({m.low * 100:.0f}-{m.high * 100:.0f})" if m else "" for m in measures)
        rows.add_row(f"{name} (n={max(m.cases for m in measures if m)})", *cells)
    rows.add_row(
        "ms a case: median / p95", *(f"{score.median_ms:g} / {score.p95_ms:g}" for score in scores.values())
    )
    out.print(rows)
    for name, score in list(scores.items())[1:]:
        for cause, count in score.fallbacks.items():
            out.print(plain(f"\n{name} did not answer in {count} case(s): {cause}."), style="yellow")
        if score.worst:
            out.print(plain(f"\nWorst misses of {name}"), style="bold")
        for miss in score.worst:
            out.print("  " + one_line(f"{miss.case}: {miss.remark}", 2 * out.width))
