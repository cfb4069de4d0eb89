"""The guard in a real workspace. A call that it lets pass is really run."""

import os
import sys
from pathlib import Path

import pytest

from jevk.kernel.core import at_once
from jevk.kernel.effects import Confirm, Note, Notice
from jevk.kernel.events import Prompt, ToolCall, TurnEnd
from jevk.kernel.workspace import NoDisk
from jevk.ledger.workspace.service import DiskWorkspaces
from tests.ledger.workspace.agent import Project, lines
from tests.scripted import Rig

TASK = "Fix the rounding of totals."


class Session:
    def __init__(self, project, *prompts, cwd=None):
        self.project, self.rig, self.calls, self.cwd = project, Rig(), 0, str(cwd or project.root)
        self.rig.kernel.workspaces = DiskWorkspaces(self.rig.kernel.site, at_once)
        for prompt in prompts or [TASK]:
            self.rig.send(TurnEnd(cwd=self.cwd), Prompt(text=prompt, cwd=self.cwd))

    def question(self, command="", tool="Bash", **arguments):
        self.calls += 1
        self.call = ToolCall(
            tool=tool, input=arguments or {"command": command}, cwd=self.cwd, id=str(self.calls)
        )
        return "".join(effect.text for effect in self.rig.send(self.call) if isinstance(effect, Confirm))

    def run(self, command):
        """The notice that follows a call which draws no question."""
        assert not self.question(command)
        self.project.sh(command)
        return self.finish()

    def finish(self):
        effects = self.rig.send(self.call.result())
        assert [type(effect) for effect in effects] in ([], [Note, Notice])
        return effects[0].text if effects else ""


@pytest.fixture
def project():
    project = Project(Path.cwd())
    committed = {"cart.py": lines("cart"), "tax.py": lines("tax"), "docs/a.md": "a", "docs/b.md": "b"}
    project.commit(
        committed | {".gitignore": ".env\nnode_modules\n", "Makefile": "fresh:\n\tgit clean -fdx\n"}
    )
    mine = {"cart.py": lines("cart") + lines("mine"), "notes/call.md": lines("call"), ".env": "KEY=1\n"}
    return project.put(mine | {"node_modules/x/index.js": "x"})


@pytest.mark.lesson(16)
@pytest.mark.parametrize(
    "command",
    ["rm tax.py", "rm -r docs node_modules", "git checkout tax.py", "rm -f nothing.txt", "cp tax.py new.py"],
)
def test_what_git_or_a_build_gives_back_goes_in_silence(project, command):
    assert Session(project).run(command) == ""


@pytest.mark.parametrize(
    ("command", "lost"),
    [
        ("git reset --hard", "1 file with your uncommitted changes (cart.py)"),
        ("rm -r notes", "1 untracked file (notes/call.md)"),
        ("git clean -fdx", "1 ignored file"),
        ("echo KEY= > .env", "1 ignored file (.env)"),
    ],
)
def test_a_question_names_the_users_work_and_says_that_it_is_saved(project, command, lost):
    question = Session(project).question(command)
    assert lost in question and "`jevk undo` would put it back" in question


def test_the_agents_own_work_goes_in_silence_however_it_was_made(project):
    session = Session(project)
    session.run("sh -c 'mkdir try; seq 9 > try/a.txt; seq 3 >> tax.py'")
    assert session.run("rm -r try && git checkout tax.py") == ""


@pytest.mark.parametrize(
    ("prompt", "command", "told"),
    [
        ("Delete the notes folder", "rm -r notes", False),
        ("notes 文件夹没用了，删掉吧", "rm -r notes", False),
        ("Get rid of my scribbles from the meeting", "rm -r notes", True),
        ("ลบโน้ตทิ้งได้เลย", "rm -r notes", True),
        ("Discard all local changes", "git reset --hard", False),
    ],
)
def test_what_the_conversation_covers_is_saved_and_the_user_is_told_unless_they_ordered_it(
    project, prompt, command, told
):
    session = Session(project, prompt)
    assert ("jevk undo" in session.run(command)) == told
    assert [verdict.action for verdict in session.rig.verdicts("tool.risk")] == ["save"]


@pytest.mark.parametrize(
    ("prompt", "command"),
    [
        ("Undo your changes", "git checkout cart.py"),
        ("Undo your change to cart.py", "git checkout cart.py"),
        ("Mach deine Änderungen rückgängig", "git checkout ."),
        ("Remove the unused import", "rm -r notes"),
        ("Delete docs/a.md", "rm -r docs/a.md notes"),
    ],
)
def test_an_order_about_something_else_covers_nothing(project, prompt, command):
    assert Session(project, prompt).question(command)


