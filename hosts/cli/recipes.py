"""`jevk recipes`."""

import re
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from jevk.hosts.bootstrap import open_kernel
from jevk.hosts.cli import recipe_runs
from jevk.hosts.cli.recipe_runs import evaluate
from jevk.hosts.cli.terminal import console, print_json, table
from jevk.judges.doctor import usable_skills
from jevk.kernel.errors import ConfigError, InputError
from jevk.kernel.support.files import write_atomically
from jevk.kernel.support.text import plain
from jevk.recipes.catalogue import BUILT_IN, ID, Catalogue, Entry, recipe_id
from jevk.recipes.recipe import Case
from jevk.recipes.run import Advice
from jevk.recipes.selftest import KINDS, report, scripted, try_case
from jevk.recipes.tool import RecipeTool

__all__ = ["command", "evaluate"]

command = typer.Typer(
    no_args_is_help=True, help="Ready-made judgments, each behind a gate that fails closed."
)

Id = Annotated[str, typer.Argument(metavar="ID", help="A recipe, such as support-triage.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]


@command.command("list")
def list_(as_json: Json = False) -> None:
    """List the recipes: the built-in ones, yours and this project's."""
    kernel = open_kernel()
    catalogue, skills = Catalogue(kernel.site), usable_skills(kernel, RecipeTool)
    entries = catalogue.entries()
    beyond = {entry.id for entry in entries if not entry.recipe.skills & skills}
    if as_json:
        print_json([entry.outline() | {"answerable": entry.id not in beyond} for entry in entries])
    else:
        rows = table("Recipe", "Family", "Question", left=3)
        for entry in sorted(entries, key=lambda entry: (entry.recipe.family, entry.id)):
            origin = "" if entry.origin == "built-in" else f" ({entry.origin})"
            name = entry.id + " *" * (entry.id in beyond)
            rows.add_row(name, plain(entry.recipe.family) + origin, plain(entry.recipe.summary))
        console().print(rows)
        if beyond:
            print("\n* Your present judge cannot answer this recipe. `jevk setup` chooses another.")
    _warn(catalogue.problems)


@command.command()
def show(name: Id, as_json: Json = False) -> None:
    """Print a recipe: its inputs, question, policy, limits and cases."""
    entry = Catalogue(open_kernel().site).find(name)
    if as_json:
        print_json(entry.outline() | {"recipe": entry.recipe})
    else:
        from ruamel.yaml import YAML

        print(plain(f"# {entry.id} ({entry.origin}): {entry.path}"))
        YAML().dump(YAML().load(entry.path.read_bytes()), sys.stdout, transform=plain)


command.command("run")(recipe_runs.run)


@command.command()
def new(
    name: Id,
    like: Annotated[str, typer.Option("--from", metavar="ID", help="Start from a copy of this recipe.")] = "",
    project: Annotated[
        bool, typer.Option("--project", help="Put it in this project's .jevk/recipes.")
    ] = False,
) -> None:
    """Write a recipe that works, for you to edit."""
    catalogue, name = Catalogue(open_kernel().site), recipe_id(name)
    if not re.fullmatch(ID, name):
        raise InputError(f"{name[:70]!r} is no id for a recipe.", "Use up to 64 letters, digits and hyphens.")
    if name in catalogue.files:
        raise InputError(f"{catalogue.files[name][1]} already has that id.", "Choose another.")
    source = catalogue.find(like).path if like else BUILT_IN.with_name("template.yaml")
    path = catalogue.folders["project" if project else "user"] / f"{name}.yaml"
    write_atomically(path, source.read_bytes(), 0o644)
    print(plain(f"Wrote {path}\nEdit it, then run `jevk recipes selftest {name}`."))


@command.command()
def selftest(
    names: Annotated[list[str] | None, typer.Argument(metavar="[ID...]", help="Only these recipes.")] = None,
    live: Annotated[bool, typer.Option("--live", help="Ask the configured judge.")] = False,
    as_json: Json = False,
) -> None:
    """Run each recipe's three cases through the gate. Only the clear one may pass it."""
    kernel = open_kernel()
    catalogue = Catalogue(kernel.site)
    entries = [catalogue.find(name) for name in names] if names else catalogue.entries()
    problems = [] if names else catalogue.problems
    cases = [(entry, kind) for entry in entries for kind in KINDS]

    def judged(entry: Entry, case: Case) -> Advice:
        advice: Advice = kernel.call(RecipeTool.name, {"recipe_id": entry.id, "input": case.input}).verdict
        return advice

    advise = judged if live else scripted
    tried = list(recipe_runs.map_in_threads(lambda case: try_case(*case, advise), cases))
    summary = report(tried, live)
    if as_json:
        print_json(summary | {"results": tried})
    else:
        for fault in summary["faults"]:
            print(plain(fault))
        print(f"{summary['passed']} of {len(tried)} cases went as they should.\n{summary['note']}")
    _warn(problems)
    raise typer.Exit(int(bool(summary["failed"] or problems)))


@command.command("eval")
def eval_(
    name: Id,
    file: Annotated[Path, typer.Argument(help="CSV or JSON lines: the inputs, and `expect`.")],
    as_json: Json = False,
) -> None:
    """Score a recipe on labelled rows, as evidence for `jevk promote`. The same as `jevk eval recipe.ID`."""
    evaluate(name, file, as_json)


@command.command()
def serve(
    port: Annotated[int, typer.Option(min=0, max=65535, help="On 127.0.0.1. By default, any free one.")] = 0,
    browser: Annotated[bool, typer.Option("--open/--no-open", help="Open it in the browser.")] = True,
) -> None:
    """Try recipes in a browser, by filling in a form."""
    from jevk.hosts.web.workbench.app import serve as run_workbench

    open_kernel()
    run_workbench(open_kernel, port, browser and sys.stdout.isatty())


def _warn(problems: Iterable[ConfigError]) -> None:
    for problem in problems:
        print(f"jevk: {plain(str(problem))}", file=sys.stderr)
