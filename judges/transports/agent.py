"""A coding agent that the user is signed in to, run as a child process for each request."""

import atexit
import os
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import ClassVar

from jevk.judges.errors import AccessDenied, Misconfigured, ProviderError, Rejected, RetryLater
from jevk.judges.transports.failures import PING, explanation, http_failure
from jevk.judges.transports.written import Completion, Prompt, WritingJudge
from jevk.kernel.config.site import Site
from jevk.kernel.errors import ConfigError, JudgeError, Late, Unfit
from jevk.kernel.installation import Finding
from jevk.kernel.judge import CANCEL_POLL, Deadline
from jevk.kernel.settings import JudgeSettings, Section
from jevk.kernel.support.validation import convert

# Set for the agent. If it starts jevk after all, as an organisation's hooks may, that jevk starts no agent.
INSIDE = "JEVK_INSIDE_JUDGE"
SYSTEM_PROMPT = "You answer small typed questions with probabilities, as one JSON object."
_STATUS_SECONDS = 10.0

Output = subprocess.CompletedProcess[str]

_running: set[subprocess.Popen[str]] = set()


class AgentOptions(Section, frozen=True, kw_only=True):
    command: str = ""  # The program's full path, where it is not on PATH.


class _Attempt(Deadline):
    """A shorter deadline, which also ends when the caller's is cancelled."""

    def __init__(self, outer: Deadline, seconds: float) -> None:
        super().__init__(seconds)
        self._outer = outer

    def left(self) -> float:
        return min(super().left(), self._outer.left())


class AgentJudge(WritingJudge):
    program: ClassVar[str]
    status_arguments: ClassVar[tuple[str, ...]]  # They exit with 0 if the user is signed in.
    sign_in: ClassVar[str]
    key_variable: ClassVar[str]  # A key here would be billed in place of the subscription.
    gateway_variable: ClassVar[str]

    def __init__(self, name: str, settings: JudgeSettings, site: Site) -> None:
        super().__init__(name, remote=True)
        if settings.url or settings.key_env or settings.key_file or settings.keyring:
            raise ConfigError(f"It takes no url or key: `{self.program}` has its own.", "Remove them.")
        self._settings, self._env = settings, site.env
        self._command = convert(settings.options, AgentOptions, "options").command

    def answer(self, prompt: Prompt, folder: Path, deadline: Deadline) -> Completion:
        """Run the agent in `folder`, which is empty."""
        raise NotImplementedError

    def complete(self, prompt: Prompt, deadline: Deadline) -> Completion:
        # An agent reads the file that "@path" names, and the skill that "$name" names, and sends them along.
        # The user's text is inside JSON strings, where these escapes mean the same.
        text = prompt.text.replace("@", "\\u0040").replace("$", "\\u0024")
        with TemporaryDirectory(prefix="jevk-judge-", ignore_cleanup_errors=True) as folder:
            attempt = _Attempt(deadline, self._settings.timeout or deadline.left())
            return self.answer(Prompt(text, prompt.schema, prompt.answer_tokens), Path(folder), attempt)

    def finding(self) -> Finding:
        topic = f"judge {self.traits.name}"
        try:
            detail = f"{self._settings.model or 'a small model'} through {self.path()}"
        except Misconfigured as error:
            return Finding(topic, "broken", error.message, error.suggestion)
        if not self.signed_in():
            return Finding(topic, "warning", f"{detail}, which is not signed in.", f"Run `{self.sign_in}`.")
        return Finding(topic, "ok", detail)

    def path(self) -> str:
        # A relative entry of PATH would let a cloned project supply the program.
        folders = os.pathsep.join(each for each in os.get_exec_path(self._env) if Path(each).is_absolute())
        wanted = str(Path(self._command).expanduser()) if self._command else self.program
        if (found := shutil.which(wanted, path=folders)) and Path(found).is_absolute():
            return found
        raise Misconfigured(
            f"The {self.traits.name} judge cannot find the program `{wanted}`.",
            "Install it, or give its full path as the judge's options.command.",
        )

    def signed_in(self, env: Mapping[str, str] | None = None) -> bool:
        with suppress(JudgeError), TemporaryDirectory(prefix="jevk-judge-") as folder:
            deadline = Deadline(_STATUS_SECONDS)
            return not self.run(
                self.status_arguments, Path(folder), deadline, env=env or self._env
            ).returncode
        return False

    @cached_property
    def child_env(self) -> dict[str, str]:
        env = dict(self._env)
        keyless = {name: value for name, value in env.items() if name != self.key_variable}
        # With a gateway the key stays: the sign-in is not meant for that address.
        spare = self.key_variable in env and not env.get(self.gateway_variable) and self.signed_in(keyless)
        return keyless if spare else env

    def run(
        self,
        arguments: Sequence[str],
        folder: Path,
        deadline: Deadline,
        stdin: str = "",
        env: Mapping[str, str] | None = None,
    ) -> Output:
        """The user's text goes in on stdin only, because other users can read a command line."""
        if self._env.get(INSIDE):
            raise Unfit(f"The {self.traits.name} judge does not run inside an agent that is itself a judge.")
        (folder / "stdin").write_text(stdin, encoding="utf-8")
        try:
            with (folder / "stdin").open("rb") as source:
                (folder / "stdin").unlink()
                child = subprocess.Popen(
                    [self.path(), *arguments],
                    cwd=folder,
                    env={**(env or self.child_env), "PWD": str(folder), INSIDE: "1", "JEVK_MODE": "off"},
                    stdin=source,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.PIPE,
                    encoding="utf-8",
                    errors="replace",
                )
        except OSError as error:
            raise Misconfigured(f"The {self.traits.name} judge cannot start: {error.strerror}.") from None
        _running.add(child)
        try:
            while deadline.left():
                with suppress(subprocess.TimeoutExpired):
                    out, err = child.communicate(timeout=CANCEL_POLL)
                    return Output(child.args, child.returncode, out, err)
            raise Late(f"The {self.traits.name} judge did not answer in time.")
        finally:
            _stop(child)

    def failure(self, message: str, status: int | None) -> JudgeError:
        """From the agent's own error message, and the HTTP status behind it if there was one."""
        judge, lower = f"The {self.traits.name} judge", message.lower()
        secrets = [value for name, value in self._env.items() if name.endswith(("_KEY", "_TOKEN"))]
        error: ProviderError
        if status == 401 or any(words in lower for words in ("not logged in", "sign in again", "/login")):
            error = AccessDenied(f"{judge} is not signed in.", f"Run `{self.sign_in}`.")
        elif "hit your" in lower and "limit" in lower:
            error = AccessDenied(f"{judge} has used up the subscription's allowance.", PING)
        elif status:
            return http_failure(self.traits.name, status, {}, message, secrets)
        elif any(words in lower for words in ("connect", "timed out", "error sending request")):
            error = RetryLater(f"{judge} cannot reach its provider.", None)
        else:
            error = Rejected(f"{judge} ended without an answer.", PING)
        error.explanation = explanation(message, secrets)
        return error


def _stop(child: "subprocess.Popen[str]") -> None:
    """SIGTERM first: npm's launcher passes that on to the real program."""
    _running.discard(child)
    child.terminate()
    try:
        child.wait(1)
    except subprocess.TimeoutExpired:
        child.kill()
        child.wait()


@atexit.register
def _stop_all() -> None:
    """Requests run on daemon threads, which get no chance to clean up."""
    for child in list(_running):
        _stop(child)
