"""A decision point is a declaration. Its CLI call, MCP schema and reference page derive from it."""

import inspect
import os
import sys
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar, Generic, Literal, Protocol, TypeVar, get_args

from msgspec import Struct

from jevk.kernel.config.site import Site
from jevk.kernel.effects import Effect
from jevk.kernel.errors import InputError, JudgeError, nearest
from jevk.kernel.events import Event
from jevk.kernel.exam import Exam
from jevk.kernel.judge import Deadline, Judge
from jevk.kernel.questions import Ask, Skill
from jevk.kernel.session import History, Watch
from jevk.kernel.settings import Mode, Options
from jevk.kernel.store import Store
from jevk.kernel.tiers import Answers
from jevk.kernel.workspace import NoDisk, Workspace


class Subject(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """What a point decides about: one input line of `jevk call`, or a tool's arguments."""


class Verdict(Struct, frozen=True, kw_only=True):
    """What a point decided: one output line of `jevk call`, or a tool's result."""

    rule: str = ""  # A fixed id for the rule or label behind it. It goes into the ledger: no content.


class Outcome(Struct, frozen=True):
    result: Literal["regret", "confirmed", "unknown"]
    why: str  # A fixed id, such as "recalled". It goes into the ledger: no content.
    spent: int = 0  # Bytes that a recall or a rerun put back into the context.


S = TypeVar("S", bound=Subject)
V = TypeVar("V", bound=Verdict)


class Services(Protocol):
    """What a point or a host adapter may use of the kernel."""

    site: Site
    store: Store

    def __hash__(self) -> int:
        """By identity, so that a point can cache what it derives from the config."""
        ...

    @property
    def points(self) -> "Points": ...

    @property
    def workspace_id(self) -> str:
        """The workspace's name in the ledger: a keyed digest of its path."""
        ...

    def call(self, name: str, subject: Any, deadline: Deadline | None = None, explicit: bool = False) -> Any:
        """Run another point now. Returns its `Decision`."""
        ...

    def judges(self, point: "PointType", explicit: bool = False) -> tuple[Sequence[Judge], Sequence[Judge]]:
        """A point's judge tiers, and its judges on trial."""
        ...


class Point(Generic[S, V]):
    """Subclass as `Point[MySubject, MyVerdict]`. An instance serves one decision.

    The docstring's first paragraph describes the point to users and, for a tool, to models.
    A point that listens to no event is a tool: it runs only when it is called.
    """

    name: ClassVar[str]
    aliases: ClassVar[tuple[str, ...]] = ()
    version: ClassVar[int] = 1  # Raise it when rules, wording or policy change: evidence starts afresh.
    starts: ClassVar[Mode] = Mode.SHADOW
    events: ClassVar[tuple[type[Event], ...]] = ()  # Their subclasses count too.
    # For ToolCall or ToolResult: only these tools, as glob patterns. Left out: every tool.
    tools: ClassVar[Mapping[type[Event], tuple[str, ...]]] = {}
    effects: ClassVar[tuple[type[Effect], ...]] = ()
    order: ClassVar[int] = 50  # On one event, lower goes first and its replacement is what the rest see.
    asks: ClassVar[tuple[Skill, ...]] = ()  # The kinds of question that it may put.
    needs_disk: ClassVar[bool] = False  # It has no verdict in a replay, which has no disk.
    judges_start_on_trial: ClassVar[bool] = False
    guard: ClassVar[bool] = False  # Never demoted automatically, and never loosened by a project.
    tightened_by: ClassVar[tuple[str, ...]] = ()  # List options that a project or an organisation adds to.
    # A point whose rules it helps to enforce. An organisation pins both or neither.
    serves: ClassVar[str] = ""
    profiles: ClassVar[Mapping[str, Mapping[str, Any]]] = {}  # Option values by profile name.
    # For reports: what each rule id means, in a few words. Left out: the id with spaces for dashes.
    rule_names: ClassVar[Mapping[str, str]] = {}
    regret_limit: ClassVar[float] = 0.05
    clue: ClassVar[type[Struct] | None] = None  # The type that `watch` returns.

    options: Options  # Annotate it again with a subclass of Options to take settings.

    def __init__(self, kernel: Services, store: Store, workspace: Workspace | None = None) -> None:
        self.kernel = kernel
        self.workspace = workspace or NoDisk()  # Like the store, it writes nothing in shadow.
        self.store = store  # It writes nothing when the verdict will not be acted on.
        self.deadline: Deadline | None = None  # Of this decision, to pass on to a point that it calls.
        self.options = kernel.site.options[self.name]

    @cached_property
    def verdict_id(self) -> str:
        """This decision's id in the ledger. Most events need none."""
        return os.urandom(6).hex()

    def subject(self, event: Any, history: History) -> S | None:
        """What there is to decide about one of `events`. None: nothing, and nothing is recorded.

        By default, each field of the subject is the event's field of that name, or the latest `request`.
        """
        fields = self.subject_type().__struct_fields__
        values = {name: getattr(event, name) for name in fields if hasattr(event, name)}
        request = {"request": history.request} if "request" in fields else {}
        return self.subject_type()(**request | values)

    def rules(self, subject: S) -> V:
        """The verdict with no model."""
        raise NotImplementedError

    def questions(self, subject: S, verdict: V) -> Ask | None:
        """What a judge could add to the rules' verdict. None: no judge is needed."""
        return None

    def follow_up(self, subject: S, verdict: V) -> Ask | None:
        """A second round, for a point that narrows its questions with the first."""
        return None

    def policy(self, subject: S, verdict: V, answers: Answers) -> V | None:
        """The verdict given some answers; any may be missing. None: the verdict so far stands."""
        return None

    def unanswered(self, subject: S, verdict: V, failure: JudgeError) -> V:
        """The verdict when no judge answered anything. A tool may raise the failure instead."""
        return verdict

    def effect(self, subject: S, verdict: V) -> Effect | None:
        """What the host should do. None: the verdict is the same as doing nothing."""
        return None

    def action(self, verdict: V) -> str:
        """For a tool: the fixed word, such as "review", under which the ledger counts this verdict."""
        return "pass"

    def describe(self, subject: S, verdict: V) -> str:
        """For a person, of a tool's verdict or one with an effect: a line that stands alone, then detail."""
        effect = self.effect(subject, verdict)
        return effect.text if effect else ""

    def allow_rules(self, subject: S, verdict: V) -> Sequence[str]:
        """For `jevk allow`: a line for each thing that a stop is about. Empty: it cannot be allowed.

        Once the user has added a line, `is_allowed` is true of the very same text.
        """
        return ()

    def is_allowed(self, rule: str) -> bool:
        allowed = self.kernel.site.allowed
        return bool(allowed) and self.store.digest(rule) in allowed

    def watch(self, subject: S, verdict: V) -> Struct | None:
        """A clue that `outcome` will need about a verdict with an effect. None: do not follow it."""
        return None

    def outcome(self, watch: Watch, later: Event) -> Outcome | None:
        """Shown each later event until it returns an outcome. It may update `watch.clue` as it goes."""
        return None

    @classmethod
    def remember(cls, event: Event) -> str | None:
        """Name a group for an old event that this point still needs. None: it may be forgotten.

        However long a session grows, it keeps the latest 200 events of each group.
        """
        return None

    @classmethod
    def exam(cls) -> Exam[Any, S, V] | None:
        """How `jevk eval` scores this point on a labelled set."""
        return None

    @classmethod
    def summary(cls) -> str:
        return " ".join((cls.__doc__ or "").partition("\n\n")[0].split())

    @classmethod
    def subject_type(cls) -> type[S]:
        return _declared(cls)[0]

    @classmethod
    def verdict_type(cls) -> type[V]:
        return _declared(cls)[1]

    @classmethod
    def options_type(cls) -> type[Options]:
        return _declared(cls)[2]


PointType = type[Point[Any, Any]]


class Points(dict[str, PointType]):
    """The points by name, in the order in which they run."""

    def find(self, name: str) -> PointType:
        """By name, by alias, or with the underscore that hosts put in place of the dot."""
        wanted = name.strip().lower()
        for point in self.values():
            if wanted in (point.name, point.name.replace(".", "_"), *point.aliases):
                return point
        raise InputError(f"Unknown point {name[:60]!r}.", nearest(name[:60], self))


_DECLARED: dict[type, tuple[type[Any], type[Any], type[Options]]] = {}


def _declared(point: type) -> tuple[type[Any], type[Any], type[Options]]:
    """A point's subject, verdict and options types."""
    if point not in _DECLARED:
        bases = [base for ancestor in point.__mro__ for base in vars(ancestor).get("__orig_bases__", ())]
        given = [argument for base in bases for argument in get_args(base) if isinstance(argument, type)]
        subject, verdict = (
            next((t for t in given if issubclass(t, kind)), None) for kind in (Subject, Verdict)
        )
        if not (subject and verdict):
            raise TypeError(f"{point.__name__} must subclass Point[its Subject, its Verdict]")
        _DECLARED[point] = subject, verdict, _options_type(point)
    return _DECLARED[point]


def _options_type(point: type) -> Any:
    """Only this one annotation is resolved: a point's others may name what it imports for typing alone."""
    owner = next(each for each in point.__mro__ if "options" in inspect.get_annotations(each))
    written = inspect.get_annotations(owner)["options"]
    return getattr(sys.modules[owner.__module__], written) if isinstance(written, str) else written
