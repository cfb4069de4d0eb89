"""An installation as data: what a host adapter wants in which of the host's files."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct

from jevk.kernel.events import Event
from jevk.kernel.support.files import user_folder


class Target(Struct, frozen=True, kw_only=True):
    home: Path  # The user's home folder.
    env: Mapping[str, str]
    project: Path | None = None  # Set for project scope.
    launcher: tuple[str, ...]  # The fast way to say `jevk hook`; the host's name comes next.
    jevk: tuple[str, ...]  # `jevk` itself, by absolute path.
    # For ToolCall and ToolResult: the tools that the installed points listen to, as glob patterns.
    tools: Mapping[type[Event], tuple[str, ...]] = {}

    def folder(self, variable: str, default: str) -> Path:
        """A host's folder: where its variable points, else this one in the user's home."""
        return user_folder(self.env, variable, default)

    def server(self, **more: Any) -> dict[str, Any]:
        """The usual entry for an MCP server."""
        return {"command": self.jevk[0], "args": [*self.jevk[1:], "mcp"], **more}


class Setting(Struct, frozen=True):
    """A value in a JSON, JSONC, TOML or YAML file that the user and other tools also edit.

    One with "jevk" among its keys is ours whatever it holds. Any other is ours while it holds this value.
    """

    path: Path
    keys: tuple[str, ...]
    value: Any
    member: bool = False  # The keys lead to a list, and the value is one of its members.
    mark: str = ""  # A regex for text that only our member holds, wherever jevk was installed.
    shared: bool = False  # The file needs it, whoever writes there: set if absent, and left for others.
    trailing_commas: bool = False  # The host takes them, though the file is not named .jsonc.


class File(Struct, frozen=True):
    """A whole file that is ours. Another's file in its place is never overwritten.

    It is known by "jevk" in its name or its folder's, or by its first line that names jevk.
    """

    path: Path
    text: str
    executable: bool = False
    displaces: Path | None = None  # Another's file in its place is moved here, and later moved back.


Piece = Setting | File


class Finding(Struct, frozen=True):
    """One line of `jevk doctor`."""

    topic: str
    status: Literal["ok", "warning", "broken"]
    detail: str
    fix: str = ""
