"""The HTTP front ends, both on loopback."""
