"""`jevk judge`."""

import socket
import sys
from typing import Annotated

import typer

from jevk.hosts.bootstrap import open_kernel
from jevk.hosts.cli import pull
from jevk.judges.doctor import registry_of
from jevk.judges.embedded.judge import Embedded
from jevk.judges.keys import read_key
from jevk.judges.registry import JudgeEntry, SiteJudges
from jevk.kernel.errors import ConfigError, InputError
from jevk.kernel.settings import JudgeSettings
from jevk.kernel.support.text import plain

command = typer.Typer(no_args_is_help=True, help="Fetch the embedded model, or serve a judge.")
command.command("pull")(pull.command)


@command.command()
def serve(
    port: Annotated[int, typer.Option(min=0, max=65535, help="On 127.0.0.1. With 0, any free port.")] = 8790,
    judge: Annotated[list[str] | None, typer.Option(help="Serve this judge, not the default tiers.")] = None,
    key_env: Annotated[str, typer.Option(help="A variable holding a key that clients must send.")] = "",
    allow_remote: Annotated[
        bool, typer.Option("--allow-remote", help="Pass requests on to a remote judge.")
    ] = False,
) -> None:
    """Offer the configured judge as a System One server on loopback, until Ctrl-C."""
    from jevk.hosts.web.serve.app import server

    kernel = open_kernel()
    key = read_key(JudgeSettings(key_env=key_env), kernel.site.env)
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise InputError(f"Cannot listen on port {port}: {error.strerror}.", "Try --port 0.") from None
    with listener:
        port = listener.getsockname()[1]
        entries = _served(registry_of(kernel), judge, port, allow_remote)
        for entry in entries:
            if entry.download:
                entry.download.pull(progress=sys.stderr.isatty())
            if isinstance(entry.unwrapped, Embedded):
                print("The embedded judge ranks and labels short texts; it cannot reason.", file=sys.stderr)
        names = ", ".join(entry.traits.name for entry in entries)
        print(plain(f"Serving {names} at http://127.0.0.1:{port}"), flush=True)
        server(entries, kernel.site.config.deadlines.call, listener, key).run([listener])


def _served(registry: SiteJudges, names: list[str] | None, port: int, allow_remote: bool) -> list[JudgeEntry]:
    """A client cannot say what kind of question it has, so the embedded judge is never a fallback here."""
    itself = (f"http://127.0.0.1:{port}", f"http://localhost:{port}")
    entries = [
        entry for entry in map(registry.entry, names or registry.tiers) if entry.destination not in itself
    ]
    entries = [entry for entry in entries if not isinstance(entry.unwrapped, Embedded)] or entries
    if not entries:
        raise ConfigError("There is no judge to serve.", "Run `jevk setup`.")
    for entry in entries:
        if entry.error:
            raise entry.error
        if entry.traits.remote and not allow_remote:
            raise InputError(
                f"Clients take loopback for private, but their text would go on to {entry.destination}.",
                "Add --allow-remote, or name a local judge with --judge.",
            )
    return entries
