"""Call a tool for an outside caller, who may add `options`: a judge, a class of text, and a usage report."""

import copy
from collections.abc import Sequence
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, structs

from jevk.judges.middleware.sanitizing import request_size
from jevk.judges.middleware.wrapper import JudgeWrapper
from jevk.judges.profiles import EMBEDDED
from jevk.judges.registry import SiteJudges
from jevk.kernel.core import Kernel
from jevk.kernel.decision import Decision
from jevk.kernel.errors import InputError, nearest
from jevk.kernel.judge import Deadline, Judge
from jevk.kernel.point import PointType
from jevk.kernel.questions import Ask, Reply, Usage
from jevk.kernel.support.validation import convert

_TEXT_CLASSES = ("public", "internal", "restricted")
_NEAR_LIMIT = 0.8


class CallOptions(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    judge: Annotated[str, Meta(description="One of the user's judges, by name")] = ""
    text_class: Literal["public", "internal", "restricted"] | None = None
    fresh: Annotated[bool, Meta(description="Skip the cache")] = False
    usage: Annotated[bool, Meta(description="Report tokens, time and cache use")] = False


class Call(Struct, frozen=True):
    decision: Decision[Any, Any]
    usage: dict[str, Any] | None = None

    def as_json(self) -> dict[str, Any]:
        return self.decision.as_json() | ({} if self.usage is None else {"usage": self.usage})


def takes_options(point: PointType) -> bool:
    """Every tool does, unless it has an argument of that name."""
    return not point.events and "options" not in point.subject_type().__struct_fields__


def call(kernel: Kernel, name: str, arguments: Any, deadline: Deadline | None = None) -> Call:
    if not (
        isinstance(arguments, dict) and "options" in arguments and takes_options(kernel.points.find(name))
    ):
        return Call(kernel.call(name, arguments, deadline))
    arguments = dict(arguments)
    options = convert(arguments.pop("options") or {}, CallOptions, "options")
    kernel = copy.copy(kernel)
    if options.text_class:
        text_class = _stricter(options.text_class, kernel.site.env.get("JEVK_TEXT", "").strip().lower())
        kernel.site = structs.replace(kernel.site, env={**kernel.site.env, "JEVK_TEXT": text_class})
    kernel.registry = registry = _CallRegistry(kernel, options)
    decision = kernel.call(name, arguments, deadline)
    return Call(decision, registry.report() | {"ms": round(decision.ms, 1)} if options.usage else None)


def _stricter(of_call: str, of_process: str) -> str:
    """A call cannot lower the class that the user gave the process. An unknown word is the strictest."""
    if of_process and of_process not in _TEXT_CLASSES:
        return "restricted"
    return max(of_call, of_process or "public", key=_TEXT_CLASSES.index)


class _CallRegistry:
    """The judges of one call, each noting what it was asked."""

    def __init__(self, kernel: Kernel, options: CallOptions) -> None:
        self._judges = SiteJudges(kernel.site, kernel.plugins.judges, fresh=options.fresh)
        self._chosen = options.judge
        self._requests: list[tuple[Judge, int, Usage]] = []
        # A key that only lies in the environment is no judge of the user's, so a caller cannot pick it.
        known = {*self._judges.tiers, *kernel.site.config.judges, EMBEDDED}
        if options.judge and options.judge not in known:
            raise InputError(
                f"options.judge: there is no judge {options.judge[:40]!r}.", nearest(options.judge, known)
            )

    def __call__(self, names: Sequence[str] | None, explicit: bool) -> Sequence[Judge]:
        if self._chosen and (names is None or names):
            names = [self._chosen]
        return [_Metered(judge, self._requests) for judge in self._judges(names, explicit)]

    def report(self) -> dict[str, Any]:
        total = sum((usage for _, _, usage in self._requests), Usage())
        warnings = {
            judge.traits.name: f"A request had {size:,} of the {judge.traits.characters:,} characters "
            f"that the {judge.traits.name} judge takes."
            for judge, size, _ in self._requests
            if size >= _NEAR_LIMIT * judge.traits.characters
        }
        return {
            "requests": total.requests,
            "cached": sum(not usage.requests for _, _, usage in self._requests),
            "tokens": total.tokens,
            **({"cost": total.cost} if total.cost else {}),
            **({"warnings": list(warnings.values())} if warnings else {}),
        }


class _Metered(JudgeWrapper):
    def __init__(self, inner: Judge, requests: list[tuple[Judge, int, Usage]]) -> None:
        super().__init__(inner)
        self._requests = requests

    def ask(self, ask: Ask, deadline: Deadline) -> Reply:
        reply = self.inner.ask(ask, deadline)
        self._requests.append((self, request_size(ask), reply.usage))
        return reply
