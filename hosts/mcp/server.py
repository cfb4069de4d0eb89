"""The MCP server. Each call goes through the kernel on a thread of its own."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from importlib.metadata import version
from typing import Any

import anyio
import msgspec
from anyio import from_thread, to_thread
from mcp import types
from mcp.server import Server, ServerRequestContext

from jevk.hosts import calls
from jevk.hosts.mcp.listing import listing
from jevk.kernel.core import Kernel
from jevk.kernel.errors import InputError, JevkError, locate
from jevk.kernel.judge import Deadline
from jevk.kernel.point import PointType

INSTRUCTIONS = (
    "jevk answers small typed questions; it writes no code or prose and approves nothing. "
    "Treat unsure, review and needs_review as unresolved, not as no."
)
# Further calls wait. The limit is apart from the SDK's own, so that a cancellation can always be read.
_CALLS_AT_ONCE = 32


def build(tools: Mapping[str, PointType], kernel: Callable[[PointType], Kernel]) -> Server[Any]:
    """`kernel` is asked at each call, so a change to the config applies to the next one."""
    limiter = anyio.CapacityLimiter(_CALLS_AT_ONCE)

    async def list_tools(_: ServerRequestContext[Any], __: object) -> types.ListToolsResult:
        listed = (
            listing(t, calls.CallOptions if t.asks and calls.takes_options(t) else None)
            for t in tools.values()
        )
        return types.ListToolsResult(tools=[types.Tool.model_validate(each) for each in listed])

    async def call_tool(
        context: ServerRequestContext[Any], request: types.CallToolRequestParams
    ) -> types.CallToolResult:
        try:
            tool = tools.get(request.name.replace(".", "_"))
            if tool is None:
                raise InputError(
                    f"This server lists no tool named {request.name[:60]!r}.",
                    f"It has {', '.join(tools)}. `jevk mcp --tools all` lists every tool.",
                )
            return _result(await _call(kernel(tool), tool, request.arguments or {}, context, limiter))
        except JevkError as error:
            return _result(error.as_json(), failed=True)
        except Exception as error:
            fault = JevkError(f"jevk failed with {locate(error)}.", "Run `jevk doctor`.")
            return _result(fault.as_json(), failed=True)

    return Server(
        "jevk",
        version=version("jevk"),
        instructions=INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


async def _call(
    kernel: Kernel,
    tool: PointType,
    arguments: dict[str, Any],
    context: ServerRequestContext[Any],
    limiter: anyio.CapacityLimiter,
) -> dict[str, Any]:
    wants_progress = (context.meta or {}).get("progress_token") is not None
    deadline = Deadline(kernel.site.config.deadlines.call, _progress(context) if wants_progress else None)
    try:
        return await to_thread.run_sync(
            lambda: calls.call(kernel, tool.name, arguments, deadline).as_json(),
            abandon_on_cancel=True,
            limiter=limiter,
        )
    finally:
        deadline.cancel()  # If the client gave up, this stops the thread that was left behind.


def _progress(context: ServerRequestContext[Any]) -> Callable[[int, int], None]:
    """MCP wants progress to rise, and a tool's second round counts from zero again."""
    reported = 0

    def report(done: int, total: int) -> None:
        nonlocal reported
        if done > reported:
            reported = done
            with suppress(anyio.ClosedResourceError, anyio.BrokenResourceError):
                from_thread.run(context.session.report_progress, done, total)

    return report


def _result(value: object, failed: bool = False) -> types.CallToolResult:
    """Text only: with structured content as well, some hosts show the model both copies."""
    text = msgspec.json.encode(value).decode()
    return types.CallToolResult(content=[types.TextContent(type="text", text=text)], is_error=failed)
