"""How a tool is shown to a model: its name, description and a schema that every host can read."""

from collections.abc import Iterable
from typing import Any

import msgspec

from jevk.kernel.errors import InputError, nearest
from jevk.kernel.point import Points, PointType

# Each listed schema is paid for in every conversation, so the rest are listed only on request.
DEFAULT_TOOLS = ("judge_items", "judge_ask", "recall")
# Codex runs a tool without asking only if it is read-only and its world is closed.
_ANNOTATIONS = {"readOnlyHint": True, "destructiveHint": False, "openWorldHint": False}
_DROPPED_KEYS = ("title", "discriminator")
_ENUM_TYPES = {str: "string", int: "integer"}

Schema = dict[str, Any]


def listed_name(tool: PointType) -> str:
    """Hosts rewrite a dot in a tool's name, each in its own way."""
    return tool.name.replace(".", "_")


def listing(tool: PointType, options: type | None = None) -> dict[str, Any]:
    """The tool's entry in `tools/list`. `options` is the type of a further argument of that name."""
    schema = _schema(tool.subject_type())
    if options:
        schema["properties"]["options"] = _schema(options)
    return {
        "name": listed_name(tool),
        "description": tool.summary(),
        "inputSchema": schema,
        "annotations": _ANNOTATIONS,
    }


def _schema(shape: type) -> Schema:
    """Self-contained: no `$ref`, no `anyOf` and no array-valued `type`, each of which some host rejects."""
    whole = msgspec.json.schema(shape)
    return _inline(whole, whole.pop("$defs"))


def select(points: Points, names: Iterable[str]) -> dict[str, PointType]:
    """Tools by listed name. A name may leave out `judge_`; `default` and `all` stand for several."""
    tools = {listed_name(point): point for point in points.values() if not point.events}
    groups = {"default": DEFAULT_TOOLS, "all": (*DEFAULT_TOOLS, *tools)}
    chosen = {}
    for word in names:
        spelt = word.lower().replace(".", "_")
        for name in groups.get(spelt) or [spelt if spelt in tools else f"judge_{spelt}"]:
            if name in tools:
                chosen[name] = tools[name]
            elif spelt not in groups:
                raise InputError(f"Unknown tool {word[:60]!r}.", nearest(word[:60], [*tools, *groups]))
    return chosen


def _inline(schema: Schema, definitions: dict[str, Schema]) -> Schema:
    schema = {key: value for key, value in schema.items() if key not in _DROPPED_KEYS}
    if "$ref" in schema:
        # A struct's docstring is for programmers; the field that holds it carries the description.
        target = definitions[schema.pop("$ref").rpartition("/")[2]]
        return _inline({key: target[key] for key in target if key != "description"} | schema, definitions)
    if "anyOf" in schema:
        forms = [_inline(form, definitions) for form in schema.pop("anyOf") if form.get("type") != "null"]
        rest = _inline(schema, definitions)
        return (forms[0] if len(forms) == 1 else {"oneOf": forms}) | rest
    if "enum" in schema:
        schema["type"] = _ENUM_TYPES.get(type(schema["enum"][0]), "string")
    if schema.get("type") == "array":
        schema.setdefault("items", {})  # OpenAI's API refuses an array that does not say.
    if "properties" in schema:
        schema["properties"] = {key: _inline(part, definitions) for key, part in schema["properties"].items()}
    for key in ("items", "additionalProperties"):
        if isinstance(schema.get(key), dict):
            schema[key] = _inline(schema[key], definitions)
    for key in ("default", "required"):
        if not schema.get(key):
            schema.pop(key, None)
    return schema
