"""Score a point on labelled cases: a plain baseline, its rules, and each judge."""

import gzip
import statistics
import time
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from msgspec import Struct, to_builtins

from jevk.hosts.replay.transcripts import Transcript
from jevk.kernel.core import Kernel
from jevk.kernel.decision import Trigger, decide
from jevk.kernel.errors import InputError
from jevk.kernel.exam import Exam, Marks
from jevk.kernel.host import Row
from jevk.kernel.judge import Deadline, Judge
from jevk.kernel.point import PointType
from jevk.kernel.store import DryRunStore
from jevk.kernel.support.user_files import json_rows, read_text
from jevk.ledger.interval import wilson

MAX_BYTES = 500_000_000

AnyExam = Exam[Any, Any, Any]
# A contestant gives its verdict on a subject, and the code of any judge's failure.
Decider = Callable[[Any], tuple[Any, str]]


class Measure(Struct):
    """A mean with its 95% interval: Wilson's for a rate, and the normal one otherwise."""

    mean: float
    low: float
    high: float
    cases: int


class Miss(Struct):
    case: str
    miss: float
    remark: str


class Score(Struct):
    measures: dict[str, Measure]
    median_ms: float
    p95_ms: float
    fallbacks: dict[str, int]
    worst: list[Miss]


def read_cases(kernel: Kernel, exam: AnyExam, paths: Iterable[Path]) -> list[tuple[str, Any]]:
    """Cases with their names. A broken line is an error here: skipping it would change the score."""
    cases = []
    for path in paths:
        for name, row in _rows(kernel, path):
            try:
                cases += [(str(row.get("id") or name), case) for case in exam.cases(row)]
            except InputError as error:
                raise InputError(f"{name}: {error.message}", error.suggestion) from None
    if not cases:
        raise InputError(
            "There are no cases to score.", "Give JSON lines, as docs/measurements.md describes."
        )
    return cases


def _rows(kernel: Kernel, path: Path) -> Iterator[tuple[str, Row]]:
    """A labelled file's cases; or, of an agent's transcript, each history as `messages`."""
    transcript = Transcript(path, kernel.plugins.hosts.values())
    if transcript.known():
        for recording in transcript.recordings():
            yield from ((recording.name, {"messages": to_builtins(each)}) for each in recording.histories())
        return
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            text = read_text(file, str(path), MAX_BYTES)
    except (EOFError, gzip.BadGzipFile, zlib.error):
        raise InputError(f"{path} is not a whole gzip file.", "Compress it again.") from None
    unit = "case" if text.lstrip().startswith("[") else "line"
    for number, row in json_rows(text):
        if not isinstance(row, dict):
            cause = row.message if isinstance(row, InputError) else "not a JSON object."
            raise InputError(f"{path}, {unit} {number}: {cause}", "Write one case a line, or one JSON array.")
        yield f"{path.name}, {unit} {number}", row


def contestants(kernel: Kernel, point: PointType, exam: AnyExam) -> dict[str, Decider]:
    def judged(judges: Sequence[Judge], subject: Any) -> tuple[Any, str]:
        deadline = Deadline(kernel.site.config.deadlines.call)
        trigger = Trigger(
            subject=lambda: subject,
            judges=lambda: judges,
            deadline=deadline,
            record=lambda _: None,
            source="call",
        )
        decision = decide(point(kernel, DryRunStore(kernel.store)), trigger)
        assert decision
        return decision.verdict, decision.failure.code if judges and decision.failure else ""

    tiers, trial = kernel.judges(point, explicit=not point.events)
    field: dict[str, Decider] = {}
    if exam.baseline_name:
        field[f"baseline: {exam.baseline_name}"] = lambda subject: (exam.baseline(subject), "")
    if point.events or not exam.baseline_name:
        field["rules"] = partial(judged, ())
    field |= {judge.traits.name: partial(judged, [judge]) for judge in (*tiers, *trial)}
    if len(tiers) > 1:
        field["all tiers"] = partial(judged, tiers)
    return field


def score(exam: AnyExam, decider: Decider, cases: Iterable[tuple[str, Any]], worst: int) -> Score:
    marks: list[tuple[str, Marks]] = []
    times: list[float] = []
    fallbacks: Counter[str] = Counter()
    for name, case in cases:
        subject = exam.subject(case)
        started = time.perf_counter()
        verdict, fallback = decider(subject)
        times.append((time.perf_counter() - started) * 1000)
        fallbacks.update([fallback] if fallback else [])
        marks.append((name, exam.mark(case, verdict)))
    values = defaultdict(list)
    for _, mark in marks:
        for measure, value in mark.measures.items():
            values[measure].append(float(value))
    misses = sorted(
        (Miss(name, mark.miss, mark.remark) for name, mark in marks if mark.miss), key=lambda m: -m.miss
    )
    times.sort()
    measures = {name: _measure(each) for name, each in values.items()}
    median, p95 = (round(times[int(len(times) * share)], 2) for share in (0.5, 0.95))
    return Score(measures, median, p95, dict(fallbacks), misses[:worst])


def _measure(values: list[float]) -> Measure:
    mean, count = statistics.fmean(values), len(values)
    if set(values) <= {0.0, 1.0}:
        low, high = wilson(int(sum(values)), count)
    else:
        half = 1.96 * statistics.stdev(values) / count**0.5 if count > 1 else 1.0
        low, high = max(0.0, mean - half), min(max(1.0, mean), mean + half)
    return Measure(round(mean, 4), round(low, 4), round(high, 4), count)
