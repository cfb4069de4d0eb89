"""Commands that send files away: uploads of credentials, and copies over another machine's files."""

import posixpath
import re
from collections.abc import Iterator

from jevk.kernel.support.secrets import is_credentials_file
from jevk.points._shared.shell import Command
from jevk.points._shared.shell.options import flags_of, operands_of
from jevk.points.risk.readers.loss import LOOPBACK, PRODUCTION, Loss
from jevk.points.risk.readers.paths import Tree, begins, looks

_COPIERS = re.compile(
    r"(scp|rsync|pscp|rclone (copy|copyto)|(aws s3|gsutil( -m)?|gcloud storage|mc|kubectl) cp) "
)
_SENDERS = re.compile(
    r"(curl|wget|https?|xh|nc|ncat|socat|mail|sendmail|pastebinit|Invoke-(RestMethod|WebRequest)"
    r"|gh (gist create|release upload|(issue|pr) (create|comment))|glab snippet create"
    r"|az storage blob upload) "
)
_SENDS_FILE = ("-T", "--upload-file", "--post-file", "--body-file", "-InFile", "--file")
_VALUED = ("-i", "-P", "-o", "-F", "-J", "-e", "-n", "-c", "--exclude", "--include", "--rsh", "--profile")
_CAREFUL = ("-n", "-b", "--backup", "--ignore-existing", "--no-clobber", "--list-only")
_REMOTE = re.compile(r"(?:[^/@:\s]+@)?([^/:\s]{2,}):(.*)")


def losses(command: Command, tree: Tree) -> Iterator[Loss]:
    line = command.line[:200]
    if _COPIERS.match(line):
        yield from _copied(command, tree)
    elif _SENDERS.match(line):
        hosts = [word for word in command.args if "://" in word] or command.args
        if not any(map(LOOPBACK.search, hosts)):
            yield from uploads(command, _sent(command))


def _sent(command: Command) -> list[str]:
    names = [command.reads]
    for before, word in zip(command.argv, command.args, strict=False):
        option, _, value = word.partition("=")
        if before in _SENDS_FILE or (
            command.program in ("gh", "glab", "pastebinit")
            and " " not in word
            and before not in ("-b", "--body", "-t", "--title")
        ):
            names.append(word)
        elif option in _SENDS_FILE:
            names.append(value)
        elif before not in ("-H", "--header"):
            names += re.findall(r"(?:^(?:-\w)?|=|^\w+)[@<]([^;\s]+)", word)
            names += re.findall(
                r"\$\((?:cat |base64 (?:-\S+ )*|< ?)([^\s)|]+)", word if before != "-u" else ""
            )
    feeders = list(command.upstream())
    if all(each.program in ("cat", "base64", "gzip", "tar", "zip", "Get-Content") for each in feeders):
        names += [word for each in feeders for word in each.args]
    return names


def uploads(command: Command, names: list[str]) -> Iterator[Loss]:
    paths = [
        name for name in names if len(name) < 500 and "://" not in name and " " not in name.rpartition("/")[2]
    ]
    if secret := tuple(path for path in paths if is_credentials_file(path) or looks("key-stores", path)):
        yield Loss("upload-credentials", "upload", command, secret)


def _copied(command: Command, tree: Tree) -> Iterator[Loss]:
    *sources, destination = operands_of(command.args, _VALUED) or [""]
    remote = _REMOTE.fullmatch(destination)
    if not remote or not sources or LOOPBACK.match(remote[1]):
        return
    if secret := list(uploads(command, [name for name in sources if not _REMOTE.fullmatch(name)])):
        yield from secret
        return
    path = remote[2][:500]
    if path.endswith("/") or path in ("", "~", "."):
        path += "/" * (not path.endswith("/")) + posixpath.basename(sources[-1])[:255]
    flags = flags_of(command.args)
    careful = command.program == "rsync" and not flags.isdisjoint(_CAREFUL)
    mirrors = any(flag.startswith("--del") for flag in flags)  # Already reported as a removal.
    if careful or mirrors or begins("temporary", f"{path}/") or looks("fresh", posixpath.basename(path)):
        return
    served = not path.startswith("//") and begins("served", path)
    if served or looks("precious", path) or (PRODUCTION.search(destination) and "backup" not in destination):
        yield Loss("overwrite-remote", "remote-file", command, (path.removeprefix("//"),))
