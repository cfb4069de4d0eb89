"""The ledger as a whole: `export`, `report` and `purge`."""

import csv
import io
import os
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, BinaryIO, Literal

import typer
from msgspec import structs

from jevk.hosts.cli.ledger import filters
from jevk.hosts.cli.terminal import cell
from jevk.hosts.resident import launcher
from jevk.kernel.config.site import Home
from jevk.kernel.errors import ConfigError, InputError
from jevk.kernel.support.text import counted, plain
from jevk.ledger import retention, wording
from jevk.ledger.reader import Entry, Ledger

_EXPORT_SECONDS = 10


def export(
    shape: Annotated[
        Literal["ndjson", "csv", "otlp"] | None,
        typer.Option(
            "--format", case_sensitive=False, help="By default that of the output's name, or ndjson."
        ),
    ] = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="A file, in place of stdout.")] = None,
    since: filters.Since = "",
    until: filters.Until = "",
    point: filters.PointName = "",
    host: filters.HostName = "",
    workspace: filters.Workspace = None,
    source: filters.Source = None,
    follow: Annotated[bool, typer.Option("--follow", "-f", help="With otlp: keep sending.")] = False,
) -> None:
    """Write the records, one a line, or send the new ones as OpenTelemetry logs. They hold no content."""
    if shape == "otlp" and any((output, since, until, point, host, workspace, source)):
        raise InputError(
            "--format otlp sends all that is new in your own ledger.", "Leave out the other options."
        )
    if follow and shape != "otlp":
        raise InputError("--follow needs --format otlp.", "To watch verdicts, use `jevk ledger tail -f`.")
    kernel = filters.reading_kernel()
    ledger = filters.open_ledger(kernel, source)
    if shape == "otlp":
        _send_otlp(ledger, follow)
        return
    records = ledger.selected(filters.choose(kernel, since, until, point, host, workspace))
    with _writing(output, kernel.site.home.ledger) as file:
        if shape == "csv" or (not shape and output and output.suffix.lower() == ".csv"):
            _write_csv(file, (entry for _, entry in records))
        else:
            file.writelines(line + b"\n" for line, _ in records)
    if skipped := wording.skipped(ledger.damaged, ledger.newer):
        print(skipped, file=sys.stderr)


def report(
    path: Annotated[
        Path | None, typer.Argument(help="The page to write; by default jevk-report.html.")
    ] = None,
    html: Annotated[bool, typer.Option("--html", help="HTML, which is the only format.")] = True,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="The same as PATH; - is stdout.")
    ] = None,
    since: filters.Since = "",
    until: filters.Until = "",
    point: filters.PointName = "",
    host: filters.HostName = "",
    workspace: filters.Workspace = None,
    source: filters.Source = None,
    details: Annotated[
        bool, typer.Option("--details", help="List what verdicts were about, redacted.")
    ] = False,
) -> None:
    """Write one page that needs no network. Without --details it holds no content."""
    from jevk.ledger.report import page

    kernel = filters.reading_kernel()
    chosen = filters.choose(kernel, since, until, point, host, workspace)
    text = page(kernel, filters.open_ledger(kernel, source), chosen, details)
    path = path or output or Path("jevk-report.html")
    with _writing(path, kernel.site.home.ledger) as file:
        file.write(text.encode())
    if str(path) != "-":
        print(plain(f"Wrote {path.absolute()}"))


def purge(yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")] = False) -> None:
    """Delete the ledger, stored originals, saves, session state, lessons and cached answers.

    Your config, keys, consent, recipes and the backups of hosts' settings stay.
    """
    home = Home.of(os.environ)
    if not retention.traces(home):
        print("Nothing is stored.")
        return
    if not yes and sys.stdin.isatty():
        typer.confirm(plain(f"Delete all that jevk has recorded in {home.state}?"), abort=True)
    with suppress(TimeoutError):  # One that hangs writes nothing more, and must not prevent this.
        launcher.stop(launcher.run_folder(dict(os.environb)))
    links = retention.purge(home)
    print(plain(f"Deleted what jevk had recorded in {home.state}."))
    if links:
        raise InputError(f"{links[0]} is a link, and was left.", f"Empty {links[0].resolve()} yourself.")


def _send_otlp(ledger: Ledger, follow: bool) -> None:
    try:
        from jevk.ledger.otel import ExportError, Sender
    except ModuleNotFoundError:
        raise ConfigError(
            "The OpenTelemetry SDK is not installed.", "Install jevk with its `otel` extra."
        ) from None
    sender = Sender(ledger)
    if not follow:
        print(f"Sent {counted(sender.send_new(), 'new record')}.")
    while follow:
        try:
            sender.send_new()
        except ExportError as error:
            print(f"jevk: {error}", file=sys.stderr)
        time.sleep(_EXPORT_SECONDS)


@contextmanager
def _writing(path: Path | None, ledger: Path) -> Iterator[BinaryIO]:
    if path is None or str(path) == "-":
        yield sys.stdout.buffer
        return
    if path.resolve().parent == ledger.resolve():
        raise InputError(f"{path} is in the ledger's own folder.", "Write it somewhere else.")
    with open(path, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        yield file


def _write_csv(file: BinaryIO, entries: Iterable[Entry]) -> None:
    text = io.TextIOWrapper(file, "utf-8", newline="")
    rows = csv.writer(text)
    rows.writerow(["time", *Entry.__struct_fields__])
    for entry in entries:
        when = datetime.fromtimestamp(entry.at, UTC).isoformat(timespec="seconds")
        rows.writerow([when, *map(_cell, structs.astuple(entry))])
    text.detach()


def _cell(value: object) -> object:
    if isinstance(value, str):
        return cell(value) if value else value
    return " ".join(map(str, value)) if isinstance(value, tuple) else value
