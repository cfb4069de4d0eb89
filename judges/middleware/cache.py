"""Reuse a recent answer, and join an identical request that is still under way."""

import hashlib
import threading
import time
from contextlib import suppress

import msgspec

from jevk.judges.middleware.database import database
from jevk.judges.middleware.wrapper import JudgeWrapper, one_per_process
from jevk.judges.transports.rendering import labels_of, make_answer
from jevk.kernel.config.site import Home
from jevk.kernel.judge import Deadline, Judge
from jevk.kernel.questions import Ask, Reply
from jevk.kernel.settings import JudgeSettings
from jevk.kernel.support.files import random_key

MAX_REPLIES = 20_000

# The model, and each question's probabilities by position. Labels and ids may be private text.
_Stored = tuple[str, list[list[float]]]

_in_flight: dict[bytes, threading.Event] = {}


class Cached(JudgeWrapper):
    def __init__(self, inner: Judge, settings: JudgeSettings, home: Home, fresh: bool) -> None:
        super().__init__(inner)
        self._fresh = fresh  # Ask again, and store the new answer.
        self._home, self._database = home, database(home)
        self._seconds = settings.cache_minutes * 60
        self._judge = repr((settings.kind, settings.url, settings.model, settings.options))

    def ask(self, ask: Ask, deadline: Deadline) -> Reply:
        request = msgspec.json.encode((self._judge, ask.skill, ask.state, list(ask.questions.values())))
        digest = hashlib.blake2b(request, key=_key(self._home), digest_size=16).digest()
        mine = threading.Event()
        while (first := _in_flight.setdefault(digest, mine)) is not mine:
            first.wait(self.poll_interval(deadline))
        try:
            stored = None if self._fresh else self._load(digest, ask)
            return stored or self._store(digest, ask, self.inner.ask(ask, deadline))
        finally:
            del _in_flight[digest]
            mine.set()

    def _load(self, digest: bytes, ask: Ask) -> Reply | None:
        now = time.time()
        rows = self._database.run(
            "select reply from answers where digest = ? and expires between ? and ?",
            digest,
            now,
            now + self._seconds,
        )
        with suppress(ValueError, TypeError, msgspec.DecodeError):
            for (kept,) in rows or ():
                model, values = msgspec.json.decode(kept, type=_Stored)
                answers = map(make_answer, ask.questions.values(), values)
                return Reply(dict(zip(ask.questions, answers, strict=True)), model)
        return None

    def _store(self, digest: bytes, ask: Ask, reply: Reply) -> Reply:
        with suppress(KeyError):  # An incomplete reply is not stored.
            values = [
                [reply.answers[key].probabilities[label] for label in labels_of(question)]
                for key, question in ask.questions.items()
            ]
            if all(0 <= p <= 1 for row in values for p in row):
                kept = msgspec.json.encode((reply.model, values))
                run = self._database.run
                run("replace into answers values (?, ?, ?)", digest, time.time() + self._seconds, kept)
                run("delete from answers where rowid <= (select max(rowid) from answers) - ?", MAX_REPLIES)
        return reply


@one_per_process
def _key(home: Home) -> bytes:
    """Stored outside the cache, so that a copy of the cache cannot be used to guess the questions."""
    return random_key(home.settings / "cache.key")
