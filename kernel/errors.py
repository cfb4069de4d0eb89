"""Every error that jevk raises on purpose, with its stable code.

JevkError                 error
├── ConfigError           config
├── InputError            invalid_input
├── StoreError            store
│   └── NotStored         not_stored
└── JudgeError            judge_failed
    ├── NoJudge           no_judge
    ├── Unfit             unfit
    ├── NoConsent         no_consent
    ├── TooLarge          too_large
    ├── OverBudget        over_budget
    ├── Refused           refused
    ├── BadAnswer         bad_answer
    ├── Unreachable       unreachable     (retryable)
    ├── Busy              busy            (retryable)
    └── Late              timeout         (retryable)
"""

from difflib import get_close_matches
from typing import TYPE_CHECKING, ClassVar

if TYPE_CHECKING:
    from collections.abc import Iterable


class JevkError(Exception):
    """The message names the value and the cause; the suggestion is the next step."""

    code: ClassVar[str] = "error"
    retryable: ClassVar[bool] = False

    def __init__(self, message: str, suggestion: str = "") -> None:
        super().__init__(message)
        self.message = message
        self.suggestion = suggestion

    def __str__(self) -> str:
        return f"{self.message} {self.suggestion}".rstrip()

    def as_json(self) -> dict[str, str | bool]:
        """The shape that MCP and `jevk call` report."""
        shape: dict[str, str | bool] = {"code": self.code, "message": self.message}
        shape["retryable"] = self.retryable
        return shape | {"suggestion": self.suggestion} if self.suggestion else shape


class ConfigError(JevkError):
    code = "config"


class InputError(JevkError):
    code = "invalid_input"


class StoreError(JevkError):
    code = "store"


class NotStored(StoreError):
    code = "not_stored"


class JudgeError(JevkError):
    code = "judge_failed"


class NoJudge(JudgeError):
    code = "no_judge"


class Unfit(JudgeError):
    code = "unfit"


class NoConsent(JudgeError):
    code = "no_consent"


class TooLarge(JudgeError):
    code = "too_large"


class OverBudget(JudgeError):
    code = "over_budget"


class Refused(JudgeError):
    code = "refused"


class BadAnswer(JudgeError):
    code = "bad_answer"


class Unreachable(JudgeError):
    code = "unreachable"
    retryable = True


class Busy(JudgeError):
    code = "busy"
    retryable = True


class Late(JudgeError):
    code = "timeout"
    retryable = True


def nearest(word: str, known: "Iterable[str]") -> str:
    """The suggestion for a mistyped name."""
    names = sorted(known)
    close = get_close_matches(word.lower(), names, n=1)
    return f"Did you mean {close[0]!r}?" if close else f"Choose from: {', '.join(names) or 'nothing'}."


def locate(error: BaseException) -> str:
    """An unexpected error's type and place. Its message is left out, as it may quote the user's text."""
    frame = error.__traceback__
    while frame and frame.tb_next:
        frame = frame.tb_next
    place = f" at {frame.tb_frame.f_globals.get('__name__')}:{frame.tb_lineno}" if frame else ""
    return type(error).__name__ + place
