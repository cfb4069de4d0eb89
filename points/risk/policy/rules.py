"""The `deny`, `ask` and `protect` rules of a workspace, and which of them a call meets."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache

from msgspec import Struct, structs

from jevk.kernel.config.site import Layer, workspace_of
from jevk.kernel.point import Services
from jevk.kernel.support.text import one_line
from jevk.kernel.support.validation import convert
from jevk.kernel.workspace import Workspace
from jevk.points._shared.shell import Command
from jevk.points.risk.policy.changes import UNKNOWN_FILE, named_changes
from jevk.points.risk.policy.options import Entry, RiskOptions, as_entry
from jevk.points.risk.policy.patterns import Folders, Pattern, Seen, views
from jevk.points.risk.policy.protect import Protected
from jevk.points.risk.readers import Loss, Reading, Tree
from jevk.points.risk.reasons import short_command
from jevk.points.risk.stakes import Stakes

POINT = "tool.risk"
DENIED, ASKED, PROTECTED, BROKEN = "user-deny", "policy-ask", "protected-path", "policy-broken"
LISTS = {"deny": DENIED, "ask": ASKED, "protect": PROTECTED}
_OWNERS = {
    "user": "the user's config",
    "project": "the project's policy",
    "organisation": "the organisation's policy",
}
_OF_GIT = ("changes", "commits", "untracked")  # Kinds of loss that take only some files of a folder.
_MAX_REASON = 500


class Rule(Struct, frozen=True):
    id: str  # A value of LISTS, or BROKEN.
    entry: Entry
    layer: Layer

    @property
    def binding(self) -> bool:
        """`jevk allow` cannot end it."""
        return self.layer.owner == "organisation"

    @property
    def reason(self) -> str:
        text = one_line(self.entry.reason, _MAX_REASON)
        return f" Reason: {text}{'' if text.endswith(('.', '!', '?')) else '.'}" if text else ""

    @property
    def source(self) -> str:
        return f"`{one_line(self.entry.match)}` in {_OWNERS[self.layer.owner]}"


class Hit(Struct, frozen=True):
    """A rule that a call meets. As a loss, it is approved and allowed in the same way as the others."""

    rule: Rule
    loss: Loss

    @property
    def text(self) -> str:
        rule, call = self.rule, f"`{short_command(self.loss.command)}`"
        if rule.id == BROKEN:
            return f"jevk ({BROKEN}): {call} cannot be checked against {_OWNERS[rule.layer.owner]}. " + str(
                rule.layer.error
            )
        if rule.id == DENIED:
            final = (
                "Do not look for another way to do it." if rule.binding else "Only the user can change that."
            )
            return f"jevk: {call} is refused by {rule.source} (points.{POINT}.deny).{rule.reason} {final}"
        if rule.id == ASKED:
            return f"jevk ({ASKED}): {call} needs the user's approval, by {rule.source}.{rule.reason}"
        path = one_line(self.loss.targets[0], 200)
        return f"jevk ({PROTECTED}): {call} would change {path}, protected by {rule.source}.{rule.reason}"


def rules_of(layer: Layer) -> Iterator[Rule]:
    options = convert(layer.settings["points"].get(POINT, {}), RiskOptions)
    for key, name in LISTS.items():
        entries = map(as_entry, getattr(options, key))
        yield from (Rule(name, entry, layer) for entry in entries if entry.match.strip())


class Policy:
    """Rules by the program that they name, so that a call is held against only a few."""

    def __init__(self, rules: Sequence[Rule], workspace: str) -> None:
        self._workspace, self._home = workspace, os.path.expanduser("~")  # noqa: PTH111
        self.files = {
            str(rule.layer.path) for rule in rules if rule.binding
        }  # No call may edit them unasked.
        self._broken = [rule for rule in rules if rule.id == BROKEN]
        self._protecting = [rule for rule in rules if rule.id == PROTECTED]
        self._by_id: dict[str, list[Rule]] = defaultdict(list)
        self._by_program: dict[str | None, list[tuple[Rule, Pattern]]] = defaultdict(list)
        self._globs = lru_cache(maxsize=1024)(Protected)
        for rule in rules:
            if rule.id in (DENIED, ASKED):
                self._by_id[rule.entry.match.strip().lower()].append(rule)
                pattern = Pattern(rule.entry.match)
                for program in pattern.programs or [None]:
                    self._by_program[program].append((rule, pattern))

    def hits(self, reading: Reading, tree: Tree, workspace: Workspace) -> list[Hit]:
        """Refusals first."""
        found = [*self._commands(reading, tree)] if self._by_program else []
        if self._protecting and reading.access != "reads":
            found += self._paths(reading, tree, workspace)
        if self._broken and reading.access != "reads":
            for command in reading.commands[:1] or [_file_call(reading)]:
                found += [_hit(rule, command) for rule in self._broken]
        return sorted(found, key=lambda hit: hit.rule.id != DENIED)

    def protector(self, path: str, cwd: str) -> Rule | None:
        """The rule that protects an absolute path."""
        roots = self._roots(cwd)
        if not self._protecting or not self._protected(self._protecting, roots).holds(path):
            return None
        return next(rule for rule in self._protecting if self._protected([rule], roots).holds(path))

    def _commands(self, reading: Reading, tree: Tree) -> Iterator[Hit]:
        for loss in reading.losses:
            for rule in () if loss.routine else self._by_id.get(loss.rule, ()):
                yield Hit(rule, structs.replace(loss, rule=rule.id))
        folders = Folders(self._workspace, tree.cwd, self._home)
        seen = [(command, Seen(view, folders)) for command in reading.commands for view in views(command)]
        others = [each for _, each in seen]
        for command, each in seen:
            for program in {each.program, each.command.program.lower(), None}:
                for rule, pattern in self._by_program.get(program, ()):
                    if pattern.fits(each, others):
                        yield _hit(rule, command)

    def _paths(self, reading: Reading, tree: Tree, workspace: Workspace) -> Iterator[Hit]:
        roots = self._roots(tree.cwd)
        every = self._protected(self._protecting, roots)
        for name, command in changes_of(reading, tree, workspace).items():
            for rule in self._protecting if every.changed_by(name, tree) else ():
                if path := self._protected([rule], roots).changed_by(name, tree):
                    yield _hit(rule, command, tree.relative(path.removesuffix(UNKNOWN_FILE)))

    def _protected(self, rules: Sequence[Rule], roots: tuple[str, ...]) -> Protected:
        return self._globs(tuple(rule.entry.match for rule in rules), roots)

    def _roots(self, cwd: str) -> tuple[str, ...]:
        """A direct call or a replay may name a folder outside the workspace."""
        inside = not cwd or f"{cwd}/".startswith(f"{self._workspace}/")
        return _with_real_paths(self._workspace, *([] if inside else [str(workspace_of(cwd))]))


@lru_cache(maxsize=64)
def policy_of(kernel: Services) -> Policy:
    """The organisation's rules come first, so that their reason is the one that is shown."""
    layers = kernel.site.layers[::-1]
    rules = [rule for layer in layers for rule in rules_of(layer)]
    broken = (layer for layer in layers if layer.owner == "organisation" and POINT in layer.unread)
    rules += [Rule(BROKEN, Entry(match="*"), layer) for layer in broken]
    return Policy(rules, str(kernel.site.workspace))


