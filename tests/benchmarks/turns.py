"""CPU time of the turn points as a turn grows, and on text made to trouble their patterns.

Run as `python -m tests.benchmarks.turns` with JEVK_HOME set to a scratch folder.
"""

import time

from jevk.kernel.events import Prompt, TurnEnd, as_messages
from tests.points.turn.steps import GREEN, RED, edit, shell
from tests.scripted import Rig

LOG = "tests/test_cart.py::test_total_with_a_discount PASSED [ 50%]\n" * 90
MEGABYTE = 1_000_000


def milliseconds(rig, point, **subject):
    started = time.process_time()
    rig.decide(point, **subject)
    return (time.process_time() - started) * 1000


def turn(rounds):
    steps = []
    for n in range(rounds):
        steps += [
            edit(),
            shell(f"grep -n total src/m{n}.py", LOG),
            shell(f"pytest -k t{n} | tail -99", LOG + RED),
        ]
    return as_messages(
        [Prompt(text="Fix it"), *steps, shell("pytest", GREEN), TurnEnd(text="All tests pass.")]
    )


def main():
    rig = Rig()
    print(f"first decision, tables compiled: {milliseconds(rig, 'turn.completion', messages=turn(1)):.0f} ms")
    for rounds in (2, 20, 200, 2_000):
        print(f"{rounds * 3 + 1} calls: {milliseconds(rig, 'turn.completion', messages=turn(rounds)):.1f} ms")
    for unit in ("a", " ", "\n", "1", ".", "=", "a ", "1 passed, ", "a/", "-a ", "not ", "# ", '"""', "<a>"):
        text = unit * (MEGABYTE // len(unit))
        command = text[:20_000]
        steps = [
            edit(text, text, text + "x"),
            shell(f"sed {command}"),
            shell(f"pytest {command} | cat", text),
        ]
        messages = as_messages([Prompt(text=text), *steps, TurnEnd(text=text)])
        subjects = {
            "turn.completion": {"messages": messages},
            "turn.continue": {"messages": messages},
            "turn.stuck": {"attempts": [{"output": text, "approach": text}] * 3},
            "turn.review": {"request": text, "diff": f"+{text}"},
            "tool.outcome": {"output": text, "error": True},
            "session.followup": {"text": text},
            "memory.capture": {"text": text[:2_000]},
        }
        worst = max((milliseconds(rig, point, **subject), point) for point, subject in subjects.items())
        print(f"1 MB of {unit!r}: {worst[0]:.0f} ms at most, in {worst[1]}")


if __name__ == "__main__":
    main()
