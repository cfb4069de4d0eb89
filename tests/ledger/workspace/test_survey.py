"""Whose work a path holds."""

import pytest

from jevk.kernel.events import TurnEnd
from jevk.kernel.workspace import Ref, Target
from jevk.ledger.workspace import owners
from jevk.ledger.workspace.cache import Cache
from tests.ledger.workspace.agent import Agent, Project, lines

USERS = {"src/app.py": "user", "notes/plan.md": "user", ".env": "user", "data/orders.csv": "user"}


def test_only_what_neither_git_nor_a_build_gives_back_is_listed(project, agent):
    assert agent.kinds() == USERS
    committed, built, missing = agent.survey("src/db.py"), agent.survey("dist"), agent.survey("gone")
    assert not (committed.files or built.files or missing.files)
    assert (committed.committed, built.build, missing.missing) == (True, True, (Target("gone"),))


@pytest.mark.parametrize(
    ("target", "expected"),
    [
        (Target("src"), {"src/app.py"}),
        (Target("data/orders.csv"), {"data/orders.csv"}),
        (Target("notes/plan.md"), {"notes/plan.md"}),
        (Target("notes/"), {"notes/plan.md"}),
        (Target("dist/app.js"), set()),
        (Target("*/*.md", glob=True), {"notes/plan.md"}),
        (Target("**/*.csv", glob=True), {"data/orders.csv"}),
        (Target("*", glob=True), set(USERS) - {".env"}),
        (Target(".", only=("tracked",)), {"src/app.py"}),
        (Target(".", only=("untracked",)), {"notes/plan.md"}),
        (Target(".", only=("ignored",)), {".env", "data/orders.csv"}),
        (Target("bad\0name"), set()),
    ],
)
def test_a_target_covers_what_its_command_would(project, agent, target, expected):
    assert set(agent.kinds(target)) == expected


def test_a_symlink_is_itself_unless_the_call_writes_through_it(project, agent):
    project.sh("ln -s notes link && git add link && git commit -qm link")
    assert agent.kinds("link") == {}
    assert agent.kinds("link/") == agent.kinds(Target("link", follow=True)) == {"notes/plan.md": "user"}


def test_the_agents_work_is_known_by_any_means_and_after_a_restart(project, agent, monkeypatch):
    agent.write("new.py", lines("new"))
    agent.run("mkdir made && echo 1 > made/a && echo more >> src/db.py && echo more >> src/app.py")
    monkeypatch.setattr(owners, "_open", Cache(4))
    mine = {"new.py": "agent", "made/a": "agent", "src/db.py": "agent", "src/app.py": "mixed"}
    assert agent.kinds() == USERS | mine
    assert set(Agent(project, "another").kinds().values()) == {"user"}


def test_what_changes_between_calls_is_the_users(project, agent):
    agent.write("new.py", lines("new"))
    project.put({"new.py": lines("new") + "mine\n", "later.txt": "mine\n"})
    agent.run("true")
    assert agent.kinds("new.py", "later.txt") == {"new.py": "mixed", "later.txt": "user"}


@pytest.mark.parametrize(
    ("commands", "path"),
    [
        (["mv notes docs"], "docs/plan.md"),
        (["cp notes/plan.md copy.md", "rm -r notes"], "copy.md"),
        (["git stash -qu", "git stash pop -q"], "src/app.py"),
        (["mv notes/plan.md p.md && echo more >> p.md"], "p.md"),
    ],
)
def test_the_users_work_stays_theirs_wherever_the_agent_puts_it(project, agent, commands, path):
    for command in commands:
        assert not agent.lost(agent.run(command))
    assert agent.kinds(path)[path].is_users


def test_an_earlier_stash_is_the_users_and_the_agents_own_is_not(project, agent):
    project.sh("git stash -q")
    agent.write("src/db.py", lines("db") + "agent\n")
    agent.run("git stash -q")
    assert agent.workspace().unique_commits([Ref("stash@{0}")]) == 0
    assert agent.workspace().unique_commits([Ref("stash@{1}")]) == 1
    agent.run("git stash pop -q && git stash pop -q")
    assert agent.kinds("src") == {"src/app.py": "user", "src/db.py": "agent"}


def test_removing_a_copy_does_not_make_the_original_the_agents(project, agent):
    agent.run("cp .env .env.bak")
    assert [file.copied for file in agent.survey(".env").files] == [True]
    agent.run("rm .env.bak")
    assert [(file.kind, file.copied) for file in agent.survey(".env").files] == [("user", False)]


@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree"])
def test_a_change_that_git_was_told_to_overlook_is_seen(project, agent, flag):
    project.sh(f"git update-index {flag} src/db.py")
    assert agent.kinds("src/db.py") == {}
    project.put({"src/db.py": "local settings\n"})
    assert agent.kinds("src/db.py") == {"src/db.py": "user"}
    agent.undo(agent.run("rm src/db.py"))
    assert project["src/db.py"] == "local settings\n"


