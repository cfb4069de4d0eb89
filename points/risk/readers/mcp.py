"""Read a call to an MCP tool by its annotations, its name and its arguments. The words are in mcp.toml."""

import re
from collections.abc import Iterator, Mapping
from functools import cache
from itertools import islice
from typing import Any

from msgspec import Struct, structs

from jevk.kernel.support.tables import load_table
from jevk.points._shared.shell import Command
from jevk.points.risk.readers import code, sql, transfers
from jevk.points.risk.readers.actions import graphql_losses
from jevk.points.risk.readers.commands import read_commands
from jevk.points.risk.readers.file_tools import read_file_tool
from jevk.points.risk.readers.loss import LOOPBACK, PRODUCTION, Loss, Reading, kinds, pattern
from jevk.points.risk.readers.paths import Tree

MAX_VALUES = 500
MAX_NESTING = 6
Values = list[tuple[str, str]]  # Each argument's key in snake case, and its value as text.


class Tool(Struct, frozen=True, forbid_unknown_fields=True):
    id: str
    name: str
    examples: tuple[str, ...]
    kind: str = ""
    when: str = ""
    unless: str = ""
    production: bool = False


class Tools(Struct, frozen=True):
    words: dict[str, str]
    tool: tuple[Tool, ...]


@cache
def tools() -> Tools:
    return load_table(__file__, "mcp.toml", Tools)


def read_mcp(tool: str, arguments: Mapping[str, Any], tree: Tree, annotations: Mapping[str, Any]) -> Reading:
    server, _, name = tool.removeprefix("mcp__").rpartition("__")
    server, name = _snake(server), _snake(name)
    values = list(islice(_flatten(arguments, "", 0), MAX_VALUES))
    # Some servers have one tool for each kind of thing, and take the verb as an argument.
    verbs = [value for key, value in values if _is("verb_key", key) and re.fullmatch(r"[\w.-]{1,60}", value)]
    name = "_".join([*map(_snake, verbs), name])
    shown = [f"{key}={value}" for key, value in values if len(value) <= 100 and "\n" not in value][:12]
    command = Command(argv=(tool, *shown), program=tool)
    if any(_is("dry_run_key", key) and value not in ("false", "none", "") for key, value in values):
        return Reading(commands=(command,))
    if reading := _shell(server, name, values, tree) or _file(server, name, arguments, values, tree):
        return structs.replace(reading, commands=(command, *reading.commands))
    reads = _is("reads", name) or annotations.get("readOnlyHint") is True
    queries = [value for key, value in values if _is("sql_key", key)] if not _is("searches", name) else []
    if not (
        _is("database", f"{server}_{name}")
        or any(key in ("sql", "statement") for key, _ in values)
        or _is_query(name, queries)
    ):
        losses = [loss for text in queries for loss in graphql_losses(command, text)]
    else:
        losses = [loss for text in queries for loss in sql.in_text(command, text)]
    if _is("runs", name) and not _is("own_state", f"{server}_{name}"):
        losses += [
            loss
            for key, text in values
            if key in ("code", "script")
            for loss in code.losses(command, text, tree)
        ]
    if not reads and not losses:
        hinted = annotations.get("destructiveHint") is True and not queries
        losses = list(_named(command, server, name, values, hinted))
    losses = [_placed(loss) for loss in losses if not _is_scratch(loss, values)]
    return Reading(
        access="reads" if reads and not losses else "unknown", losses=tuple(losses), commands=(command,)
    )


def _is(word: str, text: str) -> bool:
    return bool(pattern(tools().words[word]).search(text))


def _is_query(name: str, texts: list[str]) -> bool:
    return name.endswith("query") and any(map(sql.STARTS_AS_SQL.match, texts))


def _snake(name: str) -> str:
    return re.sub(r"(?<=[a-z\d])(?=[A-Z])|[\W_]+", "_", name).lower()


