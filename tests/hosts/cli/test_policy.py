"""Whose rules count, through the installed command and its hook."""

import json
from pathlib import Path

import pytest

from jevk.hosts.bootstrap import site_at
from jevk.kernel.config import site

RULES = "points:\n  tool.risk:\n    deny: [{match: terraform apply, reason: Use CI.}]\n    ask: [make ship]\n"


def project(text):
    Path(".jevk").mkdir(exist_ok=True)
    Path(".jevk/config.yaml").write_text(text)


@pytest.fixture
def organisation(tmp_path, monkeypatch):
    monkeypatch.setenv("JEVK_POLICY", str(path := tmp_path / "policy.yaml"))
    path.write_text(RULES)
    return path


@pytest.fixture
def hook(jevk):
    """Claude Code's decision about a command, and its reason."""

    def decide(command, tool="Bash", cwd=None, event="PreToolUse", env=None, call="", **fields):
        given = {"command": command} if isinstance(command, str) else command
        payload = {
            "hook_event_name": event,
            "session_id": "s",
            "cwd": str(cwd or Path.cwd()),
            "tool_use_id": call,
        }
        payload |= {"tool_name": tool, "tool_input": given} | fields
        done = jevk("hook", "claude-code", input=json.dumps(payload), env=env)
        reply = json.loads(done.stdout or "{}").get("hookSpecificOutput", {})
        return reply.get("permissionDecision", "pass"), reply.get("permissionDecisionReason", "")

    return decide


def test_nothing_of_the_users_loosens_an_organisations_rules(organisation, configure, hook, jevk):
    configure("mode: off\npoints: {tool.risk: {mode: off, allow: ['*', policy-ask]}}")
    project("points: {tool.risk: {allow: [make ship]}}")
    assert jevk("policy", "trust", "--yes").returncode == 0
    action, reason = hook("terraform -chdir=infra apply", env={"JEVK_MODE": "off"})
    assert action == "deny" and "organisation" in reason and "Use CI." in reason
    action, reason = hook("make ship")
    assert action == "ask"
    for refused in (jevk("allow", reason[-13:-1], "--yes"), jevk("demote", "tool.risk")):
        assert refused.returncode == 2 and "organisation" in refused.stderr
    assert hook(f"rm {organisation}", env={"JEVK_HOME": str(organisation.with_name("other"))})[0] == "ask"


def test_an_edit_applies_to_the_very_next_hook(organisation, hook):
    assert [hook("make lint")[0] for _ in range(2)] == ["pass", "pass"]
    organisation.write_text(RULES.replace("ship", "lint"))
    assert hook("make lint")[0] == "ask"


def test_the_system_wide_file_only_tightens_and_jevk_policy_takes_its_place(tmp_path, monkeypatch, configure):
    monkeypatch.setattr(site, "SYSTEM_POLICY", path := tmp_path / "system.yaml")
    path.write_text(
        "mode: off\nrestricted: [acme]\njudges: {a: {}}\npoints:\n  tool.secrets: off\n"
        "  tool.risk: {allow: ['*'], consent: 0, protect: [a]}\n  turn.completion: {required: [make verify]}"
    )
    configure("restricted: [mine]")
    project("points: {turn.completion: off}")
    loaded = site_at()
    risk, completion = loaded.options["tool.risk"], loaded.options["turn.completion"]
    assert (risk.allow, risk.consent, risk.protect, len(loaded.refusals)) == ((), 0.9, ("a",), 5)
    assert (completion.mode, completion.required) == ("active", ("make verify",))
    assert loaded.config.restricted == ("mine", "acme")
    assert loaded.pinned == {"tool.risk", "tool.loss", "turn.completion"}
    (tmp_path / "other.yaml").write_text("")
    monkeypatch.setenv("JEVK_POLICY", str(tmp_path / "other.yaml"))
    assert not site_at().pinned


