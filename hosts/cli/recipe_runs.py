"""Run a recipe on one input or on a file of them: `jevk recipes run` and `jevk eval recipe.ID`."""

import csv
import sys
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from pathlib import Path
from threading import Thread
from typing import Annotated, Any, TypeVar

import typer
from msgspec import structs

from jevk.hosts.bootstrap import open_kernel
from jevk.hosts.cli.terminal import cell, print_json, progress
from jevk.kernel.core import Kernel
from jevk.kernel.errors import InputError, JevkError, nearest
from jevk.kernel.support.text import one_line, plain
from jevk.kernel.support.user_files import read_text
from jevk.recipes.batch import MAX_BYTES, Batch, Row
from jevk.recipes.catalogue import Catalogue, Entry
from jevk.recipes.inputs import check_inputs, normalize_name
from jevk.recipes.labels import labels_for
from jevk.recipes.recipe import UNKNOWN, Recipe
from jevk.recipes.tool import RecipeTool

T = TypeVar("T")
R = TypeVar("R")
Result = dict[str, Any]

_THREADS = 8
_COLUMNS = ("line", "id", "action", "recommendation", "reason", "receipt")


def run(
    name: Annotated[str, typer.Argument(metavar="ID", help="A recipe, such as support-triage.")],
    given: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[NAME=VALUE... | FILE]", help="One input, or CSV or JSON lines. Default: stdin."
        ),
    ] = None,
    labels: Annotated[str, typer.Option(help="For a choice: your own, as 'a: about a; b: about b'.")] = "",
    as_json: Annotated[bool, typer.Option("--json", help="Print a JSON line a row.")] = False,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print CSV, for a spreadsheet.")] = False,
) -> None:
    """Run a recipe on one input, or on each row of a file. The exit status is 1 if a row got no answer."""
    kernel = open_kernel()
    entry = Catalogue(kernel.site).find(name)
    source, *more = given or ["-"]
    write: Callable[[Result], None]
    if more or ("=" in source and not Path(source[:200]).is_file()):
        results = iter([_run_row(kernel, entry, labels, Row(1, _pairs([source, *more])))])
        write = _print_detail
    else:
        results = map_in_threads(partial(_try_row, kernel, entry, labels), _rows(source, entry))
        write = _print_line
    write = print_json if as_json else _csv_writer() if as_csv else write
    unanswered = False
    for result in results:
        write(result)
        unanswered |= "error" in result or "needs" in result
    raise typer.Exit(int(unanswered))


def evaluate(name: str, path: Path, as_json: bool) -> None:
    """Only rows that pass the gate count: they are the ones that would be acted on."""
    from jevk.ledger.promotion import record_eval

    kernel = open_kernel()
    entry = Catalogue(kernel.site).find(name)
    rows = _labelled(entry, path)
    tallies: dict[str, Counter[str]] = {}
    misses = []
    for row, result in zip(rows, map_in_threads(partial(_try_row, kernel, entry, ""), rows), strict=True):
        if "needs" in result or "error" in result:
            raise JevkError(
                f"{path}, line {row.line}: {_with_reason(result)['reason']}", "Nothing was recorded."
            )
        right = result.get("recommendation") == row.expect
        mark = "held" if not result.get("rule") else "right" if right else "wrong"
        tallies.setdefault(result["judge"], Counter(right=0, wrong=0, held=0))[mark] += 1
        if mark == "wrong":
            misses.append({"line": row.line, "expected": row.expect, "got": result["recommendation"]})
    digest = kernel.store.digest(repr(sorted(repr(row.input) for row in rows)))
    for judge, tally in tallies.items():
        record_eval(kernel.site.home, entry.evidence, judge, tally["right"], tally["wrong"], digest)
    if as_json:
        print_json({"recipe": entry.id, "cases": len(rows), "judges": tallies, "misses": misses})
        return
    for miss in misses[:10]:
        print(plain(f"line {miss['line']}: expected {miss['expected']}, got {miss['got']}"))
    for judge, tally in tallies.items():
        print(f"{judge}: {tally['right']} right, {tally['wrong']} wrong, {tally['held']} held by the gate.")
    print(f"Recorded. `jevk promote recipe.{entry.id}` lifts the cap if this is enough.")


def map_in_threads(work: Callable[[T], R], things: Sequence[T]) -> Iterator[R]:
    """The results in order, under a progress bar. The threads are daemons, so Ctrl-C waits for no judge."""
    results: list[Future[R]] = [Future() for _ in things]
    waiting = deque(zip(things, results, strict=True))

    def drain() -> None:
        with suppress(IndexError):
            while True:
                thing, result = waiting.popleft()
                try:
                    result.set_result(work(thing))
                except Exception as error:
                    result.set_exception(error)

    for _ in range(_THREADS):
        Thread(target=drain, daemon=True).start()
    try:
        with progress() as bar:
            yield from bar.track(map(Future.result, results), len(things), description="Judging")
    finally:
        waiting.clear()