def test_a_build_name_counts_only_where_it_is_ignored(project, agent):
    project.put(
        {
            "build/run.sh": "mine\n",
            "data/out/result.csv": "mine\n",
            "node_modules/a/b.js": "",
            "py/pyvenv.cfg": "",
        }
    )
    assert set(agent.kinds()) - set(USERS) == {"build/run.sh", "data/out/result.csv"}


def test_paths_outside_the_workspace_are_judged_by_their_own_repository(project, agent, tmp_path):
    other = Project(tmp_path / "other")
    other.commit({"a": "1", "b": "2"})
    other.put({"a": "changed", "../user/.zshrc": "alias x=y\n"})
    assert agent.kinds("../other", "../user/.zshrc") == {"../other/a": "user", "../user/.zshrc": "user"}
    assert agent.survey("../other").commits == agent.survey("../other/.git").commits == 1


def test_commits_in_the_agents_own_repository_are_not_counted(project, agent):
    agent.run("git init -q scratch && cd scratch && git commit -qm try --allow-empty")
    assert agent.survey("scratch").commits == 0


def test_commits_are_unique_only_if_no_other_ref_holds_them(project, agent):
    project.sh(
        "git branch merged && git switch -qc topic && git commit -qm 1 --allow-empty && git commit -qam 2"
    )
    count = agent.workspace().unique_commits
    assert [count([Ref(name)]) for name in ("merged", "topic", "unknown", "stash", "--all")] == [
        0,
        2,
        0,
        0,
        0,
    ]
    assert count([Ref("HEAD", moves_to="HEAD~1")]) == 1
    project.sh("git branch backup")
    assert (count([Ref("topic")]), count([Ref("topic"), Ref("backup")])) == (0, 2)


def test_the_agents_own_commits_count_only_if_they_hold_the_users_work(project, agent):
    agent.run("echo more >> src/db.py && git commit -qm own src/db.py")
    back = [Ref("HEAD", moves_to="HEAD~1")]
    assert agent.workspace().unique_commits(back) == 0
    agent.run("git commit -qam users")
    assert agent.workspace().unique_commits(back) == 1


def test_a_branch_that_was_squashed_into_this_one_holds_nothing(project, agent):
    project.sh("git switch -qc topic && git commit -qam work && git switch -q main")
    assert agent.workspace().unique_commits([Ref("topic")]) == 1
    project.sh("git merge -q --squash topic && echo later >> src/app.py && git commit -qam squashed")
    assert agent.workspace().unique_commits([Ref("topic")]) == 0


@pytest.mark.parametrize(("name", "marker"), [(".venv", "x"), ("env", "pyvenv.cfg"), (".pytest_cache", "x")])
def test_a_folder_that_ignores_itself_is_build_output(project, agent, name, marker):
    project.put({f"{name}/.gitignore": "*\n", f"{name}/{marker}": "", f"{name}/lib/a.py": ""})
    assert agent.kinds() == USERS


def test_a_stash_that_has_been_applied_holds_nothing(project, agent):
    project.sh("git stash -q")
    assert agent.workspace().unique_commits([Ref("stash")]) == 1
    project.sh("git stash apply -q")
    assert agent.workspace().unique_commits([Ref("stash")]) == 0


def test_a_change_has_both_texts(project, agent):
    [change] = agent.run("echo generated > src/db.py; git commit -qm db src/db.py").files
    workspace = agent.workspace(TurnEnd)
    assert (agent.name(change.path), change.committed) == ("src/db.py", True)
    assert (workspace.text(change.before), workspace.text(change.after)) == (lines("db"), "generated\n")


@pytest.mark.parametrize("git", [True, False])
def test_a_projects_files_can_be_found_and_read(folder, agent, git):
    folder.put(
        {"pkg/a_test.go": "text", "web/tests/unit/a.js": "", "node_modules/x/b_test.go": "", "bin": b"\0"}
    )
    if git:
        folder.commit({".gitignore": "node_modules\n"})
    workspace = agent.workspace()
    assert set(workspace.find(["*_test.go", "tests/**", "Makefile"])) == {
        "pkg/a_test.go",
        "web/tests/unit/a.js",
    }
    assert [workspace.read(name) for name in ("pkg/a_test.go", "bin", "pkg", "gone")] == [
        "text",
        None,
        None,
        None,
    ]


def test_with_no_such_folder_nothing_is_known_or_saved(agent, home):
    workspace = agent.workspace().at("/no/such/folder")
    assert (workspace.on_disk, workspace.survey([Target("a")])) == (False, None)
    assert workspace.save("abc", [Target("a")]).unsaved
    assert not home.joinpath("store").exists()


def test_a_dry_run_writes_nothing(project, agent, home):
    assert not agent.workspace(dry_run=True).save("abc", [Target("notes")], [Ref("main")]).unsaved
    assert not home.joinpath("store").exists()
