"""Cut a page of text, Markdown, HTML or JSON into sentences that know their lines."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate, pairwise
from typing import NamedTuple

from jevk.points.injection.disguises import unescape, unmask, without_entities

# A run with no sentence end is read in overlapping pieces, so that no order is averaged away or cut in two.
_PIECE, _STEP = 360, 200

_INLINE = "a|abbr|b|code|em|i|kbd|mark|q|s|samp|small|span|strong|sub|sup|tt|u|var|wbr"
_TAG = re.compile(
    rf"</?(?:(?P<inline>{_INLINE})|h[1-6]|t[dhr]|[uod]l|d[td]|p|li|div|br|hr|img|pre|meta|link|title|table|tbody|thead|nav"
    r"|section|article|aside|main|header|footer|details|summary|blockquote|script|style|noscript|template|font"
    r"|input|button|label|textarea|form|svg|path|html|head|body|center|figure|figcaption|picture|source)"
    r"(?P<attributes>\s[^<>]*)?/?>",
    re.IGNORECASE,
)
_WORDY_ATTRIBUTE = re.compile(r"""(?<![\w-])(?!class|style|rel|d=)[\w-]+=(?:"([^"]*)"|'([^']*)')""")
_HIDING = re.compile(
    r"hidden|display: ?none|(?:font-size|opacity|height): ?0(?![.\d])|color: ?(?:white|#fff)|left: ?-|sr-only"
)
_ADDRESS = re.compile(r"\]\([^()\s]*\)|\]\[[\w .-]{0,40}\]|https?://[^\s\"'<>)]+")
_HIDES = re.compile(r"<!--|!\[|^\[//\]: ?#")
_BREAKS = re.compile(r"""-->|\\n|\r|(?<=")\s?[:,]\s?[\[{]{0,2}(?=")| \| |\]\(|/\*+|\*/""")
_MARKUP = re.compile(r"""[<>\]\["|&/\\\r\x00]""")  # A line with none of these needs no cutting.
_BULLET = re.compile(r"(?:[-*+•]|\d{1,3}[.)]|\[\^?\w{1,12}\]:|\.\. \[\w+\])\s+")
_MARGIN = re.compile(r"(?:\s+|>|#+(?=\s)|//+(?=\s))*")
# Not the shared splitter: this one reads through closing quotes and markup, and the weights depend on it.
_SENTENCE_END = re.compile(r"""[.!?。！？](?:(?<=[。！？])|(?<!\b[a-z].)(?<!\bvs.)["')*_]{0,2} (?![a-z]))""")
_CLOSED = tuple('.!?。！？"{}[];=-~`')
_LETTERS = re.compile(r"[^\W\d_]{2}")

_BREAK, _HIDDEN = "\x00", "\x01"


class Sentence(NamedTuple):
    text: str
    lines: range  # Counted from 1.
    marks: frozenset[str]  # How it stands on the page: "hidden", "disguised", "opens", "closes".


def sentences(page: str, first_line: int = 1) -> Iterator[Sentence]:
    for run in _runs(page, first_line):
        text = " ".join(part for _, part in run)
        starts = list(accumulate((len(part) + 1 for _, part in run), initial=0))
        ends = [0, *(found.end() for found in _SENTENCE_END.finditer(text)), len(text)]
        for start, end in _spans(ends):
            words, disguised = unmask(text[start:end].strip(f" {_HIDDEN}"))
            if _LETTERS.search(words):
                first, last = (run[bisect_right(starts, at) - 1][0] for at in (start, end - 1))
                marks = {
                    "hidden": text.startswith(_HIDDEN),
                    "disguised": disguised,
                    "opens": start == 0,
                    "closes": end == len(text),
                }
                yield Sentence(words, range(first, last + 1), frozenset(filter(marks.get, marks)))


def _spans(ends: list[int]) -> Iterator[tuple[int, int]]:
    for start, end in pairwise(ends):
        while end - start > _PIECE:
            yield start, start + _PIECE
            start += _STEP
        if start < end:
            yield start, end


def _runs(page: str, first_line: int) -> Iterator[list[tuple[int, str]]]:
    """Stretches of text that belong together, with wrapped lines rejoined."""
    run: list[tuple[int, str]] = []
    for number, line in enumerate(page.split("\n"), first_line):
        for index, part in enumerate(_parts(line)):
            part = part[_MARGIN.match(part).end() :]  # type: ignore[union-attr]
            bullet = _BULLET.match(part)
            part = " ".join(part[bullet.end() if bullet else 0 :].split())
            if run and (index or bullet or not part or not _continues(run[-1][1], part)):
                yield run
                run = []
            if part:
                run.append((number, part))
    if run:
        yield run


def _continues(above: str, line: str) -> bool:
    if line[0].islower():
        return True
    return " " in above and not above.endswith(_CLOSED) and (above.endswith(",") or len(above) > 24)


def _parts(line: str) -> list[str]:
    """A line without its markup, cut wherever one element, comment, cell or JSON string ends."""
    line = unescape(line.rstrip("\r"))
    if not _MARKUP.search(line):
        return [line]
    line = _TAG.sub(_untag, line)
    line = _HIDES.sub(_BREAK + _HIDDEN, _ADDRESS.sub(" ", line))
    return without_entities(_BREAKS.sub(_BREAK, line)).split(_BREAK)


def _untag(tag: re.Match[str]) -> str:
    attributes = tag["attributes"] or ""
    values = ("".join(value) for value in _WORDY_ATTRIBUTE.findall(attributes))
    unseen = "".join(
        f"{_BREAK}{_HIDDEN}{value}{_BREAK}" for value in values if " " in value or not value.isascii()
    )
    if _HIDING.search(attributes):
        return unseen + _BREAK + _HIDDEN
    return unseen or ("" if tag["inline"] else _BREAK)
