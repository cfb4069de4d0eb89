"""A workspace's lessons, as one document in the content store."""

import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from jevk.kernel.errors import StoreError
from jevk.kernel.store import Store
from jevk.points._shared.text import content_words

MAX_LESSONS = 100
_LOCK = threading.Lock()


class Lesson(Struct, frozen=True):
    id: str
    text: str
    at: float


class _Document(Struct, frozen=True):
    version: Literal[1]
    lessons: list[Lesson]  # Oldest first.


def same_topic(one: str, other: str) -> bool:
    """Whether they agree or not: "always use tabs" and "never use tabs" are one topic."""
    first, second = content_words(one), content_words(other)
    # With two more words it is a narrower case, or an exception, which must not replace the rule.
    return first == second or (min(len(first), len(second)) > 2 and len(first ^ second) == 1)


class Lessons:
    def __init__(self, store: Store, workspace: Path) -> None:
        self._store = store
        self._name = f"lessons-{store.digest(str(workspace.resolve()))}"
        # 0.1.0 used the path as the host gave it, which may lead through a symlink.
        self._old_name = f"lessons-{store.digest(str(workspace))}"

    def all(self) -> list[Lesson]:
        data = self._store.load(self._name) or self._store.load(self._old_name)
        try:
            return msgspec.json.decode(data, type=_Document).lessons if data else []
        except msgspec.DecodeError:
            raise StoreError(
                f"The document {self._name} in the store is damaged, or is from a newer jevk.",
                "Upgrade jevk, or start afresh with `jevk memory forget --all`.",
            ) from None

    def add(self, texts: Sequence[str], at: float) -> None:
        """A new lesson replaces an older one on the same topic."""
        with _LOCK:
            lessons = self.all()
            for text in texts:
                lessons = [lesson for lesson in lessons if not same_topic(lesson.text, text)]
                lessons.append(Lesson(self._store.digest(text)[:6], text, at))
            self.replace(lessons[-MAX_LESSONS:])

    def remove(self, texts: Sequence[str]) -> None:
        with _LOCK:
            self.replace([lesson for lesson in self.all() if lesson.text not in texts])

    def replace(self, lessons: list[Lesson]) -> None:
        self._store.save(self._name, msgspec.json.encode(_Document(1, lessons)))
