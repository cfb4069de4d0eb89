"""`jevk replay`."""

import shlex
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from jevk.hosts.bootstrap import open_kernel
from jevk.hosts.cli.cost import show_cost
from jevk.hosts.cli.terminal import console, print_json, print_pairs, progress, table
from jevk.hosts.replay import transcripts
from jevk.hosts.replay.pool import replay_files
from jevk.hosts.replay.tally import PointTally, Tally
from jevk.kernel.core import Kernel
from jevk.kernel.errors import InputError
from jevk.kernel.settings import Mode
from jevk.kernel.support.text import counted, one_line, plain
from jevk.ledger import answers
from jevk.ledger.advice import mostly_regretted
from jevk.ledger.cost.account import Account
from jevk.ledger.promotion import points_in_shadow
from jevk.ledger.replayed import Recorder
from jevk.ledger.wording import never_acted, size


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
        _show(kernel, tally, paths or [], record and not tally.sample)


def _replay(kernel: Kernel, files: list[Path], record: bool, judges: bool, examples: int) -> Tally:
    hooked = [name for name, point in kernel.plugins.points.items() if point.events]
    hooked.sort(key=lambda name: (kernel.site.options[name].mode is not Mode.ACTIVE, name))
    tally = Tally({name: PointTally(str(kernel.site.options[name].mode)) for name in hooked})
    recorder = Recorder(kernel.site.home) if record else None
    account = Account(kernel.points)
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
                account.add(session.records)
                tally.recorded += recorder.add(session.records) if recorder else 0
            tally.skipped += filter(None, [result.skipped])
            tally.broken_lines += result.broken_lines
            tally.faults = sorted({*tally.faults, *result.faults})
    tally.sessions, tally.cost = len(sessions), account.total()
    return tally


def _show(kernel: Kernel, tally: Tally, paths: list[Path], recorded: bool) -> None:
    out = console()
    if tally.sample:
        out.print("No transcripts of yours were found, so this is a bundled sample:", style="yellow")
        out.print("real Claude Code, driven by a scripted model.\n", style="yellow")
    out.print(f"What jevk would have done in {counted(tally.sessions, 'session')}", style="bold")
    lines = [(f"  {verb}", rest) for verb, rest in answers.lines(tally.actions, applied=False)]
    print_pairs(lines or [("  Nothing.", "It would have stayed out of your way.")], out.width)
    out.print("\nNext", style="bold")
    for step, why in _next_steps(kernel, tally, paths, recorded):
        print(plain(f"  $ {step}  # {why}"))
    rows = table(
        "Point", "Mode", "Verdicts", "Would\nact", "Saves", "Confirmed", "Regret", "Net\nsaved", left=2
    )
    rows.columns[0].no_wrap = True
    busy = {name: point for name, point in tally.points.items() if point.acted or point.saves}
    for name, point in busy.items():
        counts = (point.verdicts, point.acted, point.saves, point.confirmed, point.regret)
        saved = size(point.saved_bytes) if point.saved_bytes else ""
        rows.add_row(name, point.mode, *(f"{count:,}" for count in counts), saved)
    out.print("", *[rows] * bool(busy))
    out.print(never_acted([name for name in tally.points if name not in busy]), style="dim")
    show_cost(out, None if tally.sample else tally.cost)
    for name, point in tally.points.items():
        if point.examples:
            out.print(f"\n{name}, for example:", style="bold")
        for example in point.examples:
            out.print("  " + one_line(example.text.partition("\n")[0] or example.rule, out.width - 2))
    if warnings := _warnings(tally):
        out.print(plain("\n".join(["", *warnings])), style="yellow")


def _warnings(tally: Tally) -> list[str]:
    warnings = [f"A point failed: {fault}" for fault in tally.faults]
    if tally.broken_lines:
        warnings.append(f"Skipped {tally.broken_lines:,} broken line(s).")
    return warnings + [f"Skipped {reason}" for reason in tally.skipped]


def _next_steps(kernel: Kernel, tally: Tally, paths: list[Path], recorded: bool) -> list[tuple[str, str]]:
    """At most two commands, each with its reason."""
    steps = []
    for name, point in tally.points.items():
        if advice := mostly_regretted(name, point.confirmed, point.regret):
            steps.append((advice.command, advice.text))
    if recorded:
        ready = [each for each in points_in_shadow(kernel) if each.ready]
        savings = tally.cost.simulated if tally.cost else {}
        for each in ready:
            saving = savings.get(each.point)
            loss = f"; but it would add {-saving.share:.1%} to the cost" if saving and saving.net < 0 else ""
            steps.append((f"jevk promote {each.point}", f"ready: {each.detail}{loss}"))
        steps.append(("jevk ledger", f"recorded {counted(tally.recorded, 'new verdict')}"))
    else:
        steps.append(("jevk install", "connect jevk to your agents"))
        if not tally.sample:
            steps.append(
                (
                    shlex.join(["jevk", "replay", *map(str, paths), "--record"]),
                    "keep this as evidence for promotion",
                )
            )
    return steps[:2]
