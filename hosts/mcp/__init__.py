"""The tools over MCP. Only `server` and `stdio` import the SDK, which is slow to load."""
