"""What adapters share: other hosts' tools in Claude Code's words, and the shapes that they all use."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress

import msgspec

from jevk.hosts.adapters._shared.rows import mapping, text
from jevk.kernel.effects import Confirm, Deny, Effect
from jevk.kernel.errors import InputError
from jevk.kernel.host import Row

# By a host's name for a tool: ours, and our names for those of its input keys that differ.
Tools = Mapping[str, tuple[str, Mapping[str, str]]]


def tool_of(tools: Tools, name: object, arguments: object) -> Row:
    """The `tool` and `input` of an event. A tool that is not in the table keeps its name."""
    tool, keys = tools.get(str(name), (str(name), {}))
    given = {keys.get(key, key): value for key, value in parsed(arguments).items()}
    patch = given.get("patch", arguments)
    if tool == "Edit" and isinstance(patch, str) and patch.lstrip().startswith("*** Begin Patch"):
        given = patch_input(patch)
    return {"tool": tool, "input": given}


def patch_input(patch: str) -> Row:
    """An `apply_patch` envelope as the input of one Edit."""
    parts = re.split(r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)", patch)
    return edit_input(dict(zip(map(str.strip, parts[1::2]), parts[2::2], strict=True)))


def edit_input(diffs: Mapping[str, str]) -> Row:
    """Diffs by path. Where there are several, `edits` has one entry for each."""

    def side(diff: str, sign: str) -> str:
        return "\n".join(line[1:] for line in diff.split("\n") if line.startswith((sign, " ")))

    edits = [
        {"file_path": path, "old_string": side(diff, "-"), "new_string": side(diff, "+")}
        for path, diff in diffs.items()
    ]
    whole: Row = edits[0] if len(edits) == 1 else {"file_path": next(iter(diffs), ""), "edits": edits}
    return whole | {"file_paths": list(diffs)}


def parsed(value: object) -> Row:
    """An object that may come as JSON text. Anything else is an empty one."""
    if isinstance(value, str | bytes):
        with suppress(ValueError, RecursionError, msgspec.DecodeError):
            value = msgspec.json.decode(value)
    return mapping(value)


def first(paths: object) -> str:
    """The first of a workspace's folders."""
    return str(paths[0]) if isinstance(paths, list) and paths else ""


def said(effects: Sequence[Effect], *kinds: type[Effect]) -> str:
    """The texts of the effects of these kinds, as one."""
    return "\n\n".join(effect.text for effect in effects if isinstance(effect, kinds))


def specific(event: object, **fields: object) -> Row:
    """The `hookSpecificOutput` of a reply, if it has anything to say."""
    return {"hookEventName": event, **spoken} if (spoken := filled(**fields)) else {}


def permission(effects: Sequence[Effect]) -> str:
    """Never "allow": with no objection, the user's own rules decide."""
    return "deny" if said(effects, Deny) else "ask" if said(effects, Confirm) else ""


def is_push_back(prompt: str) -> bool:
    """Some hosts send our own words back as the next prompt."""
    return bool(re.search(r"\[jevk verdict [\w-]+\]\Z", prompt.rstrip()[-80:]))


def unknown_event(name: object) -> InputError:
    """The hook stays silent, and `jevk doctor` shows this."""
    return InputError(f"Unknown event {text(name)[:40]!r}, which was ignored.")


def filled(**fields: object) -> Row:
    """Only the fields that have something to say."""
    return {key: value for key, value in fields.items() if value}
