import json
import os
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest
from msgspec import structs
from typer.testing import CliRunner

from jevk.hosts.bootstrap import installed_plugins
from jevk.hosts.cli.app import build
from jevk.hosts.install import findings, installer
from jevk.hosts.install.entries import SERVER_VARIABLES, application_folder
from jevk.kernel.errors import ConfigError, InputError
from jevk.kernel.host import Host
from jevk.kernel.installation import File, Setting
from jevk.kernel.support.validation import read_yaml
from tests.conftest import JEVK
from tests.hosts.firing import DESTRUCTIVE, host
from tests.tools import ROOT

pytestmark = pytest.mark.lesson(30)
THEIRS = {"type": "command", "command": "lint"}


@pytest.fixture
def hooks():
    (Path.home() / ".codex").mkdir()
    return Path.home() / ".codex" / "hooks.json"


def wanting(*pieces):
    return installer(type("Some", (Host,), {"name": "some", "pieces": lambda *_: pieces})())


def run(*words):
    return CliRunner().invoke(build(words[0]), list(words), catch_exceptions=False).output


def test_uninstall_keeps_what_the_user_added_since_even_inside_our_group(hooks):
    codex = installer(host("codex"))
    codex.apply(True)
    data = json.loads(hooks.read_text())
    data["hooks"]["Stop"][0]["hooks"].append(THEIRS)
    hooks.write_text(json.dumps(data))
    assert not codex.apply(True)
    codex.apply(False)
    assert json.loads(hooks.read_text()) == {"hooks": {"Stop": [{"hooks": [THEIRS]}]}}


def test_a_stale_hook_is_replaced_in_place_and_one_for_a_dropped_event_goes(hooks):
    stale = {"hooks": [{"command": "/old/python -c 'import launcher as jevk' codex"}]}
    typed = {"hooks": [{"command": "/old/jevk hook codex"}]}
    hooks.write_text(json.dumps({"hooks": {"Stop": [stale, {"hooks": [THEIRS]}, typed], "Gone": [stale]}}))
    installer(host("codex")).apply(True)
    events = json.loads(hooks.read_text())["hooks"]
    assert [group["hooks"] == [THEIRS] for group in events["Stop"]] == [False, True]
    assert "Gone" not in events and "/old/" not in hooks.read_text()


def test_what_the_user_added_to_our_server_survives_an_install_and_a_replaced_value_returns(tmp_path):
    path = tmp_path / "config.yaml"
    path.write_text("engine: theirs  # why\nservers:\n  jevk: {command: old, env: {A: b}}\n")
    scope = wanting(
        Setting(path, ("engine",), "jevk"), Setting(path, ("servers", "jevk"), {"command": "new"})
    )
    scope.apply(True)
    assert path.read_text() == 'engine: jevk  # why\nservers:\n  jevk: {command: "new", env: {A: b}}\n'
    path.write_text(path.read_text() + "later: 1\n")
    scope.apply(False)
    assert path.read_text().startswith("engine: theirs  # why\n")
    restored = {"engine": "theirs", "servers": {"jevk": {"command": "old", "env": {"A": "b"}}}, "later": 1}
    assert read_yaml(path) == restored


def test_a_member_of_a_top_level_yaml_list(tmp_path):
    path, original = tmp_path / "patch.yml", "# mine\n- insert:\n    - {id: other}\n"
    path.write_text(original)
    for place in ("/old", "/new"):
        scope = wanting(Setting(path, (), {"insert": [{"id": "jevk", "name": place}]}, True, "'id': 'jevk'"))
        scope.apply(True)
    assert path.read_text() == original + "- insert:\n  - id: jevk\n    name: /new\n"
    path.write_text(path.read_text() + "# later\n")
    scope.apply(False)
    assert path.read_text() == original + "# later\n"


def test_a_symlink_is_followed_and_the_backup_is_private_and_elsewhere(hooks, tmp_path, home):
    real = tmp_path / "dotfiles.json"
    real.write_text('{"mine": 1}')
    hooks.symlink_to(real)
    installer(host("codex")).apply(True)
    assert hooks.is_symlink() and "PreToolUse" in real.read_text()
    (backup,) = (home / "backups").glob("*hooks.json")
    assert (backup.read_text(), backup.stat().st_mode & 0o777) == ('{"mine": 1}', 0o600)


