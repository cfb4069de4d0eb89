"""The report's table of actions by rule."""

from collections import Counter, deque
from collections.abc import Callable

from jevk.kernel.point import Points
from jevk.ledger import answers
from jevk.ledger.reader import Entry

MAX_DETAILS = 50  # The latest subjects of each rule.


class RuleRow:
    def __init__(self, entry: Entry, points: Points) -> None:
        self.point, self.applied = entry.point, entry.took_effect
        self.verb = answers.verb(entry.point, entry.action)
        self.rank = answers.rank(entry.point, entry.action)
        names = points[entry.point].rule_names if entry.point in points else {}
        self.words = names.get(entry.rule) or entry.rule.replace("-", " ") or "its general rule"
        self.outcomes: Counter[str] = Counter()
        self._latest: deque[tuple[Entry, str]] = deque(maxlen=MAX_DETAILS)

    def add(self, entry: Entry, result: str) -> None:
        self.outcomes[result] += 1
        self._latest.append((entry, result))

    def details(self, subject_of: Callable[[str], str]) -> list[tuple[Entry, str, str]]:
        """Newest first: each verdict whose subject is still stored, with its outcome and that subject."""
        found = ((entry, result, subject_of(entry.subject)) for entry, result in reversed(self._latest))
        return [each for each in found if each[2]]
