"""Questions that jevk asks git about a repository's hooks."""

import os
from collections.abc import Mapping
from pathlib import Path

from jevk.kernel.config.site import workspace_of
from jevk.kernel.errors import InputError


def hooks_folder(env: Mapping[str, str]) -> Path:
    """Follows `core.hooksPath` and linked worktrees. With no git installed, it is `.git/hooks`."""
    if folder := git("rev-parse", "--git-path", "hooks", env=env):
        return Path(folder).resolve()
    if not (usual := workspace_of("") / ".git").is_dir():
        raise InputError(f"{Path.cwd()} is not in a git repository.", "Run this inside one.")
    return usual / "hooks"


def is_tracked(folder: Path, env: Mapping[str, str]) -> bool:
    """Would a new or changed pre-commit hook in this folder show up beside tracked files?"""
    inside = ("-C", str(folder))
    if git(*inside, "rev-parse", "--is-inside-work-tree", env=env) != "true":
        return False
    return bool(git(*inside, "ls-files", env=env)) and not git(*inside, "check-ignore", "pre-commit", env=env)


def shared_scope(env: Mapping[str, str]) -> str:
    """`global` or `system` if a setting of that scope gives every repository the same hooks folder."""
    scope, _, path = git("config", "--show-scope", "--path", "core.hooksPath", env=env).partition("\t")
    return scope if scope in ("global", "system") and Path(path).is_absolute() else ""


def git(*arguments: str, env: Mapping[str, str] = os.environ) -> str:
    """git's output, or nothing if it fails."""
    import subprocess

    try:
        done = subprocess.run(["git", *arguments], env=env, capture_output=True, check=True)
    except (OSError, subprocess.CalledProcessError):
        return ""
    return os.fsdecode(done.stdout).removesuffix("\n")
