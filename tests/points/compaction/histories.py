"""Histories for the tests of context.compaction, and short ways to compact them."""

import re
from pathlib import Path

from jevk.kernel.events import (
    Call,
    Message,
    Result,
)
from jevk.kernel.store import lines_of
from jevk.points.compaction.exchanges import results
from tests.scripted import Rig

POINT = "context.compaction"
GAP = re.compile(r"\[… (\d+-\d+)\]")
STUB = re.compile(r"\[part of \d+ B: jevk recall (\w+) ?(\S*)\]")


def source(name, count=80):
    return "\n".join(f"{n + 1:6}\t    total = total + weigh({name}, {n}) * rate[{n}]" for n in range(count))


def exchange(key, text, tool="Read", **asked):
    call = Call(key, tool, asked or {"file_path": f"{key}.py"})
    return [Message("assistant", "", (call,)), Message("user", "", results=(Result(key, text),))]


def history(*first, reads=10, start=0):
    later = (message for n in range(start, start + reads) for message in exchange(f"m{n}", source(f"m{n}")))
    return [Message("user", "Tidy up. Never touch the database."), *first, *later]


def compact(messages, rig=None, **subject):
    return (rig or Rig()).decide(POINT, messages=messages, **subject)


def text_of(verdict, key):
    return next(result.text for result in results(verdict.messages) if result.id == key)


def restored(text, store):
    """A shortened result, with each gap filled as its marker says."""
    heading, *lines = text.split("\n")
    stored = store.recall(STUB.fullmatch(heading)[1])
    lines = [line for line in lines if not line.startswith("[jevk shortened")]
    return "\n".join(lines_of(stored, gap[1]) if (gap := GAP.fullmatch(line)) else line for line in lines)


def with_fact(fact):
    lines = source("notes", 300).split("\n")
    return exchange("notes", "\n".join([*lines[:150], fact, *lines[150:]]), "Bash", command="./notes")


FACT = "the gateway gives up after 41 seconds"
CONTENT = "\n".join(f"rate[{n}] = weigh(total, {n}) * factor" for n in range(300))


def edit(key, tool="Write", error=False, **given):
    call = Call(key, tool, {"file_path": str(Path("made.py").resolve()), **given})
    return [Message("assistant", "", (call,)), Message("user", "", results=(Result(key, "Done.", error),))]
