"""Rewrite the docs' reference tables from the declarations.

python -m tests.docs.generate
"""

import json
import re

from msgspec import NODEFAULT, inspect, to_builtins

from jevk.hosts.bootstrap import installed_plugins
from jevk.hosts.install import acting
from jevk.kernel.settings import Config, Options
from tests.tools import ROOT

SECTION = re.compile(r"(<!-- generated: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)


def table(headings, rows):
    lines = [headings, ["---"] * len(headings), *rows]
    return "".join(
        "| " + " | ".join(str(cell).replace("|", "\\|") for cell in line) + " |\n" for line in lines
    )


def hook_points():
    points = [point for point in installed_plugins().points.values() if point.events]
    return sorted(points, key=lambda point: (point.starts != "active", point.name))


def fields(shape, prefix="", nested=False, without=()):
    """Name, default and description of each field."""
    for field in shape.fields:
        kind, meaning = field.type, ""
        if isinstance(kind, inspect.Metadata):
            kind, meaning = kind.type, (kind.extra_json_schema or {}).get("description", "")
        name = prefix + field.encode_name
        if nested and isinstance(kind, inspect.StructType):
            yield from fields(kind, f"{name}.", nested)
        elif nested and isinstance(getattr(kind, "value_type", None), inspect.StructType):
            yield from fields(kind.value_type, f"{name}.NAME.", nested)
        elif field.name not in without:
            default = field.default if field.default_factory is NODEFAULT else field.default_factory()
            shown = (
                "required"
                if field.required
                else f"`{json.dumps(to_builtins(default))}`"
                if default not in ("", None, (), {})
                else ""
            )
            yield f"`{name}`", shown, meaning


def points():
    rows = [(f"[`{p.name}`](#{p.name.replace('.', '')})", p.summary(), p.starts) for p in hook_points()]
    return table(["Point", "Decides", "Starts"], rows)


def options():
    return table(
        ["Option", "Meaning"], [(name, meaning) for name, _, meaning in fields(inspect.type_info(Options))]
    )


def reference():
    parts = []
    for point in hook_points():
        given = [("input", *row) for row in fields(inspect.type_info(point.subject_type()))]
        own = fields(inspect.type_info(point.options_type()), without=Options.__struct_fields__)
        facts = [f"Verdict: {', '.join(f'`{name}`' for name in point.verdict_type().__struct_fields__)}."]
        facts += [f"Regret limit: {point.regret_limit:.0%}."] * bool(point.clue)
        for profile, values in point.profiles.items():
            changes = ", ".join(f"`{key}: {json.dumps(value)}`" for key, value in values.items())
            facts.append(f"Profile `{profile}`: {changes}.")
        rows = table(["", "Name", "Default", "Meaning"], given + [("option", *row) for row in own])
        parts.append(f"### {point.name}\n\n{' '.join(facts)}\n\n{rows}")
    return "\n".join(parts)


def config():
    return table(["Key", "Default", "Meaning"], fields(inspect.type_info(Config), nested=True))


def hosts():
    plugins = installed_plugins()
    able = {host: acting(host, plugins) for host in plugins.hosts.values() if host.honours}
    named = sorted(able, key=lambda host: (not host.tested, host.name))
    rows = [
        (f"`{point.name}`", *("yes" if point.name in able[host] else "" for host in named))
        for point in hook_points()
        if point.effects
    ]
    return table(["Point", *(host.title + "\\*" * (not host.tested) for host in named)], rows) + (
        "\n\\* Built to the documented contract, and never run.\n"
    )


TABLES = {make.__name__: make for make in (points, options, reference, config, hosts)}


def generated(text):
    return SECTION.sub(lambda found: found[1] + TABLES[found[2]]() + found[3], text)


if __name__ == "__main__":
    for page in (ROOT / "docs").glob("*.md"):
        if (text := generated(page.read_text())) != page.read_text():
            page.write_text(text)
