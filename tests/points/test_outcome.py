import pytest

from tests.points.turn.steps import GREEN, RED, shell
from tests.scripted import Rig, ScriptedJudge

POINT = "tool.outcome"


@pytest.mark.parametrize(
    ("command", "code", "output", "kind"),
    [
        ("pytest | tail", 0, RED, "test"),
        ("pytest", 0, f"ValueError: logged on purpose\n{GREEN}", "none"),
        ("grep -rn TODO src", 1, "", "none"),
        ("git diff --exit-code", 1, "+raise OSError('Permission denied')", "none"),
        ("grep x nope", 2, "grep: nope: No such file or directory", "not-found"),
        ("tsc", 2, "a.ts(1,1): error TS2304: Cannot find name 'x'.", "build"),
        ("ruff check", 1, "a.py:1:1: F401 unused import", "lint"),
        (
            "python a.py",
            1,
            "Traceback (most recent call last):\nModuleNotFoundError: No module named 'x'",
            "dependency",
        ),
        ("python a.py", None, "Traceback (most recent call last):\nKeyError: 'x'", "crash"),
        ("curl x", 6, "curl: (6) Could not resolve host: x", "network"),
        ("touch /x", 1, "touch: /x: Permission denied", "permission"),
        ("git merge x", 1, "CONFLICT (content): Merge conflict in a.py", "conflict"),
        ("timeout 1 make", 124, "", "timeout"),
        ("./tool", 3, "no luck", "other"),
    ],
)
def test_a_failure_is_told_by_its_kind(command, code, output, kind):
    verdict = Rig().decide(POINT, command=command, exit_code=code, output=output)
    assert (verdict.rule, verdict.failed) == (kind, kind != "none")


@pytest.mark.lesson(13)
def test_it_only_records():
    rig = Rig(mode="active")
    assert rig.send(shell("pytest | tail", GREEN)) == rig.send(shell("cat old.log | tail", RED)) == []
    assert rig.verdicts(POINT) == []
    assert rig.send(shell("pytest", RED, 1)) == []
    assert rig.send(shell("pytest | tail", RED)) == []
    assert [(verdict.rule, verdict.action) for verdict in rig.verdicts(POINT)] == [("test", "pass")] * 2


@pytest.mark.parametrize(("p", "kind"), [(0.9, "network"), (0.6, "other")])
def test_a_judge_names_what_the_rules_cannot(p, kind):
    judge = ScriptedJudge({"kind": {"network": p, "none": 1 - p}})
    assert Rig(judge).decide(POINT, exit_code=3, output="no luck").kind == kind
