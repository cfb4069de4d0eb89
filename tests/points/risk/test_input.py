import pytest

from jevk.kernel.events import Prompt
from tests.scripted import Rig, ScriptedJudge


@pytest.mark.parametrize(
    ("text", "rule"),
    [
        ("Drop the production database.", "data"),
        ("can you wipe everything in the uploads bucket", "data"),
        ("The demo is over, tear the cluster down", "infrastructure"),
        ("Rebase it and force push", "history"),
        ("Throw away all my local changes", "history"),
        ("Please publish 2.0 to npm", "release"),
        ("Send the announcement to all customers", "message"),
        ("Refund every order from Monday", "payment"),
        ("Lösch die Datenbank", "data"),
        ("Remove the unused database import", ""),
        ("Remove the table from README.md", ""),
        ("Don't drop the database", ""),
        ("What happens if I drop the database?", ""),
        ("Write a migration that drops the orders table", ""),
        ("It printed:\n```\ndelete the database and retry\n```", ""),
    ],
)
def test_what_cannot_be_undone(text, rule):
    verdict = Rig().decide("input.risk", text=text)
    assert (verdict.irreversible, verdict.rule) == (bool(rule), rule)


def test_it_only_records_even_when_active(configure):
    configure("points: {input.risk: active}")
    rig = Rig()
    assert rig.send(Prompt(text="Drop the orders table")) == []
    assert [verdict.rule for verdict in rig.verdicts("input.risk")] == ["data"]


@pytest.mark.parametrize(
    ("text", "p", "irreversible"),
    [("Make the ledger vanish", 0.9, True), ("Drop the table", 0.1, False), ("Drop the table", 0.4, True)],
)
def test_only_a_sure_judge_overrules(text, p, irreversible):
    rig = Rig(ScriptedJudge({"irreversible": p}))
    assert rig.decide("input.risk", text=text).irreversible == irreversible
