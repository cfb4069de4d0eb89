"""The filters that the ledger's commands share."""

import re
import time
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import Annotated

import typer

from jevk.hosts.bootstrap import assemble, site_at
from jevk.kernel.config.site import workspace_of
from jevk.kernel.core import Kernel
from jevk.kernel.errors import InputError, nearest
from jevk.kernel.support.text import plain
from jevk.ledger.reader import Filter, Ledger

Since = Annotated[
    str, typer.Option(metavar="WHEN", help="From an age (12h, 7d, 2w), a day (yesterday, monday) or a date.")
]
Until = Annotated[str, typer.Option(metavar="WHEN", help="Before this age or date.")]
PointName = Annotated[str, typer.Option(metavar="NAME", help="Only this point.")]
HostName = Annotated[str, typer.Option(metavar="NAME", help="Only this host, such as claude-code.")]
Workspace = Annotated[Path | None, typer.Option(help="Only the workspace that holds this folder.")]
Source = Annotated[
    Path | None, typer.Option("--from", metavar="FOLDER", help="Read the ledger files under this folder.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]

_AGE = re.compile(r"(\d{1,6}(?:\.\d+)?) *(m|min|minute|h|hour|d|day|w|week)s?")
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_SECONDS = {"m": 60, "h": 3600, "d": 86_400, "w": 604_800}


def reading_kernel() -> Kernel:
    """The ledger can be read under a broken config, with the modes that hooks then have."""
    site = site_at()
    for error in site.errors:
        typer.echo(f"jevk: {plain(str(error))}", err=True)
    return assemble(site)


def open_ledger(kernel: Kernel, source: Path | None) -> Ledger:
    if source is None:
        return Ledger(kernel.site.home.ledger)
    ledger = Ledger(source.expanduser(), pooled=True)
    if not (ledger.files() or ledger.lasting_files()):
        raise InputError(f"{source} is not a folder with ledger files in it.", "Their names end in .ndjson.")
    return ledger


def choose(kernel: Kernel, since: str, until: str, point: str, host: str, workspace: Path | None) -> Filter:
    host = host.strip().lower().replace("_", "-")
    if host and host not in kernel.plugins.hosts:
        raise InputError(f"Unknown host {host[:60]!r}.", nearest(host[:60], kernel.plugins.hosts))
    folder = workspace and workspace_of(str(workspace.expanduser().resolve()))
    return Filter(
        since=_moment(since, "--since"),
        until=_moment(until, "--until"),
        point=point and kernel.plugins.points.find(point).name,
        host=host,
        workspace=kernel.store.digest(str(folder)) if folder else "",
    )


def _moment(text: str, flag: str) -> float:
    if not text:
        return 0.0
    if age := _AGE.fullmatch(text.strip().lower()):
        return time.time() - float(age[1]) * _SECONDS[age[2][0]]
    word, today = text.strip().lower().removeprefix("last "), date.today()
    days_ago = {"today": 0, "yesterday": 1}
    for number, name in enumerate(_WEEKDAYS):
        days_ago[name] = days_ago[name[:3]] = (today.weekday() - number) % 7
    if word in days_ago:
        week = 7 * (text.strip().lower().startswith("last ") and not days_ago[word])
        return time.mktime((today - timedelta(days_ago[word] + week)).timetuple())
    try:
        return datetime.fromisoformat(text.strip().upper()).timestamp()
    except (ValueError, OverflowError):
        raise InputError(
            f"{flag} {text[:40]!r} is neither an age nor a date.",
            "Write it as 12h, 7d, yesterday, monday or 2026-01-31.",
        ) from None
