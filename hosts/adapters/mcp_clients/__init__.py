"""Programs with no hooks, which reach jevk's tools over MCP. Their shapes are in clients.toml."""

from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

from msgspec import Struct

from jevk.hosts.install.entries import application_folder
from jevk.kernel.host import Host
from jevk.kernel.installation import Piece, Setting, Target
from jevk.kernel.plugins import hookimpl
from jevk.kernel.support.tables import load_table


class Shape(Struct, frozen=True, forbid_unknown_fields=True):
    title: str
    user: tuple[str, ...]
    project: str = ""
    key: str = "mcpServers"
    jsonc: bool = False


class Client(Host):
    tested = False
    shape: ClassVar[Shape]

    def present(self, target: Target) -> bool:
        return any(path.parent.is_dir() for path in self._candidates(target))

    def pieces(self, target: Target) -> Sequence[Piece]:
        if target.project:
            paths = [target.project / self.shape.project] if self.shape.project else []
        else:
            known = self._candidates(target)
            likeliest = min(known, key=lambda path: not path.parent.is_dir())
            paths = [path for path in known if path.exists()] or [likeliest]
        keys = (self.shape.key, "jevk")
        return [Setting(path, keys, target.server(), trailing_commas=self.shape.jsonc) for path in paths]

    def _candidates(self, target: Target) -> list[Path]:
        roots = {
            "~": target.home,
            "{config}": target.folder("XDG_CONFIG_HOME", ".config"),
            "{applications}": application_folder(target),
        }
        return [roots[root] / rest for root, rest in (path.split("/", 1) for path in self.shape.user)]


@hookimpl
def jevk_hosts() -> list[Host]:
    table = load_table(__file__, "clients.toml", dict[str, Shape])
    return [
        type("Client", (Client,), {"name": name, "title": shape.title, "shape": shape})()
        for name, shape in table.items()
    ]
