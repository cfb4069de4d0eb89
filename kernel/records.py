"""The lines of the ledger. They hold names, sizes, probabilities, timings and keyed digests: no content."""

from typing import Literal

from msgspec import Struct

from jevk.kernel.settings import Mode

FORMAT = 1
NO_COST = 0.0  # msgspec omits a float only if it is the very object that is the default.

Source = Literal["live", "replay", "call"]


class Record(Struct, frozen=True, kw_only=True, omit_defaults=True, tag_field="kind"):
    v: int
    id: str
    at: float
    point: str


class Judgment(Record, frozen=True, kw_only=True):
    version: int
    source: Source
    action: str  # The effect's action, or "pass".
    ms: float
    host: str = ""
    workspace: str = ""
    session: str = ""
    agent: str = ""  # Empty on the main thread.
    event: str = ""
    rule: str = ""
    judge: str = ""  # Empty when the rules decided.
    model: str = ""
    changed: bool = False  # The judge's verdict has another effect than that of the rules.
    fallback: str = ""  # An error code: why a judge's answer was missing.
    probabilities: tuple[float, ...] = ()  # Of the first questions asked, in order.
    tokens: int = 0
    cost: float = NO_COST
    unsupported: bool = False  # The host cannot do what the verdict asks.
    saved: int = 0  # Bytes, against what the host would have shown. Markers count against it.
    subject: str = ""  # The store's id for the point's description of it.
    allow: tuple[str, ...] = ()  # The store's ids for the rules that `jevk allow` would add.


class VerdictRecord(Judgment, frozen=True, kw_only=True, tag="verdict"):
    mode: Mode
    applied: bool = False


class TrialRecord(Judgment, frozen=True, kw_only=True, tag="trial"):
    """What a judge would have made of a verdict: it is on trial, or its point is in shadow."""

    of: str


class OutcomeRecord(Record, frozen=True, kw_only=True, tag="outcome"):
    of: str
    result: Literal["regret", "confirmed", "unknown"]
    why: str
    spent: int = 0


class UsageRecord(Record, frozen=True, kw_only=True, tag="usage"):
    """The tokens of some requests to one model."""

    point: str = ""
    source: Source
    host: str = ""
    workspace: str = ""
    session: str = ""
    agent: str = ""
    model: str = ""
    # For each request: at, input, cache_read, cache_write, cache_write_1h, output. See `ModelCall`.
    calls: tuple[tuple[float, int, int, int, int, int], ...] = ()


class LabelRecord(Record, frozen=True, kw_only=True, tag="label"):
    """A person's label for a verdict. It overrules the outcome."""

    of: str
    result: Literal["regret", "confirmed", "unknown"]
    judge: str = ""
    rule: str = ""


class ExamRecord(Record, frozen=True, kw_only=True, tag="exam"):
    """How a recipe and a judge did on a labelled set."""

    of: str  # A digest of the set.
    judge: str
    confirmed: int = 0
    regrets: int = 0


class ChangeRecord(Record, frozen=True, kw_only=True, tag="change"):
    """A promotion or a demotion, of the point or of one judge there, with the evidence at the time."""

    version: int
    action: Literal["promote", "demote"]
    why: Literal["earned", "forced", "asked", "regret"]
    judge: str = ""
    confirmed: int = 0
    regrets: int = 0
