"""What `jevk allow` needs of a question: the rules that would end it, and how often it was approved.

A rule is a line of text that a point writes, such as "git-clean: git clean -fd". It is known by its keyed
digest, so neither the ledger nor the user's settings ever hold a secret that the line contains.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import filterfalse
from typing import Literal

import msgspec
from msgspec import Struct

from jevk.kernel.errors import StoreError
from jevk.kernel.store import Store

SUGGEST_AFTER = 3  # Approvals.
MAX_RULES = 20  # For one question. Past this, a point writes one rule for the whole call.
_DOCUMENT = "approvals"
_MAX_QUESTIONS = 200


class Approved(Struct, frozen=True):
    """One question, and the latest verdict that asked it."""

    workspace: str
    point: str
    rules: tuple[str, ...]  # Digests.
    verdict: str
    times: int


class _Document(Struct):
    version: Literal[1]
    questions: list[Approved]


def approved_questions(store: Store) -> list[Approved]:
    with suppress(StoreError, msgspec.MsgspecError):
        return msgspec.json.decode(store.load(_DOCUMENT) or b"", type=_Document).questions
    return []


def times_approved(store: Store, workspace: str, rules: Sequence[str]) -> int:
    return sum(each.times for each in filter(_same(workspace, rules), approved_questions(store)))


def count_approval(store: Store, workspace: str, point: str, rules: tuple[str, ...], verdict: str) -> None:
    questions, same = approved_questions(store), _same(workspace, rules)
    times = sum(each.times for each in filter(same, questions)) + 1
    _save(store, [*filterfalse(same, questions), Approved(workspace, point, rules, verdict, times)])


def forget_approvals(store: Store, workspace: str, rules: Sequence[str]) -> None:
    _save(store, list(filterfalse(_same(workspace, rules), approved_questions(store))))


def _save(store: Store, questions: list[Approved]) -> None:
    with suppress(StoreError):  # Only a suggestion depends on it.
        store.save(_DOCUMENT, msgspec.json.encode(_Document(1, questions[-_MAX_QUESTIONS:])))


def _same(workspace: str, rules: Sequence[str]) -> Callable[[Approved], bool]:
    return lambda each: each.workspace == workspace and set(each.rules) == set(rules)
