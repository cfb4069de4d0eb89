"""`jevk judge pull`."""

import sys

from jevk.hosts.bootstrap import open_kernel
from jevk.judges.embedded.judge import Embedded
from jevk.judges.profiles import EMBEDDED
from jevk.kernel.settings import JudgeSettings
from jevk.kernel.support.text import plain


def command() -> None:
    """Fetch the embedded model (150 MB) and prepare it. Run again, it checks the files and repairs them."""
    site = open_kernel().site
    configured = {
        name: settings for name, settings in site.config.judges.items() if settings.kind == EMBEDDED
    }
    for name, settings in (configured or {EMBEDDED: JudgeSettings(kind=EMBEDDED)}).items():
        folder = Embedded(name, settings, site).pull(progress=sys.stderr.isatty())
        print(plain(f"The {name} judge is ready, in {folder}"))