@pytest.mark.parametrize(
    ("text", "actions"),
    [
        ("points: [", ["ask", "ask", "pass"]),
        (RULES.replace("ask", "aks"), ["deny", "ask", "pass"]),
        (RULES + "later: 1\n", ["deny", "pass", "pass"]),
    ],
)
def test_a_broken_organisation_file_fails_safe(organisation, hook, jevk, text, actions):
    organisation.write_text(text)
    commands = ("terraform apply", "make lint", "ls")
    assert [hook(each, env={"JEVK_MODE": "off"})[0] for each in commands] == actions
    doctor = jevk("doctor", env={"COLUMNS": "500"})
    assert doctor.returncode and str(organisation) in doctor.stdout


def test_a_missing_organisation_file_is_reported(organisation):
    organisation.unlink()
    assert "JEVK_POLICY names no file" in str(site_at().errors[0])


@pytest.mark.parametrize("rules", ["npm publish", "[npm publish, 7]", "[{match: npm publish, why: no}]"])
def test_a_typo_beside_a_rule_does_not_lift_it(rules):
    project(f"points: {{tool.risk: {{deny: {rules}}}}}")
    loaded = site_at()
    assert loaded.errors and loaded.options["tool.risk"].deny == ("npm publish",)


def test_two_spellings_of_a_point_lose_no_rule():
    project("points: {risk: {deny: [a]}, tool.risk: {deny: [b]}}")
    assert site_at().options["tool.risk"].deny == ("a", "b")


def test_a_projects_allow_rules_count_only_while_that_content_is_trusted(hook, jevk, tmp_path, home):
    project(text := "points: {tool.risk: {allow: [dropdb shop]}}")
    assert hook("dropdb shop")[0] == "ask" and "not in force" in jevk("policy").stdout
    declined = jevk("policy", "trust", input="n\n")
    assert declined.returncode == 1 and "dropdb shop" in declined.stdout and hook("dropdb shop")[0] == "ask"
    jevk("policy", "trust", "--yes")
    assert hook("dropdb shop")[0] == "pass"
    assert json.loads((home / "trust.json").read_text())["version"] == 1
    (tmp_path / "clone/.jevk").mkdir(parents=True)
    (tmp_path / "clone/.jevk/config.yaml").write_text(text)
    assert hook("dropdb shop", cwd=tmp_path / "clone")[0] == "ask"
    project(text + " # edited")
    assert hook("dropdb shop")[0] == "ask"


@pytest.mark.parametrize("command", ["jevk policy trust --yes", "yes | jevk allow 3f9a"])
def test_the_agent_cannot_loosen_the_rules_unasked(hook, command):
    assert hook(command)[0] == "ask"


def test_policy_shows_each_rule_under_its_file(organisation, configure, jevk):
    configure("points: {tool.risk: {allow: [git-clean]}}")
    project("points: {turn.completion: {required: [make verify]}}")
    text = jevk("policy").stdout
    order = [str(organisation), "terraform apply  # Use CI.", ".jevk/config.yaml", "make verify", "git-clean"]
    assert sorted(order, key=text.index) == order
    files = json.loads(jevk("policy", "--json").stdout)["files"]
    assert {each["owner"]: len(each["rules"]) for each in files} == {
        "user": 1,
        "project": 1,
        "organisation": 2,
    }


def test_policy_test_checks_the_examples(jevk, tmp_path):
    text = """
    points:
      tool.risk:
        deny:
          - match: git commit --no-verify
            examples: [git commit -nm x]
            harmless: [git commit -m x]
          - {match: mcp__github__merge_* base=main, examples: [mcp__github__merge_pr base=main]}
        protect:
          - {match: db/migrations/**, examples: [db/migrations/1.sql, rm -r db], harmless: [db/seed.sql]}
    """
    assert jevk("policy", "test").returncode == 2
    project(text)
    passed = jevk("policy", "test")
    assert passed.returncode == 0 and "passed: 6" in passed.stdout
    (tmp_path / "draft.yaml").write_text(text.replace("-nm x", "-am x").replace("seed", "migrations/2"))
    failed = jevk("policy", "test", tmp_path / "draft.yaml")
    assert failed.returncode == 1 and "does not fit `git commit -am x`" in failed.stdout
    assert "fits the harmless `db/migrations/2.sql`" in failed.stdout
    assert jevk("policy", "test", "missing.yaml").returncode == 1


def test_demoting_the_guard_says_that_the_saves_end(jevk):
    assert "jevk undo" in jevk("demote", "tool.risk").stdout