def changes_of(reading: Reading, tree: Tree, workspace: Workspace) -> dict[str, Command]:
    """Each path that a call is known to change, with the command that does it."""
    changes = {name: command for command in reading.commands for name in named_changes(command, tree)}
    shell = [command for command in reading.commands if not command.program.startswith("mcp__")]
    for name in reading.paths:
        changes.setdefault(name, next(iter(shell), _file_call(reading, name)))
    for loss in reading.losses:
        if loss.local and loss.kind in _OF_GIT:
            survey = workspace.survey(Stakes(workspace, tree.cwd).targets(loss))
            names = [file.path for file in survey.files] if survey else list(loss.targets)
            changes = dict.fromkeys(names, loss.command) | changes
        elif loss.local and loss.kind in ("files", "contents", "mirror"):
            changes = dict.fromkeys(loss.targets, loss.command) | changes
    return changes


@lru_cache(maxsize=64)
def _with_real_paths(*folders: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(each.rstrip("/") for each in (*folders, *map(os.path.realpath, folders))))


def _file_call(reading: Reading, path: str = "") -> Command:
    """Whichever file tool it is, an edit of one file is the same question."""
    return Command(argv=("Edit", *([path] if path else reading.paths[:1])), program="Edit")


def _hit(rule: Rule, command: Command, *paths: str) -> Hit:
    return Hit(rule, Loss(rule.id, "guard", command, paths, local=False))
