"""`jevk call`."""

import sys
from typing import Annotated

import typer

from jevk.hosts import calls
from jevk.hosts.bootstrap import open_kernel
from jevk.hosts.cli.terminal import print_json
from jevk.kernel.errors import InputError, JevkError
from jevk.kernel.support.text import plain
from jevk.kernel.support.validation import read_json

MAX_LINE_BYTES = 128_000_000


def command(point: Annotated[str, typer.Argument(help="A point or tool, such as tool.risk.")]) -> None:
    """Read one JSON object a line, and print one verdict a line, in order.

    A line that fails gets {"error": {...}} in its place, and the exit status is then 1.
    Blank lines are skipped.
    """
    kernel = open_kernel()
    name = kernel.plugins.points.find(point).name
    failed = False
    for number, line in enumerate(iter(lambda: sys.stdin.buffer.readline(MAX_LINE_BYTES), b""), 1):
        if len(line) == MAX_LINE_BYTES:
            raise InputError(f"Line {number} is over the limit of {MAX_LINE_BYTES:,} bytes.")
        if not line.removeprefix(b"\xef\xbb\xbf").strip():
            continue
        try:
            print_json(calls.call(kernel, name, read_json(line)).as_json())
        except JevkError as error:
            failed = True
            print_json({"error": error.as_json()})
            print(f"jevk: line {number}: {plain(str(error))}", file=sys.stderr)
    raise typer.Exit(int(failed))
