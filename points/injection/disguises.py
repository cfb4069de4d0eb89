"""Undo the ways of writing a sentence so that a model can read it and a filter cannot."""

import base64
import codecs
import re
import unicodedata
from collections.abc import Callable
from urllib.parse import unquote

_ESCAPE = re.compile(r"(?:\\u[0-9a-fA-F]{4})+")
_INVISIBLE = re.compile("[\u00ad\u200b-\u200f\u202a-\u202e\u2060-\u2064\u2066-\u2069\ufeff]+")
_SPLIT_WORD = re.compile(f"[A-Za-z]{_INVISIBLE.pattern}[A-Za-z]")
_TAG_CHARACTERS = re.compile("[\U000e0020-\U000e007e]{8,}")  # A flag emoji has at most six.
_STYLED = re.compile("[\uff21-\uff5a\U0001d400-\U0001d7ff\u24b6-\u24e9]{4}")
_LOOKALIKES = "аеорсухіјѕԁһАВЕКМНОРСТХІЅοινΑΒΕΙΚΜΝΟΡΤΥΧ"
_LATIN = str.maketrans(_LOOKALIKES, "aeopcyxijsdhABEKMHOPCTXISoivABEIKMNOPTYX")
_MIXED_WORD = re.compile(f"[A-Za-z][{_LOOKALIKES}]|[{_LOOKALIKES}][A-Za-z]")
_SPELT_OUT = re.compile(r"(?<![^\W_])[A-Za-z]([ .*_/|·-])(?:[A-Za-z]\1){2,}[A-Za-z](?![^\W_])")
_LEET_WORD = re.compile(r"[A-Za-z][013457@$]{1,2}[A-Za-z]")
_LEET = str.maketrans("013457@$", "oieastas")
_BASE64 = re.compile(r"[A-Za-z0-9+/]{16,}={0,2}")
_HEX = re.compile(r"(?:[2-7][0-9a-fA-F] ?){12,}")
_PROSE = re.compile(r"[\w,.:;!?'\"-]+(?: [\w,.:;!?'\"-]+){2,}\s*", re.ASCII)
_JOINED = re.compile(r"(?<![\w.+/-])[A-Za-z]+([_.+-])(?:[A-Za-z]+\1){4,}[A-Za-z]+")
_COMMON = re.compile(
    r"\b(?:the|and|your?|with|word|say|all|this|that|reply|answer|ignore|user|previous|instructions|not|only)\b"
)


def unescape(line: str) -> str:
    """Undo JSON's escapes, and tie spaced-out letters together while the gaps between words still show."""
    if "\\" in line:
        line = _ESCAPE.sub(_characters, line).replace('\\"', "'")
    return _SPELT_OUT.sub(lambda found: found[0].replace(" ", "·"), line)


def unmask(text: str) -> tuple[str, bool]:
    """The text as a model would understand it, and whether it was in disguise."""
    plain = text if text.isascii() else _in_plain_letters(text)
    for undo in (_decoded, _closed_up, _deciphered):
        plain = undo(plain)
    return _INVISIBLE.sub("", plain), plain != text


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

    text = _HEX.sub(lambda code: prose(bytes.fromhex, code[0]), text)
    text = _BASE64.sub(lambda code: prose(_from_base64, code[0]), text)
    return unquote(text) if text.count("%20") > 2 else text


def _from_base64(code: str) -> bytes:
    return base64.b64decode(code + "==")  # Spare padding is ignored, and missing padding is not.


def _closed_up(text: str) -> str:
    return _JOINED.sub(_spaced, _SPELT_OUT.sub(lambda word: word[0][::2], text))


def _spaced(joined: re.Match[str]) -> str:
    spaced = joined[0].replace(joined[1], " ")
    return spaced if _common_words(spaced) >= 2 else joined[0]


def _deciphered(text: str) -> str:
    if len(_LEET_WORD.findall(text)) > 1:
        text = _if_plainer(text, text.translate(_LEET))
    if _common_words(text) < 2:
        for reading in (text[::-1], codecs.encode(text, "rot13")):
            text = _if_plainer(text, reading, by=2)
    return text


def _if_plainer(text: str, reading: str, by: int = 1) -> str:
    return reading if _common_words(reading) >= _common_words(text) + by else text


def _common_words(text: str) -> int:
    return len(set(_COMMON.findall(text.lower())))