def _rows(source: str, entry: Entry) -> list[Row]:
    if source == "-" and sys.stdin.isatty():
        example = " ".join(f"{name}=..." for name, each in entry.recipe.fields.items() if not each.optional)
        raise InputError("There is no input.", f"Give a file, or: jevk recipes run {entry.id} {example}")
    with sys.stdin.buffer if source == "-" else Path(source).open("rb") as file:
        name = "stdin" if source == "-" else source
        batch = Batch(read_text(file, name, MAX_BYTES), name, entry.recipe)
    if batch.unused:
        print(f"jevk: not an input, so not used: {one_line(', '.join(batch.unused))}", file=sys.stderr)
    return batch.rows


def _labelled(entry: Entry, path: Path) -> list[Row]:
    """Without repeats, which would count as further evidence."""
    rows = {}
    for row in _rows(str(path), entry):
        try:
            rows[repr(row.input)] = structs.replace(row, expect=_expected(entry.recipe, row))
        except JevkError as error:
            raise InputError(f"{path}, line {row.line}: {error}") from None
    return list(rows.values())


def _expected(recipe: Recipe, row: Row) -> str:
    """As the recipe spells it. A word that it never recommends would silently count as a miss."""
    if row.fault:
        raise InputError(row.fault)
    if labels := labels_for(recipe, check_inputs(recipe, row.input), row.labels).by_name:
        known = {normalize_name(label): label for label in (*labels, UNKNOWN)}
    else:
        yes, no = recipe.policy.positive, recipe.policy.negative
        known = {
            "yes": yes,
            "true": yes,
            "no": no,
            "false": no,
            normalize_name(yes): yes,
            normalize_name(no): no,
        }
    if normalize_name(row.expect) not in known:
        raise InputError(f"`expect` is {row.expect[:60]!r}.", nearest(row.expect[:60], known))
    return known[normalize_name(row.expect)]


def _pairs(words: list[str]) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for word in words:
        name, equals, value = word.partition("=")
        if not equals or name in pairs:
            raise InputError(
                f"{word[:60]!r}: expected each input once, as NAME=VALUE.", "Quote a value with spaces."
            )
        pairs[name] = value
    return pairs


def _run_row(kernel: Kernel, entry: Entry, labels: str, row: Row) -> Result:
    if row.fault:
        raise InputError(row.fault)
    order = {"recipe_id": entry.id, "input": row.input, "labels": row.labels or labels or None}
    return kernel.call(RecipeTool.name, order).as_json()


def _try_row(kernel: Kernel, entry: Entry, labels: str, row: Row) -> Result:
    """A row that fails does not stop the others."""
    place = {"line": row.line} | ({} if row.id is None else {"id": row.id})
    try:
        return place | _run_row(kernel, entry, labels, row)
    except JevkError as error:
        return place | {"error": error.as_json()}


def _with_reason(result: Result) -> Result:
    if error := result.get("error"):
        return result | {
            "action": "error",
            "reason": f"{error['message']} {error.get('suggestion', '')}".strip(),
        }
    return result | {"reason": f"Needs: {result['needs']}"} if "needs" in result else result


def _print_detail(result: Result) -> None:
    flat = _with_reason(result)
    print(plain(f"{flat['action']}: {flat.get('recommendation', 'no recommendation')}\n{flat['reason']}"))
    if "note" in flat:
        print(plain(flat["note"]))
    if "fallback" in flat and "judge" in flat:
        print(f"An earlier judge gave no answer ({flat['fallback']}). `jevk doctor --ping` says why.")
    for label, p in sorted(flat.get("probabilities", {}).items(), key=lambda each: -each[1]):
        print(plain(f"  {p:5.3f}  {label}"))
    print(plain(", ".join(f"{key} {flat[key]}" for key in ("judge", "model", "receipt") if key in flat)))


def _print_line(result: Result) -> None:
    flat = _with_reason(result)
    remark = "passed the gate; capped" if flat.get("capped") else flat["reason"]
    name, recommendation = flat.get("id", f"line {flat['line']}"), flat.get("recommendation", "-")
    print(
        one_line(str(name)).ljust(10),
        flat["action"].ljust(7),
        one_line(recommendation).ljust(20),
        plain(remark),
    )


def _csv_writer() -> Callable[[Result], None]:
    writer = csv.writer(sys.stdout)
    writer.writerow(_COLUMNS)

    def write(result: Result) -> None:
        writer.writerow(cell(str(_with_reason(result).get(column, ""))) for column in _COLUMNS)

    return write
