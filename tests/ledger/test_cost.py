"""Each figure is worked out by hand, for a model whose list price is $5 a million input tokens."""

import pytest
from msgspec import structs

from jevk.hosts.bootstrap import installed_plugins
from jevk.kernel.events import ModelCall
from jevk.kernel.records import OutcomeRecord, VerdictRecord
from jevk.kernel.settings import Mode
from jevk.ledger.cost.account import Account, cost_of
from jevk.ledger.cost.prices import prices
from jevk.ledger.cost.usage import usage_records
from jevk.ledger.reader import EVERYTHING, Filter, Ledger
from jevk.ledger.writer import append

MODEL = "claude-opus-4-6"
READ, WRITE, OUTPUT = 0.5e-6, 6.25e-6, 25e-6
POINTS = installed_plugins().points
ADMISSION, COMPACTION = "tool.admission", "context.compaction"


def usage(*prompts, session="s", model=MODEL):
    """A request every ten seconds. Each is (tokens read from the cache, tokens written to it)."""
    calls = [
        ModelCall(session=session, at=10.0 * number, model=model, cache_read=read, cache_write=written)
        for number, (read, written) in enumerate(prompts, 1)
    ]
    return list(usage_records(calls, str, "", "replay"))


def verdict(point, at, tokens, rule="", **fields):
    action = "replace" if point == ADMISSION else "rewrite"
    known = {"v": 1, "id": f"{point}{at}", "version": POINTS[point].version, "ms": 1.0, "mode": Mode.SHADOW}
    fields = known | {"source": "replay", "session": "s", "saved": int(tokens * 2.85)} | fields
    return VerdictRecord(at=at, point=point, action=action, rule=rule, **fields)


def cost(*conversations):
    account = Account(POINTS)
    for records in conversations:
        account.add(records)
    return account.total()


WARM = usage((10_000, 10_000), (20_000, 40_000), (60_000, 1000), (61_000, 1000))
COLD = usage((10_000, 10_000), (20_000, 40_000), (10_000, 51_000), (61_000, 1000))


def test_tokens_are_priced_by_kind_and_a_lost_cache_is_named():
    total = cost(COLD)
    assert total.dollars == pytest.approx(101_000 * READ + 102_000 * WRITE)
    assert (total.cache_lost.tokens, total.models) == (50_000, {MODEL: pytest.approx(total.dollars)})


def test_a_thinned_output_saves_one_write_and_then_a_read_in_each_request():
    total = cost([*WARM, verdict(ADMISSION, 15, 2000)])
    assert total.simulated[ADMISSION].net == pytest.approx(2000 * (WRITE + 2 * READ))
    assert total.simulated_share == pytest.approx(2000 * (WRITE + 2 * READ) / total.dollars, abs=1e-5)
    assert not total.saved


def test_a_regret_costs_a_request_and_the_text_that_comes_back():
    thinned = verdict(ADMISSION, 15, 2000)
    regret = OutcomeRecord(
        v=1, id="o", at=35, point=ADMISSION, of=thinned.id, result="regret", why="", spent=2850
    )
    saving = cost([*WARM, thinned, regret]).simulated[ADMISSION]
    assert saving.recalls == pytest.approx(-(62_000 * READ + 1000 * WRITE + 150 * OUTPUT))


@pytest.mark.lesson(12)
def test_a_rewrite_pays_for_a_warm_cache_and_not_for_a_cold_one():
    rewrite = verdict(COMPACTION, 25, 20_000, "pays")
    warm, cold = (cost([*calls, rewrite]).simulated[COMPACTION] for calls in (WARM, COLD))
    assert (warm.tokens, warm.cache) == pytest.approx((20_000 * 2 * READ, -30_000 * (WRITE - READ)))
    assert (cold.tokens, cold.cache) == pytest.approx((20_000 * (WRITE + READ), 0))
    assert warm.net < 0 < cold.net


def test_an_applied_rewrite_is_counted_against_what_the_requests_would_have_cost():
    calls = usage((10_000, 10_000), (20_000, 40_000), (10_000, 31_000), (41_000, 1000))
    total = cost([*calls, verdict(COMPACTION, 25, 20_000, "pays", source="live", applied=True)])
    assert total.dollars + total.saved[COMPACTION].net == pytest.approx(cost(WARM).dollars)
    assert not total.simulated


def test_a_saving_ends_at_the_hosts_summary_and_standing_in_for_that_is_charged():
    calls = usage((10_000, 10_000), (20_000, 140_000), (10_000, 20_000), (30_000, 1000))
    thinned, instead = verdict(ADMISSION, 15, 2000), verdict(COMPACTION, 25, 58_000, "compacted")
    assert cost([*calls, thinned]).simulated[ADMISSION].net == pytest.approx(2000 * WRITE)
    summariser = 160_000 * READ + 4000 * OUTPUT
    saving = cost([*calls, thinned, instead]).simulated[COMPACTION]
    assert saving.net == saving.summaries == pytest.approx(summariser - 70_000 * (WRITE + READ))


def test_a_subagents_saving_stays_out_of_the_main_conversation_and_an_old_version_out_of_all():
    assert not cost(
        [*WARM, verdict(ADMISSION, 15, 2000, agent="a"), verdict(ADMISSION, 16, 9, version=1)]
    ).simulated


def test_a_fork_pays_only_for_its_own_requests():
    fork = usage((10_000, 10_000), (20_000, 40_000), (60_000, 5000), session="fork")
    assert cost(WARM, fork).dollars == pytest.approx(cost(WARM).dollars + 60_000 * READ + 5000 * WRITE)


def test_an_unknown_model_is_named_and_given_no_price():
    total = cost(usage((0, 5), (5, 5), model="home-made"))
    assert (total.unpriced, total.dollars) == ({"home-made": 2}, 0)


def test_a_long_prompt_gets_its_models_higher_price():
    short, long = (prices("anthropic/claude-sonnet-4-5", tokens).input for tokens in (1000, 250_000))
    assert long == 2 * short


def test_the_ledger_gives_the_same_cost_however_often_a_line_is_repeated(home):
    records = [*WARM, verdict(ADMISSION, 15, 2000)]
    append(home, [*records, *records, structs.replace(WARM[0], id="live", source="live")])
    assert cost_of(Ledger(home), EVERYTHING, POINTS) == cost(records)
    assert not cost_of(Ledger(home), Filter(point=COMPACTION), POINTS).simulated
    assert cost_of(Ledger(home), Filter(host="codex"), POINTS) is None
