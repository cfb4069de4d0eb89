"""Install, install again and uninstall, for every registered host."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
from msgspec import structs

from jevk.hosts.bootstrap import installed_plugins
from jevk.hosts.install import findings, installable, installer
from jevk.kernel.installation import Setting
from jevk.kernel.support.editing.document import Document

HOSTS = {host.name: host for host in installable(installed_plugins())}
OTHER = {"type": "command", "command": "~/src/jevk/lint.sh && jevk call tool.risk"}
COMMENT = "the user's own remark, é"
pytestmark = pytest.mark.lesson(30)


@pytest.fixture(params=[(name, project) for name in HOSTS for project in (False, True)], ids=str)
def scope(request):
    name, project = request.param
    subprocess.run(["git", "init", "-q", "--template="], check=True)
    wanted = installer(HOSTS[name], project)
    return wanted if wanted.host.pieces(wanted.target) else installer(HOSTS[name])


def settings(scope):
    return [piece for piece in scope.host.pieces(scope.target) if isinstance(piece, Setting)]


def snapshot():
    paths = [path for root in (Path.home(), Path.cwd()) for path in root.rglob("*")]
    return {path: path.is_dir() or (path.read_bytes(), path.stat().st_mode) for path in paths}


def furnish(scope):
    """Another tool's entry beside each of ours, and a comment, in a file saved on Windows."""
    for piece in settings(scope):
        remark = f"// {COMMENT}\r\n" if ".json" in piece.path.suffix else f"# {COMMENT}\r\n"
        document = Document(piece.path, piece.path.read_bytes() if piece.path.exists() else remark.encode())
        if piece.member:
            grouped = isinstance(piece.value, dict) and "hooks" in piece.value
            document.put((*piece.keys, 0), {"hooks": [OTHER]} if grouped else OTHER)
        elif "jevk" in piece.keys:
            document.put((*piece.keys[: piece.keys.index("jevk")], "other"), OTHER)
        piece.path.parent.mkdir(parents=True, exist_ok=True)
        piece.path.write_bytes(document.content)
        piece.path.chmod(0o640)


def moved(scope):
    """The same installer in an environment that has since gone."""
    launcher = ("/old env/python", *scope.target.launcher[1:])
    old = installer(scope.host, bool(scope.target.project))
    old.target = structs.replace(scope.target, launcher=launcher, jevk=("/old env/jevk",))
    return old


@pytest.mark.parametrize("furnished", [False, True], ids=["empty", "furnished"])
def test_a_second_install_changes_nothing_and_uninstall_gives_back_the_same_bytes(scope, furnished):
    if furnished:
        furnish(scope)
    before = snapshot()
    assert scope.apply(True) and scope.installed()
    after = snapshot()
    for path, was in before.items():
        remaining = iter(after[path][0]) if was is not True else None
        assert was is True or (all(byte in remaining for byte in was[0]) and after[path][1] == was[1])
    assert not scope.apply(True) and snapshot() == after
    scope.apply(False)
    assert snapshot() == before and not scope.installed()


def test_with_no_record_a_moved_environment_is_replaced_and_only_our_entries_go(scope, home):
    furnish(scope)
    before = {piece.path: piece.path.read_bytes() for piece in settings(scope)}
    moved(scope).apply(True)
    shutil.rmtree(home)
    lines = [line for line in findings(installed_plugins()) if line.topic == scope.host.name]
    assert (lines[0].status, lines[0].fix.split()[:3]) == ("broken", ["jevk", "install", scope.host.name])

    scope.apply(True)
    assert not any(b"/old env/" in state[0] for state in snapshot().values() if state is not True)
    shutil.rmtree(home)
    scope.apply(False)
    assert not scope.installed()
    for piece in settings(scope):
        if piece.shared:  # Nothing says now who wrote it, and the other tool's entries need it.
            document = Document(piece.path, before[piece.path])
            document.put(piece.keys, piece.value)
            before[piece.path] = document.content
    for path, content in before.items():
        now = path.read_bytes()
        assert COMMENT.encode() in now and Document(path, now).get(()) == Document(path, content).get(())


@pytest.mark.lesson(31)
@pytest.mark.parametrize(
    ("name", "printed"),
    [
        ("gemini", ""),
        ("vscode", ""),
        ("cursor", {}),
        ("antigravity", {}),
        ("antigravity-gate", {"decision": "ask"}),
    ],
)
def test_where_a_failed_hook_would_block_a_missing_python_does_not(name, printed):
    scope = moved(installer(HOSTS[name]))
    scope.apply(True)
    text = scope.host.pieces(scope.target)[0].path.read_text()
    line = json.loads(
        next(part for part in text.splitlines() if '"command":' in part).split(":", 1)[1].rstrip(",")
    )
    done = subprocess.run(["sh", "-c", line], input="{}", capture_output=True, text=True)
    assert (done.returncode, done.stdout and json.loads(done.stdout), done.stderr) == (0, printed, "")


@pytest.mark.parametrize("before", [None, "{ }\n", '{"mine":   {}}'])
@pytest.mark.parametrize("order", [1, -1])
def test_two_installs_in_one_file_give_back_its_bytes_in_either_order(before, order):
    path = Path.home() / ".gemini/config/hooks.json"
    if before:
        path.parent.mkdir(parents=True)
        path.write_text(before)
    scopes = [installer(HOSTS[name]) for name in ("antigravity", "antigravity-gate")]
    for scope in scopes:
        scope.apply(True)
    for scope in scopes[::order]:
        scope.apply(False)
    assert (path.read_text() if path.exists() else None) == before
