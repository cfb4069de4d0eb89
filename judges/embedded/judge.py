"""The embedded judge: its settings, its first download, and the model that a process shares."""

import os
import threading
import time
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from jevk.judges.embedded.cache import PULL, REPOSITORY, Cache
from jevk.kernel.config.site import Site
from jevk.kernel.errors import ConfigError, JudgeError, Late, NoJudge, TooLarge, Unfit
from jevk.kernel.installation import Finding
from jevk.kernel.judge import Deadline, Traits
from jevk.kernel.questions import Answer, Ask, Reply, Skill, Usage
from jevk.kernel.settings import JudgeSettings

if TYPE_CHECKING:
    from jevk.judges.embedded.reader import Reader

_FIT = frozenset({Skill.RANK, Skill.CLASSIFY, Skill.SCREEN})
_PULL_AGAIN_AFTER = 30.0  # Seconds. Every batch of a long list would otherwise try a failed pull anew.
_NO_RUNTIME = (
    "The embedded judge needs onnxruntime, which is not installed. "
    "It has no build for Python 3.14 on Intel Macs or on macOS 13.",
    "Install jevk with Python 3.13, or choose another judge with `jevk setup`.",
)
_loading = threading.Lock()


class Embedded:
    def __init__(self, name: str, settings: JudgeSettings, site: Site) -> None:
        # Small requests keep every core busy on a short list. Past four threads, memory is the limit.
        threads = min(4, os.cpu_count() or 1)
        self.traits = Traits(name=name, fit=_FIT, calibrated=False, questions=8, concurrency=threads)
        self._cache = Cache.of(site.env, _own_folder(settings, site))
        self._model = self._cache.source.name if self._cache.source else REPOSITORY
        self._env = site.env
        self._pulling = threading.Lock()
        self._failed: tuple[float, JudgeError] | None = None

    def ready(self) -> bool:
        """Whether it can answer without a download. It costs one `stat`."""
        return _has_runtime() and self._cache.pulled

    def models(self, deadline: Deadline) -> list[str]:
        return [self._model]

    def pull(self, progress: bool = False) -> Path:
        """Fetch and prepare the model, or repair it, and say where it is."""
        if not _has_runtime():
            raise NoJudge(*_NO_RUNTIME)
        if not self._cache.intact() or self._cache.lacks_embedder():
            self._cache.pull(self._env, progress)
        return self._cache.folder

    def finding(self) -> Finding:
        topic = f"judge {self.traits.name}"
        if not _has_runtime():
            return Finding(topic, "warning", *_NO_RUNTIME)
        if not self.ready():
            return Finding(topic, "warning", "Its model is not pulled, so hooks do without it.", PULL)
        if not self._cache.intact():
            return Finding(topic, "broken", f"The model in {self._cache.folder} is damaged.", PULL)
        if self._cache.lacks_embedder():
            return Finding(topic, "warning", "Its sentence model is not pulled, so it labels worse.", PULL)
        return Finding(topic, "ok", f"{self._model}, in {self._cache.folder}")

    def ask(self, ask: Ask, deadline: Deadline) -> Reply:
        if ask.skill not in _FIT:
            raise Unfit(
                "The embedded judge ranks and labels short texts; it cannot reason.", "Run `jevk setup`."
            )
        if not self.ready():
            self._first_pull(ask.skill)
        with _loading:
            reader = _reader(self._cache)
        answers: dict[str, Answer] = {}
        refusal: JudgeError | None = None
        for key, question in ask.questions.items():
            try:
                answers[key] = reader.answer(question, ask, deadline)
            except (TooLarge, Unfit, Late) as error:
                refusal = error
        if refusal and not answers:
            raise refusal
        return Reply(answers, self._model, Usage(requests=1))

    def _first_pull(self, skill: Skill) -> None:
        if skill is Skill.SCREEN:  # Screening has a scorer of its own, and is never worth a wait.
            raise NoJudge("The embedded model is not pulled.", PULL)
        with self._pulling:
            if self._failed and time.monotonic() < self._failed[0]:
                raise self._failed[1]
            try:
                self.pull()
            except JudgeError as error:
                self._failed = time.monotonic() + _PULL_AGAIN_AFTER, error
                raise


@lru_cache(maxsize=1)
def _has_runtime() -> bool:
    return find_spec("onnxruntime") is not None


def _own_folder(settings: JudgeSettings, site: Site) -> Path | None:
    if settings.model in ("", REPOSITORY):
        return None
    folder = site.home.settings / Path(settings.model).expanduser()
    if not folder.is_dir():
        raise ConfigError(
            f"Its model {folder} is not a folder.", "Name a checkpoint's folder, or leave `model` out."
        )
    return folder


@lru_cache(maxsize=2)
def _reader(cache: Cache) -> "Reader":
    from jevk.judges.embedded.model import Embedder, Model
    from jevk.judges.embedded.reader import Reader

    # A flipped bit would still load, and then give wrong scores that look like any others.
    if not cache.intact():
        raise JudgeError(f"The embedded model in {cache.folder} is damaged.", PULL)
    manifest = cache.manifest()
    return Reader(
        Model(cache.folder), manifest.standard, Embedder(cache.folder) if manifest.has_embedder else None
    )