def _flatten(value: object, key: str, depth: int) -> Iterator[tuple[str, str]]:
    if isinstance(value, Mapping | list) and value and depth < MAX_NESTING:
        pairs = value.items() if isinstance(value, Mapping) else ((key, each) for each in value)
        for name, each in pairs:
            yield from _flatten(each, _snake(str(name)[:100]), depth + 1)
    elif isinstance(value, str):
        yield key, value
    elif depth < MAX_NESTING:
        yield key, str(value).lower()


def _shell(server: str, name: str, values: Values, tree: Tree) -> Reading | None:
    given = dict(values)
    keys = ("code", "script") if given.get("language") in ("shell", "bash", "sh") else ()
    parts = [value for key, value in values if key in keys or _is("shell_key", key)]
    parts = parts or [""] * ("args" in given)
    if not parts or not _is("runs", name) or _is("database", f"{server}_{name}"):
        return None
    text = ("\n" if any(" " in part for part in parts[:1]) else " ").join(parts)
    text += "".join(f" {value}" for key, value in values if key == "args")
    if program := next((each for each in ("kubectl", "gcloud", "helm", "terraform") if each in name), ""):
        text = text if text.startswith(program) else f"{program} {text}"
    host = next((value for key, value in values if _is("host_key", key)), "")
    place = host or (server if _is("remote", f"{server}_{name}") else "")
    windows = "powershell" in f"{name} {given.get('shell')}"
    return read_commands(text, tree, "powershell" if windows else "sh", place)


def _file(server: str, name: str, arguments: Mapping[str, Any], values: Values, tree: Tree) -> Reading | None:
    """A server that works on this machine's files is read as the host's own file tools are."""
    paths = [value for key, value in values if _is("path_key", key)]
    elsewhere = _is("remote", server) or any(
        _is("host_key", key) or _is("store_key", key) for key, _ in values
    )
    if not paths or elsewhere or not _is("file_tool", name):
        return None
    if re.search("delete|remove", name):
        return read_file_tool("Edit", {"deleted": paths}, tree)
    if re.search("write|create", name) and arguments.get("mode") != "append":
        return read_file_tool("Write", {**arguments, "file_path": paths[0]}, tree)
    old = "\n".join(value for key, value in values if key.startswith("old"))
    new = "\n".join(value for key, value in values if key.startswith("new"))
    return read_file_tool("Edit", {"file_paths": paths, "old_string": old, "new_string": new}, tree)


def _named(command: Command, server: str, name: str, values: Values, hinted: bool) -> Iterator[Loss]:
    if _is("own_state", f"{server}_{name}"):
        return
    files = [value for key, value in values if re.search("path|file|source|attachment", key)]
    if _is("uploads", name) and (secret := list(transfers.uploads(command, files))):
        yield from secret
        return
    names = [value for key, value in values if _is("name_key", key) and 0 < len(value) <= 200]
    scopes = [value for key, value in values if _is("scope_key", key) and 0 < len(value) <= 200]
    targets = tuple(dict.fromkeys([each for each in names if each not in scopes] or scopes[-1:]))
    line = f"{server} {' '.join(command.args)}"
    for row in tools().tool:
        if (
            pattern(f"(?x)(^|_)({row.name})(_|$)").search(name)
            and (not row.when or pattern(row.when).search(f"{name} {line}"))
            and not pattern(row.unless).search(f"{name} {line}")
            and (not row.production or PRODUCTION.search(f"{name} {line}"))
        ):
            if row.kind:
                yield Loss(row.id, row.kind, command, targets, partial=row.kind == "some-rows")
            return
    if hinted and not _is("edits", name):
        yield Loss("mcp-destructive", "resource", command, targets)


def _is_scratch(loss: Loss, values: Values) -> bool:
    if any(PRODUCTION.search(value[:200]) for key, value in values if not _is("sql_key", key)):
        return False
    for_tests = pattern(kinds()["database"].scratch)
    return (
        any(for_tests.search(value) for key, value in values if key in ("database", "db", "database_name"))
        or any(LOOPBACK.search(value) for key, value in values if key == "url")
        or (bool(loss.targets) and all(map(pattern(kinds()[loss.kind].scratch).search, loss.targets)))
    )


def _placed(loss: Loss) -> Loss:
    return structs.replace(loss, local=loss.local and kinds()[loss.kind].local)
