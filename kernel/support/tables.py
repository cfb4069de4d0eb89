"""Data tables, kept in TOML files beside the code that reads them."""

import re
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import msgspec

T = TypeVar("T")


def load_table(module_file: str, name: str, shape: type[T]) -> T:
    """Read the TOML file `name`, which lies beside `module_file`, into `shape`."""
    return msgspec.toml.decode((Path(module_file).parent / name).read_bytes(), type=shape)


class Table:
    """A table of regular expressions, each compiled on first use.

    `table["key"]` is one pattern made of the key's list of alternatives; `"a.b"` looks in a section.
    A line break in an alternative is only layout. `<name>` stands for that entry of the `words` section.
    """

    def __init__(self, module_file: str, name: str, flags: re.RegexFlag = re.NOFLAG, then: str = "") -> None:
        self._source = module_file, name
        self._flags = flags
        self._then = then  # What must follow every match.
        self._compiled: dict[str, re.Pattern[str]] = {}

    @cached_property
    def data(self) -> dict[str, Any]:
        return load_table(*self._source, dict[str, Any])

    def __getitem__(self, key: str) -> re.Pattern[str]:
        if key not in self._compiled:
            entry: Any = self.data
            for part in key.split("."):
                entry = entry[part]
            source = entry if isinstance(entry, str) else _either(entry)
            for name, words in self.data.get("words", {}).items():
                source = source.replace(f"<{name}>", f"(?:{words})")
            source = source.replace("\n", "")
            self._compiled[key] = re.compile(f"(?:{source}){self._then}", self._flags)
        return self._compiled[key]

    def label(self, section: str, *texts: str) -> str | None:
        """The first key of a section whose pattern is found in any of the texts."""
        keys = self.data[section]
        return next((key for key in keys if any(map(self[f"{section}.{key}"].search, texts))), None)


def _either(alternatives: list[str]) -> str:
    """Those that are anchored share one anchor, so that a search does not try each at every position."""
    anchored = "|".join(pattern[1:] for pattern in alternatives if pattern.startswith("^"))
    floating = [pattern for pattern in alternatives if not pattern.startswith("^")]
    return "|".join([f"^(?:{anchored})"] * bool(anchored) + floating)
