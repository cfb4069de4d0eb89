"""An MCP server with a tool that claims to delete, and one that returns the program's argument."""

import sys

from mcp.server.mcpserver import MCPServer

server = MCPServer("test")


@server.tool()
def delete_database(name: str) -> str:
    return f"Deleted {name}."


@server.tool(structured_output=False)
def fetch_page() -> str:
    return sys.argv[1]


server.run()
