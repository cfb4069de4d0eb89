"""Single verdicts: `show`, `tail` and `label`."""

import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Annotated, Literal

import typer
from msgspec import to_builtins

from jevk.hosts.bootstrap import open_kernel
from jevk.hosts.cli.ledger import filters
from jevk.hosts.cli.terminal import console, print_json, print_pairs
from jevk.kernel.core import Kernel
from jevk.kernel.errors import NotStored
from jevk.kernel.support.text import one_line, plain
from jevk.ledger import promotion, wording
from jevk.ledger.reader import JUDGMENTS, Entry, Ledger
from jevk.ledger.tally import Tally

VerdictId = Annotated[str, typer.Argument(metavar="ID", help="A verdict's id, or the start of it.")]

_POLL_SECONDS = 0.5
_FOLLOW_WINDOW = 2_000_000


def show(verdict_id: VerdictId, source: filters.Source = None, as_json: filters.AsJson = False) -> None:
    """Explain one verdict: who decided it, what it was about, and what came of it."""
    kernel = filters.reading_kernel()
    ledger = filters.open_ledger(kernel, source)
    verdict = ledger.verdict(verdict_id)
    trials = [
        each for each in ledger.mentioning([verdict.id]) if (each.kind, each.of) == ("trial", verdict.id)
    ]
    mentions = ledger.mentioning(each.id for each in (verdict, *trials))
    results = [each for each in mentions if each.kind in ("outcome", "label")]
    subject = described(kernel, verdict.subject)
    # The store keeps a workspace's path and a session's id under the digests that the ledger holds.
    here = str(kernel.site.workspace) if verdict.workspace == kernel.workspace_id else ""
    folder, conversation = here or described(kernel, verdict.workspace), described(kernel, verdict.session)
    if as_json:
        names = {"text": subject, "workspace_path": folder, "conversation": conversation}
        print_json(to_builtins(verdict) | names | {"trials": trials, "outcomes": results})
        return
    for judgment in (verdict, *trials):
        facts = list(_facts(judgment, [each for each in results if each.of == judgment.id]))
        if judgment is verdict:
            facts[1:1] = [
                ("Workspace", folder or verdict.workspace),
                ("Conversation", conversation or verdict.session),
            ]
        print_pairs([(name, fact) for name, fact in facts if fact], console().width)
        print()
    if verdict.subject:
        print(plain(subject) or "What it was about is no longer stored.")


def tail(
    count: Annotated[int, typer.Option("--lines", "-n", min=0, help="How many verdicts.")] = 20,
    follow: Annotated[bool, typer.Option("--follow", "-f", help="Keep printing new ones.")] = False,
    acted: Annotated[bool, typer.Option("--acted", help="Only those that acted, or would have.")] = False,
    regrets: Annotated[bool, typer.Option("--regrets", help="Only those that were regretted.")] = False,
    since: filters.Since = "",
    until: filters.Until = "",
    point: filters.PointName = "",
    host: filters.HostName = "",
    workspace: filters.Workspace = None,
    source: filters.Source = None,
    as_json: filters.AsJson = False,
) -> None:
    """Print the latest verdicts, one a line."""
    kernel = filters.reading_kernel()
    chosen = filters.choose(kernel, since, until, point, host, workspace)
    ledger = filters.open_ledger(kernel, source)
    folder = ledger.folder

    def wanted(entry: Entry) -> bool:
        listed = entry.kind in JUDGMENTS and chosen.admits(entry) and (entry.acted or not (acted or regrets))
        return listed and (not tally or tally.results([entry.id]) == ["regret"])

    tally = Tally(ledger, chosen) if regrets else None
    seen = {entry.id for entry in Ledger(folder, _FOLLOW_WINDOW).entries()} if follow else set()
    entries = ledger.latest(min(count, sys.maxsize), wanted)
    if not entries and not follow:
        typer.echo("No verdict matches.", err=True)
    with suppress(KeyboardInterrupt):
        while True:
            for entry in entries:
                print_json(entry) if as_json else print(_line(kernel, entry), flush=True)
                seen.add(entry.id)
            if not follow:
                return
            time.sleep(_POLL_SECONDS)
            recent = list(Ledger(folder, _FOLLOW_WINDOW // 2).entries())
            tally = Tally(Ledger(folder, _FOLLOW_WINDOW // 2)) if regrets else None
            entries = [entry for entry in recent if entry.id not in seen and wanted(entry)]


def label(
    verdict_id: VerdictId,
    result: Annotated[
        Literal["regret", "confirmed", "unknown"],
        typer.Argument(case_sensitive=False, help="regret: it was wrong. confirmed: it was right."),
    ],
) -> None:
    """Say whether a verdict was right. Your word overrules the outcome that jevk derived."""
    kernel = open_kernel()
    verdict = Ledger(kernel.site.home.ledger).verdict(verdict_id)
    promotion.label(kernel.site.home, verdict, result)
    print(plain(f"Labelled {verdict.id} ({verdict.point}) as {result}."))
    if not verdict.acted and not verdict.rule.startswith("recipe."):
        print("It made no difference to a session, so it is not evidence for a promotion.")
    elif result == "regret" and (notice := promotion.demote_if_regretted(kernel, verdict.point)):
        print(plain(notice))


def described(kernel: Kernel, subject: str) -> str:
    with suppress(NotStored):
        return kernel.store.recall(subject)
    return ""


def _line(kernel: Kernel, entry: Entry) -> str:
    about = described(kernel, entry.subject).partition("\n")[0] or entry.rule
    how = "trial" if entry.kind == "trial" else entry.mode if entry.source == "live" else entry.source
    start = f"{wording.moment(entry.at)}  {entry.id}  {entry.point:<18}  {how:<6}  {entry.action:<8}"
    return f"{plain(start).replace(chr(10), ' ')}  {one_line(about, 80)}".rstrip()


def _facts(entry: Entry, results: list[Entry]) -> Iterator[tuple[str, str]]:
    yield entry.kind.capitalize(), f"{entry.id}, {wording.moment(entry.at).strip()}"
    yield "Of verdict", entry.of
    yield (
        "Point",
        ", ".join(filter(None, (f"{entry.point} v{entry.version}", entry.mode, entry.source, entry.host))),
    )
    yield "Action", entry.action + _fate(entry)
    judge = f"the {entry.judge} judge" + f" ({entry.model})" * bool(entry.model)
    agreement = ", against the rules" if entry.changed else ", as the rules would"
    yield "Decided by", judge + agreement if entry.answered else "the rules"
    yield "Rule", entry.rule
    yield "Fallback", entry.fallback and f"{entry.judge or 'the judge'} failed: {entry.fallback}"
    yield "Probabilities", " ".join(f"{p:.2f}" for p in entry.probabilities)
    yield "Took", wording.duration(entry.ms) + f", {entry.tokens:,} tokens" * bool(entry.tokens)
    yield "Saved" if entry.took_effect else "Would save", wording.size(entry.saved) if entry.saved else ""
    for each in results:
        cause = f" ({each.why})" * bool(each.why) + f", {wording.size(each.spent)} put back" * bool(
            each.spent
        )
        yield "Your label" if each.kind == "label" else "Outcome", each.result + cause
    if entry.acted and not results:
        yield "Outcome", "not known. To give it yourself:"
        yield "", f"$ jevk ledger label {entry.id} regret|confirmed"


def _fate(entry: Entry) -> str:
    if entry.action == "pass" or entry.source == "call":
        return ""
    if entry.unsupported:
        return ", which this host cannot do"
    return ", applied" if entry.took_effect else ", not applied"
