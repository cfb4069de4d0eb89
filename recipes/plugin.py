"""Registers the recipes."""
