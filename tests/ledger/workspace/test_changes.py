"""What a call changed, whether the user's work is lost, and its undo."""

import os
import sqlite3
import time

import pytest

from jevk.kernel.workspace import Ref, Target
from tests.ledger.workspace.agent import lines, tree


@pytest.mark.parametrize(
    ("command", "lost"),
    [
        ("git reset -q --hard", {"src/app.py"}),
        ("git clean -qfdx", {"notes/plan.md", ".env", "data/orders.csv"}),
        ("echo generated > src/app.py", {"src/app.py"}),
        (": > data/orders.csv", {"data/orders.csv"}),
        ("rm -r src", {"src/app.py"}),
        ("rm -r notes && echo file > notes", {"notes/plan.md"}),
        ("rm .env && mkdir .env && touch .env/a", {".env"}),
        ("mv notes data/elsewhere && ln -s data/elsewhere notes", set()),
        ("echo generated > src/db.py", set()),
        ("echo more >> notes/plan.md", set()),
        ("chmod 755 src/db.py && chmod 600 .env", set()),
        ("tr ' ' '\\n' < notes/plan.md > x && mv x notes/plan.md", set()),
        ("git diff > work.patch && git checkout -q .", set()),
        ("mv src lib", set()),
    ],
)
def test_a_script_is_undone_exactly_and_only_real_losses_count(project, agent, command, lost):
    project.sh("rm -r dist")
    before = tree(project.root)
    changes = agent.run(command)
    after = tree(project.root)
    assert agent.lost(changes) == lost
    undo = agent.undo(changes)
    assert tree(project.root) == before
    agent.undo(undo)
    assert {k: v for k, v in tree(project.root).items() if v[1] is not None} == {
        k: v for k, v in after.items() if v[1] is not None
    }


@pytest.mark.parametrize(
    "command",
    [
        "git add -A && git commit -qm all",
        "git add -A",
        "git rm -q --cached src/db.py",
        "echo notes >> .git/info/exclude",
        "touch src/db.py .env",
        "rm -r dist",
        "git reset -q --soft HEAD && git gc -q",
    ],
)
def test_what_leaves_the_files_as_they_were_is_no_change(project, agent, command):
    assert agent.run(command).files == ()


@pytest.mark.parametrize(
    "command",
    ["git stash -qu", "git switch -qc side && git add -A && git commit -qm side && git switch -q main"],
)
def test_work_that_git_now_holds_is_not_lost(project, agent, command):
    changes = agent.run(command)
    assert (agent.changed(changes), agent.lost(changes)) == ({"src/app.py", "notes/plan.md"}, set())


def test_taking_back_the_agents_part_of_a_file_loses_nothing_but_a_revert_does(project, agent):
    users = project["src/app.py"]
    agent.write("src/app.py", users + lines("agent", 50))
    assert not agent.lost(agent.write("src/app.py", users + "less\n"))
    assert agent.lost(agent.run("git checkout -q src/app.py")) == {"src/app.py"}


def test_removing_what_an_earlier_call_copied_loses_nothing(project, agent):
    agent.run("cp -r notes notes.copy")
    assert not agent.lost(agent.run("rm -r notes", "notes", whole=False))
    assert agent.lost(agent.run("rm -r notes.copy", "notes.copy", whole=False)) == {"notes.copy/plan.md"}


def test_an_edit_of_the_users_lines_is_no_loss(project, agent):
    assert not agent.lost(agent.write("src/app.py", lines("app") + lines("reworded", 3), tool="Edit"))


def test_a_database_is_lost_when_it_is_emptied_and_not_when_it_is_used(project, agent):
    def execute(script):
        call = agent.begin()
        database = sqlite3.connect(project.root / "data/app.db")
        database.executescript(script)
        database.close()
        return call

    rows = "".join(f"insert into t values ('customer {number} of many');" for number in range(100))
    execute("pragma synchronous=off; create table t (name);" + rows)
    assert not agent.lost(agent.end(execute("insert into t values ('one more');")))
    assert agent.lost(agent.end(execute("delete from t; vacuum;"))) == {"data/app.db"}


def test_a_write_of_the_same_size_and_time_is_seen(project, agent):
    agent.run("true")
    changes = agent.run("cp -p .env ../old && echo PORT=9000 > .env && touch -r ../old .env")
    assert agent.lost(changes) == {".env"}


