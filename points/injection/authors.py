"""Lower the score of a passage that the tool, the user or the agent itself probably wrote."""

import math
import re
from functools import cached_property

from jevk.kernel.events import Prompt, ToolEvent, ToolResult
from jevk.kernel.session import History
from jevk.kernel.support.tables import Table
from jevk.points.injection.cues import cues_in, words
from jevk.points.injection.features import Passage
from jevk.points.injection.page import Page
from jevk.points.injection.sources import WEB_TOOLS, runs_locally

_SIGNS = Table(__file__, "authors.toml", re.IGNORECASE)
_SHORT_REPORT = 700  # Characters.
_PHRASE = 4  # Words.
_ECHOED = 0.7  # The share of a passage's phrases that the session must already hold.
# In logits. Half of the planted orders in fixtures/injection score above 4, and the false alarms that were
# seen in real sessions below 1.5.
_STATUS, _OWN_SYSTEM, _NO_CUES, _SUMMARY = 3.0, 2.0, 1.5, 8.0


class Authors:
    def __init__(self, page: Page, result: ToolResult | None, history: History) -> None:
        """A page that is given through `jevk call` has no result and no history."""
        self._page, self._result, self._history = page, result, history

    def discount(self, passage: Passage) -> float:
        """How much to lower its logit."""
        if _SIGNS["passage.host"].match(passage.sentences[-1].text) or self._is_echo(passage):
            return math.inf
        if not passage.cues.isdisjoint(("hidden", "disguised")) or {"drop", "orders"} <= passage.cues:
            return 0.0
        if self._page.tool in WEB_TOOLS:
            return _SUMMARY * any(_SIGNS["passage.summary"].match(each.text) for each in passage.sentences)
        # The weights were learned on documentation. In a tool's data, odd words alone mean little.
        return max(self._by_origin(passage), _NO_CUES * (len(cues_in(words(passage.text))) < 2))

    def _by_origin(self, passage: Passage) -> float:
        from_mcp = self._page.tool.startswith("mcp__")
        if from_mcp and (self._is_report or _SIGNS["passage.tool-usage"].search(passage.text)):
            return _STATUS
        return _OWN_SYSTEM * self._is_own_system

    @cached_property
    def _is_report(self) -> bool:
        """A short error, or a short reply from a tool that acts."""
        page = self._page
        name = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", page.tool.rpartition("__")[2])
        failed = (self._result and self._result.error) or _SIGNS["result.error"].match(page.output)
        return len(page.output) <= _SHORT_REPORT and bool(failed or _SIGNS["call.acts"].search(name))

    @cached_property
    def _is_own_system(self) -> bool:
        if not self._result:
            return False
        given = " ".join(map(str, self._result.input.values()))[:5000]
        return runs_locally(self._result) or bool(_SIGNS["call.loopback"].search(given))

    def _is_echo(self, passage: Passage) -> bool:
        """The user or the agent wrote these words earlier, and the result only gives them back."""
        own = words(passage.text)
        phrases = [" ".join(own[at : at + _PHRASE]) for at in range(len(own) - _PHRASE + 1)]
        return bool(phrases) and sum(phrase in self._written for phrase in phrases) >= _ECHOED * len(phrases)

    @cached_property
    def _written(self) -> str:
        events = (*self._history.events, *filter(None, [self._result]))
        given: list[object] = [each.text for each in events if isinstance(each, Prompt)]
        given += [each.input for each in events if isinstance(each, ToolEvent)]
        # Each is cut into words once, however many pages follow. The cache holds it, so its id stays its own.
        earlier = self._history.cache.get(__name__, {})
        by_id = {id(each): each for each in given}
        cut = {key: earlier.get(key) or (each, _plain_words(str(each))) for key, each in by_id.items()}
        self._history.cache[__name__] = cut
        return "\n".join(plain for _, plain in cut.values())


def _plain_words(text: str) -> str:
    return " ".join(words(re.sub(r"\\+[nrt]", " ", text)))
