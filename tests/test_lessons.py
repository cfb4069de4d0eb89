"""The known ways in which tools like jevk fail their users. A test marked `lesson(N)` guards against each."""

import re

from tests.tools import ROOT

LESSONS = {
    1: "a cut is not marked",
    2: "distant lines are joined as if they were neighbours",
    3: "the one useful line is dropped",
    4: "dropped text cannot be got back",
    5: "output that the agent shaped is thinned again",
    6: "a program, not the model, gets the thinned text",
    7: "the marker suggests that the source is damaged",
    8: "the host ignores the replacement",
    9: "failed commands take a route that is not watched",
    10: "savings are counted on text that the host would have cut anyway",
    11: "recalls and reruns are not counted against a saving",
    12: "the prompt cache is thrown away",
    13: "reminders and schemas cost more than they give",
    14: "the hook grants a permission",
    15: "text that mentions a command is taken for the command",
    16: "housekeeping is blocked",
    17: "losses outside git and rm get through",
    18: "the user's request is ignored, or consent is imagined",
    19: "a refusal gives no way forward",
    20: "a host does not understand the reply",
    21: "the turn cannot end",
    22: "a turn that needed no check is pushed back",
    23: "a masked or stale check counts as evidence",
    24: "the transcript lags behind the hook",
    25: "ordinary text is flagged and withheld",
    26: "a long page hides a planted order",
    27: "our own note reads like an attack",
    28: "a claim outlives its evidence, or a result its call",
    29: "compaction loses what the user said",
    30: "installing damages the settings",
    31: "a broken hook locks the session",
    32: "every call is slow",
    33: "without a key it does nothing, and nobody notices",
    34: "non-ASCII input turns it off",
    35: "nonsense from a judge or a threshold is acted on",
    36: "secrets pile up or leave the machine",
}


def test_every_lesson_has_a_test():
    marks = (
        re.findall(r"mark\.lesson\(([\d, ]+)\)", path.read_text())
        for path in (ROOT / "tests").rglob("test_*.py")
    )
    assert {int(number) for found in marks for mark in found for number in mark.split(",")} == LESSONS.keys()
