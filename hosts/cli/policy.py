"""`jevk policy`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer
from msgspec import structs

from jevk.hosts.bootstrap import installed_plugins, site_at
from jevk.hosts.cli.allow import Yes
from jevk.hosts.cli.terminal import print_json
from jevk.kernel.config.layers import read_layer
from jevk.kernel.config.site import Layer, Site, project_config
from jevk.kernel.config.trust import Trust, change_trust
from jevk.kernel.errors import InputError
from jevk.kernel.support.text import plain

command = typer.Typer(rich_markup_mode=None)


@command.callback(invoke_without_command=True)
def show(
    context: typer.Context, as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False
) -> None:
    """Show the rules that are in force in this workspace, and where each comes from."""
    if context.invoked_subcommand:
        return
    site = site_at()
    if as_json:
        files = [
            {"owner": layer.owner, "path": str(layer.path), "rules": list(_rules(layer))}
            | {"proposed": layer.proposed, "trusted": layer.trusted, "problems": _problems(layer)}
            for layer in site.layers
        ]
        print_json({"files": files, "allowed": list(site.allowed.values()), "pinned": sorted(site.pinned)})
    else:
        print(plain("\n".join(_overview(site))))
    if site.errors:
        raise site.errors[0]


@command.command()
def test(
    files: Annotated[
        list[Path] | None, typer.Argument(metavar="[FILE]...", help="By default, the files in force here.")
    ] = None,
) -> None:
    """Check the examples that stand beside the rules. Nothing is run.

    The exit status is 1 when an example fails, or a file is broken or sets what it may not.
    """
    from jevk.points.risk.policy.examples import check_examples

    site = site_at()
    layers = [_named_layer(path, site) for path in files] if files else site.layers
    if not layers:  # CI in the wrong folder must not pass.
        raise InputError(f"There is no {project_config(site.workspace)} to test.", "Name a file.")
    problems = [problem for layer in layers for problem in _problems(layer)]
    results = [result for layer in layers for result in check_examples(layer, site.workspace)]
    problems += filter(None, results)
    for problem in problems:
        print(plain(f"FAILED {problem}"))
    print(f"Files: {len(layers)}. Examples passed: {results.count('')}. Failures: {len(problems)}.")
    raise typer.Exit(bool(problems))


@command.command()
def trust(yes: Yes = False) -> None:
    """Show the `allow` rules that this project proposes, and let them count until its file is edited."""
    site = site_at()
    layer = next((layer for layer in site.layers if layer.owner == "project"), None)
    if layer and layer.error:
        raise layer.error
    if not layer or not layer.proposed:
        print(plain(f"Nothing to trust: {project_config(site.workspace)} proposes no `allow` rules."))
        return
    print(plain(f"{layer.path} proposes that jevk stays silent about:"))
    for line in _proposals(layer):
        print(plain(line))
    if not layer.trusted and not yes and not typer.confirm("Trust this file?"):
        raise typer.Exit(1)
    change_trust(site.home, site.workspace, lambda now: structs.replace(now, project=layer.digest))
    print("Trusted, until the file is edited or you run `jevk policy forget`.")


@command.command()
def forget(
    ids: Annotated[
        list[str] | None, typer.Argument(metavar="[ID]...", help="Rules, as `jevk policy` lists them.")
    ] = None,
    everything: Annotated[bool, typer.Option("--all", help="Every rule, and the trust too.")] = False,
) -> None:
    """Take back rules that `jevk allow` added here. With no id, stop trusting the project's file."""
    site = site_at()
    if unknown := set(ids or ()) - site.allowed.keys():
        raise InputError(f"No rule here has the id {min(unknown)[:40]!r}.", "`jevk policy` lists them.")

    def without(now: Trust) -> Trust:
        kept = tuple(rule for rule in now.allowed if rule.id not in (ids or ()))
        return Trust() if everything else Trust(now.project if ids else "", kept)

    change_trust(site.home, site.workspace, without)
    print("Forgotten." if ids or everything else "The project's file is not trusted now.")


def _named_layer(path: Path, site: Site) -> Layer:
    """A file is held to what its owner may set. One that is not a `config.yaml` is an organisation's."""
    path, points = path.expanduser().absolute(), installed_plugins().points
    if path == site.home.config:
        return read_layer("user", path, points)
    return read_layer("project" if path.name == "config.yaml" else "organisation", path, points)


def _problems(layer: Layer) -> list[str]:
    return [str(problem) for problem in (layer.error, *layer.refusals) if problem]


def _rules(layer: Layer) -> Iterator[dict[str, Any]]:
    points = installed_plugins().points
    for name, options in layer.settings["points"].items():
        for key in (*points[name].tightened_by, "allow"):
            for entry in options.get(key, ()):
                yield {"point": name, "list": key} | (entry if isinstance(entry, dict) else {"match": entry})


def _line(point: str, key: str, match: str, reason: str = "") -> str:
    return f"  {point:<15} {key:<8} {' '.join(match.split())}" + f"  # {' '.join(reason.split())}" * bool(
        reason
    )


def _proposals(layer: Layer) -> list[str]:
    return [_line(point, "allow", rule) for point, rules in layer.proposed.items() for rule in rules]


def _overview(site: Site) -> Iterator[str]:
    yield f"Workspace: {site.workspace}"
    for layer in reversed(site.layers):
        yield f"\n{layer.owner.capitalize()}: {layer.path}" + " (trusted)" * layer.trusted
        rules = [_line(r["point"], r["list"], r["match"], r.get("reason", "")) for r in _rules(layer)]
        yield from rules or ["  No rules."]
        if layer.owner == "organisation" and site.pinned:
            yield f"  Always active: {', '.join(sorted(site.pinned))}"
        if layer.proposed and not layer.trusted:
            yield "  Proposed, and not in force until you run `jevk policy trust`:"
            yield from _proposals(layer)
        yield from (f"  Problem: {problem}" for problem in _problems(layer))
    if site.allowed:
        yield "\nAdded here with `jevk allow` (`jevk policy forget ID` takes one back):"
        yield from (f"  {rule.id}  {rule.point}  {rule.text}" for rule in site.allowed.values())
    elif not site.layers:
        yield f"No rules. A team's go in {project_config(site.workspace)}, your own in {site.home.config}."
    for name in sorted({rule["point"] for layer in site.layers for rule in _rules(layer)}):
        if (mode := site.options[name].mode) != "active":
            yield f"\nThe mode of {name} is {mode}, so its rules have no effect."
