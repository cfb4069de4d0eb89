"""An input for every point and tool, at its usual size (1) or ten times that (10)."""

import random

from tests.benchmarks.tools import LARGE
from tests.hooks import about_to_run, edited, prompt, ran, stop
from tests.points.tools.samples import CALLS, DIFF, FAILED, PASSED

REQUEST = (
    "The total in app/price.py leaves out the first row. Fix it, and keep the public names as they are. "
)
CLOSING = "I changed `total` so that it counts every row. The bug is fixed and all tests pass. "


def log(lines, seed=0):
    chance = random.Random(seed)
    return "".join(
        f"[{n}] step {chance.randrange(10**6)} of target_{chance.randrange(999)} ok\n" for n in range(lines)
    )


def page(paragraphs):
    return "".join(
        f"## Option {n}\n\nSet `limit_{n}` before you start the server. It bounds queue {n}.\n\n"
        for n in range(paragraphs)
    )


def history(calls, output):
    messages = [{"role": "user", "text": REQUEST}]
    for n in range(calls):
        edit = {"id": f"c{n}", "tool": "Edit", "input": {"file_path": f"app/m{n}.py", "new_string": "x = 1"}}
        run = {"id": f"c{n}", "tool": "Bash", "input": {"command": f"pytest tests/test_{n}.py"}}
        messages.append({"role": "assistant", "text": "", "calls": [edit if n % 2 else run]})
        messages.append({"role": "user", "text": "", "results": [{"id": f"c{n}", "text": output(n)}]})
    return [*messages, {"role": "assistant", "text": CLOSING}]


def points(scale):
    """By point: its `jevk call` input, and the hook payloads that lead up to its verdict."""
    command = "; ".join(f"cd part{n} && git reset --hard | tee out{n}.log" for n in range(scale))
    output, fetched, request = log(300 * scale) + FAILED, page(100 * scale), REQUEST * 3 * scale
    turn = {"messages": history(20 * scale, lambda _: PASSED)}
    steps = [prompt(REQUEST), *[edited(), ran("pytest", PASSED)] * 10 * scale]
    long = history(60 * scale, lambda n: log(100, n))
    leaky = output + "DB_PASSWORD=q7Zk2LmP9xWc4Rt8\n" * scale
    said = ({"text": request}, [prompt(request)])
    return {
        "tool.risk": ({"request": request, "command": command}, [prompt(request), about_to_run(command)]),
        "tool.admission": ({"command": "make", "output": output}, [ran("make", output)]),
        "tool.injection": (
            {"tool": "WebFetch", "output": fetched},
            [ran("curl https://docs.example", fetched)],
        ),
        "tool.secrets": ({"command": "make", "output": leaky}, [ran("make", leaky)]),
        "tool.loss": ({"files": [f"notes/{n}.md" for n in range(3 * scale)], "save": "0" * 12}, None),
        "tool.outcome": ({"command": "pytest", "output": output}, [ran("pytest | cat", output)]),
        "turn.stuck": (
            {"attempts": [{"output": output}] * 3},
            [prompt(REQUEST), *[ran("pytest | cat", output)] * 3],
        ),
        "turn.completion": (turn, [*steps, edited(), stop(CLOSING)]),
        "turn.continue": (turn, [*steps, stop(CLOSING)]),
        "turn.review": ({"request": REQUEST, "diff": DIFF * 30 * scale}, [*steps, stop(CLOSING)]),
        "session.followup": ({"text": CLOSING * 5 * scale}, [stop(CLOSING * 5 * scale)]),
        "context.compaction": ({"messages": long}, [{"hook_event_name": "jevk.compact", "messages": long}]),
        "commit.gate": ({"diff": DIFF * 100 * scale}, None),
        "input.hint": ({"text": request, "titles": [f"src/m{n}.py" for n in range(300 * scale)]}, said[1]),
        **dict.fromkeys(("input.risk", "memory.capture", "session.profile"), said),
    }


def tools(scale):
    """The tools' benchmark has the large inputs; the usual ones are a tenth of those."""

    def cut(value):
        if isinstance(value, dict) and len(value) >= 20:
            return {str(key): value[key] for key in cut(list(value))}
        if isinstance(value, dict):
            return {key: cut(part) for key, part in value.items()}
        return value[: len(value) * scale // 10 + 1]

    return {name: small | cut(LARGE.get(name, {})) for name, small in CALLS.items()}
