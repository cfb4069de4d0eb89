"""Dispatch to a command's module. Only that one is imported, so `jevk --help` loads no point or judge."""

import os
import sys
from contextlib import suppress
from importlib import import_module
from io import TextIOWrapper
from typing import Annotated

import typer

from jevk.kernel.errors import JevkError, locate

# Each has a module of that name here, whose `command` is a function or a typer.Typer.
COMMANDS = {
    "Get started": {
        "replay": "Show what jevk would have done in your past sessions.",
        "install": "Connect jevk to an agent.",
        "uninstall": "Take jevk out of an agent's settings.",
        "undo": "Put back what an agent's call deleted or overwrote.",
        "allow": "End one question for good, in its workspace only.",
        "policy": "Show, test and trust the rules in force here.",
        "doctor": "Check the config, plugins, hooks, judges and ledger.",
    },
    "Evidence": {
        "ledger": "Is jevk helping, and what should you do next?",
        "promote": "Make a point or a judge active, if the ledger supports it.",
        "demote": "Put a point back in shadow, or a judge back on trial.",
        "eval": "Score a point on a labelled set.",
    },
    "Judge": {
        "items": "Ask one yes/no question of every line, in the manner of grep.",
        "call": "Run a point or tool on NDJSON from stdin.",
        "recipes": "List, run, write and try recipes.",
        "setup": "Choose a judge, and what this workspace may send to it.",
        "judge": "Fetch the embedded model, or serve a judge.",
    },
    "Context": {
        "recall": "Print the original of thinned or compacted text.",
        "compact": "Write a shorter copy of a transcript.",
        "memory": "List or forget the lessons kept for this workspace.",
    },
    "Run by agents": {
        "hook": "Answer one hook payload from stdin.",
        "mcp": "Serve the judgment tools over MCP on stdio.",
        "stop": "Stop the resident kernel.",
    },
}

# These may run for a conversation that is being resumed, before it has renewed its originals.
# And `undo` must not delete the old save that it was run to restore.
_READS_OLD_CONTENT = ("recall", "compact", "mcp", "hook", "undo")
_TROUBLE = 2  # As grep has it: 1 is an answer ("no match", "not ready"), 2 is an error.


def _version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"jevk {version('jevk')}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """A judgment kernel for coding agents. Start with `jevk replay`."""


def build(wanted: str | None) -> typer.Typer:
    """The app with one command loaded and the others only listed; with None, all are loaded."""
    app = typer.Typer(
        callback=_root,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for panel, commands in COMMANDS.items():
        for name, summary in commands.items():
            if wanted is None or wanted == name:
                command = import_module(f"{__package__}.{name}").command
            elif any(wanted in names for names in COMMANDS.values()):
                continue
            else:
                command = lambda: None  # noqa: E731
            if isinstance(command, typer.Typer):
                app.add_typer(command, name=name, short_help=summary, rich_help_panel=panel)
            else:
                app.command(name, short_help=summary, rich_help_panel=panel)(command)
    return app


def run(arguments: list[str]) -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Our matrices are small; more threads only spin.
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    wanted = (
        None if "_JEVK_COMPLETE" in os.environ else next((word for word in arguments if word != "--"), "")
    )
    try:
        _apply_bounds(wanted)
        build(wanted)(arguments, prog_name="jevk")
    except Exception as error:
        from jevk.kernel.support.text import plain

        print(f"jevk: {plain(_told(error))}", file=sys.stderr)
        sys.exit(_TROUBLE)


def _apply_bounds(command: str | None) -> None:
    """Old content must go even when no hook fires any more."""
    if command in _READS_OLD_CONTENT or not any(command in names for names in COMMANDS.values()):
        return
    from jevk.kernel.config.site import Home

    if Home.of(os.environ).store.is_dir():
        from jevk.hosts.bootstrap import site_at
        from jevk.ledger.retention import apply_bounds

        with suppress(OSError):
            apply_bounds(site_at())


def _told(error: Exception) -> str:
    if isinstance(error, JevkError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename or 'Error'}: {error.strerror}."
    return f"failed with {locate(error)}. This is a fault in jevk or a plugin; `jevk doctor` may say more."
