"""Token counts as ledger lines, and back."""

from collections.abc import Callable, Iterable, Iterator
from itertools import groupby

from jevk.kernel.events import ModelCall
from jevk.kernel.records import FORMAT, Source, UsageRecord
from jevk.ledger.reader import Filter, Ledger, Placed, blocks

_CALLS_A_LINE = 50
_MARKS = (b'"usage"', b'"saved"', b'"regret"')


class Line(Placed, kw_only=True, gc=False):
    """What the count needs of a usage line, a verdict or an outcome."""

    session: str = ""
    agent: str = ""
    rule: str = ""
    calls: tuple[tuple[float, int, int, int, int, int], ...] = ()


def usage_records(
    calls: Iterable[ModelCall], digest: Callable[[str], str], workspace: str, source: Source
) -> Iterator[UsageRecord]:
    """The same calls always give the same ids, so a transcript that is read again adds nothing."""
    ordered = sorted((call for call in calls if call.at), key=lambda call: (call.agent, call.at))
    for (host, session, agent, model), group in groupby(
        ordered, lambda c: (c.host, c.session, c.agent, c.model)
    ):
        rows = [
            (round(c.at, 3), c.input, c.cache_read, c.cache_write, c.cache_write_1h, c.output) for c in group
        ]
        for start in range(0, len(rows), _CALLS_A_LINE):
            part = tuple(rows[start : start + _CALLS_A_LINE])
            yield UsageRecord(
                v=FORMAT,
                id=digest(repr((session, agent, part))),
                at=part[-1][0],
                source=source,
                host=host,
                workspace=workspace,
                session=digest(session),
                agent=agent and digest(agent),
                model=model[:100],
                calls=part,
            )


def read_lines(ledger: Ledger, chosen: Filter) -> list[Line]:
    """The usage, the verdicts that changed the size of a context, and the regrets."""
    everywhere = Filter(since=chosen.since, until=chosen.until, host=chosen.host, workspace=chosen.workspace)
    found = []
    for block in (block for path in ledger.files() for block in blocks(path)):
        wanted = [line for mark in _MARKS for line in _lines_with(block, mark)]
        for line in ledger.again().decode(b"\n".join(wanted), Line):
            if line.kind == "outcome" or (everywhere if line.kind == "usage" else chosen).admits(line):
                found.append(line)
    return found


def _lines_with(block: bytes, mark: bytes) -> Iterator[bytes]:
    """Searching is many times quicker than decoding every line."""
    end = 0
    while (at := block.find(mark, end)) >= 0:
        end = block.find(b"\n", at) % (len(block) + 1)
        yield block[block.rfind(b"\n", 0, at) + 1 : end]