def test_old_backups_go_but_not_the_one_that_uninstall_needs(tmp_path, home):
    path = tmp_path / "a.json"
    path.write_text('{ "mine":1 }')
    for release in range(40):
        wanting(Setting(path, ("jevk",), release)).apply(True)
    assert len(list((home / "backups").glob("*a.json"))) == 31
    wanting(Setting(path, ("jevk",), 0)).apply(False)
    assert path.read_text() == '{ "mine":1 }'


def test_one_file_that_does_not_parse_leaves_all_of_them_alone(hooks):
    hooks.write_text('{"hooks": ')
    with pytest.raises(ConfigError, match=r"hooks\.json does not parse"):
        installer(host("codex")).apply(True)
    assert list(hooks.parent.iterdir()) == [hooks]


def test_a_failure_part_way_undoes_what_was_done(tmp_path):
    first, locked = tmp_path / "a.json", tmp_path / "b.json"
    for path in (first, locked):
        path.write_text("{}")
    locked.chmod(0o444)
    pieces = [Setting(path, ("jevk",), 1) for path in (first, tmp_path / "new/deep/c.json", locked)]
    with pytest.raises(ConfigError, match="read-only"):
        wanting(*pieces).apply(True)
    assert first.read_text() == "{}" and not (tmp_path / "new").exists()


def test_anothers_file_is_refused_or_moved_aside_but_never_overwritten(tmp_path):
    script, hook, aside = tmp_path / "check.sh", tmp_path / "pre-commit", tmp_path / "aside"
    script.write_text("jevk call tool.risk\n")
    hook.symlink_to(script)
    ours = File(hook, "# Written by jevk.\n", executable=True)
    with pytest.raises(ConfigError, match="is not jevk's"):
        wanting(ours).apply(True)
    scope = wanting(structs.replace(ours, displaces=aside))
    scope.apply(True)
    assert hook.read_text() == ours.text and os.access(hook, os.X_OK) and not scope.apply(True)
    scope.apply(False)
    assert hook.readlink() == script and hook.read_text() == "jevk call tool.risk\n" and not aside.exists()


def test_a_file_that_only_an_earlier_release_had_goes(tmp_path):
    kept, dropped = (File(tmp_path / "plugin" / name, "// jevk") for name in ("a.js", "b.js"))
    wanting(kept, dropped).apply(True)
    wanting(kept).apply(True)
    assert list((tmp_path / "plugin").iterdir()) == [kept.path]


def test_without_a_terminal_or_yes_the_diff_is_shown_and_nothing_changes(hooks):
    assert '+    "PreToolUse": [' in run("install", "Codex", "--dry-run")
    with pytest.raises(InputError, match="--yes"):
        run("install", "codex")
    with pytest.raises(InputError, match="Did you mean 'codex'"):
        run("install", "codx", "--yes")
    assert not hooks.exists()


@pytest.mark.parametrize("answer", ["y", "n"])
def test_on_a_terminal_it_asks(hooks, answer):
    keyboard, terminal = os.openpty()
    os.write(keyboard, f"{answer}\n".encode())
    subprocess.run([JEVK, "install", "codex"], stdin=terminal, capture_output=True, check=True)
    os.close(keyboard), os.close(terminal)
    assert hooks.exists() == (answer == "y")


def test_with_no_host_named_it_finds_those_that_are_there_and_later_those_that_have_jevk(hooks, monkeypatch):
    monkeypatch.setenv("PATH", "")
    (Path.home() / ".config/zed").mkdir(parents=True)
    assert [(it.topic, it.status) for it in findings(installed_plugins())] == [
        ("codex", "warning"),
        ("zed", "warning"),
    ]
    printed = run("install", "--yes")
    assert "run /hooks" in printed and "trusted_hash" not in hooks.with_name("config.toml").read_text()
    details = [it.detail for it in findings(installed_plugins()) if it.topic == "codex"]
    assert "awaiting trust" in details[1] and "tool.admission" in details[2]
    assert run("uninstall", "--yes").count("removed") == 2
    assert not [path for path in Path.home().rglob("*") if path.is_file()]


def test_doctor_takes_neither_a_changed_timeout_nor_the_native_plugin_for_a_fault(hooks):
    def first():
        return next((it.status, it.detail) for it in findings(installed_plugins()) if it.topic == "codex")

    hooks.with_name("config.toml").write_text('[plugins."jevk@jevk"]\nenabled = true\n')
    assert first() == ("ok", "connected by the native plugin")
    installer(host("codex")).apply(True)
    hooks.write_text(hooks.read_text().replace('"timeout": 30', '"timeout": 9'))
    assert first() == ("warning", f"{hooks} is not as this release installs it")


