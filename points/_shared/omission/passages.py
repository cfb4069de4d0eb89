"""Ask a judge about the passages that no rule has decided."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from jevk.kernel.questions import Ask, Choice, Question
from jevk.kernel.tiers import Answers
from jevk.points._shared.omission.columns import Column, group_max, top
from jevk.points._shared.omission.line_table import LineTable
from jevk.points._shared.text import ends

_PASSAGES, _LINES, _CHARACTERS = 40, 12, 1500  # Two requests to a usual judge.
_STATE_CHARACTERS = 4000
_NEEDED, _SPARE = 0.6, 0.1  # A wrong drop costs a turn, and a wrong rescue only bytes.

# A choice gives sharper probabilities than a yes or no, and "still needed" drops more than "relevant".
_QUESTION = "Given what is in `kept`, does the agent still need this passage for `task`?"
_OPTIONS = {
    "needed": "It holds a fact, a name or code that the task calls for and `kept` lacks.",
    "spare": "It is routine or beside the task, or `kept` already says it.",
}


class Passages:
    def __init__(self, table: LineTable, open_rows: Column, priority: Column) -> None:
        group = np.cumsum((table.rows - table.top) % _LINES == 0)
        best = group_max((priority + 1e-9) * open_rows, group, group[-1] + 1)
        self.rows = [
            np.flatnonzero((group == one) & open_rows) for one in np.flatnonzero(top(best, _PASSAGES))
        ]
        self._height = len(group)

    def ask(self, lines: Sequence[str], headings: Sequence[str] = (), **state: str) -> Ask:
        """A passage may have a heading that says where it is from."""
        questions: dict[str, Question] = {}
        for number, rows in enumerate(self.rows):
            text = "\n".join([*headings[number : number + 1], *(lines[row][:200] for row in rows.tolist())])
            questions[f"passage-{number}"] = Choice(_QUESTION, _OPTIONS, item=text[:_CHARACTERS])
        clipped: dict[str, Any] = {name: ends(text, _STATE_CHARACTERS) for name, text in state.items()}
        return Ask(clipped, questions)

    def judged(self, answers: Answers) -> tuple[Column, Column]:
        """The rows that the judge is sure are needed, and those that it is sure are not."""
        needed, spare = np.zeros((2, self._height), bool)
        for rows, p in self._chances(answers):
            needed[rows], spare[rows] = p >= _NEEDED, p <= _SPARE
        return needed, spare

    def _chances(self, answers: Answers) -> Iterator[tuple[Column, float]]:
        for number, rows in enumerate(self.rows):
            if answer := answers.get(f"passage-{number}"):
                yield rows, answer.probabilities.get("needed", 0.0)
