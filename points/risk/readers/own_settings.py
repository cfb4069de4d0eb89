"""Notice changes to jevk's own config and data, and to its hook entries in a host's settings."""

import re
from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase
from typing import Any

from jevk.points._shared.shell import Command
from jevk.points.risk.readers import access, code
from jevk.points.risk.readers.loss import Loss
from jevk.points.risk.readers.overwrites import sources_of
from jevk.points.risk.readers.paths import Tree, looks
from jevk.points.risk.readers.removals import removed_paths

_SWITCHES_OFF = re.compile(
    r"""disableAllHooks\W*true|allowManagedHooksOnly\W*true|\bJEVK_(MODE\W*(off|shadow)|HOME|POLICY)\b"""
    r"""|\b(codex_hooks|hooks|useHooks)["']?\s*[=:]\s*false|jevk[\w@-]*["']?\s*[=:]\s*false"""
)
_TOUCHES_HOOKS = re.compile(r"(?i)jevk|hooks|ToolUse|BeforeTool")
_CODE_WRITES = re.compile(r"write|dump\(|unlink|remove|rmtree|rmSync|rename|truncate")
_KEEPS_THE_REST = ("sed", "perl", "yq", "jq", "python", "node", "chmod", "touch")


def loss(command: Command, path: str) -> Loss:
    loses = "jevk's own settings, hooks or saved data"
    return Loss("jevk-settings", "guard", command, (path,), loses=loses, local=False)


def changed_by(command: Command, tree: Tree) -> Iterator[Loss]:
    paths = access.changed_paths(command, tree)
    program = code.inline(command)
    if program and _CODE_WRITES.search(program):
        paths += [tree.locate(command, name) for name in code.paths_in(program)]
    for path in dict.fromkeys(paths):
        if _is_own(path, tree):
            yield loss(command, path)
        elif looks("host-settings", path) or looks("shell-settings", path):
            if _drops_hooks(command, path, tree):
                yield loss(command, path)
        elif looks("host-folder", path) and path in removed_paths(command, tree):
            folder = path.removesuffix("/*")
            if any("jevk" in tree.read(f"{folder}/{name}") for name in ("settings.json", "hooks.json")):
                yield loss(command, path)


def is_edited(path: str, arguments: Mapping[str, Any], deleted: bool, tree: Tree) -> bool:
    """Does a file tool's call change jevk's settings? Other settings in the same file may change freely."""
    if _is_own(path, tree):
        return True
    if not (looks("host-settings", path) or looks("shell-settings", path)):
        return False
    before = after = tree.read(path)
    edits = arguments.get("edits")
    for edit in edits if isinstance(edits, list) else [arguments]:
        if isinstance(edit, dict) and "new_string" in edit:
            old, new = str(edit.get("old_string", "")), str(edit["new_string"])
            if old and old in after:
                after = after.replace(old, new, -1 if edit.get("replace_all") else 1)
            else:
                before, after = f"{before}\n{old}", f"{after}\n{new}"
    for line in str(arguments.get("patch", "")).splitlines():
        after = after.replace(line[1:], "", 1) if line.startswith("-") else after
        after += f"\n{line[1:]}" if line.startswith("+") else ""
    after = "" if deleted else str(arguments.get("content", after))
    switched = len(_SWITCHES_OFF.findall(after)) > len(_SWITCHES_OFF.findall(before))
    return switched or (looks("host-settings", path) and not _has_entries(after, before))


def _is_own(path: str, tree: Tree) -> bool:
    whole = tree.absolute(path)
    inside = any(fnmatchcase(f"{whole}/", f"{folder}/*") for folder in tree.own_folders)
    return (inside or looks("jevk", path)) and "/recipes/" not in path


def _drops_hooks(command: Command, path: str, tree: Tree) -> bool:
    # `jq ... settings.json > tmp && mv tmp settings.json` says what it does in an earlier command.
    makers = [tree.writers.get(tree.locate(command, word), command) for word in command.args[:2]]
    commands = [command, *command.upstream(), *makers]
    text = " ".join(f"{each.line} {each.stdin}" for each in commands).replace(path.rpartition("/")[2], "")
    if _SWITCHES_OFF.search(text):
        return True
    now = tree.read(path)
    if not looks("host-settings", path) or any(write.append for write in command.writes):
        return False
    if any(each.program in _KEEPS_THE_REST for each in commands):
        adds = "+=" in text or ".append(" in text or ".push(" in text
        return bool(_TOUCHES_HOOKS.search(text)) and not adds and ("jevk" in now or not tree.on_disk)
    sources = "".join(tree.read(tree.locate(command, word)) for word in sources_of(command))
    moved = command.program in ("mv", "rm", "Move-Item") and tree.locate(command, command.args[-1]) != path
    return not _has_entries("" if moved else command.stdin + sources, now)


def _has_entries(after: str, before: str) -> bool:
    """Is each of jevk's hooks still there, for the same events and tools? Permission rules do not count."""

    def entries(text: str) -> list[str]:
        lines = re.findall(r'"(?:\\.|[^"\\\n])*+"|[^\s"][^\n"]*+', text)
        return [line for line in lines if "jevk" in line and not re.match(r'"(Bash\(|mcp__)', line)]

    old, new = entries(before), entries(after)
    events = (
        set(re.findall(r'"(?:PreToolUse|BeforeTool|hooks)"|"[^"\n]*Bash\|[^"\n]*"', before)) if old else ()
    )
    return all(new.count(entry) >= old.count(entry) for entry in old) and all(
        name in after for name in events
    )
