"""The content store, as a point sees it."""

from typing import Protocol


class Store(Protocol):
    """Owner-only and bounded. A method that cannot do its job raises StoreError."""

    def digest(self, text: str) -> str:
        """A short keyed digest, which the ledger may hold. It is also the id that `keep` gives."""
        ...

    def keep(self, text: str) -> str:
        """Store an original for `jevk recall`, and give its id. Call this before dropping any of it."""
        ...

    def recall(self, original: str) -> str: ...

    def load(self, name: str) -> bytes | None:
        """A small document that a point saved earlier. Documents do not expire."""
        ...

    def save(self, name: str, data: bytes) -> None: ...


class Unwritten:
    """A store for verdicts that are not acted on: it gives the same ids and writes nothing."""

    def __init__(self, store: Store) -> None:
        self.digest, self.recall, self.load = store.digest, store.recall, store.load

    def keep(self, text: str) -> str:
        return self.digest(text)

    def save(self, name: str, data: bytes) -> None:
        pass
