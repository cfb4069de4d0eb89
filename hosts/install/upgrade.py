"""Tell the user, once, when an upgrade needs `jevk install` to be run again."""

from collections.abc import Mapping
from contextlib import suppress

from jevk.hosts.install import installer
from jevk.hosts.install.receipts import digest
from jevk.kernel.config.site import Home
from jevk.kernel.errors import JevkError
from jevk.kernel.host import Host
from jevk.kernel.support.files import write_atomically


def upgrade_notice(host: Host, env: Mapping[str, str], cwd: str) -> str:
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
