"""`jevk judge serve`: a judge offered as a System One server on loopback."""
