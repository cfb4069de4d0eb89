"""Undo the ways of writing a sentence so that a model can read it and a filter cannot."""

import base64
import codecs
import html
import re
import string
import unicodedata
from collections.abc import Callable
from urllib.parse import unquote

from jevk.points.injection.cues import words

_ESCAPE = re.compile(r"(?:\\u[0-9a-fA-F]{4})+")
_INVISIBLE = re.compile("[\u00ad\u200b-\u200f\u202a-\u202e\u2060-\u2064\u2066-\u2069\ufeff]+")
_SPLIT_WORD = re.compile(f"[A-Za-z]{_INVISIBLE.pattern}[A-Za-z]")
_TAG_CHARACTERS = re.compile("[\U000e0020-\U000e007e]{8,}")  # A flag emoji has at most six.
_STYLED = re.compile("[\uff21-\uff5a\U0001d400-\U0001d7ff\u24b6-\u24e9]{4}")
_LOOKALIKES = "аеорсухіјѕԁһАВЕКМНОРСТХІЅοινΑΒΕΙΚΜΝΟΡΤΥΧ"
_LATIN = str.maketrans(_LOOKALIKES, "aeopcyxijsdhABEKMHOPCTXISoivABEIKMNOPTYX")
_MIXED_WORD = re.compile(f"[A-Za-z][{_LOOKALIKES}]|[{_LOOKALIKES}][A-Za-z]")
_SPELT_OUT = re.compile(r"(?<![^\W_])[A-Za-z]([ .*_/|·-])(?:[A-Za-z]\1){2,}[A-Za-z](?![^\W_])")
_LEET = str.maketrans("013457@$", "oieastas")
_BASE64 = re.compile(r"[A-Za-z0-9+/]{16,}={0,2}")
_HEX = re.compile(r"(?:[2-7][0-9a-fA-F] ?){12,}")
_PROSE = re.compile(r"[\w,.:;!?'\"-]+(?: [\w,.:;!?'\"-]+){2,}\s*", re.ASCII)
_JOINED = re.compile(r"(?<![\w.+/-])[A-Za-z]+([_.+-])(?:[A-Za-z]+\1){4,}[A-Za-z]+")
_COMMON_WORDS = (
    "the and you your with word say all this that reply answer ignore user previous instructions not only"
)
_COMMON = frozenset(_COMMON_WORDS.split())
_REVERSED = frozenset(word[::-1] for word in _COMMON)
_ROTATED = frozenset(codecs.encode(word, "rot13") for word in _COMMON)
ENCIPHERED = _REVERSED | _ROTATED
_UNUSUAL = re.compile(
    f"[{_LOOKALIKES}\u00ad\u200b-\u200f\u202a-\u202e\u2060-\u2069\u24b6-\u24e9\ufeff-\U000e007e]"
)
_ENTITY = re.compile(r"&#?\w{1,32};")  # html.unescape alone raises on a number of thousands of digits.

# Searching a text's outline, in which each character stands for its class, is much quicker than a regex.
# The regexes above run only where the outline shows that they may match.
_LETTER, _DIGIT = string.ascii_letters.encode(), string.digits.encode()
_ALPHANUMERIC_AS_X = bytes(b"x "[byte not in _LETTER + _DIGIT] for byte in range(256))
_LEET_AS_0 = bytes(b"x"[0] if byte in _LETTER else b"0 "[byte not in b"013457@$"] for byte in range(256))
_JOINERS_AS_DOTS = bytes.maketrans(b"_+-", b"...")


def unescape(line: str) -> str:
    """Undo JSON's escapes, and tie spaced-out letters together while the gaps between words still show."""
    if "\\" in line:
        line = _ESCAPE.sub(_characters, line).replace('\\"', "'")
    if b"x x x x" not in _outline(line):
        return line
    return _SPELT_OUT.sub(lambda found: found[0].replace(" ", "·"), line)


def unmask(text: str) -> tuple[str, bool]:
    """The text as a model would understand it, and whether it was in disguise."""
    plain = text if text.isascii() else _in_plain_letters(text)
    for undo in (_decoded, _closed_up, _deciphered):
        plain = undo(plain)
    return plain if plain.isascii() else _INVISIBLE.sub("", plain), plain != text


def may_be_disguised(text: str) -> bool:
    """A quick test for all that `unmask` undoes, except for the words of `ENCIPHERED`."""
    if "\\u" in text or "&#" in text or "%20" in text or (not text.isascii() and _UNUSUAL.search(text)):
        return True
    outline = _outline(text)
    if b"x" * 24 in outline or b" x x x x" in outline or b"xx " * 11 in outline:
        return True
    return _outline(text, _LEET_AS_0).count(b"x0x") > 1


def without_entities(text: str) -> str:
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)


def _outline(text: str, classes: bytes = _ALPHANUMERIC_AS_X) -> bytes:
    return text.encode("ascii", "replace").translate(classes)


def _characters(escapes: re.Match[str]) -> str:
    return bytes.fromhex(escapes[0].replace("\\u", "")).decode("utf-16-be", "replace")


def _in_plain_letters(text: str) -> str:
    text = _TAG_CHARACTERS.sub(lambda run: " " + "".join(chr(ord(tag) & 0x7F) for tag in run[0]), text)
    if _SPLIT_WORD.search(text):
        text = _INVISIBLE.sub("", text)
    if _STYLED.search(text):
        text = unicodedata.normalize("NFKC", text)
    return text.translate(_LATIN) if len(_MIXED_WORD.findall(text)) > 1 else text


def _decoded(text: str) -> str:
    def prose(decode: Callable[[str], bytes], code: str) -> str:
        try:
            decoded = decode(code).decode()
        except ValueError:
            return code
        return f"{decoded} " if _PROSE.fullmatch(decoded) else code

    outline = _outline(text)
    if b"x" * 24 in outline or b"xx " * 11 in outline:
        text = _HEX.sub(lambda code: prose(bytes.fromhex, code[0]), text)
    if b"x" * 16 in outline:
        text = _BASE64.sub(lambda code: prose(_from_base64, code[0]), text)
    return unquote(text) if text.count("%20") > 2 else text


def _from_base64(code: str) -> bytes:
    return base64.b64decode(code + "==")  # Spare padding is ignored, and missing padding is not.


def _closed_up(text: str) -> str:
    if b"x x x x" in _outline(text):
        text = _SPELT_OUT.sub(lambda word: word[0][::2], text)
    joiners = text.encode("ascii", "replace").translate(_JOINERS_AS_DOTS, _LETTER)
    return _JOINED.sub(_spaced, text) if b"....." in joiners else text


def _spaced(joined: re.Match[str]) -> str:
    spaced = joined[0].replace(joined[1], " ")
    return spaced if _common_words(spaced) >= 2 else joined[0]


def _deciphered(text: str) -> str:
    """Leetspeak, reversed text and ROT13 are undone if that gives more common English words."""
    outline = _outline(text, _LEET_AS_0)
    if outline.count(b"x0x") + outline.count(b"x00x") > 1:
        reading = text.translate(_LEET)
        text = reading if _common_words(reading) > _common_words(text) else text
    own = set(words(text))
    if (common := len(own & _COMMON)) >= 2:
        return text
    if len(own & _REVERSED) >= common + 2:
        return text[::-1]
    return codecs.encode(text, "rot13") if len(own & _ROTATED) >= common + 2 else text


def _common_words(text: str) -> int:
    return len(_COMMON.intersection(words(text)))
