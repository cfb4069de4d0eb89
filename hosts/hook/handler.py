"""One call of a hook: payload to event, event to kernel, effects to the host's reply."""

import os
from collections.abc import Callable
from functools import lru_cache, partial
from pathlib import Path

import msgspec
from msgspec import Struct, structs

from jevk.hosts.bootstrap import assemble, installed_plugins
from jevk.hosts.hook import health
from jevk.hosts.hook.dedupe import Deduplicator
from jevk.hosts.hook.usage import record_usage
from jevk.hosts.install.upgrade import UpgradeCheck
from jevk.hosts.resident.launcher import MAX_PAYLOAD
from jevk.kernel.config.layers import load_site, stamps
from jevk.kernel.config.site import Home, workspace_of
from jevk.kernel.core import Kernel, Runtime, Work, at_once
from jevk.kernel.dispatch import dispatch
from jevk.kernel.effects import Effect, Honours
from jevk.kernel.errors import InputError, locate, nearest
from jevk.kernel.events import Event, Prompt, SessionStart, ToolCall, ToolResult, TurnEnd
from jevk.kernel.host import Host, Request
from jevk.kernel.session import History, Session
from jevk.kernel.support.validation import read_json
from jevk.ledger.content.sessions import Sessions
from jevk.ledger.retention import apply_bounds

PLUGIN_FLAG = "--plugin"  # Marks a hook that a host's own plugin system registered.


class Caller(Struct, frozen=True, eq=False):
    """A request's header. Equal headers give the same object, which is what it is cached by."""

    launcher: str
    cwd: str
    arguments: tuple[str, ...]
    env: dict[str, str]
    home: Home


def parse(request: bytes) -> tuple[Caller, bytes]:
    line = request.index(b"\n", 0, 16) + 1
    end = line + int(request[:line])
    return _caller(request[line:end]), request[end:]


@lru_cache(maxsize=64)
def _caller(header: bytes) -> Caller:
    launcher, cwd, *rest = os.fsdecode(header).split("\0")
    split = rest.index("")
    env = dict(pair.split("=", 1) for pair in rest[split + 1 :] if "=" in pair)
    return Caller(launcher, cwd, tuple(rest[:split]), env, Home.of(env, cwd))


class _Hook(Struct, frozen=True):
    """One event, with all that is known of where it came from."""

    kernel: Kernel
    host: Host
    request: Request
    event: Event
    session: Session
    honours: Honours


