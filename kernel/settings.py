"""The shape of `config.yaml`."""

from enum import StrEnum
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, field

Probability = Annotated[float, Meta(ge=0, le=1)]
Count = Annotated[int, Meta(ge=1)]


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
    kind: str = "generic"
    url: str = ""
    model: str = ""
    options: dict[str, Any] = {}  # For the judge's kind to read.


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


class Config(Section, frozen=True, kw_only=True):
    version: Literal[1] = 1
    mode: Mode | None = None  # For every point that has no mode of its own.
    profile: Literal["interactive", "autonomous"] = "interactive"
    points: dict[str, dict[str, Any]] = {}
    judges: dict[str, JudgeSettings] = {}
    tiers: tuple[str, ...] | None = None
    deadlines: Deadlines = field(default_factory=Deadlines)
    store: StoreSettings = field(default_factory=StoreSettings)
