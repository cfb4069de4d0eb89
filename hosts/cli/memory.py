"""`jevk memory`."""

import time
from typing import Annotated

import typer

from jevk.hosts.bootstrap import open_kernel
from jevk.hosts.cli.terminal import console, print_json, table
from jevk.kernel.errors import InputError
from jevk.kernel.settings import Mode
from jevk.kernel.support.text import plain
from jevk.points.memory import MemoryCapture
from jevk.points.memory.lessons import Lessons

command = typer.Typer(
    no_args_is_help=True, help="The lessons that memory.capture has kept for this workspace."
)


@command.command("list")
def list_lessons(as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False) -> None:
    """List the lessons, oldest first."""
    kernel = open_kernel()
    lessons = Lessons(kernel.store, kernel.site.workspace).all()
    if as_json:
        print_json(lessons)
        return
    rows = table("Id", "Kept", "Lesson", left=3)
    for lesson in lessons:
        rows.add_row(lesson.id, time.strftime("%Y-%m-%d", time.localtime(lesson.at)), plain(lesson.text))
    console().print(rows if lessons else f"No lessons are kept for {plain(str(kernel.site.workspace))}.")
    if kernel.site.options[MemoryCapture.name].mode is not Mode.ACTIVE:
        console().print("Lessons are kept and given back only while memory.capture is active.")
        console().print("To turn it on, run `jevk promote memory.capture --force`.")


@command.command()
def forget(
    ids: Annotated[list[str] | None, typer.Argument(help="Ids from `jevk memory list`.")] = None,
    everything: Annotated[bool, typer.Option("--all", help="Forget every lesson of this workspace.")] = False,
) -> None:
    """Forget some lessons, or all."""
    kernel = open_kernel()
    lessons = Lessons(kernel.store, kernel.site.workspace)
    if everything:
        lessons.replace([])
        console().print("Forgot every lesson of this workspace.")
        return
    if not ids:
        raise InputError("No lesson was named.", "Give ids from `jevk memory list`, or --all.")
    wanted, kept = {given.strip().lower() for given in ids}, lessons.all()
    if unknown := wanted - {lesson.id for lesson in kept}:
        raise InputError(f"This workspace has no lesson {min(unknown)[:40]!r}.", "Run `jevk memory list`.")
    lessons.replace([lesson for lesson in kept if lesson.id not in wanted])
    for lesson in kept:
        if lesson.id in wanted:
            console().print(f"Forgot: {plain(lesson.text)}")
