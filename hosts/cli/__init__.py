"""The command line: one module per command."""

import sys


def main() -> None:
    """A hook is paid for on every tool call, so it is dispatched before anything else is imported."""
    if sys.argv[1:2] == ["hook"] and sys.argv[2:] != ["--help"]:
        from jevk.hosts.resident import launcher

        launcher.main(sys.argv[2:])
    from jevk.hosts.cli.app import run

    run(sys.argv[1:])
