"""What `jevk doctor` says of the saves behind `jevk undo`."""

import os
import shutil
import tempfile
from collections.abc import Iterator

from jevk.kernel.core import Kernel
from jevk.kernel.installation import Finding
from jevk.kernel.support.files import private_folder
from jevk.kernel.support.text import counted
from jevk.ledger.workspace.paths import is_wide, root_of
from jevk.ledger.workspace.records import names
from jevk.ledger.workspace.retention import used_bytes
from jevk.ledger.workspace.snapshot import Scope
from jevk.ledger.workspace.store import SaveStore

_TOPIC = "undo"
_SHOWN = 3


def findings(kernel: Kernel) -> Iterator[Finding]:
    site = kernel.site
    store = SaveStore(site, dry_run=True)
    folder = store.records.folder
    try:
        with tempfile.TemporaryFile(dir=private_folder(folder), buffering=0) as file:
            file.write(bytes(4096))
    except OSError as error:
        fix = f"Free some space, or make {folder} a folder you can write to."
        yield Finding(_TOPIC, "broken", f"nothing can be saved: {folder}: {error.strerror}", fix)
        return
    used, calls = used_bytes(store.records) / 1e6, len(names(store.records.calls))
    yield Finding(
        _TOPIC, "ok", f"{counted(calls, 'call')} saved, in {used:,.0f} of {site.config.undo.megabytes:,} MB"
    )
    cwd = os.path.realpath(site.workspace)
    root = root_of(cwd, site.env)
    if is_wide(root, site.env):
        return
    if os.path.lexists(f"{root}/.git") and not shutil.which("git", path=site.env.get("PATH")):
        detail = "git is not on the PATH, so committed files cannot be told from unsaved work"
        yield Finding(_TOPIC, "warning", detail, "Install git.")
    if skipped := store.snapshot(Scope(cwd, root, (), True)).unsaved(named=False):
        listed = ", ".join(f"{os.path.relpath(each.path, root)} ({each.why})" for each in skipped[:_SHOWN])
        more = f" and {len(skipped) - _SHOWN:,} more" if len(skipped) > _SHOWN else ""
        yield Finding(
            _TOPIC,
            "warning",
            f"not saved before a script runs: {listed}{more}",
            "Keep your own backup of these.",
        )
