"""A real workspace, and an agent whose calls really run in it between a save and its result."""

import os
import stat
import subprocess
from pathlib import Path

from jevk.hosts.bootstrap import site_at
from jevk.kernel.core import at_once
from jevk.kernel.events import Prompt, ToolCall, TurnEnd
from jevk.kernel.workspace import Target
from jevk.ledger.workspace.history import find_call
from jevk.ledger.workspace.service import DiskWorkspaces
from jevk.ledger.workspace.undo import Undo

IDENTITY = {
    f"GIT_{who}_{part}": value
    for who in ("AUTHOR", "COMMITTER")
    for part, value in (("NAME", "dev"), ("EMAIL", "dev@example.invalid"))
}


def lines(word, count=8):
    return "".join(f"{word} line number {number}\n" for number in range(count))


def tree(root, git=False):
    """Every path with its mode and content. With `git`, only `.git`, with times too."""
    found = {}
    for folder, folders, files in os.walk(root):
        for name in folders + files:
            path = Path(folder, name)
            status = path.lstat()
            if (".git" in path.relative_to(root).parts) == git:
                body = path.readlink() if path.is_symlink() else path.read_bytes() if path.is_file() else None
                times = (status.st_mtime_ns, status.st_ctime_ns) if git else ()
                found[str(path.relative_to(root))] = (stat.filemode(status.st_mode), body, *times)
    return found


class Project:
    def __init__(self, root):
        self.root = Path(root).resolve()
        self.root.mkdir(parents=True, exist_ok=True)

    def sh(self, command):
        done = subprocess.run(
            command, shell=True, cwd=self.root, env=os.environ | IDENTITY, capture_output=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.decode().strip()

    def put(self, files):
        for name, body in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_bytes(body if isinstance(body, bytes) else body.encode())
        return self

    def commit(self, files):
        return self.put(files).sh("git init -qb main && git add -A && git commit -qm work --allow-empty")

    def __getitem__(self, name):
        return (self.root / name).read_text()


class Agent:
    def __init__(self, project, session="one"):
        self.project, self.session = project, session
        self.saved = None

    def workspace(self, kind=ToolCall, dry_run=False, **fields):
        fields = fields or ({"tool": "Bash"} if kind is ToolCall else {})
        return self._of(
            kind(host="test", session=self.session, cwd=str(self.project.root), **fields), dry_run
        )

    def _of(self, event, dry_run=False):
        return DiskWorkspaces(site_at(event.cwd), at_once)(event, dry_run)

    def begin(self, command="", *targets, refs=(), whole=True, tool="Bash"):
        name = os.urandom(6).hex()
        call = ToolCall(
            host="test",
            session=self.session,
            cwd=str(self.project.root),
            id=name,
            tool=tool,
            input={"command": command},
        )
        self.saved = self._of(call).save(name, _targets(targets), refs, whole)
        return call

    def end(self, call, **fields):
        workspace = self._of(call.result(**fields))
        workspace.observe()
        return workspace.changes()

    def run(self, command, *targets, **options):
        call = self.begin(command, *targets, **options)
        self.project.sh(command)
        return self.end(call)

    def write(self, name, text, tool="Write"):
        call = self.begin("", Target(name, follow=True), whole=False, tool=tool)
        self.project.put({name: text})
        return self.end(call)

    def prompt(self):
        self.workspace(Prompt, text="go on").observe()

    def stop(self):
        self.workspace(TurnEnd).observe()

    def survey(self, *targets):
        return self.workspace().survey(_targets(targets))

    def kinds(self, *targets):
        return {self.name(file.path): file.kind for file in self.survey(*targets or ".").files}

    def name(self, path):
        return os.path.relpath(path, self.project.root)

    def changed(self, changes):
        return {self.name(each.path) for each in changes.files}

    def lost(self, changes):
        return {self.name(each.path) for each in changes.files if each.lost}

    def unsaved(self, skipped=False):
        return {
            self.name(self.project.root / each.path): each.why
            for each in (self.saved.skipped if skipped else self.saved.unsaved)
        }

    def undo(self, call, remove_created=True):
        site = site_at(str(self.project.root))
        undo = Undo(site)
        done = undo.run(
            undo.plan(find_call(site, call if isinstance(call, str) else call.save), (), remove_created)
        )
        assert not done.failed
        return done.id


def _targets(targets):
    return [Target(each) if isinstance(each, str) else each for each in targets]
