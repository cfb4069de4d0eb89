"""The content store, as a point sees it."""

import re
from collections.abc import Callable
from typing import Protocol

from jevk.kernel.errors import InputError

_RANGE = re.compile(r"L?(?P<first>\d{0,9})\s*(?:(?P<to>[-:–]|\.\.)\s*L?(?P<last>\d{0,9}))?")


class Store(Protocol):
    """Owner-only and bounded. A method that cannot do its job raises StoreError."""

    def digest(self, text: str) -> str:
        """A short keyed digest, which the ledger may hold. It is also the id that `keep` gives."""
        ...

    def keep(self, text: str) -> str:
        """Store an original for `jevk recall`, and give its id. Call this before dropping any of it.

        An original is never evicted, so this raises when the store is full.
        """
        ...

    def keep_subject(self, text: str) -> str:
        """Store what a verdict was about, redacted, and give its id. It may be evicted to make room."""
        ...

    def recall(self, original: str) -> str: ...

    def load(self, name: str) -> bytes | None:
        """A small document that a point saved earlier. Documents do not expire."""
        ...

    def save(self, name: str, data: bytes) -> None: ...


class DryRunStore:
    """A store for verdicts that are not acted on: it gives the same ids and writes nothing."""

    def __init__(self, store: Store) -> None:
        self.digest, self.recall, self.load = store.digest, store.recall, store.load

    def keep(self, text: str) -> str:
        return self.digest(text)

    def keep_subject(self, text: str) -> str:
        return self.digest(text)

    def save(self, name: str, data: bytes) -> None:
        pass


class TrackingStore:
    """A store that reports the id of each original, so that the conversation can keep it alive."""

    def __init__(self, store: Store, on_keep: Callable[[str], None]) -> None:
        self.digest, self.recall, self.load, self.save = store.digest, store.recall, store.load, store.save
        self.keep_subject, self._keep, self._on_keep = store.keep_subject, store.keep, on_keep

    def keep(self, text: str) -> str:
        self._on_keep(original := self._keep(text))
        return original


def lines_of(text: str, ranges: str) -> str:
    """The lines named by `40-90`, `40-` or `7,12-15`, counted from 1 as markers count them."""
    lines = text.split("\n")
    return "\n".join(line for first, last in spans(ranges, len(lines)) for line in lines[first - 1 : last])


def spans(ranges: str, total: int) -> list[tuple[int, int]]:
    """The first and last line of each range."""
    chosen = []
    for part in ranges.split(","):
        found = _RANGE.fullmatch(part.strip())
        if not found or not (found["first"] or found["last"]):
            raise InputError(f"{part[:40]!r} is not a range of lines.", "Write it like 40-90, 40- or 7.")
        first = int(found["first"] or 1)
        last = min(total, int(found["last"] or (total if found["to"] else first)))
        if not 1 <= first <= last:
            raise InputError(f"There are no lines {part.strip()}.", f"The original has lines 1-{total}.")
        chosen.append((first, last))
    return chosen
