"""`jevk replay`."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from jevk.hosts.bootstrap import open_kernel
from jevk.hosts.cli.terminal import console, one_line, plain, print_json, progress, table
from jevk.hosts.replay import transcripts
from jevk.hosts.replay.pool import replay_files
from jevk.hosts.replay.tally import PointTally, Tally
from jevk.kernel.core import Kernel
from jevk.kernel.errors import InputError
from jevk.kernel.settings import Mode
from jevk.ledger.promotion import points_in_shadow
from jevk.ledger.replayed import Recorder
from jevk.ledger.wording import size

_DEEDS = {
    "ask": "commands stopped to ask you",
    "deny": "commands refused",
    "continue": "turns sent back",
    "replace": "outputs thinned",
    "rewrite": "histories compacted",
    "checkpoint": "checkpoints kept",
    "note": "notes to the agent",
    "notice": "notices to you",
}


def command(
    paths: Annotated[
        list[Path] | None, typer.Argument(help="Transcripts or folders. Default: your own.")
    ] = None,
    json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    record: Annotated[
        bool, typer.Option("--record", help="Keep the verdicts as evidence in the ledger.")
    ] = False,
    judges: Annotated[
        bool, typer.Option("--judges", help="Also ask the judges that a live hook would.")
    ] = False,
    examples: Annotated[int, typer.Option(min=0, help="Examples to show for each point.")] = 3,
) -> None:
    """Show what jevk would have done in past sessions. Nothing is run, changed or sent anywhere.

    Ctrl-C shows what has been found so far.
    """
    kernel = open_kernel()
    files = (
        transcripts.under(paths) if paths else transcripts.own(kernel.plugins.hosts.values(), kernel.site.env)
    )
    tally = _replay(kernel, files, record, judges, examples)
    if paths and not tally.sessions:
        raise InputError(tally.skipped[0] if tally.skipped else f"{paths[0]}: holds no transcript.")
    if not tally.sessions:
        # The sample is not the user's work, so it is never evidence.
        tally = _replay(kernel, [transcripts.SAMPLE], False, judges, examples)
        tally.sample = True
    if json:
        print_json(tally)
    else:
        _show(kernel, tally, record and not tally.sample)


def _replay(kernel: Kernel, files: list[Path], record: bool, judges: bool, examples: int) -> Tally:
    hooked = [name for name, point in kernel.plugins.points.items() if point.events]
    hooked.sort(key=lambda name: (kernel.site.options[name].mode is not Mode.ACTIVE, name))
    tally = Tally({name: PointTally(str(kernel.site.options[name].mode)) for name in hooked})
    recorder = Recorder(kernel.site.home) if record else None
    sessions: set[tuple[str, str]] = set()
    with (
        suppress(KeyboardInterrupt),
        replay_files(files, kernel.site.env, judges=judges, lasting=record) as results,
        progress() as bar,
    ):
        for result in bar.track(results, len(files), description="Replaying"):
            for session in result.sessions:
                sessions.add((session.host, session.name))
                tally.add(session.name, session.records, session.descriptions, examples)
                tally.recorded += recorder.add(session.records) if recorder else 0
            tally.skipped += filter(None, [result.skipped])
            tally.broken_lines += result.broken_lines
            tally.faults = sorted({*tally.faults, *result.faults})
    tally.sessions = len(sessions)
    return tally


def _show(kernel: Kernel, tally: Tally, recorded: bool) -> None:
    out = console()
    if tally.sample:
        out.print("No transcripts of yours were found, so this is a bundled sample:", style="yellow")
        out.print("real Claude Code, driven by a scripted model.\n", style="yellow")
    out.print(
        f"What jevk would have done in {tally.sessions:,} session{'s' * (tally.sessions != 1)}\n",
        style="bold",
    )
    rows = table("Point", "Mode", "Verdicts", "Would act", "Confirmed", "Regret", "Net saved", left=2)
    rows.columns[0].no_wrap = True
    for name, point in tally.points.items():
        counts = (point.verdicts, point.acted, point.confirmed, point.regret)
        saved = size(point.saved_bytes) if point.saved_bytes else ""
        rows.add_row(
            name, point.mode, *(f"{count:,}" for count in counts), saved, style="" if point.acted else "dim"
        )
    out.print(rows)
    for name, point in tally.points.items():
        if point.examples:
            out.print(f"\n{name}: {_DEEDS.get(point.examples[0].action, 'verdicts')}", style="bold")
        for example in point.examples:
            out.print("  " + one_line(example.text.partition("\n")[0] or example.rule, out.width - 2))
    out.print()
    for warning in _warnings(tally):
        out.print(plain(warning), style="yellow")
    for line in _next_steps(kernel, tally, recorded):
        out.print(line)


def _warnings(tally: Tally) -> list[str]:
    warnings = [f"A point failed: {fault}" for fault in tally.faults]
    if tally.broken_lines:
        warnings.append(f"Skipped {tally.broken_lines:,} broken line(s).")
    return warnings + [f"Skipped {reason}" for reason in tally.skipped]


def _next_steps(kernel: Kernel, tally: Tally, recorded: bool) -> list[str]:
    if not recorded:
        keep = ["      jevk replay --record   keep this as evidence for the points in shadow"]
        return ["Next: jevk install           connect jevk to your agents", *([] if tally.sample else keep)]
    candidates = [readiness for readiness in points_in_shadow(kernel) if readiness.differed]
    lines = [f"Recorded {tally.recorded:,} new verdict(s). See them with `jevk ledger`."]
    lines += [f"  {readiness.point}: {readiness.detail}" for readiness in candidates if not readiness.ready]
    ready = [f"Ready: jevk promote {readiness.point}" for readiness in candidates if readiness.ready]
    return lines + (ready or ["No point is ready for promotion yet."])
