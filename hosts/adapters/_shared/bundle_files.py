"""A bundle's files, as `jevk install` writes them."""

import json
from pathlib import Path

from jevk.hosts.resident import launcher
from jevk.kernel.installation import File, Target

PACKAGE = Path(__file__).parents[2] / "bundle" / "package"


def bundle_files(target: Target, source: Path, folder: Path, *names: str) -> list[File]:
    """Copies, because a host fails to start when a plugin's path has gone with jevk's environment."""
    paths = {"v": 1, "origin": launcher.__file__, "launcher": target.launcher, "jevk": target.jevk}
    return [
        *(File(folder / name, (source / name).read_text("utf-8")) for name in names),
        File(folder / "installation.json", json.dumps(paths, indent=2, ensure_ascii=False) + "\n"),
    ]
