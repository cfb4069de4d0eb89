"""Change one entry of a JSON, TOML or YAML file, and leave every other byte as its author wrote it.

A library's round trip would re-indent the file, so the parsers only say where to splice.
"""
