"""Run the server on stdio, for a host or for a script that pipes requests in."""

import signal
from typing import Any

import anyio
from mcp import types
from mcp.server import Server
from mcp.server.stdio import stdio_server
from mcp.shared.message import SessionMessage

# Long enough for a cold judge to answer a script, and short enough not to outlive a host that has died.
_GRACE_SECONDS = 10
_POLL_SECONDS = 0.01


def serve(server: Server[Any]) -> None:
    """Until stdin closes. Meanwhile the SDK sends any stray output to stderr."""
    # A KeyboardInterrupt would wait for the thread that is blocked on stdin.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    anyio.run(_run, server)


async def _run(server: Server[Any]) -> None:
    """The SDK drops the calls under way when its input ends, so it is told only once they are answered."""
    pending: set[object] = set()
    to_server, requests = anyio.create_memory_object_stream[SessionMessage | Exception]()
    replies, from_server = anyio.create_memory_object_stream[SessionMessage]()

    async def pass_in() -> None:
        async with to_server:
            async for each in reading:
                match getattr(each, "message", None):
                    case types.JSONRPCRequest(id=name):
                        pending.add(name)
                    case types.JSONRPCNotification(
                        method="notifications/cancelled", params={"requestId": str() | int() as name}
                    ):
                        pending.discard(name)
                await to_server.send(each)
            with anyio.move_on_after(_GRACE_SECONDS):
                while pending:
                    await anyio.sleep(_POLL_SECONDS)

    async def pass_out() -> None:
        async with writing, from_server:
            async for each in from_server:
                await writing.send(each)
                if isinstance(each.message, types.JSONRPCResponse | types.JSONRPCError):
                    pending.discard(each.message.id)

    async with stdio_server() as (reading, writing), anyio.create_task_group() as tasks:
        tasks.start_soon(pass_in)
        tasks.start_soon(pass_out)
        async with replies:
            await server.run(requests, replies, server.create_initialization_options())
