"""The answers of a `jevk items` run that did not finish, kept for the next run. It holds no text."""

import hashlib
import time
from collections.abc import Mapping
from contextlib import suppress

import msgspec

from jevk.judges.doctor import registry_of
from jevk.kernel.core import Kernel
from jevk.kernel.support.files import random_key, write_atomically
from jevk.points.items import Judged, JudgeItems

_KEPT_SECONDS = 7 * 86_400


class Progress:
    """One file for each question, judges and thresholds. Lines are known by keyed digests."""

    def __init__(self, kernel: Kernel, question: str) -> None:
        registry, options = registry_of(kernel), kernel.site.options[JudgeItems.name]
        judges = [registry.entry(name).source.settings for name in options.judges or registry.tiers]
        # Not their limits: a user raises those to let the next run finish.
        identity = [(each.kind, each.url, each.model, each.options) for each in judges]
        self._key = random_key(kernel.site.home.settings / "cache.key")
        name = self._digest(repr((question, JudgeItems.version, options, identity)))
        self._path = kernel.site.home.state / "cache" / "items-v1" / f"{name}.json"
        self._saved: dict[str, Judged] = {}
        with suppress(OSError):
            for path in list(self._path.parent.iterdir()):
                if path.stat().st_mtime < time.time() - _KEPT_SECONDS:
                    path.unlink()
        with suppress(OSError, msgspec.DecodeError):
            self._saved = msgspec.json.decode(self._path.read_bytes(), type=dict[str, Judged])

    def answers(self, lines: list[str]) -> dict[str, Judged]:
        """What an earlier run found for these lines."""
        found = ((line, self._saved.get(self._digest(line))) for line in lines if self._saved)
        return {line: item for line, item in found if item}

    def save(self, answers: Mapping[str, Judged]) -> bool:
        new = {self._digest(line): item for line, item in answers.items()}
        with suppress(OSError):
            write_atomically(self._path, msgspec.json.encode(self._saved | new))
            return True
        return False

    def finish(self, lines: list[str]) -> None:
        """Forget these lines. The same question may still be unfinished for another file."""
        if not self._saved:
            return
        for line in lines:
            self._saved.pop(self._digest(line), None)
        with suppress(OSError):
            self._path.unlink()
        if self._saved:
            self.save({})

    def _digest(self, text: str) -> str:
        return hashlib.blake2b(text.encode(), key=self._key, digest_size=12).hexdigest()