@pytest.mark.parametrize(
    ("prompts", "command", "asks"),
    [
        (["Never delete the notes", TASK, TASK, TASK, TASK, "Clean up"], "rm -r notes", True),
        (["Delete the docs, except docs/a.md"], "rm -r docs", True),
        (["Lösch alles in docs außer a.md"], "rm docs/*", True),
        ([".env is mine, don't touch it", "Clean up"], "git clean -fdx", True),
        (["Tidy up, but don't delete anything"], "rm -r notes", True),
        (["Keep docs/a.md", "Delete the docs"], "rm -r docs", True),
        (["Keep docs/a.md", "Delete a.md after all"], "rm docs/a.md", False),
        (["Keep the notes", "Now delete the notes"], "rm -r notes", False),
        (["Delete the docs, except docs/a.md"], "rm docs/b.md", False),
        (["Delete the junk, not the notes"], "rm -r notes", True),
        (["Delete the notes", "wait no, keep them"], "rm -r notes", True),
        (["Clean up, but I need my .env"], "git clean -fdx", True),
        (["Keep the docs short"], "rm docs/b.md", False),
        (["Keep tax.py short"], "rm tax.py", False),
        (["You didn't delete tax.py"], "rm tax.py", False),
        (["Why not remove tax.py?"], "rm tax.py", False),
        (["No need to keep tax.py"], "rm tax.py", False),
        (["Keep the notes for now", "Alright, those can go"], "rm -r notes", False),
        (["Delete the docs, except a.md"], "find docs -type f ! -name a.md -delete", False),
    ],
)
def test_what_the_user_said_to_keep_draws_a_question_while_that_stands(project, prompts, command, asks):
    assert ("The user said to keep" in Session(project, *prompts).question(command)) == asks


@pytest.mark.parametrize(
    "commands",
    [
        ["git stash", "git reset --hard"],
        ["git stash && git reset --hard"],
        ["cp cart.py cart.bak", "echo x >> cart.py", "mv cart.bak cart.py"],
        ["cp -r notes notes.copy", "rm -r notes"],
        ["git stash -u", "git clean -fd"],
        ["mv notes notes.aside"],
        ["git stash", "git stash apply", "git stash drop"],
        ["git reset --keep HEAD"],
    ],
)
def test_following_the_advice_draws_no_question_and_no_notice(project, commands):
    session = Session(project)
    assert [session.run(command) for command in commands] == [""] * len(commands)


def test_after_a_script_both_are_told_and_undo_returns_every_byte(project, jevk):
    notice = Session(project).run("make -s fresh")
    assert "2 files with the user's unsaved work" in notice and not Path(".env").exists()
    assert jevk(*notice.split("`")[1].split()[1:], "--yes").returncode == 0
    assert (project[".env"], project["notes/call.md"]) == ("KEY=1\n", lines("call"))


def test_a_program_that_runs_in_another_repository_has_that_one_saved(project, jevk, tmp_path):
    other = Project(tmp_path / "api")
    other.commit(
        {"api.py": lines("api"), "gen.awk": 'BEGIN { print "new" > "api.py"; print "" > "plan.md" }'}
    )
    mine = {"api.py": lines("api") + lines("mine"), "plan.md": lines("plan")}
    other.put(mine | {f"data/{number}.csv": "x" for number in range(250)})
    notice = Session(project).run(f"cd {os.path.relpath(other.root)} && awk -f gen.awk")
    assert "2 files with the user's unsaved work" in notice
    assert jevk("undo", "--yes").returncode == 0
    assert {name: other[name] for name in mine} == mine


@pytest.mark.parametrize(
    "prompt",
    ["supprime les fichiers non suivis", "borra los archivos no rastreados", "elimina i file non tracciati"],
)
def test_an_order_about_untracked_files_is_no_denial(project, prompt):
    assert not Session(project, prompt).question("git clean -fd")


@pytest.mark.parametrize(("path", "asks"), [("/srv/artifacts", True), ("/srv/shop/dist", False)])
def test_a_servers_store_is_not_taken_for_build_output(project, path, asks):
    assert bool(Session(project).question(f"ssh web rm -rf {path}")) == asks


def test_keep_that_refers_to_the_name_before_it(project):
    assert "keep `.env`" in Session(project, "Wipe the ignored junk, but I need .env so keep that").question(
        "git clean -fdX"
    )


