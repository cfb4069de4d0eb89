"""Run past transcripts through the kernel."""
