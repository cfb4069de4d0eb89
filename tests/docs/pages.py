"""The manual's pages and their fenced blocks."""

import re

from tests.tools import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page):
    """Each block's language, the rest of its opening line, and its text."""
    return re.findall(r"^```(\w+) *([^\n]*)\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)
