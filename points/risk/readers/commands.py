"""Go through a shell text in order, and list what it would destroy and which files it may change."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from msgspec import structs

from jevk.points._shared.shell import Command, Dialect, Script, parse
from jevk.points._shared.shell.options import flags_of, operands_of, without_globals
from jevk.points.risk.readers import access, code, git, own_settings, scripts, sql, test_runs, transfers
from jevk.points.risk.readers.actions import is_production, is_rehearsal, is_switch, table_losses
from jevk.points.risk.readers.loss import REMOTE_HOST, Loss, Reading, kinds, pattern
from jevk.points.risk.readers.overwrites import Content, overwrites, sources_of, written
from jevk.points.risk.readers.paths import Tree, looks
from jevk.points.risk.readers.removals import empty_variables, removals
from jevk.points.risk.readers.surroundings import after_failed_cd, environment

MAX_DEPTH = 4  # Of scripts that run scripts: `make` to `npm run` to `sh` to `python`.
_MAKERS = ("mv", "mkdir", "touch", "git", "venv", "wget", "curl", "New-Item")
_IN_A_CLONE = ("changes", "commits", "untracked", "history", "moved-branch")
_SITES = {"mkdocs": ["site"], "hugo": ["public"], "gatsby": ["public"], "zola": ["public"]}
_IF_ABSENT = re.compile(r"""! -[efs] ["']?([^\s"';]+)|-[efs] ["']?([^\s"']+)["']? \]* ?\|\|""")
# With these, a path may depend on which branch runs.
_MAY_VARY = re.compile(r"\$|\b(cd|pushd) (?![^\n;|&]*&&)")
_CREATE_VALUED = ("-T", "--template", "-U", "-O", "-n", "--namespace")
_CREATES = re.compile(
    r"createdb |(kind|k3d|docker|podman|kubectl|aws) (\S+ )?(create(-(bucket|table|queue))?"
    r"|mb) (?!secret|configmap|job)"
)


def read_commands(text: str, tree: Tree, dialect: Dialect = "sh", place: str = "") -> Reading:
    script = after_failed_cd(parse(text, dialect, Command(place=place) if place else None), tree)
    walk = _Walk(tree)
    losses = list(walk.script(script, text, 0))
    level, paths = access.classify(script, tree)
    if level == "writes" and _MAY_VARY.search(text):
        level = "unknown"
    return Reading(
        access="writes" if losses and level == "reads" else level,
        paths=tuple(dict.fromkeys([*paths, *walk.paths])),
        losses=tuple(losses),
        commands=tuple(walk.commands),
        unread=script.unread,
    )


class _Walk:
    """Remembers what earlier commands saved or created, since a later one cannot lose that."""

    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.commands: list[Command] = []
        self.paths: list[str] = []  # Those that opened scripts write.
        self._switch = ""  # An earlier command that chose an environment.
        self._aim = ""  # That, or what the disk says for the command at hand.
        self._copied: set[str] = set()
        self._created: set[str] = set()  # Names of databases, clusters and other things that are not files.
        self._saved: set[tuple[str, str]] = set()  # Kinds of loss, each with its repository.
        self._new: set[str] = set()  # Files that a build makes, or that are written only if absent.

    def script(self, script: Script, text: str, depth: int) -> Iterator[Loss]:
        tree = self.tree
        self._new.update(tree.relative(match[1] or match[2]) for match in _IF_ABSENT.finditer(text[:10_000]))
        built = {tree.locate(command, name) for command in script.commands for name in _built(command)}
        for command in script.commands:
            self.commands.append(command)
            self._aim = self._switch or environment(command, tree)
            found = [loss for each in self._losses(command, text) for loss in self._settled(each, built)]
            yield from found
            if depth < MAX_DEPTH and not is_rehearsal(command):
                # A row that knows a script by its name has said enough, unless the script reaches production.
                named = any(not loss.local for loss in found)
                yield from (loss for loss in self._inside(command, depth) if not named or is_production(loss))
            self._note(command)

    def _losses(self, command: Command, text: str) -> Iterator[Loss]:
        tree = self.tree
        yield from own_settings.changed_by(command, tree)
        yield from overwrites(command, tree)
        if is_rehearsal(command):
            return
        removed = removals(command, tree)
        yield from empty_variables(removed, text)
        if not removed:
            listed = table_losses(command, tree, self._aim)
            yield from (each for loss in listed for each in git.refined(loss, tree))
        yield from git.aborted(command, tree)
        yield from transfers.losses(command, tree)
        yield from sql.losses(command, tree)
        yield from code.losses(command, code.inline(command), tree)
        yield from test_runs.losses(command, tree)

    def _inside(self, command: Command, depth: int) -> Iterator[Loss]:
        for opened in scripts.opened_by(command, self.tree):
            if opened.dialect is None:
                found = code.losses(command, opened.text, self.tree, whole_file=True)
                losses = [loss for each in found for loss in self._settled(each, set())]
            else:
                script = parse(opened.text, opened.dialect, opened.context, opened.arguments)
                losses = list(self.script(script, opened.text, depth + 1))
                self.paths += access.classify(script, self.tree)[1]
            for loss in losses:
                yield structs.replace(loss, source=loss.source or opened.name, caller=command)

    def _settled(self, loss: Loss, built: set[str]) -> Iterator[Loss]:
        """The loss with where it acts filled in, or nothing if this text has made it harmless."""
        command, tree, targets = loss.command, self.tree, set(loss.targets)
        repository = _repository_of(command, tree)
        if loss.kind == "commits" and ("commits", repository) in self._saved:
            loss = structs.replace(loss, kind="changes")
        elif loss.kind == "commits":
            loss = structs.replace(loss, stashed=("changes", repository) in self._saved)
        if (loss.kind, repository) in self._saved and loss.rule != "git-stash-clear":
            return
        if targets and (targets <= self._copied or (loss.kind != "guard" and targets <= self._created)):
            return
        routine = (
            loss.routine
            or _is_scratch(loss)
            or (loss.kind in _IN_A_CLONE and tree.is_own(repository))
            or bool(targets and targets <= (built | self._new if loss.rule == "overwrite-file" else built))
        )
        local = loss.local and kinds()[loss.kind].local and not command.place
        local = local and all(map(tree.is_here, targets if kinds()[loss.kind].files else ()))
        if local or not routine:
            yield structs.replace(loss, aim=self._aim, local=local, routine=routine, repository=repository)

    def _note(self, command: Command) -> None:
        tree = self.tree
        if is_switch(command):
            self._switch = command.line[:200]
        self._saved.update((kind, _repository_of(command, tree)) for kind in git.saved_kinds(command))
        if command.program != "ln" and not command.place:
            self._copied.update(tree.locate(command, name) for name in sources_of(command))
            self._copied.discard(".")
        if _CREATES.match(command.line[:200]):
            self._created.update(operands_of(command.args, _CREATE_VALUED))
        for write in command.writes:
            tree.writers[tree.relative(write.located)] = command
            if command.program == "cat" and command.stdin:
                tree.texts[tree.relative(write.located)] = command.stdin
        _note_made(command, tree)


def _repository_of(command: Command, tree: Tree) -> str:
    """The folder in which a git command acts."""
    return command.place + tree.locate(without_globals(command), ".")


def _note_made(command: Command, tree: Tree) -> None:
    """Add what a command makes to the agent's own files."""
    paths = [tree.relative(path) for path, content, _ in written(command) if content is not Content.NOTHING]
    if command.program in _MAKERS:
        command = without_globals(command)
        operands = operands_of(command.args)
        paths += [tree.locate(command, name) for name in _made(command, operands)]
        if command.program == "mv" and operands:
            paths = [tree.locate(command, operands[-1])]
            if not all(tree.is_own(tree.locate(command, name)) for name in operands[:-1]):
                # The user's files are now among the agent's.
                destination = paths.pop() + "/"
                tree.created -= {path for path in tree.created if destination.startswith(path + "/")}
    for path in paths:
        usual = any(looks(like, path) for like in ("precious", "sources", "vital")) or not path.strip(".")
        if not tree.exists(path) and not usual:
            tree.created.add(path)


def _made(command: Command, operands: Sequence[str]) -> Sequence[str]:
    if command.program in ("mkdir", "touch", "New-Item"):
        return operands
    if command.line.startswith(("git clone ", "git init ", "git worktree add ", "venv ")):
        return [posixpath.basename(n).removesuffix(".git") if "//" in n else n for n in operands[-1:]]
    if command.program == "wget" or (command.program == "curl" and "-O" in flags_of(command.args)):
        return [posixpath.basename(name) for name in operands if "://" in name]
    return ()


def _built(command: Command) -> list[str]:
    """What a compiler or site generator in the same text makes anew."""
    compiles = command.program in ("go", "gcc", "g++", "cc", "clang", "clang++", "rustc")
    named = [name for option, name in pairwise(command.args) if option == "-o"] if compiles else []
    return [*named, *(name.removesuffix(".exe") for name in named), *_SITES.get(command.program, ())]


def _is_scratch(loss: Loss) -> bool:
    if loss.kind == "table" and REMOTE_HOST.search(loss.command.line[:2000]):
        return False  # On a shared server, orders_tmp may be somebody else's work.
    scratch = pattern(kinds()[loss.kind].scratch)
    fed = [word for each in loss.command.upstream() for word in each.args if "*" in word]
    names = loss.targets or fed
    return bool(names) and all(map(scratch.search, names))
