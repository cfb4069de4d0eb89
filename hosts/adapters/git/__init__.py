"""git, through its pre-commit hook."""

import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path

from jevk.hosts.adapters._shared.rows import text
from jevk.hosts.adapters.git.repository import hooks_folder, is_tracked, shared_scope
from jevk.kernel.effects import Deny, Effect
from jevk.kernel.errors import InputError
from jevk.kernel.events import Commit, Event
from jevk.kernel.host import Host, Request
from jevk.kernel.installation import File, Finding, Piece, Target
from jevk.kernel.plugins import hookimpl

STOPPED = 10  # An exit status that neither Python nor the shell gives for a failure of its own.
# For a hook that a team shares: it holds no path of one machine, and does nothing where jevk is missing.
_SHARED_LINE = (
    'if python=$(git config jevk.python); then "$python" -P -m jevk.hosts.git'
    f" || [ $? -ne {STOPPED} ] || exit 1; fi"
)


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
                f"To use the gate, run `git config jevk.python {shlex.quote(target.launcher[0])}`, "
                f"and add this line to the pre-commit hook there: {_SHARED_LINE}",
            )
        if scope := shared_scope(target.env):
            return (
                f"Your {scope} core.hooksPath is {folder}, so this install is machine-wide: "
                "the gate will run in every repository."
            )
        return ""

    def diagnose(self, target: Target) -> Iterator[Finding]:
        """0.1.0 installed into a tracked folder too."""
        folder = hooks_folder(target.env)
        if is_tracked(folder, target.env):
            detail = f"jevk's hook is in {folder}, which git tracks, and works only on this machine"
            yield Finding(self.name, "broken", detail, "Run `jevk uninstall git`, then `jevk install git`.")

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
