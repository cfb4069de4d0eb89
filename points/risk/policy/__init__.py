"""The rules that users, projects and organisations write for `tool.risk`."""
