"""What the user has agreed to in each workspace: a project file's `allow` rules, and `jevk allow` rules.

It is kept with the user's settings, never in the workspace.
"""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from jevk.kernel.config.site import Allowed, Home
from jevk.kernel.errors import ConfigError, InputError
from jevk.kernel.support.files import private_folder, write_atomically
from jevk.kernel.support.locks import locked
from jevk.kernel.support.validation import convert, read_json


class Trust(Struct, frozen=True, omit_defaults=True):
    project: str = ""  # The digest of the project's file at the time that the user trusted it.
    allowed: tuple[Allowed, ...] = ()


class _File(Struct):
    version: Literal[1]
    workspaces: dict[str, Trust]  # By real path.


def trust_in(home: Home, workspace: Path) -> Trust:
    return _read(home.trust).workspaces.get(os.path.realpath(workspace), Trust())


def change_trust(home: Home, workspace: Path, change: Callable[[Trust], Trust]) -> None:
    with locked(private_folder(home.settings)):
        file, name = _read(home.trust), os.path.realpath(workspace)
        if (trust := change(file.workspaces.pop(name, Trust()))) != Trust():
            file.workspaces[name] = trust
        write_atomically(home.trust, msgspec.json.format(msgspec.json.encode(file)) + b"\n")


def _read(path: Path) -> _File:
    try:
        return convert(read_json(path.read_bytes()), _File) if os.path.lexists(path) else _File(1, {})
    except (InputError, OSError) as error:
        cause = error.message if isinstance(error, InputError) else f"{error.strerror}."
        raise ConfigError(f"{path}: {cause}", "Correct or delete it, or upgrade jevk.") from None
