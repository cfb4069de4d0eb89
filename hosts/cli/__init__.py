"""The command line: one module per command."""

import sys


def main() -> None:
    """A hook is paid for on every tool call, so it is dispatched before anything else is imported."""
    words = sys.argv[1:]
    command = next((word for word in words if not word.startswith("-")), "")
    if sys.platform == "win32":
        print("jevk does not run on native Windows. Install it and your agent inside WSL.", file=sys.stderr)
        sys.exit(0 if command == "hook" else 1)  # A hook must never block its host.
    if command == "hook" and set(words) != {"hook", "--help"}:
        from jevk.hosts.resident import launcher

        at = words.index(command)
        launcher.main(words[at + 1 :] + words[:at])
    from jevk.hosts.cli.app import run

    run(words)
