"""Real hosts against a scripted model on loopback."""
