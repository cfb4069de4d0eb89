"""Read a turn: its edits, its checks and its closing words."""