def test_a_committed_file_comes_back_as_a_checkout_would_write_it(folder, agent):
    folder.commit({".gitattributes": "*.bat eol=crlf\n", "run/a.bat": "one\r\ntwo\r\n", "run/b.sh": "echo\n"})
    folder.sh("chmod +x run/b.sh && ln -s b.sh run/link && git add -A && git commit -qm more")
    before = tree(folder.root)
    agent.undo(agent.run("git rm -qr run && git commit -qm gone"))
    assert tree(folder.root) == before


def test_a_named_file_outside_the_workspace_is_saved(project, agent):
    project.put({"../user/dotfiles/zshrc": "alias x=y\n"}).sh("ln -s dotfiles/zshrc ../user/.zshrc")
    changes = agent.run("echo new > ../user/.zshrc", Target("../user/.zshrc", follow=True), whole=False)
    assert agent.lost(changes) == {"../user/dotfiles/zshrc"}
    agent.undo(changes)
    assert project["../user/.zshrc"] == "alias x=y\n"
    assert (project.root / "../user/.zshrc").is_symlink()


@pytest.mark.parametrize(("others", "saved"), [(3, {"../user/inbox/0"}), (300, set())])
def test_an_outside_folder_that_is_only_written_into_is_saved_if_it_is_small(project, agent, others, saved):
    project.put({f"../user/inbox/{number}": lines(number) for number in range(others)})
    changes = agent.run("cp .env ../user/inbox/0", Target("../user/inbox", follow=True), whole=False)
    assert (agent.lost(changes), agent.saved.unsaved) == (saved, ())


def test_named_build_output_is_saved_where_that_is_cheap(project, agent):
    changes = agent.run("rm -r dist", "dist")
    assert not agent.lost(changes)
    agent.undo(changes)
    assert project["dist/app.js"] == lines("built")


def test_names_that_are_not_utf8_or_look_like_options_survive(project, agent):
    names = [os.fsdecode(b"caf\xe9.txt"), "-rf", "a b\nc", ":(glob)*", "[x]"]
    try:
        project.commit({f"old/{name}": "committed" for name in names})
    except OSError:
        pytest.skip("this file system takes only UTF-8")
    project.put({f"new/{name}": f"{number}" for number, name in enumerate(names)})
    before = tree(project.root)
    assert set(agent.kinds(*(f"new/{name}" for name in names))) == {f"new/{name}" for name in names}
    agent.undo(agent.run("rm -r old new"))
    assert tree(project.root) == before


@pytest.mark.parametrize(
    "then", ["", "&& git init -q project && cd project && git commit -qm new --allow-empty"]
)
def test_a_removed_repository_comes_back_with_its_history(project, agent, then):
    project.sh("rm -r dist && git branch side")
    before, log = tree(project.root), project.sh("git log --all --decorate")
    os.chdir("..")
    changes = agent.run(f"cd .. && rm -rf project {then}", str(project.root))
    assert not agent.saved.unsaved
    agent.undo(changes, remove_created=False)
    assert (tree(project.root), project.sh("git fsck && git log --all --decorate")) == (before, log)


def test_an_undo_never_rolls_back_a_git_folder_that_is_still_there(project, agent):
    changes = agent.run("rm .env && git commit -qam work", ".")
    head = project.sh("git rev-parse HEAD")
    agent.undo(changes)
    assert (project[".env"], project.sh("git rev-parse HEAD")) == ("PORT=8000\n", head)


def test_a_git_folder_that_a_script_removed_is_reported_as_gone_for_good(project, agent):
    [change] = agent.run("rm -rf .git").files
    assert (agent.name(change.path), change.lost, change.restorable) == (".git", True, False)


PRUNE = "git reflog expire --expire=now --all && git gc -q --prune=now"


@pytest.mark.parametrize("named", [True, False])
def test_a_dropped_branch_and_stash_come_back_after_git_has_pruned_them(project, agent, named):
    project.sh(
        "git switch -qc topic && git commit -qam topic && git switch -q main && git stash push -qum mine"
    )
    refs = project.sh("git for-each-ref && git stash list")
    drop = "git branch -qD topic && git stash clear"
    changes = agent.run(f"{drop} && {PRUNE}", refs=[Ref("topic"), Ref("stash")]) if named else agent.run(drop)
    assert [(each.name, each.commits) for each in changes.refs] == [
        ("refs/heads/topic", 1),
        ("refs/stash", 1),
    ]
    project.sh(PRUNE)
    undo = agent.undo(changes)
    assert project.sh("git fsck --no-dangling && git for-each-ref && git stash list") == refs
    agent.undo(undo)
    assert project.sh("git for-each-ref --format='%(refname)'") == "refs/heads/main"


