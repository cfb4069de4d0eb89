"""Run git so that it only reads: no lock, no network, and no program from the user's git config."""

import os
import select
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from functools import lru_cache

from jevk.kernel.support.files import stamp
from jevk.ledger.workspace.cache import Cache

_PASSED_ON = ("PATH", "HOME", "XDG_CONFIG_HOME", "DEVELOPER_DIR", "GIT_CONFIG", "GIT_EXEC_PATH")
_FIXED = {"GIT_OPTIONAL_LOCKS": "0", "GIT_LITERAL_PATHSPECS": "1", "GIT_NO_LAZY_FETCH": "1", "LC_ALL": "C"}
# An empty `core.fsmonitor` is off in every version. Before 2.35, "false" named a program.
_SETTINGS = ("core.fsmonitor=", "core.hooksPath=/dev/null", "protocol.allow=never", "gc.auto=0")
COMMAND_SECONDS = 4.0
_CONFIG_SECONDS = 300  # How long a change to the system's config, or to an included file, may go unseen.

_filter_options: Cache[object, list[str]] = Cache(32)


class GitError(Exception):
    """Git is missing, failed, or ran out of time."""


class GitTimeout(GitError):
    pass


class Git:
    def __init__(self, folder: str, env: Mapping[str, str], deadline: float, patient: bool = False) -> None:
        """Unless it is `patient`, one command may not use up all the time until the deadline."""
        self.folder = folder
        self._patient = patient
        self._deadline = deadline
        self._env = {name: value for name, value in env.items() if name.startswith(_PASSED_ON)} | _FIXED
        # A broken `.git` must not lead git to a repository further up.
        self._env["GIT_CEILING_DIRECTORIES"] = os.path.dirname(folder)

    def stream(self, *arguments: str, stdin: bytes | int = b"", ok: Sequence[int] = (0,)) -> Iterator[bytes]:
        """The output in pieces, so that a large repository costs no memory. `stdin` may be an open file."""
        program = _program(self._env.get("PATH", os.defpath))
        command = [program, "-C", self.folder, *_options(_SETTINGS), *arguments]
        deadline = (
            self._deadline if self._patient else min(self._deadline, time.monotonic() + COMMAND_SECONDS)
        )
        with ExitStack() as stack:
            try:
                if isinstance(stdin, bytes):
                    stdin = _as_file(stdin, stack) if stdin else subprocess.DEVNULL
                process = subprocess.Popen(
                    command, stdin=stdin, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, env=self._env
                )
            except (OSError, ValueError) as error:
                raise GitError("git could not be started") from error
            stack.enter_context(process)
            stack.callback(process.kill)
            assert process.stdout
            output = select.poll()
            output.register(process.stdout)
            while True:
                left = deadline - time.monotonic()
                if left <= 0 or not output.poll(left * 1000):
                    raise GitTimeout("git did not answer in time")
                if not (piece := os.read(process.stdout.fileno(), 1 << 16)):
                    break
                yield piece
            if process.wait() not in ok:
                raise GitError("git reported an error")

    def text(self, *arguments: str, stdin: bytes | int = b"", ok: Sequence[int] = (0,)) -> str:
        return os.fsdecode(b"".join(self.stream(*arguments, stdin=stdin, ok=ok))).rstrip("\n")

    def blocks(self, *arguments: str) -> Iterator[str]:
        """The output of a `-z` command, in blocks of whole records."""
        rest = b""
        for piece in self.stream(*arguments):
            whole, end, rest = (rest + piece).rpartition(b"\0")
            if end:
                yield os.fsdecode(whole)

    def records(self, *arguments: str) -> Iterator[str]:
        for block in self.blocks(*arguments):
            yield from block.split("\0")

    def without_filters(self, config: str) -> list[str]:
        """Options for `git status`, which would run the clean filter on each file whose time has changed."""
        home = self._env.get("HOME", "")
        users = f"{home}/.gitconfig", f"{self._env.get('XDG_CONFIG_HOME') or f'{home}/.config'}/git/config"
        key = (self.folder, *map(stamp, (config, *users)), time.monotonic() // _CONFIG_SECONDS)
        if (options := _filter_options.get(key)) is None:
            names = self.text("config", "-z", "--name-only", "--get-regexp", r"^filter\.", ok=(0, 1))
            drivers = {name.rpartition(".")[0] for name in names.split("\0") if name}
            off = [
                f"{driver}.{part}" for driver in drivers for part in ("clean=", "process=", "required=false")
            ]
            options = _filter_options.put(key, _options(off))
        return options


def _options(settings: Sequence[str]) -> list[str]:
    return [word for setting in settings for word in ("-c", setting)]


@lru_cache(maxsize=8)
def _program(search_path: str) -> str:
    """A relative entry of PATH would let the workspace supply its own `git`."""
    found = shutil.which("git", path=os.pathsep.join(filter(os.path.isabs, search_path.split(os.pathsep))))
    if not found:
        raise GitError("git is not on the PATH")
    return found


def _as_file(data: bytes, stack: ExitStack) -> int:
    """A pipe could fill up while git waits for us to read."""
    file = stack.enter_context(tempfile.TemporaryFile(buffering=0))  # noqa: SIM115
    file.write(data)
    file.seek(0)
    return file.fileno()
