"""Change one setting in `config.yaml`."""

import json
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from jevk.kernel.errors import ConfigError, InputError
from jevk.kernel.point import Points
from jevk.kernel.support.editing.document import Document
from jevk.kernel.support.files import private_folder, write_atomically
from jevk.kernel.support.locks import locked
from jevk.kernel.support.validation import read_yaml


def set_option(path: Path, keys: Sequence[str], value: Any, points: Points | None = None) -> None:
    """Set the value at `keys`, making the file and any missing sections. None means the default.

    With `points`, a point's section is also found under any of its aliases.
    """
    value = json.loads(json.dumps(value))  # Plain lists and strings.
    with locked(private_folder(path.parent)):  # The resident may demote while the user promotes.
        exists = os.path.lexists(path)
        settings = read_yaml(path) if exists else None
        if not isinstance(settings, dict | None):
            raise ConfigError(f"{path}: expected `key: value` settings.", "Correct the YAML.")
        written = _as_written(settings, keys, points)
        expected = _with(settings, written, value)
        document = Document.read(path)
        # Edit from the first key that holds no section: `point: active` may have to become one.
        place, section = [], expected
        for key in written:
            place.append(key)
            section = section[key]
            if not isinstance(document.get(tuple(place)), dict):
                break
        document.put(tuple(place), section)
        if not _holds(document.content, expected):
            raise ConfigError(
                f"{path}: {'.'.join(keys)} cannot be changed without changing other settings.",
                f"Set it to {json.dumps(value)} by hand.",
            )
        write_atomically(path, document.content, path.stat().st_mode & 0o777 if exists else 0o600)


def _as_written(settings: Any, keys: Sequence[str], points: Points | None) -> list[str]:
    """The keys in the file's own spelling. Of two spellings the loader takes the last."""

    def usual(key: str, under: Sequence[str]) -> str:
        if points and list(under) == ["points"]:
            with suppress(InputError):
                return points.find(key).name
        if list(under) == ["judges"]:  # A judge's name is the user's own word.
            return key
        return re.sub("[-.]", "_", key.strip().lower())

    spelt = []
    for depth, key in enumerate(keys):
        section = settings if isinstance(settings, dict) else {}
        same = [name for name in section if usual(str(name), keys[:depth]) == usual(key, keys[:depth])]
        spelt.append(str(same[-1]) if same else key)
        settings = section.get(spelt[-1])
    return spelt


def _with(settings: Any, keys: Sequence[str], value: Any) -> Any:
    if not keys:
        return value
    # `point: active` is short for `point: {mode: active}`.
    if isinstance(settings, str) and list(keys) == ["mode"] and value is not None:
        return value
    section = {"mode": settings} if isinstance(settings, str) else settings
    section = section if isinstance(section, dict) else {}
    return section | {keys[0]: _with(section.get(keys[0]), keys[1:], value)}


def _holds(content: bytes, settings: Any) -> bool:
    """Unlike the editor, the loader follows aliases, so it sees a change that leaks through one."""
    with suppress(YAMLError):
        return bool(YAML(typ="safe", pure=True).load(content) == settings)
    return False
