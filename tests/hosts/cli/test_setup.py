import json
import os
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
from tests.terminal import converse


@pytest.fixture(autouse=True)
def bare_machine(home, monkeypatch, tmp_path):
    """Setup looks for agents and keys. It must find none of the caller's."""
    for name in os.environ.keys() - {
        "HOME",
        "JEVK_HOME",
        "HF_HUB_OFFLINE",
        "PYTHON_KEYRING_BACKEND",
        "COLUMNS",
    }:
        monkeypatch.delenv(name)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))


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
        ("--judge claude-cli", "cannot find the program `claude`"),
        ("--judge codex-cli --url https://judge.example", "takes no url or key"),
        ("--judge anthropic", r"no key in \$ANTHROPIC_API_KEY"),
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
        ("Scope [calls]", "4"),
        ("days", "400"),
        ("days", ""),
        ("Fetch", "n"),
        ("Try", ""),
    ]
    shown = converse([JEVK, "setup"], replies, os.environ)
    assert KEY not in shown and "Models: scripted-1" in shown
    assert ask(hook=True) and server.requests[-1].json["model"] == "m2"


def test_a_key_in_the_environment_is_offered_and_is_then_read_from_there(monkeypatch, home):
    monkeypatch.setenv("GOOGLE_API_KEY", KEY)
    with pytest.raises(JevkError, match="Ready on this machine: gemini, embedded"):
        setup()
    assert "calls only" in setup("--judge", "gemini", "--scope", "calls")
    assert kernel_with().site.config.judges["gemini"].key_env == "GOOGLE_API_KEY"
    assert KEY not in (home / "config.yaml").read_text()


def test_the_scope_calls_lets_no_hook_and_no_restricted_text_out(server):
    far(server, "--scope", "calls")
    assert ask() and not ask(one(), hook=True) and not ask(one("cat .env"))
    assert len(server.requests) == 1


def write_peer(name, text):
    path = Path.home() / ".config" / name
    path.parent.mkdir(parents=True)
    path.write_text(text)


def test_peers_settings_are_copied_once_without_keys_or_weaker_guards(server, configure, home):
    bridge = {"url": server.url, "timeoutMs": 9000, "apiKey": KEY, "autoReview": False, "autoScreen": False}
    write_peer("open-jev-bridge/config.json", "\ufeff" + json.dumps(bridge))
    modes = {"default": "off", "tool.risk": "shadow", "tool.admission": "active", "turn.stuck": "active"}
    write_peer("jev-judge/kernel.json", json.dumps({"modes": modes, "timeoutMs": 99_000}))
    write_peer("jev-mcp/config.yaml", "profile: autonomous\n")
    configure("points: {turn.stuck: {mode: shadow}}  # mine\n")
    said = setup("--import")
    site, written = kernel_with().site, (home / "config.yaml").read_text()
    assert (ask().judge.name, site.config.judges["bridge"].timeout) == ("bridge", 9)
    points = ("turn.review", "tool.admission", "turn.stuck", "tool.risk", "tool.injection")
    assert [site.options[name].mode for name in points] == ["off", "active", "shadow", "active", "active"]
    assert (site.config.profile, site.config.deadlines.hook) == ("autonomous", 4)
    assert "Left out: apiKey, autoScreen" in said and KEY not in said + written and "# mine" in written
    setup("--import")
    assert (home / "config.yaml").read_text() == written


def test_a_broken_peer_config_is_named_and_the_others_are_read():
    write_peer("open-jev-bridge/config.json", "{oops")
    write_peer("jev-mcp/config.yaml", "profile: autonomous\n")
    assert "config.json: Not JSON" in setup("--import")
    assert kernel_with().site.config.profile == "autonomous"


def test_pressing_enter_does_not_open_a_workspace_that_was_made_local(server):
    far(server, "--scope", "local")
    replies = [("Judge [generic]", ""), ("Keep its", ""), ("Scope [local]", ""), ("Fetch", ""), ("Try", "")]
    assert "could not be downloaded" in converse([JEVK, "setup"], replies, os.environ)
    assert "Add `--scope calls`" in setup("--judge", "generic") and not server.requests
