"""Read what a tool call would destroy."""
