"""None of these may stall the agent, damage the repository, or pass a loss as saved."""

import os
import resource
import shutil
import signal
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pytest

from jevk.hosts.bootstrap import site_at
from jevk.kernel.errors import StoreError
from jevk.kernel.workspace import Ref, Target
from jevk.ledger.workspace import git, scan
from jevk.ledger.workspace.history import find_call
from jevk.ledger.workspace.undo import Undo
from tests.ledger.workspace.agent import Agent, Project, lines, tree

HARD_RESET = Target(".", only=("tracked",))


def round_trip(project, agent, command, *targets):
    """Gives the user's files that the command lost, after checking that they come back."""
    before, history = tree(project.root), tree(project.root, git=True)
    call = agent.begin(command, *targets)
    assert tree(project.root, git=True) == history
    project.sh(command)
    history = tree(project.root, git=True)
    changes = agent.end(call)
    agent.undo(changes)
    assert not agent.saved.unsaved
    assert (tree(project.root), tree(project.root, git=True)) == (before, history)
    return agent.lost(changes)


def path_with(tmp_path, monkeypatch, **scripts):
    (folder := tmp_path / "bin").mkdir()
    for name in ("rm", "sleep"):
        (folder / name).symlink_to(shutil.which(name))
    for name, body in scripts.items():
        (folder / name).write_text(f"#!/bin/sh\n{body}\n")
        (folder / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(folder))


def test_with_no_git_on_the_path_everything_is_copied(project, agent, tmp_path, monkeypatch):
    path_with(tmp_path, monkeypatch)
    assert agent.survey("src") is None
    assert agent.workspace().unique_commits([Ref("main")]) is None
    assert "src/app.py" in round_trip(project, agent, "rm -r src .env", "src")
    agent.begin(refs=[Ref("main")])
    assert agent.unsaved() == {"main": "git is not on the PATH"}


def test_a_git_that_hangs_is_waited_for_once(project, agent, tmp_path, monkeypatch):
    path_with(tmp_path, monkeypatch, git=f"echo >> {tmp_path}/runs; exec sleep 600")
    monkeypatch.setattr(git, "COMMAND_SECONDS", 0.2)
    agent.begin("git reset --hard", HARD_RESET)
    assert agent.unsaved() == {".": "git did not answer in time"}
    assert round_trip(project, agent, "rm -r notes", "notes") == {"notes/plan.md"}
    assert (tmp_path / "runs").read_text() == "\n"


def test_no_program_from_the_git_config_is_run(project, agent, tmp_path):
    project.put(
        {".gitattributes": "*.py filter=spy diff=spy\n", "../spy": f"#!/bin/sh\n: > {tmp_path}/ran\n"}
    )
    project.sh(
        "chmod +x ../spy && cp ../spy .git/hooks/post-index-change && git stash -q && git stash apply -q"
    )
    for key in (
        "core.fsmonitor",
        "filter.spy.clean",
        "filter.spy.process",
        "diff.spy.textconv",
        "gpg.program",
    ):
        project.sh(f"git config {key} {tmp_path}/spy")
    project.sh("git config filter.spy.required true && git config log.showSignature true")
    project.sh("touch -t 200001010000 src/db.py")
    (tmp_path / "ran").unlink(missing_ok=True)
    assert agent.kinds("src") == {"src/app.py": "user"}
    assert agent.workspace().unique_commits([Ref("stash")]) == 0
    changes = agent.run("rm -r src", refs=[Ref("stash")])
    assert agent.workspace().text(changes.files[-1].before) == lines("db")
    assert not (tmp_path / "ran").exists()


def test_a_repository_with_no_commit(folder, agent):
    folder.put({"staged.py": lines("a"), "loose.py": lines("b")}).sh("git init -q && git add staged.py")
    assert agent.kinds() == {"staged.py": "user", "loose.py": "user"}
    assert round_trip(folder, agent, "git rm -qf staged.py && git clean -qf") == {"staged.py", "loose.py"}
    assert agent.changed(agent.run("echo c > new.py && git add -A && git commit -qm first")) == {"new.py"}