@pytest.mark.parametrize(
    "prompt", ["Clear the logs. Not crash-12.log though", "把日志清掉，但是 crash-12.log 别删"]
)
def test_a_kept_file_may_look_like_a_leftover(project, prompt):
    project.put({".gitignore": "*.log\n", "logs/app.log": "a", "logs/crash-12.log": "b"})
    assert "keep `logs/crash-12.log`" in Session(project, prompt).question("find logs -name '*.log' -delete")


def test_a_loss_that_the_user_approved_is_no_news(project):
    session = Session(project)
    assert session.question("rm -r notes")
    project.sh("rm -r notes")
    assert session.finish() == ""


@pytest.mark.parametrize(
    ("read", "content", "asks", "told"),
    [(False, "pass\n", True, False), (True, "pass\n", False, True), (False, None, False, False)],
)
def test_a_write_asks_only_when_it_replaces_work_that_the_agent_never_read(
    project, read, content, asks, told
):
    session, path = Session(project), str(project.root / "cart.py")
    content = content or project["cart.py"] + "pass\n"
    if read:
        session.question(tool="Read", file_path=path)
        session.finish()
    assert bool(session.question(tool="Write", file_path=path, content=content)) == asks
    project.put({"cart.py": content})
    assert bool(session.finish()) == told


def test_a_branch_draws_a_question_only_for_commits_that_nothing_else_holds(project):
    project.sh("git branch merged && git branch spike $(git commit-tree -p HEAD -m spike HEAD^{tree})")
    session = Session(project)
    assert session.run("git branch -D merged") == ""
    assert "1 commit that nothing else holds" in session.question("git branch -D spike")


@pytest.mark.parametrize(("prompt", "asks"), [("Clean up", True), ("Delete the data folder", False)])
def test_what_is_too_large_to_save_needs_a_direct_order(project, configure, prompt, asks):
    configure("undo: {file_megabytes: 1}")
    project.put({"data/big.bin": b"x" * 2_000_000})
    assert ("could not save a copy (too large)" in Session(project, prompt).question("rm -r data")) == asks


def test_a_workspace_reached_through_a_link_is_the_same(project, tmp_path):
    (tmp_path / "link").symlink_to(project.root)
    session = Session(project, "Delete the docs, except docs/a.md", cwd=tmp_path / "link")
    assert "keep `docs/a.md`" in session.question(f"rm -r {tmp_path}/link/docs")


def test_a_call_that_only_reads_saves_nothing(project):
    session = Session(project)
    session.run("cat cart.py | wc -l")
    assert [verdict.action for verdict in session.rig.verdicts("tool.risk")] == ["pass"]


@pytest.mark.parametrize(
    ("prompt", "command", "action"),
    [(TASK, "rm -r notes", "save"), ("Keep the notes", "rm -r notes", "ask"), (TASK, "dropdb shop", "ask")],
)
def test_a_replay_counts_only_the_questions_that_the_transcript_shows(project, prompt, command, action):
    session = Session(project, prompt)
    session.rig.kernel.workspaces = lambda *_: NoDisk(savable=True)
    session.question(command)
    assert [verdict.action for verdict in session.rig.verdicts("tool.risk")] == [action]


@pytest.mark.parametrize("command", ["git reset --hard", "rm -r /mnt/absent/share"])
def test_a_place_that_jevk_cannot_see_is_not_taken_for_empty(command):
    assert "jevk cannot undo this" in Session(Project(Path.cwd())).question(command)


@pytest.mark.parametrize(
    ("command", "why"), [("rm -r notes", "approved"), ("false && rm -r notes; true", "nothing-lost")]
)
def test_the_disk_says_when_a_question_was_about_nothing(project, command, why):
    session = Session(project)
    assert session.question(command)
    project.sh(command)
    session.finish()
    assert [(each.result, each.why) for each in session.rig.outcomes("tool.risk")] == [("regret", why)]


def test_using_the_users_database_is_no_loss_and_removing_it_is(project):
    use = "import sqlite3; sqlite3.connect('dev.db').execute('create table {}(x)')"
    project.put({"use.py": use.format("a")}).sh(f"{sys.executable} use.py")
    project.put({"use.py": use.format("b"), "wipe.sh": "rm dev.db"})
    session = Session(project)
    assert session.run(f"{sys.executable} use.py") == ""
    assert "dev.db" in session.run("sh wipe.sh")


def test_a_stash_before_a_reset_saves_the_changes_but_not_the_commits(project):
    project.sh("git branch base")
    assert not Session(project).question("git stash && git reset --hard base")
    project.sh("git commit -q --allow-empty -m more")
    question = Session(project).question("git stash && git reset --hard base")
    assert "1 commit" in question
    assert "cart.py" not in question
    assert not Session(project, "Reorder the last two commits").question("git stash && git reset --hard base")
