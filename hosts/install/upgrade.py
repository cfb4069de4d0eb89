"""Tell the user, once, when an upgrade needs `jevk install` to be run again."""

from collections.abc import Mapping
from contextlib import suppress

from jevk.hosts.install import installer
from jevk.hosts.install.receipts import digest
from jevk.kernel.config.site import Home
from jevk.kernel.effects import Effect, Honours, Note, Notice
from jevk.kernel.errors import JevkError
from jevk.kernel.host import Host, Request
from jevk.kernel.support.files import write_atomically


class UpgradeCheck:
    def __init__(self) -> None:
        self._checked: set[tuple[str, Home, str]] = set()

    def notice(self, host: Host, request: Request, cwd: str, honours: Honours) -> list[Effect]:
        """Where the host cannot show a notice, the model is asked to pass it on.

        A headless run is passed over: old hooks could not show the notice there, and it is given only once.
        """
        key = (host.name, Home.of(request.env, request.cwd), cwd)
        if key in self._checked or not {Notice, Note} & set(honours) or host.hides_notices(request):
            return []
        self._checked.add(key)
        if not (text := _advice(host, request.env, cwd)):
            return []
        if Notice in honours:
            return [Notice(text)]
        return [Note(f"Tell the user, and do not do it for them: {text}")]


def _advice(host: Host, env: Mapping[str, str], cwd: str) -> str:
    """Each version of what jevk would install is compared with the host's files only once."""
    for project in (False, True):
        with suppress(JevkError, OSError):
            scope = installer(host, project, env, cwd)
            pieces = host.pieces(scope.target)
            if not any(piece.path.exists() for piece in pieces[:1]):
                continue
            checked = Home.of(env, cwd).state / "pulse" / "installs" / digest(repr(pieces).encode())
            if checked.exists():
                continue
            write_atomically(checked, b"")
            if scope.has_hooks() and any(change.needed for change in scope.plan(installing=True)):
                command = f"jevk install {host.name}" + " --project" * project
                return f"jevk's hooks are out of date, so some guards do not see every tool. Run `{command}`."
    return ""
