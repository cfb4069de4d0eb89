"""Which entries of a document are ours, and how they go in and come out."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from jevk.hosts.install.entries import LAUNCHER_MARK
from jevk.kernel.installation import Setting
from jevk.kernel.support.editing.document import Document
from jevk.kernel.support.editing.splice import GONE
from jevk.kernel.support.editing.syntax import Keys

# The launcher, or a plain `jevk hook HOST` entered by hand, which would otherwise fire beside it.
_TYPED = r"'command': '(?:[^ ']*/)?jevk hook [\w-]+'"
_HOOK = f"{LAUNCHER_MARK}|{_TYPED}"


def add(document: Document, settings: Sequence[Setting], original: Document) -> None:
    """A stale member is replaced where it stands: Codex ties its trust in a hook to the position."""
    placed = [_place(document, setting) for setting in settings]
    for keys in reversed(our_members(document, settings)):
        if not any(keys[: len(kept)] == kept for kept in placed):
            _drop(document, keys, original)


def remove(document: Document, settings: Sequence[Setting], original: Document) -> None:
    """`original` is the file before jevk came, whose values and empty collections are put back."""
    for keys in reversed(our_members(document, settings)):
        _drop(document, keys, original)
    for setting in settings:
        keys = setting.keys
        if setting.member or setting.shared or document.get(keys) is GONE:
            continue
        if "jevk" in keys:
            keys = keys[: keys.index("jevk") + 1]
        elif document.get(keys) != setting.value:
            continue
        was = original.get(keys)
        _drop(document, keys, original) if was is GONE else document.put(keys, was)
    shared = {setting.keys[0] for setting in settings if setting.shared}
    if shared and set(document.get(()) or ()) <= shared:
        for key in shared:
            document.put((key,), original.get((key,)))


def has_entries(document: Document, settings: Sequence[Setting]) -> bool:
    """Is anything of ours in there, current or stale?"""
    return bool(our_members(document, settings)) or any(
        (found := document.get(setting.keys)) == setting.value
        or ("jevk" in setting.keys and found is not GONE)
        for setting in settings
        if not setting.member and not setting.shared
    )


def has_installed_entries(document: Document, settings: Sequence[Setting]) -> bool:
    """Is there an entry that the installer wrote, and not just one that the user typed for jevk?"""
    typed = (re.search(_TYPED, repr(document.get(keys))) for keys in our_members(document, settings))
    return not all(typed) or any(document.get(it.keys) == it.value for it in settings if not it.shared)


def _place(document: Document, setting: Setting) -> Keys:
    keys: Keys = setting.keys
    found = document.get(keys)
    if not setting.member:
        if found is GONE or not setting.shared:
            _update(document, keys, setting.value)
        return keys
    listed = found if isinstance(found, list) else []
    for index, member in enumerate(listed):
        if _contains(member, setting.value):
            return (*keys, index)
    stale = (index for index, member in enumerate(listed) if _only_ours(member, setting))
    keys = (*keys, next(stale, len(listed)))
    document.put(keys, setting.value)
    return keys


def _update(document: Document, keys: Keys, value: Any) -> None:
    """What the user added to an entry of ours, such as a server's `env` or `--tools`, stays."""
    found = document.get(keys)
    if isinstance(value, list) and isinstance(found, list) and value[-1:] == ["mcp"] and "mcp" in found:
        document.put(keys, value + found[found.index("mcp") + 1 :])
    elif isinstance(value, dict) and isinstance(found, dict):
        for key, inner in value.items():
            _update(document, (*keys, key), inner)
    else:
        document.put(keys, value)


def our_members(document: Document, settings: Sequence[Setting]) -> list[Keys]:
    """In document order. The search starts at the top key, to find events that are no longer listed."""
    listed = [setting for setting in settings if setting.member]
    mark = "|".join({_mark(setting) for setting in listed})
    values = [(setting.keys, setting.value) for setting in listed]

    def search(keys: Keys, value: Any) -> Iterator[Keys]:
        if isinstance(value, dict):
            for key, inner in value.items():
                yield from search((*keys, key), inner)
        for index, member in enumerate(value if isinstance(value, list) else ()):
            if _group(member):
                yield from search((*keys, index), member)
            elif (keys, member) in values or re.search(mark, repr(member)):
                yield (*keys, index)

    tops = dict.fromkeys(setting.keys[:1] for setting in listed)
    return [keys for top in tops for keys in search(top, document.get(top))]


def _mark(setting: Setting) -> str:
    return setting.mark or _HOOK


def _group(member: Any) -> list[Any]:
    """The handlers in a hook group; empty if the member is no group. The user may have added some."""
    lists = (
        (value for value in member.values() if isinstance(value, list)) if isinstance(member, dict) else ()
    )
    return next((items for items in lists if items and all(isinstance(it, dict) for it in items)), [])


def _contains(member: Any, value: Any) -> bool:
    """Is it this value, or this group with more handlers in it?"""
    if not (_group(value) and _group(member)):
        return bool(member == value)
    return member.get("matcher") == value.get("matcher") and all(
        all(handler in _group(member) for handler in inner)
        if inner is _group(value)
        else member.get(key) == inner
        for key, inner in value.items()
    )


def _only_ours(member: Any, setting: Setting) -> bool:
    return all(re.search(_mark(setting), repr(handler)) for handler in _group(member) or [member])


def _drop(document: Document, keys: Keys, original: Document) -> None:
    """Remove an entry, and any parent that jevk added and that would be left empty."""
    while len(keys) > 1 and len(document.get(keys[:-1])) == 1:
        if len(keys) > 2 and isinstance(keys[-1], int) and isinstance(keys[-3], int):
            keys = keys[:-2]  # A group goes with its last handler.
        elif original.get(keys[:-1]) is GONE:
            keys = keys[:-1]
        else:
            break
    document.put(keys, GONE)
