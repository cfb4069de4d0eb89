"""The shape of `config.yaml`."""

from enum import StrEnum
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, field

Probability = Annotated[float, Meta(ge=0, le=1)]
Count = Annotated[int, Meta(ge=1)]
_Threads = Annotated[int, Meta(ge=1, le=64)]
_Items = Annotated[int, Meta(ge=1, le=20)]
_Seconds = Annotated[float, Meta(gt=0, le=3600)]
_Total = Annotated[int, Meta(ge=0)]
_Amount = Annotated[float, Meta(ge=0, le=1e9)]


class Mode(StrEnum):
    OFF = "off"
    SHADOW = "shadow"
    ACTIVE = "active"


class Section(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Any part of the config. An unknown key is an error."""


class Options(Section, frozen=True, kw_only=True):
    """What every point can be told. A point subclasses this to add its own thresholds."""

    mode: Annotated[Mode | None, Meta(description="off, shadow or active")] = None
    judges: Annotated[tuple[str, ...] | None, Meta(description="Tiers for this point")] = None
    trial: Annotated[tuple[str, ...], Meta(description="Judges asked and recorded, but not acted on")] = ()
    promoted: Annotated[tuple[str, ...], Meta(description="Judges that have finished their trial")] = ()


class JudgeSettings(Section, frozen=True, kw_only=True):
    """One judge. What is left out comes from its kind."""

    kind: Annotated[str, Meta(description="A built-in profile, or a plugin's kind")] = "generic"
    url: Annotated[str, Meta(description="The server's root, its /v1, or the whole endpoint")] = ""
    model: Annotated[str, Meta(description="Its name at the server; for `embedded`, a folder")] = ""
    key_env: Annotated[str, Meta(description="The name of the variable that holds the key")] = ""
    key_file: Annotated[str, Meta(description="An owner-only file that holds the key")] = ""
    keyring: Annotated[bool, Meta(description="The key is in the system's keyring")] = False
    remote: Annotated[bool, Meta(description="Needs consent even on loopback, as a tunnel does")] = False
    on_trial: Annotated[bool | None, Meta(description="Not acted on in hooks until promoted")] = None
    timeout: Annotated[_Seconds | None, Meta(description="For one attempt; 30 s for most kinds")] = None
    retries: Annotated[int, Meta(ge=0, le=10, description="Further attempts after a passing fault")] = 2
    concurrency: Annotated[_Threads | None, Meta(description="Requests side by side")] = None
    questions: Annotated[Count | None, Meta(description="Questions in one request")] = None
    items: Annotated[_Items | None, Meta(description="Items in one request, up to 20")] = None
    characters: Annotated[Count | None, Meta(description="The size of one request")] = None
    price: Annotated[_Amount | None, Meta(description="Per million input tokens")] = None
    daily_requests: Annotated[_Total | None, Meta(description="5,000 if remote, else no limit")] = None
    daily_megabytes: Annotated[_Amount | None, Meta(description="50 if remote, else no limit")] = None
    cache_minutes: Annotated[float, Meta(ge=0, description="How long answers are reused")] = 1440.0
    options: Annotated[dict[str, Any], Meta(description="For the judge's kind to read")] = {}


class Deadlines(Section, frozen=True, kw_only=True):
    """Seconds that all the judges of one decision may take together."""

    hook: Annotated[float, Meta(gt=0, le=15)] = 4.0
    trial: Annotated[float, Meta(gt=0)] = 15.0
    call: Annotated[float, Meta(gt=0)] = 300.0


class StoreSettings(Section, frozen=True, kw_only=True):
    """Bounds on the only place where content is kept."""

    megabytes: Count = 256
    days: Count = 14
    subjects: bool = True  # Keep what a verdict was about, for `jevk ledger show`.


class LedgerSettings(Section, frozen=True, kw_only=True):
    """Bounds on the ledger. The evidence behind a promotion outlives them."""

    megabytes: Count = 256
    days: Count = 180


class UndoSettings(Section, frozen=True, kw_only=True):
    """Bounds on the copies behind `jevk undo`."""

    megabytes: Count = 2048
    days: Count = 14
    file_megabytes: Annotated[Count, Meta(description="The largest file that is copied")] = 200


class Config(Section, frozen=True, kw_only=True):
    version: Literal[1] = 1
    mode: Mode | None = None  # For every point that has no mode of its own.
    profile: Literal["interactive", "autonomous"] = "interactive"
    points: dict[str, dict[str, Any]] = {}
    judges: dict[str, JudgeSettings] = {}
    tiers: Annotated[tuple[str, ...] | None, Meta(description="The default judges, in order")] = None
    restricted: Annotated[tuple[str, ...], Meta(description="Words and paths that mark restricted text")] = ()
    deadlines: Deadlines = field(default_factory=Deadlines)
    store: StoreSettings = field(default_factory=StoreSettings)
    ledger: LedgerSettings = field(default_factory=LedgerSettings)
    undo: UndoSettings = field(default_factory=UndoSettings)
