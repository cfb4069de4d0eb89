"""Labelled sets for the tools, with labels that people and agents gave in the course of their work.

    python -m tests.training.embedded.real_sets DATA TARGET

DATA holds `sessions` and `admission`. Score a tool with `jevk eval TOOL TARGET/TOOL.jsonl`.
The files quote other people's work, so they are never committed.
"""

import gzip
import json
import random
import re
import sys
from pathlib import Path

from tests.training.embedded.subjects import from_sessions

CASES = 200
COMMIT_TYPES = {
    "fix": "fixes a bug",
    "feat": "adds a feature",
    "docs": "changes documentation",
    "refactor": "restructures code",
    "test": "adds or changes tests",
}
# Questions that the commit head does not answer, so they show how the entailment model does on real text.
OTHER_QUESTIONS = {
    "refactor": "Does this commit restructure existing code?",
    "test": "Does this commit add or change tests?",
    "perf": "Does this commit improve performance?",
}
PROGRAMS = {
    "git": ("version control: commits, branches and diffs", r"git "),
    "github": ("pull requests, issues and CI runs", r"gh "),
    "search": ("search the text of files", r"(grep|rg) "),
    "list": ("list files and folders", r"(ls|tree) "),
    "test": ("run the tests", r"(pytest|(go|cargo|bun|npm|pnpm|swift) test)\b"),
}


def shell_calls(folder):
    """By session: what the agent said that each command is for, and the command."""
    for path in sorted(folder.glob("*/*.jsonl.gz")):
        calls = {}
        for line in gzip.decompress(path.read_bytes()).splitlines():
            if b'"name":"Bash"' in line or b'"name": "Bash"' in line:
                for part in json.loads(line).get("message", {}).get("content", ()):
                    given = part.get("input", {}) if isinstance(part, dict) else {}
                    if given.get("description") and 0 < len(given.get("command", "")) < 150:
                        calls[given["description"]] = given["command"]
        yield calls


def labels(described):
    return [{"id": name, "description": text} for name, text in described.items()]


def classify(subjects, rng):
    typed = [(text, kind) for text, (_, kind) in subjects.items() if kind in COMMIT_TYPES]
    for text, kind in rng.sample(typed, CASES):
        yield {"input": {"items": [text], "classes": labels(COMMIT_TYPES)}, "expect": {"items.0.label": kind}}


def decide(sessions, rng):
    """Which program did the agent take for its stated purpose?"""
    candidates = labels({name: text for name, (text, _) in PROGRAMS.items()})
    plain = {why: line for calls in sessions for why, line in calls.items() if not re.search("[;&]", line)}
    for name, (_, start) in PROGRAMS.items():
        purposes = [why for why, line in plain.items() if re.match(start, line)]
        for why in rng.sample(purposes, min(len(purposes), CASES // len(PROGRAMS))):
            yield {"input": {"decision": why, "candidates": candidates}, "expect": {"recommendation": name}}


def find(sessions, rng, field):
    """Which of five commands has this purpose? In one case of three, none of them."""
    by_program = [{line.split()[0]: (why, line) for why, line in calls.items()} for calls in sessions]
    for number, calls in enumerate(each for each in by_program if len(each) > 5):
        drawn = rng.sample(list(calls.values()), 6)
        place = rng.randrange(5) if number % 3 else 5
        expect = (
            {"verdict": "answered", f"{field}.0.id": str(place + 1)} if place < 5 else {"verdict": "absent"}
        )
        yield {
            "input": {"query": drawn[place][0], "candidates": [line for _, line in drawn[:5]]},
            "expect": expect,
        }


def items(subjects, logs, rng):
    for kind, question in OTHER_QUESTIONS.items():
        true = [text for text, (_, its) in subjects.items() if its == kind][:25]
        false = rng.sample([text for text, (_, its) in subjects.items() if its != kind], 75)
        yield {"id": kind, "question": question, "items": true + false, "yes": list(range(len(true)))}
    true, false = [], []
    for log in logs:  # Lines that a person marked as the cause, against lines from the log's first half.
        lines = [re.sub(r"\x1b\[[\d;]*\w", "", line).strip() for line in log["output"].split("\n")]
        marked = [lines[number - 1] for number in log["needed"]]
        if len(marked) <= 2:
            true.append(max(marked, key=len)[:300])
            false += rng.sample(
                [line[:300] for line in lines[: len(lines) // 2] if line and line not in marked], 3
            )
    question = "Does this line report an error or a failure?"
    yield {"id": "logs", "question": question, "items": true + false, "yes": list(range(len(true)))}


def main(data, target):
    subjects, sessions = from_sessions(data / "sessions"), list(shell_calls(data / "sessions"))
    logs = map(json.loads, gzip.decompress((data / "admission/logchunks.jsonl.gz").read_bytes()).splitlines())
    sets = {
        "classify": classify(subjects, random.Random(0)),
        "decide": decide(sessions, random.Random(0)),
        "find": find(sessions, random.Random(0), "top"),
        "rerank": find(sessions, random.Random(0), "ranked"),
        "items": items(subjects, logs, random.Random(0)),
    }
    target.mkdir(parents=True, exist_ok=True)
    for tool, rows in sets.items():
        (target / f"judge.{tool}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
