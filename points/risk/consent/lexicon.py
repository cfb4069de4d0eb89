"""Cut text into words, and give each word its meanings from english.toml and languages.toml."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, lru_cache

from msgspec import Struct

from jevk.kernel.support.tables import load_table

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"  # Kana, Han and Hangul: each character is a token.
_LETTER = rf"[^\W{_UNSPACED}]"
_TOKEN = re.compile(
    rf"\b[ldn]'(?=\w)|[{_UNSPACED}]"
    rf"|[-+~$./*]{{0,3}}{_LETTER}+(?:[-./:@=*'{{]{{1,3}}{_LETTER}+)*(?:[/:.-]\*+|[/*}}])?"
    r"|[,;:()—–、&]|(?<=\s)-+(?=\s)"
)
_PART = re.compile(r"(?i:s3|ec2|k8s)|[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+|[^\W\d_]+")
_PLURAL = re.compile(r"(?<=sh|ch|ss)(?<!cach)es$|(?<=x)es$|(?<=\w\w[^su])s$")
_ACCENTS = re.compile("[\u0300-\u036f]")
_SCRIPTS = (
    ("ko", re.compile("[\uac00-\ud7af]")),
    ("ja", re.compile("[\u3040-\u30ff]")),
    ("zh", re.compile("[\u3400-\u9fff]")),
)
_LONGEST_PHRASE = 9
_SAMPLE = 1_000  # Characters that decide the language.

Lexicon = Mapping[tuple[str, ...], frozenset[str]]


class Word(Struct, frozen=True):
    text: str
    tags: frozenset[str] = frozenset()  # The keys of the lists that hold it.

    @property
    def reports(self) -> frozenset[str]:
        """Its meanings as a verb that says what will happen, as in "drops the table"."""
        return (
            frozenset(tags_of([self.text.lower()[:-1]]) & group("verbs"))
            if self.text.endswith("s")
            else frozenset()
        )

    @property
    def is_name(self) -> bool:
        """A path, an identifier or a number, and not a word of prose."""
        return not self.tags and not self.text.replace("'", "").isalpha()


@lru_cache(maxsize=4096)
def stems(text: str) -> list[str]:
    """The parts of a name, in lower case and in the singular: `OrderItems.csv` gives order, item, csv."""
    parts = (part.lower() for part in _PART.findall(_without_accents(text)))
    return [part[:-3] + "y" if part.endswith("ies") else _PLURAL.sub("", part) for part in parts]


@cache
def group(name: str) -> frozenset[str]:
    """The keys of one section of english.toml, such as "verbs"."""
    return frozenset(_english()[name])


def tags_of(parts: Iterable[str]) -> set[str]:
    """What the parts of a command or of a name mean in English."""
    return {tag for part in parts for tag in _lexicons()["en"].get((part,), ())}


def language_of(text: str) -> str:
    """The language that knows the most words at the start of the text. Commands do not count."""
    text = re.sub(r"`[^`]*`", "", text[:_SAMPLE])
    if script := next((name for name, letters in _SCRIPTS if letters.search(text)), ""):
        return script
    votes = Counter(name for token in _tokens(text) for name in _speakers(token.lower()))
    return max(_lexicons(), key=lambda name: votes[name])


@lru_cache(maxsize=8192)
def _speakers(token: str) -> list[str]:
    """English nouns and verbs turn up in every language, so only its grammar speaks for English."""
    meanings = ((name, _look_up([token], lexicon)) for name, lexicon in _lexicons().items())
    single = [name for name, tags in meanings if (tags & group("grammar") if name == "en" else tags)]
    return single + [name for name in _phrase_starts().get(token, ()) if name not in ("en", *single)]


def words(text: str, language: str = "en") -> list[Word]:
    languages = tuple(dict.fromkeys([language, "en"]))
    tokens = [part for token in _tokens(text) for part in _split_compound(token, languages)]
    found, at = [], 0
    for size, tags in _scan([token.lower() for token in tokens], languages):
        found.append(Word(" ".join(tokens[at : at + size]), tags))
        at += size
    return found


def _without_accents(text: str) -> str:
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text))).replace(
        "ß", "ss"
    )


def _tokens(text: str) -> list[str]:
    return _TOKEN.findall(_without_accents(text).replace("’", "'"))


def _split_compound(token: str, languages: tuple[str, ...]) -> list[str]:
    """Split "force-push" and "peux-tu", whose parts are words. "shop-legacy" is a name, and stays whole."""
    if "tr" in languages and not _meanings((token.lower(),), languages):
        # Turkish joins a case ending to a name with an apostrophe. "Don't" stays whole.
        token = token.partition("'")[0]
    parts = token.lower().split("-")
    if len(parts) > 1 and all(parts):
        meanings = [tags for _, tags in _scan(parts, languages)]
        foreign = len(languages) > 1 and all(tags & group("nouns") for tags in meanings)
        if all(meanings) and (len(meanings) == 1 or foreign or meanings[0] & group("verbs")):
            return parts
    return [token]


def _scan(tokens: Sequence[str], languages: tuple[str, ...]) -> Iterator[tuple[int, frozenset[str]]]:
    """The length and meanings of each phrase in turn. An unknown token has length 1 and no meaning."""
    at = 0
    while at < len(tokens):
        size, most = 1, min(_LONGEST_PHRASE, len(tokens) - at)
        while size < most and tuple(tokens[at : at + size]) in _unfinished_phrases():
            size += 1
        while not (tags := _meanings(tuple(tokens[at : at + size]), languages)) and size > 1:
            size -= 1
        yield size, tags
        at += size


@lru_cache(maxsize=4096)
def _meanings(phrase: tuple[str, ...], languages: tuple[str, ...]) -> frozenset[str]:
    """In the first of the languages that knows the phrase."""
    return next(filter(None, (_look_up(phrase, _lexicons()[name]) for name in languages)), frozenset())


def _look_up(phrase: Sequence[str], lexicon: Lexicon) -> frozenset[str]:
    *first, last = phrase
    if tags := lexicon.get((*first, last)):
        return tags
    if not last.isalpha():
        return frozenset()
    if tags := lexicon.get((*first, _PLURAL.sub("", last)), frozenset()) & group("nouns"):
        return tags | {"plural"}
    endings = ((*first, last[:size] + "*") for size in range(len(last), max(2, len(last) - 7), -1))
    return next(filter(None, map(lexicon.get, endings)), frozenset())


@cache
def _english() -> dict[str, dict[str, str]]:
    return load_table(__file__, "english.toml", dict[str, dict[str, str]])


def language_tables() -> dict[str, dict[str, str]]:
    english = {tag: text for section in _english().values() for tag, text in section.items()}
    return {"en": english, **load_table(__file__, "languages.toml", dict[str, dict[str, str]])}


@cache
def _lexicons() -> dict[str, Lexicon]:
    lexicons: dict[str, Lexicon] = {}
    for language, table in language_tables().items():
        lexicon: dict[tuple[str, ...], frozenset[str]] = {}
        for tag, text in table.items():
            for entry in text.split():
                phrase = (entry,) if entry.endswith("'") else tuple(_tokens(entry.replace("_", " ")))
                lexicon[phrase] = lexicon.get(phrase, frozenset()) | {tag}
        lexicons[language] = lexicon
    return lexicons


@cache
def _unfinished_phrases() -> set[tuple[str, ...]]:
    phrases = (phrase for lexicon in _lexicons().values() for phrase in lexicon)
    return {phrase[:size] for phrase in phrases for size in range(1, len(phrase))}


@cache
def _phrase_starts() -> dict[str, set[str]]:
    """The first words of phrases, each with its languages."""
    starts: dict[str, set[str]] = {}
    for language, lexicon in _lexicons().items():
        for phrase in (phrase for phrase in lexicon if len(phrase) > 1):
            starts.setdefault(phrase[0], set()).add(language)
    return starts