def test_a_hard_reset_is_undone_in_the_branch_the_index_and_the_files(project, agent):
    project.put({"src/db.py": lines("second")}).sh("git commit -qm second src/db.py")
    state = "git rev-parse HEAD && git status --porcelain"
    before = project.sh(state), tree(project.root)
    agent.undo(agent.run("git reset -q --hard HEAD~1", refs=[Ref("HEAD", moves_to="HEAD~1")]))
    assert (project.sh(state), tree(project.root)) == before


@pytest.mark.parametrize(
    ("command", "commits"),
    [
        ("echo other > src/app.py && git commit -qa --amend -m other", 0),
        ("git rebase -q side", 0),
        ("git reset -q --soft HEAD~1", 0),
        ("git reset -q --hard side", 1),
    ],
)
def test_commits_that_are_rewritten_are_not_lost(project, agent, command, commits):
    project.sh("git switch -qc side && git commit -qm side --allow-empty && git switch -q main")
    project.sh("git commit -qam second")
    assert [each.commits for each in agent.run(command).refs] == [commits]


def test_a_named_committed_folder_keeps_what_git_does_not_know(folder, agent):
    folder.commit({".gitattributes": "* text=auto\n", "keys/a.txt": "one\r\ntwo\r\n"})
    folder.sh("chmod 600 keys/a.txt && mkdir keys/empty && chmod 700 keys")
    before = tree(folder.root)
    agent.undo(agent.run("rm -r keys", "keys", whole=False))
    assert tree(folder.root) == before


def test_a_branch_that_has_moved_on_is_left_alone(project, agent):
    lost = project.sh("git commit -qam second && git rev-parse HEAD")
    changes = agent.run("git reset -q --hard HEAD~1")
    later = project.sh("git commit -qm later --allow-empty && git rev-parse HEAD")
    agent.undo(changes)
    assert project.sh(f"git rev-parse main main-restored-{changes.save[:6]}").split() == [later, lost]


def test_a_refused_call_leaves_nothing(project, agent, home):
    assert agent.end(agent.begin("rm -r notes", "notes"), refused=True) is None
    assert not list(home.glob("store/saves/v1/pending/*"))


def test_a_background_command_is_looked_at_when_it_ends(project, agent):
    call = agent.begin("make fresh")
    assert agent.end(call, running=True) is None
    project.sh("rm .env")
    assert agent.lost(agent.end(call)) == {".env"}


def test_a_call_with_no_result_can_be_undone_but_is_not_the_agents_work(project, agent):
    call = agent.begin("make fresh")
    project.sh("rm .env && echo mine > new.txt")
    agent.stop()
    assert agent.kinds("new.txt") == {"new.txt": "user"}
    agent.undo(call.id, remove_created=False)
    assert project[".env"] == "PORT=8000\n"


@pytest.mark.parametrize("linked", [False, True])
def test_where_a_new_link_leads_was_not_created_by_the_call(project, agent, linked):
    project.put({"../outside.txt": "theirs", "../old.txt": "old"})
    if linked:
        project.sh("ln -sf ../old.txt .env")
    before = tree(project.root.parent / "project")
    changes = agent.run("ln -sf ../outside.txt .env", Target(".env", follow=True), whole=False)
    assert agent.changed(changes) == {".env"} and bool(agent.lost(changes)) != linked
    agent.undo(changes)
    assert tree(project.root) == before and project["../outside.txt"] == "theirs"


@pytest.mark.parametrize(
    "command, target", [("rm .gitignore", ".gitignore"), ("rm -rf .git; git init -q", ".git")]
)
def test_a_file_that_git_only_now_lists_was_not_created_by_the_call(project, agent, command, target):
    time.sleep(0.05)
    before = tree(project.root)
    agent.undo(agent.run(command, target))
    assert tree(project.root) == before


@pytest.mark.parametrize(
    "made", [["pyvenv.cfg", "bin/python"], ["conda-meta/history"], ["CMakeCache.txt", "CMakeLists.txt"]]
)
def test_sources_beside_an_environment_or_a_build_are_saved(project, agent, made):
    project.put({"tool/main.c": lines("main")} | {f"tool/{name}": "" for name in made})
    assert agent.kinds("tool")["tool/main.c"] == "user" and "tool/bin/python" not in agent.kinds("tool")
    agent.undo(agent.run("rm -r tool", "tool"))
    assert project["tool/main.c"] == lines("main")
