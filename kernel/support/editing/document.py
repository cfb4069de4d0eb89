"""A settings file being edited. Each edit is read back and checked, so a mistake cannot damage the file."""

import copy
import json
from pathlib import Path
from typing import Any

from jevk.kernel.errors import ConfigError
from jevk.kernel.support.editing.splice import GONE
from jevk.kernel.support.editing.syntax import Json, Keys, Syntax, Toml, Yaml
from jevk.kernel.support.files import read_if_present


class Document:
    def __init__(self, path: Path, content: bytes, trailing_commas: bool = False) -> None:
        self._path = path
        others: dict[str, Syntax] = {".toml": Toml(), ".yaml": Yaml(), ".yml": Yaml()}
        self._syntax = others.get(path.suffix, Json(trailing_commas or path.suffix == ".jsonc"))
        try:
            self._encoding = json.detect_encoding(content)  # It knows byte order marks.
            if not isinstance(self._syntax, Yaml) and not self._encoding.startswith("utf-8"):
                self._encoding = "utf-8"  # Hosts read nothing else, so this fails below.
            text = content.decode(self._encoding)
            self._newline = "\r\n" if text.count("\n") == text.count("\r\n") > 0 else "\n"
            self._text = text.replace(self._newline, "\n")
            self._data = self._syntax.read(self._text)
        except UnicodeDecodeError:
            raise ConfigError(f"{path} is not UTF-8.", "Save it as UTF-8, and try again.") from None
        except (ValueError, RecursionError) as error:
            raise ConfigError(
                f"{path} does not parse: {error}.", "Nothing was changed. Mend the file, and try again."
            ) from None

    @classmethod
    def read(cls, path: Path, trailing_commas: bool = False) -> "Document":
        """A missing file is an empty document."""
        return cls(path, read_if_present(path) or b"", trailing_commas)

    @property
    def content(self) -> bytes:
        return self._text.replace("\n", self._newline).encode(self._encoding, errors="backslashreplace")

    def get(self, keys: Keys) -> Any:
        """GONE where there is no such entry."""
        value = self._data
        for key in keys:
            known = range(len(value)) if isinstance(value, list) else value if isinstance(value, dict) else ()
            if key not in known:
                return GONE
            value = value[key]
        return value

    def put(self, keys: Keys, value: Any) -> None:
        """Set an entry, and make what is missing on the way to it. GONE removes it."""
        if self.get(keys) == value:
            return
        parent, key = self.get(keys[:-1]), keys[-1]
        fresh: Any = {key: value} if isinstance(key, str) else [value]
        if (parent is GONE or parent is None) and len(keys) > 1:
            self.put(keys[:-1], fresh)
        elif parent is None:
            self._edit(keys, value, fresh)
        elif isinstance(parent, type(fresh)):
            self._edit(keys, value, _with_value(self._data, keys, value))
        else:
            place = ".".join(map(str, keys[:-1])) or "the top level"
            wanted = "a mapping" if isinstance(key, str) else "a list"
            raise ConfigError(f"{self._path}: {place} is not {wanted}.", "Nothing was changed.")

    def _edit(self, keys: Keys, value: Any, expected: Any) -> None:
        try:
            text = self._syntax.edit(self._text, keys[:-1], keys[-1], value)
            data = self._syntax.read(text)
        except ValueError:
            text, data = "", GONE
        if data != expected and _pruned(data) != _pruned(expected):
            raise ConfigError(
                f"{self._path}: cannot edit {'.'.join(map(str, keys))} without disturbing the rest.",
                "Nothing was changed. Write that part in a plainer form, and try again.",
            )
        self._text, self._data = text, data


def _pruned(data: Any) -> Any:
    """Without empty collections, which YAML writes as nothing and TOML may not write at all."""
    if isinstance(data, dict):
        return {key: kept for key, value in data.items() if (kept := _pruned(value)) is not None} or None
    if isinstance(data, list):
        return [_pruned(value) for value in data] or None
    return data


def _with_value(data: Any, keys: Keys, value: Any) -> Any:
    data, key = copy.copy(data), keys[0]
    if len(keys) > 1:
        data[key] = _with_value(data[key], keys[1:], value)
    elif value is GONE:
        del data[key]
    elif key == len(data):
        data.append(value)
    else:
        data[key] = value
    return data
