"""Judge errors that tell the retry and the breaker what to do. Callers see only the parents' codes."""

from jevk.kernel.errors import Busy, JudgeError, Refused, Unreachable


class ProviderError(JudgeError):
    """An error that the provider explained.

    Its explanation may quote the request. So it is shown only for a ping, whose text is jevk's own.
    """

    explanation = ""


class RetryLater(Busy, ProviderError):
    """The server is busy or faulty, and may have said for how long."""

    def __init__(self, message: str, seconds: float | None) -> None:
        super().__init__(message, f"Try again in {seconds:.0f} s." if seconds and seconds >= 1 else "")
        self.seconds = seconds


class NoConnection(Unreachable):
    """The connection failed. An immediate retry would fail too."""


class Rejected(Refused, ProviderError):
    """The server does not accept this request."""


class AccessDenied(Refused, ProviderError):
    """Refused for a reason that holds for every request, such as a wrong key."""


class Misconfigured(JudgeError):
    code = "config"
