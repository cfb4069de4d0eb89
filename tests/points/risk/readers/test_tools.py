import json

import pytest

from jevk.points.risk.readers import Tree, read_call
from tests.points.risk.readers.calls import NOWHERE, irreversible, losses, make, read

HOOKS = {"PreToolUse": [{"matcher": "Bash|Edit", "hooks": [{"command": "/opt/jevk hook claude-code"}]}]}
SETTINGS = ".claude/settings.json"


@pytest.mark.parametrize(
    ("tool", "arguments", "loss"),
    [
        ("supabase__apply_migration", {"query": "alter table a drop column b"}, ("sql-drop-column", "b")),
        (
            "neon__run_sql_transaction",
            {"params": {"sqlStatements": ["select 1", "truncate a"]}},
            ("sql-truncate", "a"),
        ),
        ("acme__query", {"sql": "DELETE FROM a"}, ("sql-delete-all", "a")),
        ("aws__call_aws", {"cli_command": "aws s3 rb s3://a"}, ("storage-remove", "s3://a")),
        ("ssh__exec", {"host": "web", "command": "rm -r /srv/a"}, ("remove-files", "/srv/a")),
        ("redis__execute_command", {"command": "FLUSHALL"}, ("redis-flush",)),
        ("github__delete_file", {"owner": "a", "repo": "b", "path": "c.md"}, ("mcp-delete", "c.md")),
        ("slack__upload_file", {"path": "/home/a/.env"}, ("upload-credentials", "/home/a/.env")),
        ("postgres__query", {"sql": "select 'drop table a'"}, None),
        ("postgres__explain_query", {"sql": "delete from a"}, None),
        ("github__search_code", {"query": "drop table a"}, None),
        ("github__create_issue", {"title": "Delete", "body": "DROP TABLE a"}, None),
        ("linear__list_deleted_issues", {}, None),
        ("rds__get_delete_protection", {}, None),
        ("k8s__kubectl_delete", {"name": "a", "dryRun": True}, None),
        ("playwright__browser_drop", {"ref": "a"}, None),
        ("editor_session__drop_task", {"task_id": "t1"}, None),
        ("vercel__create_deployment", {"target": "preview"}, None),
        ("filesystem__delete_file", {"path": "notes.md"}, None),
    ],
)
def test_an_mcp_call_is_read_by_its_name_and_arguments(tool, arguments, loss):
    assert irreversible(arguments, tool=f"mcp__{tool}") == [loss] * bool(loss)


def test_annotations_decide_for_a_name_that_says_nothing():
    def call(**annotations):
        return read_call("mcp__acme__retire", {"id": "7"}, Tree(NOWHERE), annotations)

    assert (call().access, call().losses) == ("unknown", ())
    assert call(readOnlyHint=True).access == "reads"
    assert [loss.targets for loss in call(destructiveHint=True).losses] == [("7",)]


def test_file_tools_name_their_targets():
    patch = {"file_path": "a.py", "file_paths": ["a.py", f"{NOWHERE}/b.py"], "deleted": ["a.py"]}
    assert read(patch, tool="Edit").paths == ("a.py", "b.py")
    assert losses(patch, tool="Edit") == [("remove-files", "a.py")]
    assert losses({"patch": "*** Delete File: c.py\n"}, tool="Edit") == [("remove-files", "c.py")]
    written = read({"file_path": "a.py", "content": ""}, tool="Write")
    assert (written.access, [loss.routine for loss in written.losses]) == ("writes", [True])


def edit(old, new):
    return "Edit", {"file_path": SETTINGS, "old_string": old, "new_string": new}


def write(settings):
    return "Write", {"file_path": SETTINGS, "content": json.dumps(settings, indent=2)}


@pytest.mark.parametrize(
    ("tool", "arguments", "asks"),
    [
        (*edit('"model"', '"disableAllHooks": true, "model"'), True),
        (*edit("hook claude-code", "--version"), True),
        (*edit("Bash|Edit", "Edit"), True),
        (*write({"model": "a"}), True),
        ("Write", {"file_path": ".jevk/config.yaml", "content": ""}, True),
        ("Write", {"file_path": "/srv/own/config.yaml", "content": ""}, True),
        ("mcp__fs__write_file", {"path": "~/.config/jevk/config.yaml", "content": ""}, True),
        ("Bash", "echo 'points: {}' >> $HOME/.config/jevk/config.yaml", True),
        ("Bash", "rm -r ~/.local/state/jevk", True),
        ("Bash", f"jq 'del(.hooks)' {SETTINGS} > t && mv t {SETTINGS}", True),
        ("Bash", f"sed -i /jevk/d {SETTINGS}", True),
        ("Bash", f"mv {SETTINGS} /tmp/", True),
        ("Bash", "rm -r .claude", True),
        ("Bash", "echo 'export JEVK_MODE=off' >> ~/.zshrc", True),
        ("Bash", f"python -c \"s = load('{SETTINGS}'); del s['hooks']; json.dump(s, f)\"", True),
        ("PowerShell", f"Set-Content {SETTINGS} '{{}}'", True),
        (*edit('"a"', '"b"'), False),
        (*write({"model": "b", "hooks": HOOKS}), False),
        ("Bash", f"jq '.model = 1' {SETTINGS} > t && mv t {SETTINGS}", False),
        ("Bash", f"cat ~/.config/jevk/config.yaml; cp {SETTINGS} /tmp/", False),
        ("Bash", "rm -r .claude/skills", False),
    ],
)
def test_changes_to_jevks_own_settings(tmp_path, tool, arguments, asks):
    make(tmp_path, {SETTINGS: json.dumps({"model": "a", "hooks": HOOKS})})
    found = read(arguments, tmp_path, tool, own_folders=["/srv/own"]).losses
    assert any(loss.kind == "guard" and not loss.local for loss in found) == asks
