"""What jevk asks of git."""

import os
from collections.abc import Mapping
from pathlib import Path

from jevk.kernel.config.site import workspace_of
from jevk.kernel.errors import InputError

# The user's diff settings must not change what is read, or start a program.
_DIFF = "diff --cached --no-color --no-ext-diff --no-textconv --no-relative -M -U0"
_PATHS = "--src-prefix=a/ --dst-prefix=b/ --"


def hooks_folder(env: Mapping[str, str]) -> Path:
    """git knows of `core.hooksPath` and of linked worktrees. With no git installed, it is the usual place."""
    if folder := _git("rev-parse --git-path hooks", env=env):
        return Path(folder).resolve()
    if not (usual := workspace_of("") / ".git").is_dir():
        raise InputError(f"{Path.cwd()} is not in a git repository.", "Run this inside one.")
    return usual / "hooks"


def staged() -> dict[str, str]:
    """The payload for `jevk hook git`."""
    paths = ["."]
    if _git("rev-parse -q --verify MERGE_HEAD"):
        # What a merge takes over unchanged was committed before, and is not this commit's doing.
        paths = _git("diff --cached --name-only -z MERGE_HEAD").split("\0")[:-1]
    return {
        "diff": _git(f"--literal-pathspecs -c core.quotePath=false {_DIFF} {_PATHS}", *paths)
        if paths
        else "",
        "branch": _git("symbolic-ref -q HEAD"),
        "head": _git("rev-parse -q --verify HEAD"),
    }


def _git(words: str, *paths: str, env: Mapping[str, str] = os.environ) -> str:
    """Its output; nothing if it fails."""
    import subprocess

    try:
        done = subprocess.run(["git", *words.split(), *paths], env=env, capture_output=True, check=True)
    except (OSError, subprocess.CalledProcessError):
        return ""
    return done.stdout.decode("utf-8", "replace").removesuffix("\n")
