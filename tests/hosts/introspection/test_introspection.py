from jevk.hosts.api import Jevk
from tests.judges.server import Server
from tests.points.tools.samples import CALLS


def test_the_ledger_tool_counts_calls_and_finds_a_receipt():
    jevk = Jevk()
    receipts = [jevk.call(name, CALLS[name]).id for name in ("judge_verify", "judge_verify", "judge_change")]
    account = jevk.decide("judge.ledger", point="judge_verify", limit=1)
    assert {name: figures["verdicts"] for name, figures in account.points.items()} == {"judge.verify": 2}
    assert [verdict["id"] for verdict in account.verdicts] == receipts[1:2]
    assert jevk.decide("judge.ledger", receipt=receipts[2]).verdicts[0]["point"] == "judge.change"


def test_status_is_offline_unless_asked_and_never_shows_a_key(monkeypatch):
    with Server() as server:
        monkeypatch.setenv("SYSTEM_ONE_URL", server.url)
        monkeypatch.setenv("SYSTEM_ONE_API_KEY", "the-test-key")
        assert Jevk().decide("judge.status").judges[0]["name"] == "system-one"
        assert not server.requests
        pinged = Jevk().decide("judge.status", ping=True)
    assert "Models: " in pinged.pings[0] and "the-test-key" not in repr(pinged)
