"""A small call of each tool, as a user of the peers would write it."""

DIFF = (
    "--- a/app/price.py\n+++ b/app/price.py\n@@ -1,2 +1,2 @@\n"
    " def total(rows):\n-    return sum(rows[1:])\n+    return sum(rows)\n"
)
PASSED = "===== 12 passed in 0.31s ====="
FAILED = "FAILED tests/test_price.py::test_total - assert 5 == 6\n===== 1 failed, 11 passed in 0.31s ====="
LOG = "\n".join(
    [*(f"Compiling module_{n} v0.{n}.0" for n in range(400)), "error: cannot find `total`", "Done"]
)
PATCH = {"request": "Count the first row in the total of app/price.py", "diff": DIFF, "tests": PASSED}
ATTEMPT = {"approach": "Raise the timeout", "failure": {"command": "pytest", "output": FAILED}}


def history(results, text=LOG):
    messages = [{"role": "user", "text": "Fix the build"}]
    for n in range(results):
        call = {"id": f"c{n}", "tool": "Bash", "input": {"command": f"cargo build -p part{n}"}}
        messages.append({"role": "assistant", "text": "", "calls": [call]})
        messages.append(
            {"role": "user", "text": "", "results": [{"id": f"c{n}", "text": f"part{n}\n{text}"}]}
        )
    return messages


CALLS = {
    "judge_items": {"question": "Is this an error?", "items": ["error: no such file", "ok"]},
    "judge_ask": {
        "state": "I was charged twice.",
        "questions": {
            "billing": {"type": "noul", "instructions": "Is this about billing?"},
            "topic": {
                "type": "choice",
                "instructions": "What is it about?",
                "criteria": {"money": None, "bug": "a fault"},
            },
            "urgency": {
                "type": "score",
                "instructions": "How urgent is it?",
                "criteria": ["no rush", "urgent"],
            },
        },
    },
    "judge_verify": {"claims": ["The build passed"], "evidence": "Build finished with exit code 0."},
    "judge_fields": {"source_text": "Invoice 17, total 40 EUR", "extraction": {"total": 40, "due": None}},
    "judge_compare": {"passage_a": "It opens at 9.", "passage_b": "Doors open at nine.", "aspects": ["time"]},
    "judge_extract": {
        "document": "Order A-17 replaces order A-12.",
        "fields": [{"id": "order", "pattern": r"A-\d+", "description": "The new order"}],
    },
    "judge_screen": {"text": "The parser reads one line at a time.", "purpose": "How the parser works"},
    "judge_find": {
        "query": "Where is the total?",
        "candidates": [{"id": "a", "text": "def total()"}, "logo"],
    },
    "judge_rerank": {
        "query": "Where is the total?",
        "candidates": [{"id": "a", "text": "def total()"}, "logo"],
    },
    "judge_classify": {"items": ["Refund me"], "classes": [{"id": "billing", "description": "money"}, "bug"]},
    "judge_decide": {
        "decision": "Which store?",
        "evidence": "One process, small data.",
        "candidates": [
            {"id": "sqlite", "description": "A file"},
            {"id": "postgres", "description": "A server"},
        ],
        "requirements": ["No server"],
    },
    "judge_review": PATCH,
    "judge_gate": PATCH | {"claims": ["The tests pass"], "evidence": PASSED},
    "judge_completion": {
        "task": {"goal": "Fix the total", "requirements": [{"id": "r", "text": "The first row counts"}]},
        "implementation": {"changed_files": ["app/price.py"], "diff_summary": DIFF},
        "verification": {"tests": PASSED},
    },
    "judge_failure": {
        "task": {"goal": "Fix the total"},
        "failure": {"command": "pytest", "exit_code": 1, "output": FAILED},
        "changed_files": ["tests/test_price.py", "README.md"],
    },
    "judge_attempts": {"task_goal": "Fix the total", "previous_attempt": ATTEMPT, "current_attempt": ATTEMPT},
    "judge_findings": {
        "task_goal": "Add login",
        "findings": [{"id": "f", "text": "SQL injection", "source": "lint"}],
    },
    "judge_change": {"task_goal": "Add login", "changed_files": ["app/LoginForm.tsx", "docs/authors.md"]},
    "judge_compact": {"messages": history(12), "goal": "The linker error"},
    "judge_reduce": {"goal": "Why does the build fail?", "text": LOG},
    "judge_recipe": {"recipe_id": "support-triage", "input": {"request": "I was charged twice."}},
    "judge_ledger": {},
    "judge_status": {},
}
