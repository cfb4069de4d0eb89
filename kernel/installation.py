"""An installation as data: what a host adapter wants in which of the host's files."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct


class Target(Struct, frozen=True, kw_only=True):
    home: Path  # The user's home folder.
    env: Mapping[str, str]
    project: Path | None = None  # Set for project scope.
    launcher: tuple[str, ...]  # The fast way to say `jevk hook`; the host's name comes next.
    jevk: tuple[str, ...]  # `jevk` itself, by absolute path.


class Setting(Struct, frozen=True):
    """A value in a JSON, JSONC, TOML or YAML file that the user and other tools also edit."""

    path: Path
    keys: tuple[str, ...]
    value: Any
    member: bool = False  # The keys lead to a list, and the value is one of its members.


class File(Struct, frozen=True):
    """A whole file that is ours."""

    path: Path
    text: str


Piece = Setting | File


class Finding(Struct, frozen=True):
    """One line of `jevk doctor`."""

    topic: str
    status: Literal["ok", "warning", "broken"]
    detail: str
    fix: str = ""
