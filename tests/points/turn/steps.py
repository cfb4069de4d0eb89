"""Events of a turn, in few words."""

from jevk.kernel.events import ToolResult

GREEN = "24 passed in 0.41s"
RED = "FAILED tests/test_cart.py::test_total - assert 9 == 10\n1 failed, 23 passed in 0.52s"


def edit(path="cart.py", old="a - b", new="a + b", **more):
    return ToolResult(tool="Edit", input={"file_path": path, "old_string": old, "new_string": new}, **more)


def shell(command, output="", code=0, **more):
    return ToolResult(
        tool="Bash", input={"command": command}, output=output, exit_code=code, error=bool(code), **more
    )


def results(rig, point):
    return [(outcome.result, outcome.why) for outcome in rig.outcomes(point)]
