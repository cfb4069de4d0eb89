"""What an adapter remembers from one hook to the next."""

from collections import OrderedDict
from contextlib import suppress
from typing import TypeVar

K = TypeVar("K")
V = TypeVar("V")
_CAPACITY = 256


class Recent(OrderedDict[K, V]):
    """A dict that forgets its oldest entry when it is full."""

    def __setitem__(self, key: K, value: V) -> None:
        with suppress(KeyError):  # Another thread may be doing the same.
            if self.pop(key, None) is None and len(self) >= _CAPACITY:
                self.popitem(last=False)
        super().__setitem__(key, value)