class Hooks:
    def __init__(
        self, after_reply: Callable[[Work], None] = at_once, in_background: Callable[[Work], None] = at_once
    ) -> None:
        self._plugins = installed_plugins()
        self._runtime = Runtime(after_reply=after_reply, in_background=in_background)
        self._sessions = Sessions()
        self._upgrades = UpgradeCheck()
        self._deduplicator = Deduplicator()
        self._kernel = lru_cache(maxsize=64)(self._build)

    def answer(self, caller: Caller, payload: bytes) -> bytes:
        """The host's reply. Any failure gives silence, and a line for `jevk doctor`."""
        try:
            reply = self._answer(caller, payload)
            return b"" if reply is None else msgspec.json.encode(reply)
        except Exception as error:
            self.fault(caller, error.message if isinstance(error, InputError) else locate(error))
            return b""

    def _answer(self, caller: Caller, payload: bytes) -> object:
        host, request = self._request(caller, payload)
        event = host.event(request)
        if event is None:
            return host.serve(request, self._kernel_at(caller, caller.cwd))
        event = structs.replace(event, host=host.name, cwd=event.cwd or caller.cwd)
        kernel = self._kernel_at(caller, event.cwd)
        session = self._session(kernel, event)
        hook = _Hook(kernel, host, request, event, session, host.honoured(request, event))
        route = (caller.arguments[0], PLUGIN_FLAG in caller.arguments)
        effects = self._deduplicator.once(route, event, hook.honours, partial(self._decide, hook))
        self._runtime.after_reply(partial(self._housekeeping, hook))
        return host.reply(request, event, effects)

    def _session(self, kernel: Kernel, event: Event) -> Session:
        """With no id from the host, events cannot be told to belong together."""
        name = f"{event.host}/{event.session}"
        return self._sessions.get(kernel, name) if event.session else kernel.new_session()

    def _decide(self, hook: _Hook) -> list[Effect]:
        kernel, host, request = hook.kernel, hook.host, hook.request
        if kernel.idle:
            return []
        effects: list[Effect] = []
        if isinstance(hook.event, SessionStart | Prompt) and PLUGIN_FLAG not in request.args:
            with kernel.isolate_errors("upgrade"):
                effects += self._upgrades.notice(host, request, hook.event.cwd, hook.honours)
        event = host.resolve(request, hook.event, _catch_up(hook))
        return effects + (dispatch(kernel, event, hook.honours, hook.session) if event else [])

    def _housekeeping(self, hook: _Hook) -> None:
        kernel, event = hook.kernel, hook.event
        health.fired(kernel.site.home, event.host, type(event).__name__)
        with kernel.isolate_errors("retention"):
            transcript = hook.request.payload.get("transcript_path")
            if self._sessions.renew_originals(kernel, hook.session, event, transcript) and event.session:
                apply_bounds(kernel.site)
                kernel.store_names(event.session)
        with kernel.isolate_errors("usage"):
            record_usage(kernel, hook.host, hook.request, event, hook.session)

    def _request(self, caller: Caller, payload: bytes) -> tuple[Host, Request]:
        hosts = self._plugins.hosts
        name, *flags = caller.arguments or ("",)
        if name not in hosts:
            raise InputError(f"Unknown host {name[:40]!r}. {nearest(name[:40], hosts)}")
        if len(payload) > MAX_PAYLOAD:
            raise InputError(f"The payload is over the limit of {MAX_PAYLOAD >> 20} MB.")
        data = read_json(payload)
        if not isinstance(data, dict):
            raise InputError("The payload is not a JSON object.")
        if unknown := set(flags) - hosts[name].flags - {PLUGIN_FLAG}:
            self.fault(
                caller, f"Unknown argument {min(unknown).partition('=')[0][:40]!r}, which was ignored."
            )
        borrowers = hosts.values() if hosts[name].lends_hooks else ()
        host = next((other for other in borrowers if other.claims(data)), hosts[name])
        return host, Request(data, tuple(flags), caller.env, caller.cwd)

    def _kernel_at(self, caller: Caller, cwd: str) -> Kernel:
        """A changed config file has another stamp, so it applies to the very next request."""
        workspace = workspace_of(cwd)
        return self._kernel(caller, workspace, stamps(caller.home, workspace, caller.env))

    def _build(self, caller: Caller, workspace: Path, _stamps: object) -> Kernel:
        site = load_site(self._plugins.points, caller.home, workspace, caller.env)
        return assemble(
            site, self._plugins, structs.replace(self._runtime, fault=partial(self.fault, caller))
        )

    def fault(self, caller: Caller, what: str) -> None:
        health.fault(caller.home, f"hook {' '.join(caller.arguments[:1])[:40]}: {what}")


def _catch_up(hook: _Hook) -> History:
    """Add the events that no hook reported to the session, and return its history."""
    host, event, session = hook.host, hook.event, hook.session
    with session.lock:
        history = session.history()
        # A host writes its transcript late, so an empty one is read again where a request matters.
        due = not history.events or isinstance(event, ToolCall | TurnEnd)
        if due and not any(isinstance(each, Prompt | ToolResult) for each in history.events):
            with hook.kernel.isolate_errors("transcript"):
                for earlier in host.earlier(hook.request):
                    if not event.id or earlier.id != event.id:
                        session.add(earlier)
            history = session.history()
    count = session.count
    with hook.kernel.isolate_errors("transcript"):
        for missed in host.missed(hook.request, event, history):
            session.add(missed)
    return history if session.count == count else session.history()
