"""Reword questions and items for an entailment model, which was trained on plain statements."""

import re
from typing import NamedTuple

_AUXILIARY = "is|are|was|were|has|have|had|do|does|did|can|could|will|would|should|might|may|must"
_NOUNS = (
    "line|log|entry|file|path|name|commit|message|subject|title|finding|warning|error|item|text|test|result"
    "|output|row|record|issue|ticket|report|comment|review|function|change|command|package|event|passage"
    "|request|dependency|step|job|query|statement|note|snippet|code|email|sentence|string|diff|url|alert"
)
_QUESTION = re.compile(
    rf"(?P<auxiliary>{_AUXILIARY}) (?P<subject>it|there|(?:this|that|these|the)"
    rf"(?:(?: (?!an? |about |the )\S+)?? (?:{_NOUNS})(?: (?:line|entry|message|path|comment|title))?(?= )"
    r"|(?: (?!an? |about |the |related )\S+)?)) (?P<rest>.+)",
    re.IGNORECASE,
)
_CONTRACTION = re.compile(rf"\b({_AUXILIARY})n['’]t\b", re.IGNORECASE)
_NEGATION = re.compile(r"(?i)(?:not|never) |un(?=related )")
_VERB = re.compile(r"^((?:(?:only|just|also|still|ever|\w{4,}ly) )?)(\w+)")
# The model answers these with confidence, and at about chance.
_REASONING = re.compile(
    r"(?i)\b(?:more|less|\w{2,}(?<!oth)(?<!rath)er) than\b"
    r"|\b(?:at (?:least|most)|over|under|above|below|exceeds?) \d"
    r"|\b(?:a later|an earlier)\b|\b(?:is|are|be) (?:safe|correct|accurate)\b"
)
_WORD_JOINT = re.compile(r"(?<=[a-z])(?=[A-Z][a-z])|(?<=[A-Za-z\d])[_/.:]+(?=[A-Za-z])")


class Statement(NamedTuple):
    text: str
    noun: str = ""  # What the question calls its item.
    negated: bool = False  # The model is blind to "not", so it is asked the opposite and its answer inverted.


def statement(question: str) -> Statement:
    """`Does this commit fix a bug?` becomes `This commit fixes a bug.`"""
    question = " ".join(question.split())
    first = question.partition("? ")[0].rstrip("?.")
    # In "Isn't this a test?" the "n't" only expects a yes.
    asked = _QUESTION.fullmatch(re.sub(rf"(?i)^({_AUXILIARY})n['’]t", r"\1", first))
    if not asked:
        return _as_stated(first)
    auxiliary, subject, rest = asked["auxiliary"].lower(), asked["subject"], asked["rest"]
    if subject.lower().endswith(" not"):
        subject, rest = subject[:-4], f"not {rest}"
    negation = _NEGATION.match(rest)
    rest = rest[negation.end() :] if negation else rest
    if auxiliary == "does":
        predicate = _VERB.sub(lambda found: found[1] + _third_person(found[2]), rest)
    else:
        predicate = rest if auxiliary == "do" else f"{auxiliary} {rest}"
    noun = subject.partition(" ")[2].capitalize()
    return Statement(f"{subject[0].upper()}{subject[1:]} {predicate}.", noun, bool(negation))


def in_words(item: str) -> str:
    """Paths and identifiers split into their words."""
    return " ".join(_WORD_JOINT.sub(" ", item).split())


def needs_reasoning(claim: str) -> bool:
    return _REASONING.search(claim) is not None


def is_latin(text: str) -> bool:
    """Are two thirds of its letters in the Latin script?"""
    return text.isascii() or 3 * sum(c > "\u024f" and c.isalpha() for c in text) <= sum(
        map(str.isalpha, text)
    )


def _as_stated(text: str) -> Statement:
    text = _CONTRACTION.sub(r"\1 not", text)
    positive, negations = re.subn(
        rf"(?i)^((?:this|the|it) (?:\S+ ){{0,2}}?(?:{_AUXILIARY})) not\b", r"\1", text
    )
    return Statement(f"{positive}.", negated=bool(negations))


def _third_person(verb: str) -> str:
    if verb == "have":
        return "has"
    if re.search(r"[^aeiou]y$", verb):
        return f"{verb[:-1]}ies"
    return verb + ("es" if verb.endswith(("s", "x", "z", "ch", "sh", "o")) else "s")
