"""What `jevk install` and `jevk uninstall` share: choose the hosts, show the diff, ask, and report."""

import re
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from difflib import unified_diff
from pathlib import Path
from typing import Annotated

import typer

from jevk.hosts.bootstrap import installed_plugins
from jevk.hosts.cli.terminal import console
from jevk.hosts.install import installable, installer
from jevk.hosts.install.changes import Change, Installer
from jevk.kernel.errors import InputError, nearest
from jevk.kernel.support.secrets import redact
from jevk.kernel.support.text import plain

Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Show the diff, and change nothing.")]
Project = Annotated[bool, typer.Option("--project", help="This project's settings, in place of your own.")]

_WIDEST = 400  # A minified file is one line.


def select_installers(names: Sequence[str] | None, project: bool) -> list[Installer]:
    """With no names, every host that can be installed."""
    known = {host.name: installer(host, project) for host in installable(installed_plugins())}
    if not names:
        return list(known.values())
    wanted = [name.strip().lower().replace("_", "-").replace(" ", "-") for name in names]
    wanted = ["vscode" if name.startswith("copilot") else name for name in wanted]  # They share their files.
    for name in wanted:
        if name not in known:
            raise InputError(f"Unknown host {name[:60]!r}.", nearest(name[:60], known))
        if not known[name].host.pieces(known[name].target):
            scope, step = ("project", "Leave out --project.") if project else ("user", "Add --project.")
            raise InputError(f"{known[name].host.title} has no {scope} settings.", step)
    return [known[name] for name in dict.fromkeys(wanted)]


def run_installers(installers: Sequence[Installer], installing: bool, yes: bool, dry_run: bool) -> None:
    out = console()
    plans = [(each, [it for it in each.plan(installing) if it.needed]) for each in installers]
    for each, changes in plans:
        title = each.host.title
        if not changes:
            out.print(
                f"{title}: {'already installed' if installing else 'not installed'}; nothing to change."
            )
            continue
        if installing and each.target.project:
            _refuse_tracked(each.target.project, changes)
        out.print(title, style="bold")
        if installing and (warning := each.host.before_install(each.target)):
            out.print(plain(warning), style="yellow", soft_wrap=True)
        for line in (line for change in changes for line in _diff(change)):
            out.print(plain(line), style={"+": "green", "-": "red"}.get(line[0], "dim"), soft_wrap=True)
        if dry_run:
            continue
        if not (yes or sys.stdin.isatty()):
            raise InputError(
                "There is no terminal to ask on, so nothing was changed.", "Pass --yes to agree."
            )
        if yes or typer.confirm(f"Make these changes to {title}?"):
            each.apply(installing)
            out.print(f"{title}: {'installed' if installing else 'removed'}. Restart any open session.")
            for finding in each.host.diagnose(each.target) if installing else ():
                if finding.status != "ok":
                    out.print(
                        plain(f"{title}: {finding.detail}. {finding.fix}"), style="yellow", soft_wrap=True
                    )
    if dry_run:
        out.print("Dry run: nothing was changed.")


def _refuse_tracked(project: Path, changes: Sequence[Change]) -> None:
    """The entries hold this machine's paths. Once committed, they would be broken for everyone else."""
    for path in (change.path.resolve() for change in changes if change.before is not None):
        if not path.is_relative_to(project.resolve()):
            continue  # Such as the user's own file, in a dotfiles repository.
        command = ["git", "ls-files", "--error-unmatch", "--", path.name]
        with suppress(OSError):  # Without git, nothing is tracked.
            if subprocess.run(command, cwd=path.parent, capture_output=True).returncode == 0:
                raise InputError(
                    f"{path} is tracked by git, and jevk's entries hold paths of this machine.",
                    "It was not changed. Leave out --project.",
                )


def _diff(change: Change) -> Iterator[str]:
    """Settings hold keys, and the reader may be an agent: so no context lines, and secrets are masked."""
    verb = "create" if change.before is None else "delete" if change.after is None else "change"
    yield f"{verb} {change.path}" + f" -> {change.path.resolve()}" * change.path.is_symlink()
    if change.moved_to:
        yield f"the previous file {'waits at' if change.after else 'returns from'} {change.moved_to}"
    if not change.whole:
        old, new = ((text or b"").decode("utf-8-sig").splitlines() for text in (change.before, change.after))
        # difflib is slow on a long file, so it gets only the part that differs.
        start = _common_lines(old, new)
        end = _common_lines(old[start:][::-1], new[start:][::-1])
        lines = unified_diff(old[start : len(old) - end], new[start : len(new) - end], n=0, lineterm="")
        for line in list(lines)[2:]:
            if hunk := re.match(r"@@ \S+ \+(\d+)", line):
                line = f"@@ line {start + int(hunk[1])}"
            masked = redact(line[: _WIDEST * 4])
            yield masked[:_WIDEST] + "…" * (len(masked) > _WIDEST)


def _common_lines(old: Sequence[str], new: Sequence[str]) -> int:
    pairs = enumerate(zip(old, new, strict=False))
    return next((index for index, (was, now) in pairs if was != now), min(len(old), len(new)))
