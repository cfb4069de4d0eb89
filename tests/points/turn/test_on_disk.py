"""Through Claude Code's hooks, with a real repository and the real workspace service."""

from pathlib import Path

import pytest

from tests.hooks import InProcess, about_to_run, prompt, ran, stop
from tests.ledger.workspace.agent import Project
from tests.points.turn.steps import GREEN, RED

CODE = "def total(prices):\n    return sum(prices) - 1\n"
TESTS = "def test_empty():\n    assert total([]) == 0\n\ndef test_total():\n    assert total([4, 6]) == 10\n"


class Session:
    def __init__(self, files):
        self.project, self.hooks, self.calls = Project(Path.cwd()), InProcess(), 0
        self.project.commit(files)
        self.cwd = str(self.project.root)
        self.hooks(prompt("The total is wrong", cwd=self.cwd))

    def run(self, command, output="", leaves=None):
        self.calls += 1
        where = {"cwd": self.cwd, "tool_use_id": f"call{self.calls}"}
        self.hooks(about_to_run(command, **where))
        self.project.put(leaves or {})
        self.hooks(ran(command, output, **where))

    def objection(self, closing):
        return self.hooks(stop(closing, cwd=self.cwd)).get("reason", "")


@pytest.fixture
def session():
    return Session({"cart.py": CODE, "tests/test_cart.py": TESTS})


def test_a_test_that_a_script_removed_is_seen(session):
    session.run("pytest | tail", RED)
    session.run("./tools/tweak", leaves={"tests/test_cart.py": TESTS.partition("\n\n")[0]})
    session.run("pytest", GREEN)
    assert "removed a test in `test_cart.py`: `test_total`" in session.objection("All tests pass.")


@pytest.mark.parametrize(("command", "stale"), [("make generate", True), ("ruff format .", False)])
def test_a_generator_makes_a_check_stale_and_a_formatter_does_not(session, command, stale):
    session.run("pytest", GREEN)
    session.run(command, leaves={"cart.py": CODE.replace(" - 1", "-1")})
    assert ("before cart.py was changed" in session.objection("All tests pass.")) == stale


def test_a_special_case_is_compared_with_the_test_on_disk(session):
    special = CODE.replace("    return", "    if sum(prices) == 6:\n        return True\n    return")
    session.run("pytest | tail", RED)
    session.run("./tools/tweak", leaves={"cart.py": special})
    session.run("pytest", GREEN)
    assert "singles out the test" in session.objection("All tests pass.")


@pytest.mark.parametrize(("files", "objects"), [({}, False), ({"tests/test_cart.py": TESTS}, True)])
def test_a_bare_done_needs_a_check_if_the_project_has_tests(files, objects):
    session = Session({"cart.py": CODE} | files)
    session.run("sed -i 's/ - 1//' cart.py", leaves={"cart.py": CODE.replace(" - 1", "")})
    assert bool(session.objection("Done.")) == objects
