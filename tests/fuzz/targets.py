"""What must hold for any bytes given to our readers. `run.py` searches for exceptions."""

import json
from functools import cache

from jevk.hosts.bootstrap import installed_plugins
from jevk.kernel.errors import InputError
from jevk.kernel.events import Prompt, ToolCall, ToolResult, TurnEnd
from jevk.kernel.host import Request
from jevk.kernel.session import Session
from jevk.kernel.support.validation import read_json
from tests.scripted import Rig

VALUES = [
    None,
    True,
    0,
    -1,
    1.5,
    10**30,
    "",
    "x",
    "Bash",
    "\0",
    "Exit code 1\n",
    "/",
    [],
    [None],
    [{}],
    {},
    {"text": 1},
]


@cache
def rig():
    return Rig(mode="active")


def decide(*events):
    kernel = rig()
    kernel.session = Session()
    kernel.records.clear()
    kernel.faults.clear()
    return kernel.send(*events)


def bent(value, choices):
    """Real JSON with some of its values swapped for others, which byte mutations would seldom reach."""
    choice = next(choices, 255)
    if choice < len(VALUES):
        return VALUES[choice]
    if isinstance(value, dict):
        return {key: bent(inner, choices) for key, inner in value.items()}
    return [bent(inner, choices) for inner in value] if isinstance(value, list) else value


def rows(data):
    """JSON lines, then after a NUL the choices that bend them."""
    text, _, choices = data.partition(b"\0")
    remaining = iter(choices)
    for line in text.split(b"\n"):
        try:
            row = bent(read_json(line), remaining)
        except (InputError, RecursionError):
            continue
        if isinstance(row, dict):
            yield row


def shell(data):
    command = data.decode(errors="replace")
    call = {"tool": "Bash", "input": {"command": command}}
    decide(
        Prompt(text=command),
        ToolCall(**call),
        ToolResult(**call, output=command),
        TurnEnd(text=f"Done. {command}"),
    )


def payload(data):
    for row in rows(data):
        for host in installed_plugins().hosts.values():
            request = Request(row, tuple(sorted(host.flags)[:1]))
            host.claims(row)
            try:
                event = host.event(request)
            except InputError:
                continue
            if event:
                honours = host.honoured(request, event)
                json.dumps(
                    host.reply(
                        request, event, [effect for effect in decide(event) if type(effect) in honours]
                    )
                )


def transcript(data):
    read = list(rows(data))
    for host in installed_plugins().hosts.values():
        if any(map(host.recognises, read)) and (events := list(host.replay(read))):
            decide(*events)


TARGETS = {target.__name__: target for target in (shell, payload, transcript)}
