"""git, through its pre-commit hook."""

import shlex
from collections.abc import Sequence
from pathlib import Path

from jevk.hosts.adapters._shared.rows import text
from jevk.hosts.adapters.git.repository import hooks_folder, is_tracked, shared_scope
from jevk.kernel.effects import Deny, Effect
from jevk.kernel.errors import InputError
from jevk.kernel.events import Commit, Event
from jevk.kernel.host import Host, Request
from jevk.kernel.installation import File, Piece, Target
from jevk.kernel.plugins import hookimpl

STOPPED = 10  # An exit status that neither Python nor the shell gives for a failure of its own.


class Git(Host):
    name = "git"
    title = "git"
    honours = {Commit: (Deny,)}

    def event(self, request: Request) -> Event:
        payload = request.payload
        branch = f"{request.cwd}:{text(payload.get('branch'))}"
        return Commit(diff=text(payload.get("diff")), session=branch, id=text(payload.get("head")))

    def reply(self, request: Request, event: Event, effects: Sequence[Effect]) -> object:
        return {"reason": "\n".join(effect.text for effect in effects)} if effects else None

    def before_install(self, target: Target) -> str:
        folder = hooks_folder(target.env)
        if is_tracked(folder, target.env):
            raise InputError(
                f"The hooks in {folder} are tracked by git, so jevk leaves them alone. Nothing was changed.",
                "To use the gate, have the pre-commit hook there run: "
                f"{shlex.quote(target.launcher[0])} -P -m jevk.hosts.git",
            )
        if scope := shared_scope(target.env):
            return (
                f"Your {scope} core.hooksPath is {folder}, so this install is machine-wide: "
                "the gate will run in every repository."
            )
        return ""

    def pieces(self, target: Target) -> Sequence[Piece]:
        hook = hooks_folder(target.env) / "pre-commit"
        script = Path(__file__).with_name("pre-commit.sh").read_text("utf-8")
        script = script.replace("@STOPPED@", str(STOPPED)).replace(
            "@PYTHON@", shlex.quote(target.launcher[0])
        )
        return [File(hook, script, executable=True, displaces=hook.with_name("pre-commit.before-jevk"))]


@hookimpl
def jevk_hosts() -> list[Host]:
    return [Git()]
