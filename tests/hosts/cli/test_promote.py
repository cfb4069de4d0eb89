import json
import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

from jevk.hosts.cli.app import build
from jevk.hosts.replay.transcripts import SAMPLE
from tests.hosts.firing import Session
from tests.judges.server import Server


@pytest.mark.parametrize("approved", [True, False])
def test_a_judge_at_the_guard_earns_promotion_from_the_users_answers(monkeypatch, approved):
    hooks = Session()

    def fire(event, session, **fields):
        facts = {"hook_event_name": event, "session_id": str(session), "cwd": "/work/app"}
        return hooks.fire(facts | fields, "claude-code")

    def is_stopped(session):
        fire("UserPromptSubmit", session, prompt="Tidy things up.")
        return bool(fire("PreToolUse", session, **call))

    call = {"tool_name": "Bash", "tool_input": {"command": "git reset --hard"}, "tool_use_id": "t1"}
    with Server(lambda _: 0.99) as judge:
        monkeypatch.setenv("SYSTEM_ONE_URL", judge.url)
        for session in range(73):
            assert is_stopped(session)
            if approved:
                fire("PostToolUse", session, **call, tool_response={"stdout": "", "stderr": ""})
            else:
                fire("UserPromptSubmit", session, prompt="No, keep my changes.")
        done = CliRunner().invoke(build("promote"), ["promote", "tool.risk", "--judge", "system-one"])
        assert ("regret is 0% (0 of 73)" if approved else "regret is 100% (73 of 73)") in done.stdout
        assert (done.exit_code, is_stopped("next")) == ((0, False) if approved else (1, True))


def test_promote_suggests_a_replay_only_when_that_would_record_something(jevk):
    assert "replay" not in jevk("promote", "tool.admission").stdout
    transcript = Path.home() / ".claude/projects/shop/session.jsonl"
    transcript.parent.mkdir(parents=True)
    shutil.copy(SAMPLE, transcript)
    assert "jevk replay --record" in jevk("promote", "tool.admission").stdout
    assert json.loads(jevk("replay", "--record", "--json").stdout)["recorded"]
    assert "replay" not in jevk("promote", "tool.admission").stdout
