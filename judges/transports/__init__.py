"""The wire protocols of the judges."""
