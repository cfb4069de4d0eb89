"""Everything that faces outward. Keep this file empty: every hook imports it."""
