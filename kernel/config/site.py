"""Where a decision is made: jevk's folders, the workspace, the caller's variables and the config."""

import os
import sys
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct

from jevk.kernel.errors import ConfigError
from jevk.kernel.settings import Config, Options
from jevk.kernel.support.files import user_folder

PROJECT_FOLDER = ".jevk"
SYSTEM_POLICY = Path(
    "/Library/Application Support" if sys.platform == "darwin" else "/etc", "jevk/policy.yaml"
)

Owner = Literal["user", "project", "organisation"]


class Home(Struct, frozen=True):
    settings: Path  # config.yaml, keys, consent and the user's recipes.
    state: Path  # All that `jevk ledger purge` removes lies below this.

    @classmethod
    def of(cls, env: Mapping[str, str], cwd: str = "") -> "Home":
        if folder := env.get("JEVK_HOME"):
            path = Path(cwd, Path(folder).expanduser()).absolute()
            return cls(path, path)

        def usual(variable: str, linux: str) -> Path:
            default = "Library/Application Support" if sys.platform == "darwin" else linux
            return user_folder(env, variable, default) / "jevk"

        return cls(usual("XDG_CONFIG_HOME", ".config"), usual("XDG_STATE_HOME", ".local/state"))

    @property
    def config(self) -> Path:
        return self.settings / "config.yaml"

    @property
    def trust(self) -> Path:
        return self.settings / "trust.json"

    @property
    def ledger(self) -> Path:
        return self.state / "ledger"

    @property
    def store(self) -> Path:
        """The only folder that holds content."""
        return self.state / "store"


class Layer(Struct, frozen=True, kw_only=True):
    """One config file."""

    owner: Owner
    path: Path
    settings: dict[str, Any]  # What counts of it.
    error: ConfigError | None = None
    unread: frozenset[str] = frozenset()  # Of a broken file: the points whose rules may be incomplete.
    refusals: tuple[ConfigError, ...] = ()
    proposed: dict[str, list[str]] = {}  # A project's `allow` rules, by point.
    digest: str = ""  # Of a file that proposes any.
    trusted: bool = False


class Allowed(Struct, frozen=True):
    """A rule that `jevk allow` added."""

    id: str  # The keyed digest of its whole text.
    point: str
    text: str  # Redacted, and only for showing.


class Site(Struct, frozen=True, kw_only=True):
    home: Home
    workspace: Path
    env: Mapping[str, str]
    config: Config
    options: Mapping[str, Options]  # By point name, with every layer applied and the mode settled.
    layers: tuple[Layer, ...] = ()
    pinned: frozenset[str] = frozenset()  # The points that an organisation's file keeps active.
    allowed: Mapping[str, Allowed] = {}  # By id.
    errors: tuple[ConfigError, ...] = ()  # Layers that could not be read, and were left out.
    refusals: tuple[ConfigError, ...] = ()  # Settings that a project or an organisation may not make.

    @property
    def keeps_subjects(self) -> bool:
        """A config that cannot be read may be the one that says `subjects: false`."""
        return self.config.store.subjects and not self.errors

    def relative(self, folder: str) -> str:
        """A folder as seen from the workspace, if it lies in it."""
        path = Path(os.path.normpath(self.workspace / folder))
        return str(path.relative_to(self.workspace) if path.is_relative_to(self.workspace) else path)


def workspace_of(cwd: str) -> Path:
    """The nearest folder at or above `cwd` that is a repository or has jevk settings; else `cwd`."""
    for folder in _upwards(cwd if cwd.startswith("/") else str(Path(cwd).absolute())):
        if os.path.lexists(f"{folder}/.git") or os.path.lexists(f"{folder}/{PROJECT_FOLDER}/config.yaml"):
            return folder
    return Path(cwd).absolute()


@lru_cache(maxsize=64)
def _upwards(cwd: str) -> tuple[Path, ...]:
    return (Path(cwd), *Path(cwd).parents)


def project_config(workspace: Path) -> Path:
    return workspace / PROJECT_FOLDER / "config.yaml"


def organisation_policy(named: str, workspace: Path) -> Path:
    """`named` is the value of JEVK_POLICY."""
    return workspace / os.path.expanduser(named) if named else SYSTEM_POLICY  # noqa: PTH111  (never raises)
