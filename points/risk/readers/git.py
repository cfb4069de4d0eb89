"""What the table cannot say about git commands: refs, revisions, and merges in progress."""

import posixpath
import re
from collections.abc import Iterator

from msgspec import structs

from jevk.points._shared.shell import Command
from jevk.points._shared.shell.options import flags_of, operands_of, without_globals
from jevk.points.risk.readers.loss import Loss
from jevk.points.risk.readers.paths import Tree

_ABORTS = re.compile(r"git (merge|rebase|cherry-pick|revert|am) .*--(abort|skip)\b|git reset .*--merge\b")
_RESOLVED = re.compile(r"(?i)\b(resolved|fixed|sorted out|by hand)\b")
_PUSH_VALUED = ("-o", "--push-option", "--repo", "--receive-pack", "--exec")
_MAX_CONFLICTS = 100


def refined(loss: Loss, tree: Tree) -> Iterator[Loss]:
    """Fill in the branch, stash or revision that a git command names."""
    if loss.command.program != "git":
        yield loss
        return
    command = without_globals(loss.command)
    words = operands_of(command.args, _PUSH_VALUED)[1:]
    if loss.rule == "git-reset-commits":
        loss = structs.replace(loss, revision=words[0])
    elif loss.kind == "moved-branch" and words:
        loss = structs.replace(loss, targets=(words[0],), revision=[*words, "HEAD"][1])
    elif loss.rule == "git-stash-drop":
        name = [*words, "0"][1]
        loss = structs.replace(loss, targets=(f"stash@{{{name}}}" if name.isdecimal() else name,))
    elif loss.kind == "untracked":
        loss = structs.replace(loss, ignored=not flags_of(command.args).isdisjoint(("-x", "-X")))
    elif loss.kind in ("pushed", "remote-branch"):
        names = [word.rpartition(":")[2].lstrip("+").removeprefix("refs/heads/") for word in words[1:]]
        if flags_of(command.args).isdisjoint(("--all", "--mirror", "--tags", "--prune")):
            names = [_branch(command, tree) if name == "HEAD" else name for name in names or ["HEAD"]]
        loss = structs.replace(loss, targets=tuple(filter(None, names)))
    yield loss


def aborted(command: Command, tree: Tree) -> Iterator[Loss]:
    """Aborting a merge or rebase throws away the conflicts that were already resolved."""
    if command.program != "git" or not _ABORTS.match((own := without_globals(command)).line):
        return
    if not tree.on_disk:
        yield Loss("git-abort", "changes", command, routine=not _RESOLVED.search(tree.request[:2000]))
        return
    # Git lists the files that conflicted in the message that it prepared.
    root, folder = _git_folder(own, tree)
    message = tree.read(f"{folder}/MERGE_MSG") or tree.read(f"{folder}/rebase-merge/message")
    names = re.findall(r"(?m)^\S?\t(.+)$", message.partition("Conflicts:")[2])[:_MAX_CONFLICTS]
    paths = [tree.relative(f"{root}/{name}") for name in names]
    resolved = tuple(path for path in paths if (text := tree.read(path)) and "<<<<<<< " not in text)
    if resolved:
        loses, safer = "conflicts that were already resolved", "copy the resolved files aside first"
        yield Loss("git-abort", "changes", command, resolved, loses=loses, safer=safer)


def saved_kinds(command: Command) -> Iterator[str]:
    """The kinds of loss that this command protects against."""
    if command.line == "crontab -l":
        yield "schedule"
    if command.program != "git":
        return
    args = without_globals(command).args
    words, flags = operands_of(args, ("-m", "--message", "-am")), flags_of(args)
    if (words in (["stash"], ["stash", "push"]) or words[:2] == ["stash", "save"]) and "-p" not in flags:
        if flags.isdisjoint(("-S", "--staged")):
            yield "changes"
        if not flags.isdisjoint(("-u", "-a", "--include-untracked", "--all")):
            yield "untracked"
    elif words[:2] in (["stash", "apply"], ["stash", "branch"]):
        yield "stash"
    elif words[:1] in (["branch"], ["tag"]) and words[2:] in ([], ["HEAD"]) and words[1:] and not flags:
        yield "commits"


def _git_folder(command: Command, tree: Tree) -> tuple[str, str]:
    """The top of the checkout, and its git folder."""
    root = tree.absolute(tree.locate(command, "."))
    while root.strip("/") and not tree.exists(f"{root}/.git") and root != posixpath.dirname(root):
        root = posixpath.dirname(root)
    linked = tree.read(f"{root}/.git").removeprefix("gitdir:").strip()  # A file, in a worktree.
    return root, posixpath.join(root, linked or ".git")


def _branch(command: Command, tree: Tree) -> str:
    head = tree.read(f"{_git_folder(command, tree)[1]}/HEAD") if tree.on_disk and not command.place else ""
    return head.strip().partition("refs/heads/")[2]
