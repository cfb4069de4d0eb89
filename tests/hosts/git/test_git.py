import os
import shlex
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from msgspec import structs

from jevk.hosts.adapters.git import Git
from jevk.hosts.adapters.git.staged import staged
from jevk.hosts.install import installer
from jevk.kernel.errors import InputError
from jevk.kernel.support.validation import read_yaml
from tests.judges.server import Server

ROOT = Path(__file__).parents[3]
HOOK = Path(".git/hooks/pre-commit")
TOKEN = "ghp_" + "R7kq2Lm9Zt4Vb8Nc3Wd6Yf1Hs5Jp0Ug7Ea2Q"


def git(*words):
    identity = ["-c", "user.name=t", "-c", "user.email=t@example.com"]
    return subprocess.run(["git", *identity, *words], capture_output=True, text=True)


def commit(name, text):
    Path(name).write_text(text)
    git("add", name)
    return git("commit", "-m", "change")


def script(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o750)


def install_from(python):
    scope = installer(Git())
    scope.target = structs.replace(scope.target, launcher=(python,))
    scope.apply(True)


@pytest.fixture
def repository():
    git("init", "-q", "--template=", "-b", "main")


def test_a_real_commit_is_stopped_then_mended_and_the_earlier_hook_comes_back(repository, jevk, home):
    earlier = f"#!{sys.executable} -S\nopen('ran', 'a').write('x')\n"
    script(HOOK, earlier)
    git("config", "diff.noprefix", "true")
    git("config", "color.ui", "always")
    assert jevk("install", "git", "--yes").returncode == 0

    stopped = commit("café b.py", "x = 1\nbreakpoint()\n")
    assert stopped.returncode == 1 and "café b.py:2: a debugger call" in stopped.stderr
    passed = commit("café b.py", "x = 1\n")
    assert (passed.returncode, passed.stderr, Path("ran").read_text()) == (0, "", "xx")
    assert '"mended"' in "".join(path.read_text() for path in home.glob("ledger/*.ndjson"))

    installer(Git()).apply(False)
    assert (HOOK.read_text(), HOOK.stat().st_mode & 0o777) == (earlier, 0o750)
    assert list(HOOK.parent.iterdir()) == [HOOK]


@pytest.mark.lesson(31)
@pytest.mark.parametrize("python", ["/gone away/python", "false"])
def test_a_missing_or_broken_jevk_blocks_nothing(repository, python):
    install_from(python)
    done = commit("a.py", "breakpoint()\n")
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize("shebang", ["#!/bin/sh -e", "#!/usr/bin/env bash"])
def test_an_earlier_hook_under_hooks_path_keeps_its_name_and_its_veto(repository, shebang, monkeypatch):
    git("config", "core.hooksPath", "my hooks")
    script(Path("my hooks/pre-commit"), f'{shebang}\necho "I am $(basename "$0")"\nexit 3\n')
    Path("inner").mkdir()
    monkeypatch.chdir("inner")
    install_from("false")
    done = commit("a.py", "x\n")
    assert (done.returncode, done.stderr) == (1, "I am pre-commit\n")
    assert "jevk" in Path("../my hooks/pre-commit").read_text()


@pytest.mark.parametrize("tracked", ["pre-commit", "commit-msg"])
def test_a_tracked_hooks_folder_is_left_alone(repository, jevk, tracked):
    script(Path("team", tracked), "#!/bin/sh\n")
    git("add", ".")
    git("commit", "-m", "hooks")
    git("config", "core.hooksPath", "team")
    done = jevk("install", "git", "--yes")
    assert done.returncode and "tracked" in done.stderr
    assert git("status", "--porcelain", "team").stdout == ""


def test_the_line_for_a_tracked_hook_stops_only_those_who_chose_the_gate(repository, jevk):
    script(hook := Path("team/pre-commit"), "#!/bin/sh -e\n")
    git("add", ".")
    git("commit", "-m", "hooks")
    git("config", "core.hooksPath", "team")
    advice = jevk("install", "git", "--yes").stderr
    script(hook, "#!/bin/sh -e\n" + advice.partition("hook there: ")[2])
    assert commit("a.py", "breakpoint()\n").returncode == 0
    git("config", "jevk.python", "/removed/python")
    assert commit("b.py", "breakpoint()\n").returncode == 0
    git(*shlex.split(advice.split("`")[1])[1:])
    assert commit("c.py", "x = 1\n").returncode == 0
    assert commit("d.py", "breakpoint()\n").returncode == 1


