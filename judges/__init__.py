"""Judges: one per transport, and what wraps them all."""
