"""Answer one hook payload."""
