"""Change one setting in `config.yaml`, and leave every other byte as the user wrote it.

A YAML library's round trip would re-indent the file, so the parser only says where to splice.
"""

import fcntl
import io
import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import CollectionNode, MappingNode, Node, ScalarNode

from jevk.kernel.errors import ConfigError, InputError
from jevk.kernel.point import Points
from jevk.kernel.support.files import private_folder, write_atomically
from jevk.kernel.support.validation import read_yaml

_COMMENT = re.compile(r"#[^\r\n]*")
_REST_OF_LINE = re.compile(r"[^\r\n]*")


def set_option(path: Path, keys: Sequence[str], value: Any, points: Points | None = None) -> None:
    """Set the value at `keys`, making the file and any missing sections. None means the default.

    With `points`, a point's section is also found under any of its aliases.
    """
    folder = os.open(private_folder(path.parent), os.O_RDONLY)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX)  # The resident may demote while the user promotes.
        exists = os.path.lexists(path)
        settings = read_yaml(path) if exists else None
        if not isinstance(settings, dict | None):
            raise ConfigError(f"{path}: expected `key: value` settings.", "Correct the YAML.")
        data = path.read_bytes() if exists else b""
        encoding, value = (
            json.detect_encoding(data),
            json.loads(json.dumps(value)),
        )  # Plain lists and strings.
        spelt = _as_written(settings, keys, points)
        text = _spliced(data.decode(encoding), spelt, value)
        if not _holds(text, _with(settings, spelt, value)):
            raise ConfigError(
                f"{path}: {'.'.join(keys)} cannot be changed without changing other settings.",
                f"Set it to {_flow(value)} by hand.",
            )
        write_atomically(path, text.encode(encoding), path.stat().st_mode & 0o777 if exists else 0o600)
    finally:
        os.close(folder)


def _as_written(settings: Any, keys: Sequence[str], points: Points | None) -> list[str]:
    """The keys in the file's own spelling. Of two spellings the loader takes the last."""

    def usual(key: str, under: Sequence[str]) -> str:
        if points and list(under) == ["points"]:
            with suppress(InputError):
                return points.find(key).name
        if list(under) == ["judges"]:  # A judge's name is the user's own word.
            return key
        return re.sub("[-.]", "_", key.strip().lower())

    spelt = []
    for depth, key in enumerate(keys):
        section = settings if isinstance(settings, dict) else {}
        same = [name for name in section if usual(str(name), keys[:depth]) == usual(key, keys[:depth])]
        spelt.append(str(same[-1]) if same else key)
        settings = section.get(spelt[-1])
    return spelt


def _with(settings: Any, keys: Sequence[str], value: Any) -> Any:
    if not keys:
        return value
    # `point: active` is short for `point: {mode: active}`.
    if isinstance(settings, str) and list(keys) == ["mode"] and value is not None:
        return value
    section = {"mode": settings} if isinstance(settings, str) else settings
    section = section if isinstance(section, dict) else {}
    return section | {keys[0]: _with(section.get(keys[0]), keys[1:], value)}


def _holds(text: str, settings: Any) -> bool:
    with suppress(YAMLError):
        return bool(_yaml().load(text) == settings)
    return False


def _spliced(text: str, keys: Sequence[str], value: Any) -> str:
    node = _yaml().compose(text)
    if not isinstance(node, MappingNode):
        return _add_lines(text, len(text.rstrip()), _block(_with(None, keys, value), 0))
    step = _step(node)
    for depth, name in enumerate(keys):
        entry = next((entry for entry in node.value if entry[0].value == name), None)
        if entry is None:
            return _add_entry(text, node, _with(None, keys[depth:], value), step)
        key, child = entry
        if depth + 1 == len(keys) or not isinstance(child, MappingNode):
            value = _with(None if _is_null(child) else child.value, keys[depth + 1 :], value)
            break
        node = child
    return _replace(text, key, child, value, 0 if node.flow_style else step)


def _add_entry(text: str, mapping: MappingNode, entry: dict[str, Any], step: int) -> str:
    if mapping.flow_style:
        at = text.index("{", mapping.start_mark.index) + 1
        return text[:at] + _flow(entry)[1:-1] + ", " * bool(mapping.value) + text[at:]
    lines = _block(entry, mapping.value[0][0].start_mark.column, step)
    return _add_lines(text, _end(text, *mapping.value[-1]), lines)


def _replace(text: str, key: Node, old: Node, value: Any, step: int) -> str:
    """Comments inside the old value move below the key. A step of 0 means that all must be inline."""
    start, end = text.index(":", key.end_mark.index) + 1, _end(text, key, old)
    between, at = [], start
    for scalar in _scalars(old):
        between.append(text[at : scalar.start_mark.index])
        at = scalar.end_mark.index
    indent = key.start_mark.column + step
    lines = [" " * indent + comment for comment in _COMMENT.findall("\n".join([*between, text[at:end]]))]
    gap = text[start : old.start_mark.index]
    if isinstance(value, dict) and value and step:
        inline, lines = "", lines + _block(value, indent, step)
    else:
        inline = (gap if gap and not gap.strip(" ") else " ") + _flow(value)
    return _add_lines(text[:start] + inline + text[end:], start + len(inline), lines)


def _add_lines(text: str, after: int, lines: Sequence[str]) -> str:
    newline = "\r\n" if "\r\n" in text else "\n"
    if not text.strip():
        return text + "".join(line + newline for line in lines)
    rest = _REST_OF_LINE.match(text, after)
    assert rest
    return text[: rest.end()] + "".join(newline + line for line in lines) + text[rest.end() :]


def _end(text: str, key: Node, value: Node) -> int:
    """Where an entry's own text stops. The parser's marks run on over the comments that follow."""
    after_key = text.index(":", key.end_mark.index) + 1
    if not isinstance(value, CollectionNode) or value.flow_style:
        empty = _is_null(value) and not value.value
        return after_key if empty else max(after_key, len(text[: value.end_mark.index].rstrip()))
    last = value.value[-1]
    return _end(text, *last) if isinstance(value, MappingNode) else _end(text, key, last)


def _scalars(node: Node) -> Iterator[Node]:
    if isinstance(node, ScalarNode):
        yield from [node] if node.value else []
        return
    for member in node.value:
        for part in member if isinstance(member, tuple) else [member]:
            yield from _scalars(part)


def _is_null(node: Node) -> bool:
    return str(node.tag).endswith(":null")


def _step(root: MappingNode) -> int:
    """The file's own indentation."""
    for key, child in root.value:
        if isinstance(child, MappingNode) and not child.flow_style:
            return max(1, int(child.value[0][0].start_mark.column - key.start_mark.column))
    return 2


def _block(section: dict[str, Any], indent: int, step: int = 2) -> list[str]:
    lines = []
    for key, value in section.items():
        head = f"{' ' * indent}{_flow(key)}:"
        nested = isinstance(value, dict) and value
        lines += [head, *_block(value, indent + step, step)] if nested else [f"{head} {_flow(value)}"]
    return lines


def _flow(value: Any) -> str:
    yaml, out = _yaml(), io.StringIO()
    yaml.default_flow_style, yaml.width = True, 1_000_000
    yaml.sort_base_mapping_type_on_output = False  # type: ignore[assignment]
    yaml.dump({"k": value}, out)  # Inside braces, so that it is quoted to be safe anywhere.
    return out.getvalue().strip().removeprefix("{k: ").removesuffix("}")


def _yaml() -> YAML:
    return YAML(typ="safe", pure=True)
