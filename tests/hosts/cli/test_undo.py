"""`jevk undo`, through the installed command."""

import json
import os
import pty
import re
import subprocess
import time

import pytest

from jevk.kernel.workspace import Ref
from jevk.ledger.workspace import interim
from tests.conftest import JEVK
from tests.ledger.workspace.agent import Agent, Project, lines, tree


@pytest.fixture
def project(tmp_path):
    project = Project(tmp_path / "project")
    project.commit({".gitignore": ".env\n", "app.py": "one\n", "db.py": "db\n"})
    return project.put({"app.py": "one\ntwo\n", ".env": "PORT=8000"})


@pytest.fixture
def agent(project):
    return Agent(project)


def steady(text):
    return re.sub(r"\b[0-9a-f]{12}\b", "ID", re.sub(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d", "TIME", text))


def test_list_diff_and_undo_as_a_user_reads_them(project, agent, jevk, home, snapshot):
    project.sh("git branch topic")
    changes = agent.run(
        "git checkout -q app.py; rm .env db.py; git branch -qD topic; touch new", refs=[Ref("topic")]
    )
    agent.run("echo later > later.txt")
    runs = [jevk("undo", *arguments) for arguments in (["--list"], ["--diff"], ["--yes"], ["--list"])]
    assert [run.returncode for run in runs] == [0] * 4
    assert steady("\n".join(run.stdout for run in runs)) == snapshot
    assert [project[name] for name in ("app.py", ".env", "db.py", "new")] == [
        "one\ntwo\n",
        "PORT=8000",
        "db\n",
        "",
    ]
    [outcome] = [
        json.loads(line) for path in home.glob("ledger/*.ndjson") for line in path.read_text().splitlines()
    ]
    assert (outcome["kind"], outcome["of"], outcome["result"]) == ("outcome", changes.save, "confirmed")


def test_the_json_list(project, agent, jevk):
    assert json.loads(jevk("undo", "--list", "--json").stdout) == []
    changes = agent.run("rm .env")
    [call] = json.loads(jevk("undo", "--list", "--json").stdout)
    assert (call["id"], call["call"], call["undone"]) == (changes.save, "rm .env", False)
    path = str(project.root / ".env")
    assert call["files"] == [
        {"path": path, "change": "deleted", "held": "user", "lost": True, "restorable": True}
    ]


def test_single_paths_with_and_without_an_id(project, agent, jevk):
    changes = agent.run("rm .env app.py db.py")
    agent.run("echo other > .gitignore")
    assert (
        jevk("undo", "app.py", "--yes").returncode
        == jevk("undo", changes.save[:6], ".env", "-y").returncode
        == 0
    )
    assert sorted(path.name for path in project.root.iterdir()) == [".env", ".git", ".gitignore", "app.py"]
    assert project[".gitignore"] == "other\n"
    refused = jevk("undo", changes.save, "db.py", "typo.py", "--yes")
    assert (refused.returncode, "did not change typo.py" in refused.stderr) == (2, True)


def test_each_undo_steps_further_back_and_can_be_taken_back(project, agent, jevk):
    agent.write("app.py", "second\n")
    agent.write("app.py", "third\n")
    jevk("undo", "--yes")
    assert project["app.py"] == "second\n"
    last = jevk("undo", "--yes").stdout.split()[-1]
    assert project["app.py"] == "one\ntwo\n"
    assert (jevk("undo", "--yes").returncode, project["app.py"]) == (1, "one\ntwo\n")
    jevk("undo", last, "--yes")
    assert project["app.py"] == "second\n"


def test_newer_work_that_an_undo_replaced_is_the_next_thing_to_undo(project, agent, jevk):
    agent.run("rm .env")
    project.put({".env": "typed again\n"})
    assert ".env  (changed since; saved first)" in jevk("undo", "--yes").stdout
    assert project[".env"] == "PORT=8000"
    jevk("undo", "--yes")
    assert project[".env"] == "typed again\n"


def test_it_asks_on_a_terminal_and_refuses_without_one(project, agent, jevk):
    agent.run("rm .env")
    assert "Add --yes" in jevk("undo").stderr
    for answer, restored in ((b"n\n", False), (b"y\n", True)):
        terminal, stdin = pty.openpty()
        os.write(terminal, answer)
        subprocess.run([JEVK, "undo"], stdin=stdin, capture_output=True, timeout=60)
        os.close(terminal), os.close(stdin)
        assert (project.root / ".env").exists() == restored


@pytest.mark.parametrize("remade", [True, False])
def test_a_workspace_that_was_removed_and_a_shell_that_is_still_in_it(project, agent, jevk, remade):
    before = tree(project.root)
    agent.run(f"cd .. && rm -rf project {'&& mkdir project' * remade}", ".")
    assert jevk("undo", "--yes", env={"PWD": str(project.root)}).returncode == 0
    assert tree(project.root) == before
    assert project.sh("git status --porcelain") == "M app.py"


def test_another_workspaces_calls_are_not_taken(project, agent, jevk, tmp_path):
    agent.run("rm .env")
    other = Project(tmp_path / "other").put({"a": "1"})
    Agent(other).run("rm a")
    (project.root / "sub").mkdir()
    assert jevk("undo", "--yes", cwd=project.root / "sub").returncode == 0
    assert (project[".env"], (other.root / "a").exists()) == ("PORT=8000", False)


def test_a_call_whose_result_never_came_is_undone_with_a_broken_config(project, agent, jevk, configure):
    agent.begin("make fresh")
    project.sh("rm .env")
    configure("undo: [\n")
    assert "No result came" in jevk("undo", "--yes").stdout
    assert project[".env"] == "PORT=8000"


def test_the_users_edits_after_a_refused_call_are_not_undone_by_default(project, agent, jevk):
    agent.begin("rm app.py", "app.py")
    project.put({"app.py": "one\ntwo\nthree\n"})
    assert (jevk("undo", "--yes").returncode, project["app.py"]) == (1, "one\ntwo\nthree\n")


def test_what_has_no_copy_is_named_and_fails_the_command(project, agent, jevk, configure):
    configure("undo: {file_megabytes: 1}\n")
    project.put({"big.bin": b"x" * 2_000_000})
    assert "big.bin (too large)" in jevk("doctor").stdout
    agent.run("rm big.bin .env")
    done = jevk("undo", "--yes")
    assert (done.returncode, "no copy  big.bin" in done.stdout, project[".env"]) == (1, True, "PORT=8000")


def test_names_and_commands_cannot_drive_the_terminal(project, agent, jevk):
    project.put({"a\x1b[2J\nb": lines("text")})
    agent.run("rm a*b # \x1b]0;title\x07")
    shown = jevk("undo", "--list").stdout + jevk("undo", "--yes").stdout
    assert "\x1b" not in shown
    assert "a\\x1b[2J\\nb" in shown


def test_the_id_of_a_call_that_changed_nothing_undoes_no_other(project, agent, jevk):
    agent.run("rm .env")
    assert "as it was" in jevk("undo", agent.begin("sleep 9").id, "--yes").stdout
    assert not (project.root / ".env").exists()


def test_an_unknown_id_is_an_error(project, jevk):
    done = jevk("undo", "0123456789ab", "--yes")
    assert (done.returncode, "No changes are saved under 0123456789ab" in done.stderr) == (2, True)


@pytest.mark.parametrize("padding", [0, 280])
def test_a_secret_in_the_command_is_not_stored_even_in_part(agent, jevk, home, padding):
    token = "ghp_" + "a1B2c3D4e5" * 4
    agent.run(f"{' ' * padding}X={token} rm .env")
    assert "X=[redacted]" in jevk("undo", "--list", "--json").stdout
    assert not [path for path in home.rglob("*") if path.is_file() and b"ghp_a1B2" in path.read_bytes()]


def test_an_old_save_goes_when_no_hook_fires_but_undo_can_still_use_it(agent, jevk, home):
    def copies():
        return [path for path in home.rglob("objects/*/*") if path.read_bytes() == b"PORT=8000"]

    agent.run("rm .env")
    then = time.time() - 15 * 86_400
    for path in home.rglob("*"):
        os.utime(path, (then, then))
    assert "PORT=8000" in jevk("undo", "--diff").stdout and copies()
    jevk("ledger")
    assert not copies()


@pytest.mark.parametrize(
    "command", ["git reset -q --hard", "git reset -q", "git checkout -qf HEAD -- . && git add ."]
)
def test_what_only_the_index_held_is_reported_and_staged_again(project, agent, jevk, command):
    project.put({"app.py": lines("staged"), "new.py": lines("new")}).sh(
        "git add . && rm new.py && echo one > app.py"
    )
    index = project.sh("git ls-files -s")
    assert agent.lost(agent.run(command)) == {"app.py", "new.py"}
    project.sh("git prune --expire=now")
    after = project.sh("git ls-files -s")
    done = jevk("undo", "--yes")
    assert done.returncode == 0 and project.sh("git ls-files -s") == index
    assert project.sh("git show :new.py") == lines("new").strip() and project["app.py"] == "one\n"
    assert jevk("undo", done.stdout.split()[-1], "--yes").returncode == 0
    assert project.sh("git ls-files -s") == after


@pytest.mark.parametrize("command", ["git stash -q", "git commit -qm x", "git commit -qam x", "git add ."])
def test_staged_content_that_git_keeps_or_the_user_has_rewritten_is_no_loss(project, agent, command):
    project.put({"app.py": lines("staged")}).sh("git add .")
    project.put({"app.py": lines("rewritten")})
    assert not agent.lost(agent.run(command))


def test_beside_files_the_index_is_written_only_on_request(project, agent, jevk):
    project.put({"app.py": lines("staged")}).sh("git add . && echo rewritten > app.py")
    save = agent.run("git reset -q --hard").save
    history = tree(project.root, git=True)
    assert f"jevk undo {save} --staged" in jevk("undo", "--yes").stdout
    assert tree(project.root, git=True) == history
    jevk("undo", save, "--staged", "--yes")
    assert project.sh("git show :app.py") == lines("staged").strip() and project["app.py"] == "rewritten\n"


def test_edits_made_while_a_prompt_was_open_can_be_put_back(project, agent, jevk, home, monkeypatch):
    monkeypatch.setattr(interim, "PAUSE_SECONDS", 0.01)
    edits = {"app.py": lines("later"), "db.py": lines("was committed"), "idea.md": lines("idea")}
    call = agent.begin("make fresh")
    project.put(edits)
    watch = next(each for path, each in interim._watches.items() if path.is_relative_to(home))
    give_up = time.monotonic() + 60
    while len(watch.seen) < len(edits) and time.monotonic() < give_up:
        time.sleep(0.05)
    project.sh("git reset -q --hard && git clean -qfdx")
    save = agent.end(call).save
    assert (
        f"app.py, db.py, idea.md. If the edits were yours: jevk undo {save} --interim"
        in jevk("undo", "--yes").stdout
    )
    assert project["app.py"] == "one\ntwo\n"
    done = jevk("undo", save, "--interim", "--yes")
    assert done.returncode == 0 and "changed since" not in done.stdout
    assert {name: project[name] for name in edits} == edits and project[".env"] == "PORT=8000"
