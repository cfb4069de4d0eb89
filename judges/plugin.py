"""Registers the built-in kinds of judge."""
