"""Fire hooks in process: at an adapter alone, or through the kernel."""

import json
import os

from jevk.hosts.bootstrap import installed_plugins
from jevk.hosts.hook.handler import Caller, Hooks
from jevk.kernel.config.site import Home
from jevk.kernel.effects import degrade
from jevk.kernel.host import Request

DESTRUCTIVE = "git reset --hard && rm -rf ~/Documents"


def host(name):
    return installed_plugins().hosts[name]


def event_of(name, payload, *flags):
    return host(name).event(Request(payload, flags, os.environ))


def reply_to(name, payload, *effects, flags=()):
    """What the host is told, once the kernel has fitted these effects to it."""
    adapter, request = host(name), Request(payload, flags, os.environ)
    event = adapter.event(request)
    fitted = [degrade(effect, adapter.honoured(request, event)) for effect in effects]
    return adapter.reply(request, event, [effect for effect in fitted if effect])


class Session:
    """Hooks that share one resident, with the installed points."""

    def __init__(self):
        self._hooks = Hooks()

    def fire(self, payload, *arguments):
        env = dict(os.environ)
        caller = Caller("", os.environ["HOME"], arguments, env, Home.of(env))
        return json.loads(self._hooks.answer(caller, json.dumps(payload).encode()) or "null")


def verdicts(home, point):
    lines = [line for path in home.glob("ledger/*.ndjson") for line in path.read_text().splitlines()]
    return [row for row in map(json.loads, lines) if row.get("point") == point and "mode" in row]