def test_a_merge_in_progress(folder, agent):
    folder.commit({"a.py": lines("base")})
    folder.sh("git switch -qc side && echo side > a.py && git commit -qam side && git switch -q main")
    folder.sh("echo main > a.py && git commit -qam main && ! git merge -q side")
    folder.put({"a.py": lines("half resolved")})
    assert round_trip(folder, agent, "git reset -q --hard", HARD_RESET) == {"a.py"}


def test_a_worktree_is_a_workspace_and_comes_back_when_it_is_removed(project, agent):
    project.sh("git worktree add -q ../feature")
    feature = Project(project.root / "../feature").put(
        {"src/db.py": lines("changed"), "new.py": lines("new")}
    )
    assert round_trip(feature, Agent(feature), "git checkout -q . && git clean -qf") == {
        "src/db.py",
        "new.py",
    }
    before = tree(feature.root), feature.sh("git status --porcelain")
    changes = agent.run("git worktree remove --force ../feature", "../feature")
    assert agent.lost(changes) == {"../feature/src/db.py", "../feature/new.py"}
    agent.undo(changes)
    assert (tree(feature.root), feature.sh("git status --porcelain")) == before


def test_work_in_a_submodule_and_in_a_nested_repository_is_saved(project, agent):
    Project(project.root / "../library").commit({"lib.py": lines("lib"), "other.py": lines("other")})
    project.sh("git -c protocol.file.allow=always submodule -q add ../library sub && git commit -qm sub")
    project.sh("git clone -q ../library data/clone")
    project.put({"sub/lib.py": lines("patched"), "data/clone/lib.py": lines("tried")})
    assert agent.kinds("sub", "data/clone") == {"sub/lib.py": "user", "data/clone/lib.py": "user"}
    assert agent.kinds(HARD_RESET) == {"src/app.py": "user"}
    command = "rm sub/*.py data/clone/*.py"
    assert round_trip(project, agent, command, Target(".", only=("ignored",))) == {
        "sub/lib.py",
        "data/clone/lib.py",
    }


def test_an_index_lock_is_neither_waited_for_nor_removed(project, agent):
    project.sh("touch .git/index.lock src/db.py")
    assert round_trip(project, agent, "rm -r src") == {"src/app.py"}


def test_a_broken_repository_is_a_plain_folder(project, agent):
    project.put({".git/index": "torn"})
    assert "src/app.py" in round_trip(project, agent, "rm -r src")


def test_a_pipe_is_passed_over(project, agent):
    os.mkfifo(project.root / "notes/pipe")
    assert agent.lost(agent.run("rm -r notes", "notes", "notes/pipe")) == {"notes/plan.md"}


@contextmanager
def without_privileges(monkeypatch):
    """Root can read anything, so it becomes another user, in a folder that this user can reach."""
    with tempfile.TemporaryDirectory() as folder:
        monkeypatch.setenv("JEVK_HOME", f"{folder}/jevk")
        site_at(folder)  # It imports what the other user may not be able to read.
        user = os.geteuid()
        os.chown(folder, user or 65534, -1)
        os.seteuid(user or 65534)
        try:
            yield Project(Path(folder, "project"))
        finally:
            os.seteuid(user)


def test_unreadable_files_are_reported_as_not_saved(monkeypatch):
    with without_privileges(monkeypatch) as folder:
        agent = Agent(folder.put({"a/open": "1", "a/closed": "2", "a/shut/inside": "3"}))
        for name in ("a/closed", "a/shut"):
            (folder.root / name).chmod(0)
        assert not agent.survey("a").complete
        call = agent.begin("rm -r a", "a")
        assert agent.unsaved() == {"a/closed": "unreadable", "a/shut": "unreadable"}
        (folder.root / "a/shut").chmod(0o700)
        shutil.rmtree(folder.root / "a")
        restorable = {agent.name(each.path): each.restorable for each in agent.end(call).files}
        assert restorable == {"a/open": True, "a/closed": False, "a/shut": False}


