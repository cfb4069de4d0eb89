"""What the disk says about where a command acts, when its own words do not."""

import re
from itertools import pairwise

from msgspec import structs

from jevk.points._shared.shell import Command, Script
from jevk.points.risk.readers.access import only_reads
from jevk.points.risk.readers.loss import PRODUCTION
from jevk.points.risk.readers.paths import Tree

_URL = re.compile(
    r"""(?m)^(?:export )?(?:DATABASE|MONGO|MONGODB|POSTGRES)_UR[LI] *= *["']?\w+://([^\s"'?]+)"""
)
_READS_DOTENV = re.compile(
    r"\b(prisma|drizzle-kit|artisan|knex|sequelize|typeorm|dbmate)\b|\$\{?DATABASE_URL"
)


def environment(command: Command, tree: Tree) -> str:
    """The current cluster, Terraform workspace or production database, as a command that would choose it."""
    if command.place or only_reads(command):
        return ""
    line = command.line[:500]
    if command.program in ("kubectl", "helm") and not re.search(r"--(kube-?)?con(text|fig)", line):
        file = command.assignments.get("KUBECONFIG", "~/.kube/config")
        context = re.search(r"""(?m)^current-context: *["']?([^\s"']+)""", tree.read(file))
        return f"kubectl config use-context {context[1]}" if context else ""
    if command.program in ("terraform", "tofu") and "-chdir" not in line:
        workspace = tree.read(tree.locate(command, ".terraform/environment")).strip()[:100]
        return workspace and f"terraform workspace select {workspace}"
    if _READS_DOTENV.search(line) and not command.environment:
        address = database_address(command, tree, ".env")
        return f"export DATABASE_URL={address}" if PRODUCTION.search(address) else ""
    return ""


def database_address(command: Command, tree: Tree, *files: str) -> str:
    """The host and name, without the password, from the command's variables or else the first file."""
    if "DATABASE_URL" in command.assignments:
        return command.assignments["DATABASE_URL"].partition("://")[2].rpartition("@")[2].partition("?")[0]
    urls = (_URL.search(tree.read(tree.locate(command, name))) for name in files)
    return next((url[1].rpartition("@")[2] for url in urls if url), "")


def after_failed_cd(script: Script, tree: Tree) -> Script:
    """In `cd missing; rm -r *`, the removal runs where the shell already was."""
    commands = script.commands
    for at, (command, following) in enumerate(pairwise(commands)):
        if not only_reads(command) or command.program == "mkdir":
            break  # It may create the folder.
        if command.program != "cd" or not command.masked or following.after or command.place:
            continue
        target = following.directory
        if tree.on_disk and "$" not in target and not tree.is_folder(tree.relative(target)):
            back = {target: command.directory}
            later = (_moved(each, back) for each in commands[at + 1 :])
            return structs.replace(script, commands=(*commands[: at + 1], *later))
    return script


def _moved(command: Command, back: dict[str, str]) -> Command:
    writes = (
        structs.replace(each, directory=back.get(each.directory, each.directory)) for each in command.writes
    )
    feeder = command.piped_from and _moved(command.piped_from, back)
    directory = back.get(command.directory, command.directory)
    return structs.replace(command, directory=directory, writes=tuple(writes), piped_from=feeder)
