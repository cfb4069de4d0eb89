"""A newer host may change the type of any field. No adapter may raise on that, or grant anything."""

import json

import pytest

from jevk.kernel.errors import InputError
from tests.hosts.firing import event_of, host, reply_to
from tests.hosts.test_bundles import RESULTS, SHELL_HOOKS
from tests.hosts.test_codex import PAYLOADS as CODEX
from tests.hosts.test_codex import ROLLOUT
from tests.hosts.test_editors import antigravity, cursor, vscode
from tests.hosts.test_gemini import CHAT
from tests.hosts.test_gemini import PAYLOADS as GEMINI

TOOL = {"tool_name": "Shell", "tool_input": {"command": "ls"}, "tool_output": "{}", "tool_result": {}}
CASES = {
    "opencode": [payload for name, payload, *_ in RESULTS if name == "opencode"],
    "deepseek": [payload for name, payload, *_ in RESULTS if name == "deepseek"],
    "hermes": [payload for name, payload, *_ in RESULTS if name == "hermes"] + SHELL_HOOKS[:6],
    "codex": CODEX.values(),
    "gemini": GEMINI,
    "cursor": [cursor(name, **TOOL) for name in ("preToolUse", "beforeShellExecution", "postToolUse")],
    "vscode": [vscode(name, **TOOL, transcript_path="") for name in ("PreToolUse", "PostToolUse", "Stop")],
    "antigravity": [
        antigravity("run_command", {"CommandLine": "ls", "Cwd": "/"}, error="", transcriptPath="")
    ],
}


def variants(value, depth=3):
    yield from (None, 7, "text", [None], {"new": []})
    if isinstance(value, dict) and depth:
        for key, inner in value.items():
            yield from (value | {key: odd} for odd in variants(inner, depth - 1))


@pytest.mark.parametrize("name", CASES)
def test_a_field_of_another_type_never_raises_or_allows(name):
    for payload in [odd for known in CASES[name] for odd in variants(known) if isinstance(odd, dict)]:
        for flags in [(flag,) for flag in host(name).flags] or [()]:
            try:
                event = event_of(name, payload, *flags)
            except InputError as error:
                assert "Unknown event" in error.message
            else:
                assert not event or "allow" not in json.dumps(reply_to(name, payload, flags=flags))


@pytest.mark.parametrize(("name", "path"), [("codex", ROLLOUT), ("gemini", CHAT)])
def test_odd_rows_in_a_transcript_do_not_end_the_replay(name, path):
    rows = [json.loads(line) for line in path.read_text().splitlines()]
    odd = [it for row in rows for it in variants(row) if isinstance(it, dict)]
    last = [{"type": "user", "id": "z", "content": "Last."}]
    last.append({"type": "event_msg", "payload": {"type": "user_message", "message": "Last."}})
    assert list(host(name).replay(odd + last))[-1].text == "Last."