@contextmanager
def room_for(size):
    """The system refuses to write a file past this size, as it does on a full disk."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def test_on_a_full_disk_nothing_counts_as_saved_that_is_not(project, agent, home):
    project.put({"notes/big": b"x" * 200_000})
    with room_for(100_000):
        agent.begin("rm -r notes", "notes")
    assert agent.unsaved() == {"notes/big": "the disk is full"}
    with room_for(0):
        agent.begin("rm notes/plan.md", "notes/plan.md")
    assert agent.unsaved() == {"notes/plan.md": "the disk is full"}
    assert not list(home.glob("store/saves/v1/objects/drafts/*"))


@pytest.mark.parametrize("full_before", [True, False])
def test_on_a_full_disk_a_scripts_loss_is_still_told(project, agent, full_before):
    with room_for(0 if full_before else 10**9):
        call = agent.begin("make fresh")
    project.sh("rm .env")
    with room_for(0):
        [change] = agent.end(call).files
    assert change.lost and change.restorable != full_before


def test_an_undo_that_cannot_save_first_changes_nothing(project, agent):
    changes = agent.run("echo generated > notes/plan.md")
    project.put({"notes/plan.md": lines("newer")})
    with room_for(0), pytest.raises(StoreError, match="Nothing was changed"):
        agent.undo(changes)
    assert project["notes/plan.md"] == lines("newer")


def test_a_store_that_cannot_be_written_still_gives_back_a_deleted_file(project, agent, home):
    changes = agent.run("rm .env")
    (pending := home / "store/saves/v1/pending").rmdir()
    pending.touch()
    assert agent.undo(changes) == "" and project[".env"] == "PORT=8000\n"


def test_a_store_that_was_removed_is_not_trusted(project, agent, home):
    project.sh("sleep 0.05")
    for _ in range(2):
        agent.run("true")
    shutil.rmtree(home / "store")
    assert round_trip(project, agent, "rm -r notes .env") == {"notes/plan.md", ".env"}


def test_a_damaged_copy_is_never_written_back(project, agent, home):
    [change] = (changes := agent.run("echo generated > .env")).files
    next(home.glob(f"store/saves/v1/objects/*/{change.before.digest}")).write_text("PORT=9999\n")
    undo = Undo(site := site_at(str(project.root)))
    assert undo.run(undo.plan(find_call(site, changes.save))).failed == {change.path: "its copy is damaged"}
    assert project[".env"] == "generated\n"


def test_a_5_gb_data_folder_is_not_copied_and_its_loss_is_told(project, agent, home):
    for number in range(125):
        with (project.root / f"data/{number}.bin").open("wb") as file:
            file.truncate(40_000_000)
    agent.begin("rm -r data", "data")
    assert list(agent.unsaved().values()) == ["too large"] * 125
    assert not agent.lost(agent.run("mv data moved"))
    assert set(agent.kinds("moved").values()) == {"user"}
    changes = agent.run("rm -r moved .env")
    assert not agent.saved.unsaved
    assert len(agent.saved.skipped) == 125
    assert {agent.name(each.path) for each in changes.files if each.restorable} == {
        ".env",
        "moved/orders.csv",
    }
    assert len(agent.lost(changes)) == 127
    assert sum(path.stat().st_size for path in home.rglob("*") if path.is_file()) < 1_000_000


def test_a_folder_with_too_many_files_does_not_crowd_out_the_rest(project, agent, monkeypatch):
    monkeypatch.setattr(scan, "MAX_FOLDER_FILES", 20)
    monkeypatch.setattr(scan, "MAX_FILES", 40)
    project.put({f"data/{number}": f"{number}" for number in range(50)})
    assert not agent.survey("data").complete
    agent.begin("rm -r data", "data")
    assert agent.unsaved() == {"data": "too many files"}
    changes = agent.run("rm -r data .env")
    assert agent.unsaved(skipped=True) == {"data": "too many files"}
    assert [(agent.name(each.path), each.lost, each.restorable) for each in changes.files] == [
        (".env", True, True),
        ("data", True, False),
    ]
    agent.run("mkdir made && for n in $(seq 30); do echo $n > made/$n; done")
    assert set(agent.kinds("made").values()) == {"agent"}


def test_a_large_repository_comes_back_from_its_saved_history(folder, agent, monkeypatch):
    folder.commit({f"src/{number}.py": f"{number}" for number in range(30)})
    before = tree(folder.put({"src/0.py": lines("changed")}).root)
    monkeypatch.setattr(scan, "MAX_FOLDER_FILES", 20)
    os.chdir("..")
    agent.undo(agent.run("cd .. && rm -rf project", "."))
    assert tree(folder.root) == before


@pytest.mark.parametrize("dotfiles", [False, True])
def test_of_a_home_folder_only_its_own_files_and_the_targets_are_saved(tmp_path, monkeypatch, dotfiles):
    user = Project(tmp_path / "user")
    monkeypatch.setenv("JEVK_HOME", str(user.root / ".jevk-home"))
    if dotfiles:
        user.commit({".vimrc": "set number\n"})
    user.put({".zshrc": lines("alias"), "Documents/tax.txt": lines("tax"), "code/shop/a.py": lines("a")})
    agent = Agent(user)
    assert agent.lost(agent.run("rm -r .zshrc code", "code")) == {".zshrc", "code/shop/a.py"}
    copies = [path.read_bytes() for path in user.root.glob(".jevk-home/store/saves/v1/objects/??/*")]
    assert lines("alias").encode() in copies
    assert lines("tax").encode() not in copies
    assert agent.kinds(".jevk-home") == {}


def test_two_agents_each_own_and_undo_only_their_own_changes(project, agent):
    other = Agent(project, "two")
    call = agent.begin("make fresh")
    other.write("theirs.py", lines("first"))
    other.write("theirs.py", lines("second"))
    other.write("notes/plan.md", lines("plan") + "their line\n")
    project.sh("rm .env notes/plan.md")
    changes = agent.end(call)
    assert agent.changed(changes) == {".env", "notes/plan.md"}
    assert (agent.kinds("theirs.py"), other.kinds("theirs.py")) == (
        {"theirs.py": "user"},
        {"theirs.py": "agent"},
    )
    agent.undo(changes)
    assert (project["theirs.py"], project["notes/plan.md"]) == (
        lines("second"),
        lines("plan") + "their line\n",
    )


def test_agents_that_save_at_the_same_moment_lose_nothing(project):
    project.put({f"notes/{number}.md": lines(f"note {number}") for number in range(6)})
    before = tree(project.root)

    def remove(number):
        return Agent(project, f"agent {number}").run(f"rm notes/{number}.md", f"notes/{number}.md")

    with ThreadPoolExecutor(6) as pool:
        for changes in list(pool.map(remove, range(6))):
            Agent(project).undo(changes)
    assert tree(project.root) == before


KILLED = """
import os, signal, sys
from tests.ledger.workspace.agent import Agent, Project
def kill(event, arguments, left=[int(sys.argv[2])]):
    if event == "os.rename" and sys.argv[3] in str(arguments[1]):
        left[0] -= 1
        if not left[0]:
            os.kill(os.getpid(), signal.SIGKILL)
