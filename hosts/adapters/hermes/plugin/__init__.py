"""jevk's plugin for Hermes. It runs in Hermes's virtualenv, and only forwards."""

import json
import os
import shutil
import sys
import threading
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from . import client

Row = dict[str, Any]

_HOOKS = (
    *("pre_llm_call", "pre_tool_call", "post_tool_call", "transform_tool_result", "pre_verify"),
    *("post_llm_call", "subagent_start", "on_session_finalize"),
)
# Only these are forwarded, so that a key among a newer Hermes's arguments stays with it.
_EXTRA = (
    "user_message",
    "tool_call_id",
    "result",
    "final_response",
    "attempt",
    "assistant_response",
    "platform",
)


def register(ctx: Any) -> None:
    plugin = Plugin(ctx)
    for hook in _HOOKS:
        ctx.register_hook(hook, partial(plugin.fire, hook))
    for tool in client.ask({"hook_event_name": "jevk.tools"}).get("tools", ()):
        with suppress(Exception):
            ctx.register_tool(tool["name"], "jevk", tool, partial(_call, tool.pop("point")))
    with suppress(Exception):
        from .engine import register_engine

        register_engine(ctx, plugin.send)
    # Bytecode would keep this folder in place after `jevk uninstall`.
    shutil.rmtree(Path(__file__).with_name("__pycache__"), ignore_errors=True)


def _call(point: str, arguments: Row, **_: Any) -> str:
    done = client.run([*client.installation()["jevk"], "call", point], json.dumps(arguments).encode())
    return done.stdout.decode() or json.dumps({"error": done.stderr.decode()})


def _tool_folder(given: Row) -> str:
    """Where the last command left the session, if that is on this machine. Every tool starts from there."""
    with suppress(Exception):
        from tools.approval import get_current_session_key
        from tools.terminal_tool import get_session_cwd

        key = get_current_session_key(default="") if given["tool_name"] == "terminal" else ""
        if Path(folder := get_session_cwd(key or given["task_id"])).is_dir():
            return str(folder)
    return ""


class Plugin:
    def __init__(self, ctx: Any) -> None:
        self._ctx = ctx
        self._roots: dict[str, str] = {}  # The main session of each subagent.
        self._tasks: dict[str, str] = {}  # By session. A call from `execute_code` names only its task.
        self._verified: set[str] = set()  # Sessions whose turn `pre_verify` has reported.

    def fire(self, hook: str, /, **given: Any) -> Any:
        """A callback that raises blocks the tool in newer Hermes."""
        with suppress(Exception):
            if hook == "pre_tool_call" or threading.current_thread().name != "bg-review":
                return getattr(self, f"_{hook}", partial(self._forward, hook))(given) or None
        return None

    def send(self, hook: str, session: str, **fields: Any) -> Row:
        root = self._roots.get(session)
        place = {"session_id": root or session, "agent_id": session if root else ""}
        cwd = Path(fields.get("cwd") or os.environ.get("TERMINAL_CWD", ""))
        fields |= {"cwd": str(cwd) * cwd.is_absolute(), "notices": True}
        reply = client.ask({"hook_event_name": hook, **place, **fields})
        if notice := reply.pop("notice", ""):
            print(notice, file=sys.stderr, flush=True)
        return reply

    def _forward(self, hook: str, given: Row, **can: bool) -> Row:
        owners = (name for name, task in self._tasks.copy().items() if task == given.get("task_id"))
        session = str(given.get("session_id") or next(owners, ""))
        extra = {key: given[key] for key in _EXTRA if key in given}
        call = {"tool_name": given.get("tool_name"), "tool_input": given.get("args")}
        return self.send(hook, session, **call, cwd=_tool_folder(given), extra=extra, plugin=can)

    def _subagent_start(self, given: Row) -> None:
        parent: str = given["parent_session_id"]
        self._roots[given["child_session_id"]] = self._roots.get(parent, parent)

    def _pre_llm_call(self, given: Row) -> Row:
        """Hermes ignores what `on_session_start` answers, so a session starts with its first prompt."""
        session, replies = given["session_id"], []
        if session not in self._tasks:
            source = "startup" if given["is_first_turn"] else "resume"
            replies.append(self.send("jevk.start", session, source=source))
        self._tasks[session] = given["task_id"]
        self._verified.discard(session)
        replies.append(self._forward("pre_llm_call", given))
        context = "\n\n".join(reply["context"] for reply in replies if "context" in reply)
        return {"context": context} if context else {}

    def _pre_tool_call(self, given: Row) -> Row:
        return self._forward("pre_tool_call", given, ask=self._can_ask())

    def _post_tool_call(self, given: Row) -> None:
        """Every other result also reaches `transform_tool_result`."""
        if given["status"] == "blocked" or given["tool_name"] in ("clarify", "delegate_task"):
            self._forward("post_tool_call", given)

    def _transform_tool_result(self, given: Row) -> Any:
        return isinstance(given["result"], str) and self._forward("transform_tool_result", given).get("text")

    def _pre_verify(self, given: Row) -> Row:
        self._verified.add(given["session_id"])
        return self._forward("pre_verify", given)

    def _post_llm_call(self, given: Row) -> None:
        """`pre_verify` fires only after a file tool's edit. Other turns go back as a new one."""
        if given["session_id"] in self._verified:
            return
        if message := self._forward("post_llm_call", given, inject=self._attended()).get("message"):
            self._ctx.inject_message(message)

    def _attended(self) -> bool:
        """Is this the interactive terminal? It is what `inject_message` checks, and has no public name."""
        return getattr(getattr(self._ctx, "_manager", None), "_cli_ref", None) is not None

    def _can_ask(self) -> bool:
        """In yolo mode, Hermes would run the command without asking."""
        with suppress(Exception):
            from tools.approval import is_approval_bypass_active

            return self._attended() and not is_approval_bypass_active()
        return False
