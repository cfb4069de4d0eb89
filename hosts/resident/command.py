"""The command that installers register for a hook."""

import shlex
import sys
from pathlib import Path

from jevk.kernel.installation import Target


def launcher() -> tuple[str, ...]:
    """Python exits 2, which hosts read as "block", when a script is missing, but 1 when an import is.

    Importing the launcher also lets Python use its cached bytecode.
    """
    folder = str(Path(__file__).parent)
    code = f"import sys;sys.path.append({_quoted(folder)});import launcher as jevk;jevk.main(sys.argv[1:])"
    return (sys.executable, "-I", "-S", "-c", code)


def shell_line(target: Target, *arguments: str) -> str:
    return shlex.join([*target.launcher, *arguments])


def _quoted(text: str) -> str:
    """A Python literal in double quotes, which the shell's single quotes can hold unchanged."""
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'
