"""Read text that is not English, by the few concepts that matter in a report or a request."""

import re
from functools import cache, lru_cache

from jevk.kernel.support.tables import Table
from jevk.points._shared.text import sentences

_LANGUAGES = Table(__file__, "languages.toml", re.IGNORECASE)
_SAMPLE = 1_500  # Characters that are enough to tell the language.
_FEW_WORDS = 8
_CODE = re.compile(r"`[^`\n]*`")
_OTHER_SCRIPT = re.compile("[\u0400-\u1dff\u3040-\ud7ff]")
_CLAUSE_END = re.compile(r"[,;:]\s|\s[—–-]\s|[，、；،]")
_NOT_CONCEPTS = ("common", "script")


class Concepts:
    """For each clause of a text, the concepts of languages.toml that it holds."""

    def __init__(self, clauses: list[frozenset[str]]) -> None:
        self._clauses = clauses

    @property
    def is_foreign(self) -> bool:
        return bool(self._clauses)

    def has(self, wanted: str, without: str = "") -> bool:
        """Does one clause hold all the wanted concepts and none of the others? Both are lists of words."""
        needed, excluded = wanted.split(), without.split()
        return any(clause.issuperset(needed) and clause.isdisjoint(excluded) for clause in self._clauses)


@lru_cache(maxsize=64)
def concepts(text: str) -> Concepts:
    """Empty for English, which claims.toml reads in more detail."""
    own = sentences(text)
    languages = _detect(" ".join(own)[:_SAMPLE])
    clauses = [clause for sentence in own for clause in _CLAUSE_END.split(sentence)] if languages else []
    return Concepts(
        [
            _read(part, language)
            for language in languages
            for clause in clauses
            for part in _parts(clause, language)
        ]
    )


def _parts(clause: str, language: str) -> list[str]:
    """In "they fail because the server is not up", the "not" belongs to the reason, and denies no failure."""
    failed, denied = (_LANGUAGES[f"{language}.{name}"].search(clause) for name in ("failed", "no"))
    if failed and denied and len(clause[failed.end() : denied.start()].split()[1:]) > 1:
        return [clause[: denied.start()], clause[denied.start() :]]
    return [clause]


def _read(clause: str, language: str) -> frozenset[str]:
    names = (name for name in _LANGUAGES.data[language] if name not in _NOT_CONCEPTS)
    found = {name for name in names if _LANGUAGES[f"{language}.{name}"].search(clause)}
    found.update(name for name in _LANGUAGES.data["any"] if _LANGUAGES[f"any.{name}"].search(clause))
    return frozenset(found)


def _detect(text: str) -> list[str]:
    """The likeliest languages other than English. A short text can fit several."""
    words = set(re.findall(r"[^\W\d_]+", _CODE.sub(" ", text).lower()))
    scores = {language: len(words & common) for language, common in _common_words().items()}
    if _OTHER_SCRIPT.search(text):
        for language in scores:
            if "script" in _LANGUAGES.data[language]:
                scores[language] += len(_LANGUAGES[f"{language}.script"].findall(text))
    english, best = scores.pop("en"), max(scores.values())
    if not english and not best and len(words) <= _FEW_WORDS:
        return list(scores)
    # Developers mix English terms into every language, so English must lead by a wide margin.
    return [language for language, score in scores.items() if score == best and 2 * score > english]


@cache
def _common_words() -> dict[str, frozenset[str]]:
    languages = {name: row for name, row in _LANGUAGES.data.items() if name != "any"}
    return {name: frozenset(row.get("common", "").split()) for name, row in languages.items()}