def test_doctor_names_a_hook_of_ours_that_git_tracks(repository, jevk):
    git("config", "core.hooksPath", "team")
    jevk("install", "git", "--yes")
    assert "jevk uninstall git" not in jevk("doctor", "--json").stdout
    git("add", "team")
    assert "jevk uninstall git" in jevk("doctor", "--json").stdout


def test_an_ignored_hooks_folder_is_used(repository, jevk):
    script(Path(".husky/_/.gitignore"), "*\n")
    git("config", "core.hooksPath", ".husky/_")
    assert jevk("install", "git", "--yes").returncode == 0
    assert commit("a.py", "breakpoint()\n").returncode == 1


def test_a_global_hooks_path_is_announced_before_anything_changes(repository, jevk, tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    assert "machine-wide" not in jevk("install", "git", "--dry-run").stdout
    git("config", "--global", "core.hooksPath", str(tmp_path / "hooks"))
    assert "machine-wide" in jevk("install", "git", "--dry-run").stdout


def test_a_large_file_is_named_and_the_others_are_still_checked(repository, jevk):
    jevk("install", "git", "--yes")
    Path("big data.csv").write_text(("1," * 500 + "\n") * 37_000)
    git("add", "big data.csv")
    stopped = commit(".env", f"TOKEN={TOKEN}\n")
    assert stopped.returncode == 1 and ".env:1" in stopped.stderr
    passed = commit(".env", "DEBUG=1\n")
    assert (passed.returncode, passed.stderr) == (0, "jevk did not check 'big data.csv': too large.\n")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_text_file_that_git_calls_binary_is_checked(repository, jevk, encoding):
    jevk("install", "git", "--yes")
    Path(".gitattributes").write_text(".env -diff\n")
    Path(".env").write_text(f"DEBUG=1\r\nTOKEN={TOKEN}\r\n", encoding)
    Path("a.png").write_bytes(b"\x89PNG\0\n<<<<<<< HEAD\n")
    git("add", ".env", "a.png")
    stopped = git("commit", "-m", "change")
    assert ".env:2" in stopped.stderr and "a.png" not in stopped.stderr


def test_a_log_with_stray_zero_bytes_is_checked(repository, jevk):
    jevk("install", "git", "--yes")
    Path("run.txt").write_text(f"started\0\0\nTOKEN={TOKEN}\n")
    git("add", "run.txt")
    assert "run.txt:2" in git("commit", "-m", "change").stderr


def test_a_merge_answers_only_for_what_it_changes_itself(repository):
    commit("both.py", "a\n")
    git("switch", "-c", "theirs")
    commit("both.py", "b\n")
    commit("theirs.py", "breakpoint()\n")
    git("switch", "main")
    commit("both.py", "c\n")
    git("merge", "theirs")
    git("add", ".")
    diff = staged()[0]["diff"]
    assert "+<<<<<<< HEAD" in diff and "theirs.py" not in diff


def test_outside_a_repository_install_says_so():
    with pytest.raises(InputError, match="not in a git repository"):
        installer(Git()).apply(True)


def test_the_entry_for_the_pre_commit_framework_fails_with_the_reason(repository):
    (hook,) = read_yaml(ROOT / ".pre-commit-hooks.yaml")
    Path("a.js").write_text("debugger;\n")
    git("add", ".")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        shlex.split(hook["entry"]), env=os.environ | {"PATH": path}, capture_output=True, text=True
    )
    assert done.returncode and "a.js:1: a debugger call" in done.stdout


def test_a_commit_does_not_wait_for_a_judge_on_trial(repository, jevk, monkeypatch):
    answer, asked = threading.Event(), threading.Event()
    with Server(lambda _: (asked.set(), answer.wait(60), 0.1)[-1]) as judge:
        monkeypatch.setenv("SYSTEM_ONE_URL", judge.url)
        jevk("install", "git", "--yes")
        assert commit("a.py", "x = 1\n").returncode == 0
        assert "trial" not in jevk("ledger", "export").stdout and asked.wait(30)
        answer.set()
