"""What the work is about: how much each word has been in the user's and the agent's mind, and how lately."""

import re
from collections.abc import Sequence
from string import ascii_lowercase, ascii_uppercase, digits

import numpy as np

from jevk.kernel.events import Message
from jevk.points._shared.omission.columns import Column, column, group_max
from jevk.points._shared.omission.mentions import written
from jevk.points._shared.omission.words import Words
from jevk.points.compaction import edits
from jevk.points.compaction.pieces import Piece

# Where a word was written, and the number of steps after which a mention there counts for half as much.
HALF_LIVES = {"request": 60, "prose": 12, "plan": 40, "call": 6, "edit": 10, "removed": 10, "output": 3}

_PLANNING = frozenset(
    {"TodoWrite", "TaskCreate", "TaskUpdate", "ExitPlanMode", "update_plan", "Agent", "Task"}
)
_OLD_REQUEST = 0.4  # A request before the latest counts for this much.
_OUTPUT_STEPS, _CHARACTERS = 12, 20_000
_CAPITAL, _BEFORE_HUMP = (
    np.isin(np.arange(256), list(each.encode())) for each in (ascii_uppercase, ascii_lowercase + digits)
)
_PLACE = re.compile(r"\.[a-z]{1,5}(?:[:(]|\", line |#L)(\d{1,5})\b")
_FILE_NAME = re.compile(r"[\w.-]+$")


class Attention:
    def __init__(self, messages: Sequence[Message], pieces: Sequence[Piece]) -> None:
        mentions = _mentions(messages, pieces)
        self._texts = texts = [text[:_CHARACTERS] for _, _, text in mentions]
        self._words = words = Words([text.replace("\n", " ") for text in texts])
        self._index = {word: index for index, word in enumerate(words.vocabulary)}
        self._weights = weights = column(weight for _, weight, _ in mentions)
        self._sources = sources = np.array([source for source, _, _ in mentions])
        size = len(words.vocabulary) + 1  # The last place is for a word that nobody wrote.
        self._heat = {
            source: group_max((weights * (sources == source))[words.rows], words.ids, size)
            for source in HALF_LIVES
        }
        own = (sources != "output") & (sources != "request")
        self._heat["often"] = np.log1p(np.bincount(words.ids, own[words.rows], size)).astype(np.float32)

    def of_words(self, words: Sequence[str]) -> dict[str, Column]:
        """For each source, how lately each word was written there."""
        places = column(map(self._index.get, words, [-1] * len(words)), np.int32)
        return {source: heat[places] for source, heat in self._heat.items()}

    def of_parts(self, words: Sequence[str]) -> Column:
        """How much of each word is in requests, prose and plans, so that "retry" finds `RetryPolicy`."""
        heat = np.maximum.reduce([self._heat[source][:-1] for source in ("request", "prose", "plan")])
        hot = np.flatnonzero(heat > 0.02)
        parts = _parts([*words, *(self._words.vocabulary[index] for index in hot.tolist())])
        size = len(parts.vocabulary)
        given = group_max(np.concatenate([np.zeros(len(words)), heat[hot]])[parts.rows], parts.ids, size)
        rarity = np.minimum(parts.lengths, 8) / 8 / parts.counts**0.25
        shares: Column = parts.total(given * rarity) / np.sqrt(parts.total(np.ones(size)) + 1)
        return shares[: len(words)].astype(np.float32)

    def places(self) -> list[tuple[str, int, float]]:
        """Mentions such as `cart.py:81`: the file's name, the line, and how recent the mention is."""
        found = []
        for text, weight, source in zip(self._texts, self._weights.tolist(), self._sources, strict=True):
            for place in _PLACE.finditer(text) if weight > 0.1 and source not in ("edit", "removed") else ():
                if name := _FILE_NAME.search(text, max(0, place.start() - 60), place.start()):
                    found.append((name[0], int(place[1]), weight))
        return found


def _parts(words: Sequence[str]) -> Words:
    """The words of each snake_case or camelCase name, in lower case."""
    data = np.frombuffer("\n".join(words).encode(), np.uint8)
    humps = np.flatnonzero(_CAPITAL[data[1:]] & _BEFORE_HUMP[data[:-1]]) + 1
    return Words(np.insert(data, humps, ord(" ")).tobytes().decode().replace("_", " ").lower().split("\n"))


def _mentions(messages: Sequence[Message], pieces: Sequence[Piece]) -> list[tuple[str, float, str]]:
    """Each text with its source and its weight, which is 1 for the latest."""
    found: list[tuple[str, float, str]] = [("request", 0.0, "")]

    def add(source: str, age: int, text: str, factor: float = 1.0) -> None:
        if text:
            found.append((source, factor * 0.5 ** min(age / HALF_LIVES[source], 20), text))

    age, factor = 0, 1.0
    for message in reversed(messages):
        if message.role == "assistant":
            add("prose", age, message.text)
        elif message.text:
            add("request", age, message.text, factor)
            factor = _OLD_REQUEST
        for call in message.calls:
            if made := edits.changes(call):
                add("call", age, call.input["file_path"])
                for old, new in made:
                    add("plan" if call.input["file_path"].endswith(".md") and not old else "edit", age, new)
                    add("removed", age, " ".join(set(old.split()).difference(new.split())))
            else:
                add("plan" if call.tool in _PLANNING else "call", age, written(call.input))
        age += len(message.calls)
    for piece in pieces:
        one, age = piece.exchange, pieces[-1].step - piece.step
        if not piece.is_edit and one.call.tool in _PLANNING:
            add("plan", age, piece.body, 0.5)
        elif not piece.is_edit and age < _OUTPUT_STEPS and not one.views_a_file:
            add("output", age, piece.body)
    return found
