"""Plumbing that every layer uses: files, locks, tables, text and validation."""
