"""Tool output for the tests of tool.admission, and short ways to thin it."""

from jevk.kernel.events import ToolResult
from tests.scripted import Rig

POINT = "tool.admission"
WORDS = ["cart", "order", "stock", "price", "mail", "error", "failure"]


def passing(count, start=0):
    return [f"tests/test_shop.py::test_{WORDS[n % 7]}_{n} PASSED [ 50%]" for n in range(start, start + count)]


def failure(name, got):
    return [
        f"_________ {name} _________",
        "",
        f"    def {name}():",
        "        basket = fill_basket()",
        ">       assert total(basket) == 2375",
        f"E       assert {got} == 2375",
        "",
        "tests/test_shop.py:81: AssertionError",
    ]


SUMMARY = "======== 1 failed, 400 passed in 0.76s ========"
RED = "\n".join([*passing(400), "==== FAILURES ====", *failure("test_rounds_half_up", 2374), SUMMARY, ""])


def thin(output, rig=None, **subject):
    subject = {"task": "Fix the tests.", "command": "pytest -v", "exit_code": 1} | subject
    return (rig or Rig()).decide(POINT, output=output, **subject)


def ran(command="pytest -v", output=RED, **fields):
    return ToolResult(tool="Bash", input={"command": command}, output=output, **{"exit_code": 1} | fields)
