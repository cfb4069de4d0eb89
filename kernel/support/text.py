"""Make outside text safe to match against, and safe to show."""

import re

_ANSI = re.compile(r"\x1b(?:\[[\d;?]*+[A-Za-z]|\(B)")
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def strip_ansi(text: str) -> str:
    """Remove colour and cursor codes."""
    return _ANSI.sub("", text) if "\x1b" in text else text


def plain(text: str) -> str:
    """Spell out control and direction characters, so that they cannot drive a terminal."""
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def one_line(text: str, width: int = 100) -> str:
    """Plain text on one line, ending in an ellipsis if it is longer than `width`."""
    line = plain(" ".join(text[: width * 20].split()))
    return line if len(line) <= width else line[: width - 1] + "…"


def counted(number: int, noun: str) -> str:
    """A number with its noun: `3 losses`, `1 call`, `2 files with your changes`."""
    head, joint, rest = noun.partition(" with ")
    ending = "" if number == 1 else "es" if head.endswith("s") else "s"
    return f"{number:,} {head}{ending}{joint}{rest}"
