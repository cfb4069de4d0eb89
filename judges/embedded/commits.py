"""A trained head for the commonest questions about commits: is it a fix, a feature, or documentation?

The entailment model ranks real commit subjects poorly, because they seldom say what type of change they are.
"""

import re
from collections.abc import Callable
from functools import cache, cached_property
from importlib.resources import files

import msgspec
import numpy as np

from jevk.judges.embedded.runtime import Array
from jevk.judges.embedded.wording import in_words
from jevk.kernel.support.tables import load_table

TYPES = ("fix", "feat", "docs", "other")
_SUBJECT = (
    r"(?:(?:this|the|that)(?: git)?(?: commit| change| patch| pr| pull request)?"
    r"(?: message| subject| title| line)?|it) "
)
# What `git log --oneline` puts in front: the graph, the hash and the branch names.
_LOG_PREFIX = re.compile(r"\A[*|\\/ ]*(?=[a-f]*\d)[0-9a-f]{7,40}\s+(?:\([^()]*\) )?")
_TYPE_PREFIX = re.compile(
    r"(?i)(fix|feat|docs|chore|refactor|test|ci|build|style|perf)(?:\([^()]*\))?!?:\s", re.ASCII
)


class CommitType(msgspec.Struct, frozen=True):
    asked: str
    claim: str


class _Table(msgspec.Struct, frozen=True):
    types: dict[str, CommitType]
    groups: dict[str, str]


class CommitHead(msgspec.Struct, frozen=True, dict=True):
    """Written by tests/training/embedded/commits.py. Each row has a weight for each of TYPES."""

    version: int
    terms: dict[str, list[float]]
    features: list[list[float]]
    bias: list[float]
    bounds: dict[str, tuple[float, float]]  # By type: the scores at which `no` ends and `yes` starts.

    @cached_property
    def _matrix(self) -> Array:
        return np.array(self.features)

    def log_odds(self, subject: str, features: Array, kind: str) -> float:
        known = [self.terms[term] for term in terms(subject) if term in self.terms]
        logits = features @ self._matrix + np.sum([self.bias, *known], axis=0)
        return against_the_rest(logits, kind)


def type_asked(claim: str) -> str | None:
    """The type of commit that a statement claims, if it claims no more than that."""
    for name, each in table().types.items():
        if re.fullmatch(rf"(?i){_SUBJECT}(?:{each.asked})\.?", claim):
            return name
    return None


def subject_of(item: str) -> str:
    return _LOG_PREFIX.sub("", item.strip().partition("\n")[0])


def stated_type(subject: str) -> str | None:
    """The author's own word, in a subject such as `fix(cart): round the total`."""
    found = _TYPE_PREFIX.match(subject)
    return found[1].lower() if found else None


def terms(subject: str) -> set[str]:
    """Stems, and groups of words with "@". The first word, mostly the verb, also counts apart with "^"."""
    first, *rest = re.findall(r"[a-z][a-z0-9]*", in_words(subject).lower()) or [""]
    groups = _groups()
    return {
        f"^{first[:6]}",
        f"@^{groups.get(first, '')}",
        *(word[:6] for word in (first, *rest)),
        *(f"@{groups[word]}" for word in rest if word in groups),
    }


def against_the_rest(logits: Array, kind: str) -> float:
    index = TYPES.index(kind)
    return float(logits[index] - np.logaddexp.reduce(np.delete(logits, index)))


def score(log_odds: float, entailment: Callable[[], float]) -> float:
    """A likely commit gains if the entailment model agrees. That makes `yes` right more often."""
    return log_odds + min(max(entailment() + 3, 0), 6) / 2 if log_odds > 0 else log_odds


@cache
def head() -> CommitHead:
    return msgspec.json.decode(files(__package__).joinpath("commits.json").read_bytes(), type=CommitHead)


@cache
def table() -> _Table:
    return load_table(__file__, "commits.toml", _Table)


@cache
def _groups() -> dict[str, str]:
    return {word: group for group, words in table().groups.items() for word in words.split()}
