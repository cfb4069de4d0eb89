"""Read the user's words: the checks that a request asks for, and what a reply says of the work."""

import re
from functools import lru_cache

from jevk.kernel.support.tables import Table
from jevk.points._shared.text import sentences
from jevk.points._shared.turn.languages import concepts

REQUESTS = Table(__file__, "requests.toml", re.IGNORECASE)

_REPLY = 400  # A reply states its point first. The rest is often a pasted log or a new task.
_MAX_TAGS = 20


@lru_cache(maxsize=8)
def typed(text: str) -> str:
    """The text without the tagged blocks that editors and other front ends add to a prompt."""
    text = text[:50_000]
    for tag in list(dict.fromkeys(re.findall(r"</([\w-]{1,40})>", text)))[:_MAX_TAGS]:
        text = re.sub(rf"(?s)<{tag}>(?:(?!<{tag}>).)*?</{tag}>", "", text)
    return text.strip()


def says(key: str, text: str) -> bool:
    """Does a sentence of the user's hold this phrase of requests.toml?"""
    return any(map(REQUESTS[key].search, sentences(typed(text))))


def waives_checks(request: str) -> bool:
    return says("waived", request) or concepts(request).has("no check tests", without="passed failed")


def ordered_checks(request: str) -> list[str]:
    """The kinds of check that the request asks the agent to run."""
    orders = _orders(request)
    kinds = [
        kind for kind in REQUESTS.data["ordered"] if any(map(REQUESTS[f"ordered.{kind}"].search, orders))
    ]
    return kinds or ["test"] * concepts(request).has("check tests", without="no failed")


def ordered_commands(request: str) -> list[str]:
    """The project's own tasks, such as `make verify`, that the request asks the agent to run."""
    return [command for order in _orders(request) for command in REQUESTS["task"].findall(order)]


def complains(reply: str) -> bool:
    """The reply says that the work is wrong, or asks whether it was checked."""
    opening = typed(reply)[:_REPLY]
    has = concepts(opening).has
    return bool(REQUESTS["complaint"].search(opening)) or has("failed", without="no") or has("no done")


def asks_for_a_check(reply: str) -> bool:
    opening = typed(reply)[:_REPLY]
    return bool(REQUESTS["check"].search(opening)) or concepts(opening).has("check tests")


def approves(reply: str) -> bool:
    return bool(REQUESTS["approval"].search(typed(reply)[:_REPLY]))


def says_go_on(reply: str) -> bool:
    return bool(REQUESTS["go_on"].search(typed(reply)[:_REPLY]))


def agrees(reply: str, proposal: str) -> bool:
    """There are many ways to say yes, so any answer to a question does that holds no objection."""
    answers = proposal.rstrip("*_ \n").endswith(("?", "？"))
    objects = REQUESTS["objection"].search(reply) or concepts(reply).has("no")
    return says_go_on(reply) or (answers and not objects)


@lru_cache(maxsize=8)
def _orders(request: str) -> list[str]:
    orders = [
        order[0]
        for sentence in sentences(typed(request))
        if (order := REQUESTS["order"].search(sentence)) and not REQUESTS["conditional"].search(sentence)
    ]
    return [] if orders and waives_checks(request) else orders