@pytest.mark.lesson(34)
def test_the_registered_line_works_from_an_odd_path_in_an_ascii_locale(tmp_path):
    odd = tmp_path / "Zoë's $env"
    odd.symlink_to(sys.prefix)
    scope = installer(host("gemini"))
    scope.target = structs.replace(scope.target, launcher=(f"{odd}/bin/python", *scope.target.launcher[1:]))
    scope.apply(True)
    (group,) = json.loads((Path.home() / ".gemini/settings.json").read_bytes())["hooks"]["BeforeTool"]
    payload = {"hook_event_name": "BeforeTool", "tool_name": "run_shell_command"}
    payload["tool_input"] = {"command": f"echo 'ü ✓'; {DESTRUCTIVE}"}
    done = subprocess.run(
        ["bash", "-c", group["hooks"][0]["command"]],
        input=json.dumps(payload, ensure_ascii=False).encode(),
        env=os.environ | {"LC_ALL": "C"},
        capture_output=True,
    )
    assert json.loads(done.stdout)["decision"] == "deny"


@pytest.mark.parametrize("name", ["claude-code", "codex"])
def test_a_native_plugin_listens_to_what_jevk_install_does(name):
    scope = installer(host(name))
    groups = [it for it in scope.host.pieces(scope.target) if isinstance(it, Setting) and it.member]
    native = json.loads((ROOT / f"hosts/native/hooks/{name}.json").read_text())["hooks"]
    assert {event: group.get("matcher") for event, (group,) in native.items()} == {
        it.keys[1]: None for it in groups
    }


def test_the_native_plugins_keep_up_with_the_package():
    """Hosts fetch a plugin again only when its version changes."""
    native = ROOT / "hosts/native"
    versions = [json.loads(path.read_text())["version"] for path in native.glob(".*/plugin.json")]
    assert versions == [version("jevk")] * 2
    server = json.loads((native / "codex-mcp.json").read_text())["mcpServers"]["jevk"]
    assert server["env_vars"] == ["CODEX_HOME", *SERVER_VARIABLES]


@pytest.mark.parametrize("edited", [False, True])
def test_entries_for_jevk_that_the_user_typed_come_back_and_keep_their_flags(edited):
    server = {"command": "jevk", "args": ["mcp", "--tools", "all"], "env": {"SYSTEM_ONE_MODEL": "m"}}
    typed = {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "jevk hook claude-code"}]}]}}
    state, settings = Path.home() / ".claude.json", Path.home() / ".claude" / "settings.json"
    settings.parent.mkdir()
    settings.write_text(json.dumps(typed))
    state.write_text(json.dumps({"mcpServers": {"jevk": server}}))
    claude = installer(host("claude-code"))
    claude.apply(True)
    assert json.loads(state.read_text())["mcpServers"]["jevk"]["args"][-3:] == server["args"]
    assert not claude.apply(True)
    since = {"theme": "dark"} if edited else {}
    if edited:
        state.write_text(json.dumps(json.loads(state.read_text()) | since))
    claude.apply(False)
    assert json.loads(state.read_text()) == {"mcpServers": {"jevk": server}} | since
    assert settings.read_text() == json.dumps(typed)


def test_cline_gets_the_server_in_the_file_that_it_migrated_to():
    old = "Code/User/globalStorage/saoudrizwan.claude-dev/settings/cline_mcp_settings.json"
    scope = installer(host("cline"))
    files = [application_folder(scope.target) / old, Path.home() / ".cline/data/settings" / Path(old).name]
    for file in files:
        file.parent.mkdir(parents=True)
        file.write_text("{}")
    scope.apply(True)
    assert all("jevk" in json.loads(file.read_text())["mcpServers"] for file in files)


def test_a_project_file_that_git_tracks_is_left_alone(jevk):
    (hooks := Path(".cursor/hooks.json")).parent.mkdir()
    hooks.write_text("{}")
    subprocess.run("git init -q --template= && git add .", shell=True, check=True)
    done = jevk("install", "cursor", "--project", "--yes")
    assert done.returncode and "tracked by git" in done.stderr and hooks.read_text() == "{}"