sys.addaudithook(kill)
agent = Agent(Project("."))
agent.undo(sys.argv[4]) if sys.argv[1] == "undo" else agent.begin("rm -r notes", "notes")
"""


def killed(project, action, renames, where, *more):
    """Run a save or an undo in a process that is killed just before its nth rename into `where`."""
    command = [sys.executable, "-c", KILLED, action, str(renames), where, *more]
    env = os.environ | {"PYTHONPATH": str(Path(__file__).parents[3])}
    assert subprocess.run(command, cwd=project.root, env=env).returncode == -signal.SIGKILL


@pytest.mark.parametrize(("renames", "where"), [(2, "/objects/"), (1, "/pending/")])
def test_a_kill_in_mid_save_leaves_a_store_that_works(project, agent, renames, where):
    history = tree(project.root, git=True)
    killed(project, "save", renames, where)
    assert tree(project.root, git=True) == history
    assert len(round_trip(project, agent, "rm -r notes data .env")) == 3


def test_a_kill_in_mid_restore_loses_nothing_and_the_next_undo_finishes(project, agent, jevk):
    before = tree(project.root)
    changes = agent.run("for f in .env notes/plan.md src/app.py; do echo generated > $f; done")
    project.put({".env": "NEWER=1\n"})
    killed(project, "undo", 2, str(project.root), changes.save)
    assert [project[name] for name in (".env", "notes/plan.md")] == ["PORT=8000\n", "generated\n"]
    interrupted = jevk("undo", "--list").stdout.split()[0]
    assert jevk("undo", "--yes").returncode == 0
    assert tree(project.root) == before
    assert jevk("undo", interrupted, ".env", "--yes").returncode == 0
    assert project[".env"] == "NEWER=1\n"
