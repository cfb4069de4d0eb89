"""`jevk judge pull`."""

import sys

from jevk.hosts.bootstrap import open_kernel
from jevk.judges.doctor import registry_of
from jevk.judges.laya import KIND as LAYA
from jevk.judges.profiles import EMBEDDED
from jevk.kernel.judge import SelfChecking
from jevk.kernel.support.text import plain


def command() -> None:
    """Fetch the embedded judge's models (175 MB), and that of any other judge that runs in process.

    Run again, it checks the embedded judge's files and repairs them.
    """
    registry = registry_of(open_kernel())
    kinds = {name: settings.kind for name, settings in registry.site.config.judges.items()}
    for name in dict.fromkeys([*[EMBEDDED] * (EMBEDDED not in kinds.values()), *kinds]):
        entry = registry.entry(name)
        if entry.error and kinds.get(name) in (EMBEDDED, LAYA):
            raise entry.error
        if entry.download:
            folder = entry.download.pull(progress=sys.stderr.isatty())
            print(plain(f"The {name} judge is ready, in {folder}"))
            if (
                isinstance(entry.download, SelfChecking)
                and (found := entry.download.finding()).status != "ok"
            ):
                print(plain(found.detail), file=sys.stderr)
