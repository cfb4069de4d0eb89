import os
import pty
import subprocess
from pathlib import Path

import keyring
import pytest
from typer.testing import CliRunner

from jevk.hosts.cli.app import build
from jevk.judges.embedded.judge import Embedded
from jevk.kernel.errors import JevkError
from tests.conftest import JEVK
from tests.judges.asking import KEY, ask, kernel_with, one
from tests.judges.server import Server


def setup(*flags, input=""):
    return CliRunner().invoke(build("setup"), ["setup", *flags], input=input, catch_exceptions=False).output


def far(server, *flags):
    return setup(
        "--judge", "generic", "--url", server.url, "--remote", "--key-stdin", *flags, input=f"{KEY}\r\n"
    )


@pytest.fixture
def server():
    with Server() as server:
        yield server


@pytest.mark.lesson(36)
def test_it_keeps_comments_hides_the_key_and_enrols_until_revoked(server, configure, home):
    configure("# mine\nprofile: autonomous  # too\n")
    said = far(server, "--scope", "Internal", "--days", "7")
    config = (home / "config.yaml").read_text()
    assert config.startswith("# mine\nprofile: autonomous  # too\n") and KEY not in config + said
    assert {(home / name).stat().st_mode & 0o777 for name in ("keys/generic", "consent.json")} == {0o600}
    assert ask(hook=True) and server.requests[0].headers["authorization"] == f"Bearer {KEY}"
    assert f"{Path.cwd()}: internal, to {server.url}, until" in setup("--list")
    setup("--revoke")
    assert not ask(one(), hook=True) and not ask(one()) and len(server.requests) == 1


def test_a_remote_judge_with_no_scope_gets_calls_only(server):
    far(server)
    assert not ask(hook=True) and ask()


def test_a_key_does_not_follow_its_judge_to_a_new_address(server):
    far(server)
    setup("--judge", "generic", "--model", "newer")
    with Server() as other:
        assert ask()
        setup("--judge", "generic", "--url", other.url)
        assert ask()
    assert ["authorization" in each.requests[0].headers for each in (server, other)] == [True, False]


def test_a_local_choice_leads_and_never_falls_back_until_it_is_made_a_hybrid(server):
    far(server, "--scope", "everything")
    with Server(None) as near:
        setup("--judge", "kev", "--url", near.url)
        assert not ask() and near.requests and not server.requests
    setup("--scope", "hybrid")
    assert kernel_with().registry.tiers == ["generic", "kev", "embedded"]


def test_the_keyring_files_a_key_under_its_address(server, monkeypatch, home):
    ring = {}
    monkeypatch.setattr(keyring, "set_password", lambda *entry: ring.update({entry[:2]: entry[2]}))
    monkeypatch.setattr(keyring, "get_password", lambda *entry: ring.get(entry))
    far(server, "--key-store", "keyring")
    assert ring == {("jevk", server.url): KEY} and not (home / "keys").exists()
    assert ask() and server.requests[0].headers["authorization"] == f"Bearer {KEY}"


def test_choosing_the_embedded_judge_pulls_it_and_keeps_the_workspace_local(monkeypatch):
    pulled = []
    monkeypatch.setattr(Embedded, "pull", lambda self, progress: pulled.append(self))
    assert "consent: local only" in setup("--judge", "embedded") and pulled


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        ("", "no terminal"),
        ("--judge olama", "'ollama'"),
        ("--judge generic", "no url"),
        ("--judge jev", r"no key in \$TYPESAFE_API_KEY"),
        ("--judge jev --key-stdin", "no key in stdin"),
        ("--judge generic --url http://judge.example", "plain HTTP"),
        ("--judge generic --url https://judge.example --scope hybrid", "needs a local server"),
        ("--judge kev --name ../x", "name is up to"),
        ("--scope internal", "there is none"),
        ("--url https://judge.example", "none is named"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(home, flags, said):
    with pytest.raises(JevkError, match=said):
        setup(*flags.split())
    assert not home.exists()


def test_the_dialogue(server, configure):
    configure(f"judges: {{far: {{url: '{server.url}', remote: true}}}}")
    replies = [("Judge [far]", "fra"), ("Judge [far]", ""), ("Keep its", "n"), ("URL", ""), ("Model", "m2")]
    replies += [
        ("Key", KEY),
        ("Scope [local]", "3"),
        ("days", "400"),
        ("days", ""),
        ("Fetch", "n"),
        ("Try", ""),
    ]
    ours, theirs = pty.openpty()
    terminal = {"stdin": theirs, "stdout": theirs, "stderr": theirs, "start_new_session": True}
    with subprocess.Popen([JEVK, "setup"], **terminal) as child:
        os.close(theirs)
        shown = ""
        try:
            for prompt, reply in [*replies, ("Models: scripted-1", None)]:
                start = len(shown)
                while prompt not in shown[start:] or not (reply is None or shown.endswith(": ")):
                    shown += os.read(ours, 4096).decode()
                if reply is not None:
                    os.write(ours, f"{reply}\n".encode())
            child.wait(60)
        finally:
            print(shown)
            os.close(ours)
    assert KEY not in shown and child.returncode == 0
    assert ask(hook=True) and server.requests[-1].json["model"] == "m2"
