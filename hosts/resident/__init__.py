"""The resident kernel, and the launcher that reaches it."""
