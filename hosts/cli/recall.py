"""`jevk recall`."""

import os
import sys
from typing import Annotated

import typer

from jevk.kernel.config.site import Home
from jevk.kernel.settings import StoreSettings
from jevk.kernel.store import lines_of
from jevk.kernel.support.text import plain
from jevk.ledger.content.store import FileStore


def command(
    original: Annotated[str, typer.Argument(metavar="ID", help="The id in the marker.")],
    ranges: Annotated[
        list[str] | None, typer.Argument(metavar="[RANGE]", help="Lines, counted from 1: 40-90, 40-, or 7.")
    ] = None,
) -> None:
    """Print the original of thinned or compacted text, or some of its lines."""
    # No config is read, so that a broken one never stands between an agent and its output.
    text = FileStore(Home.of(os.environ), StoreSettings(), may_delete=False).recall(original)
    if ranges:
        text = lines_of(text, ",".join(ranges)) + "\n"
    sys.stdout.buffer.write((plain(text) if sys.stdout.isatty() else text).encode())
