"""Compare two versions of a source file by their lines of code."""

import re
from collections import Counter

from jevk.kernel.support.tables import Table

FILES = Table(__file__, "files.toml")

_MAX_LINE = 400
_HASH_COMMENT = r"(?:^|\s)#(?: |$).*"
_SLASH_COMMENT = (
    r"(?:^|\s)//.*|(?:^|(?<=[\s{]))/\*(?s:.{0,20000}?)(?:\*/|\Z)|^\s*\*(?:/| +@.*| +[^\W\d]\S* \w.*|$)"
)
_DOCSTRING = r'^[ \t]*"""(?s:.*?)"""'
# By extension, since `//` divides in Python, and `--` ends a command's options in a shell.
_COMMENTS = {
    **dict.fromkeys(("py", "pyi"), f"{_DOCSTRING}|{_HASH_COMMENT}|^\\s*#.*"),
    **dict.fromkeys(("sh", "bash", "rb", "pl"), f"{_HASH_COMMENT}|^\\s*#(?!!).*"),
    **dict.fromkeys(("sql", "lua", "hs"), r"(?:^|\s)(?:-- |/\*).*"),
}
_DIRECTIVE = re.compile(r"noqa|type: ?ignore|@ts-|eslint-|nolint|go:build|\+build")


def code_lines(path: str, text: str) -> list[str]:
    """The lines without comments, docstrings and blank lines."""
    comment = _COMMENTS.get(path.rpartition(".")[2], f"{_HASH_COMMENT}|{_SLASH_COMMENT}")
    compact = "\n".join(line.rstrip() for line in text.split("\n") if line.strip())
    code = re.sub(comment, lambda found: found[0] if _DIRECTIVE.search(found[0]) else "", compact, flags=re.M)
    return [line.rstrip()[:_MAX_LINE] for line in code.split("\n") if line.strip()]


def difference(old: list[str], new: list[str]) -> tuple[list[str], list[str]]:
    """The lines that went and those that came, in order. Moving or indenting a line changes nothing."""
    before, after = Counter(map(str.strip, old)), Counter(map(str.strip, new))
    return list((before - after).elements()), list((after - before).elements())


def is_cosmetic(path: str, old: str, new: str) -> bool:
    """The change touches only comments, logging, wording, styling or a version number."""
    if FILES["cosmetic.files"].search(path):
        return True
    before, after = (
        [line for line in code_lines(path, text) if not FILES["cosmetic.lines"].match(line)]
        for text in (old, new)
    )
    wording = FILES["cosmetic.wording"]
    if FILES["cosmetic.views"].search(path):
        wording = FILES["cosmetic.view_wording"]
        before, after = (list(filter(FILES["cosmetic.logic"].search, lines)) for lines in (before, after))
    before, after = ([wording.sub("", line).replace('"', "'") for line in lines] for lines in (before, after))
    return before == after
