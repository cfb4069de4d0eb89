"""`jevk allow` ends the question that it was given, and no other."""

import re
from pathlib import Path

import pytest

from jevk.hosts.bootstrap import open_kernel
from jevk.kernel.dispatch import dispatch
from jevk.kernel.effects import Confirm, Deny
from jevk.kernel.events import Commit, ToolCall
from tests.hosts.cli.test_policy import hook, project  # noqa: F401
from tests.ledger.workspace.agent import tree

# ruff: noqa: F811

TOKEN = "ghp_" + "aB3dE5gH7jK9mN1pQ3sT5vW7yZ9bC2eF4hJ6"


def verdict(reason):
    return re.search(r"\[jevk verdict (\w+)\]", reason)[1]


def stops(*events):
    """The stops of one new session, as the config is now."""
    kernel = open_kernel()
    session = kernel.new_session()
    return [effect.text for event in events for effect in dispatch(kernel, event, (Confirm, Deny), session)]


def call(command, tool="Bash", **fields):
    given = {"command": command} if isinstance(command, str) else command
    return ToolCall(tool=tool, input=given, cwd=str(Path.cwd()), **fields)


def test_it_ends_one_question_in_one_workspace_and_can_be_taken_back(hook, jevk, tmp_path):
    other = tmp_path / "other"
    other.mkdir()
    before, asked = tree(Path.cwd()), verdict(hook("dropdb shop")[1])
    declined = jevk("allow", asked, input="n\n")
    assert declined.returncode == 1 and "dropdb shop" in declined.stdout and hook("dropdb shop")[0] == "ask"
    added = jevk("allow", asked[:6], "--yes", cwd=other)
    assert [hook(each)[0] for each in ("dropdb shop", "echo a && dropdb  shop")] == ["pass", "pass"]
    assert hook("dropdb shop", cwd=other)[0] == "ask" and tree(Path.cwd()) == before
    assert "already" in jevk("allow", asked, "--yes").stdout and "dropdb shop" in jevk("policy").stdout
    jevk("policy", "forget", added.stdout.split()[-1])
    assert hook("dropdb shop")[0] == "ask"


@pytest.mark.parametrize(
    ("asked", "others"),
    [
        (call("dropdb shop"), ["dropdb shop2", "ssh db dropdb shop", "PGHOST=db dropdb shop"]),
        (call("terraform destroy"), ["cd prod && terraform destroy"]),
        (call("make ship; dropdb a; npm publish"), ["make ship now", "dropdb b"]),
        (call("psql <<E\ndrop table a;\nE"), ["psql <<E\ndrop table b;\nE"]),
        (call({"file_path": "db/1.sql", "content": "x"}, "Write"), ["touch db/2.sql"]),
        (call({"sql": "drop table a"}, "mcp__postgres__query"), []),
        (call("; ".join(f"dropdb d{number}" for number in range(300))), ["dropdb d1"]),
    ],
    ids=range(7),
)
def test_the_rule_is_enough_and_no_wider(jevk, asked, others):
    project("points: {tool.risk: {ask: [make ship], protect: [db/**]}}")
    asked = call(asked.input, asked.tool)
    (reason,) = stops(asked)
    assert jevk("allow", verdict(reason), "--yes").returncode == 0
    assert not stops(asked)
    assert len(stops(*map(call, others))) == len(others)


@pytest.mark.parametrize("config", ["", "store: {subjects: false}"])
def test_no_secret_is_stored(jevk, home, configure, config):
    configure(config)
    asked = call(f"GH_TOKEN={TOKEN} gh repo delete acme/shop --yes")
    added = jevk("allow", verdict(stops(asked)[0]), "--yes")
    assert not stops(asked) and ("acme/shop" in added.stdout) != bool(config)
    stored = b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file())
    assert TOKEN.encode() not in stored + added.stdout.encode()


def test_a_refusal_cannot_be_allowed(jevk):
    project("points: {tool.risk: {deny: [make ship]}}")
    for reason in stops(call("make ship"), call("rm -rf /")):
        assert jevk("allow", verdict(reason), "--yes").returncode == 2


def test_it_ends_a_question_about_a_credentials_file(jevk):
    for name in (".env", ".env.local"):
        Path(name).write_text(f"GH_TOKEN={TOKEN}\n")
    first, second = (call(f"cat {name}", replaceable="never") for name in (".env", ".env.local"))
    jevk("allow", verdict(stops(first)[0]), "--yes")
    assert not stops(first) and stops(second)


def test_it_lets_one_line_through_the_commit_gate(jevk, home):
    def commit(*lines):
        added = "".join(f"+{line}\n" for line in lines)
        return Commit(diff=f"--- a/a.py\n+++ b/a.py\n@@ -0,0 +1,{len(lines)} @@\n{added}")

    line = f'key = "{TOKEN}"'
    jevk("allow", verdict(stops(commit(line))[0]), "--yes")
    assert not stops(commit("import os", line))
    assert stops(commit(line, line.replace("aB3", "zY8")))
    assert TOKEN not in (home / "trust.json").read_text()


@pytest.mark.parametrize(("rules", "regrets"), [("{}", 4), ("{ask: [dropdb]}", 0)])
def test_a_question_approved_three_times_suggests_it(jevk, rules, regrets):
    project(f"points: {{tool.risk: {rules}}}")

    def approved(command):
        asked = call(command, id="1")
        return stops(asked, asked.result())[0]

    earlier = [approved(each) for each in ("dropdb a", "dropdb b", "dropdb a", "dropdb a")]
    assert not any("jevk allow" in reason for reason in earlier)
    assert len(jevk("ledger", "tail", "--regrets").stdout.splitlines()) == regrets
    (reason,) = stops(call("dropdb a"))
    assert f"`jevk allow {verdict(reason)}`" in reason and "jevk allow" not in stops(call("dropdb b"))[0]
    jevk(*re.search(r"jevk (allow [0-9a-f]{12})", jevk("ledger").stdout)[1].split(), "--yes")
    assert not stops(call("dropdb a")) and "you approved" not in jevk("ledger").stdout
