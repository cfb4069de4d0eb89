import random

import pytest

from jevk.ledger.interval import wilson
from jevk.ledger.readiness import weigh

LIMITS = [0.05, 0.1, 0.25, 0.3]


def readiness(confirmed, regrets, limit=0.05, unknown=0):
    return weigh("p", "", limit, confirmed + regrets + unknown, confirmed, regrets)


def days_to_promotion(dice, regret, limit, days=365):
    """Up to 40 verdicts a day, a quarter with no known outcome, and `jevk promote` every evening."""
    confirmed = regrets = unknown = 0
    for day in range(days):
        for _ in range(dice.randrange(41)):
            if dice.random() < 0.25:
                unknown += 1
            elif dice.random() < regret:
                regrets += 1
            else:
                confirmed += 1
        if regrets < limit * (confirmed + regrets) and readiness(confirmed, regrets, limit, unknown).ready:
            return day + 1
    return None


def chance_of_ever_passing(regret, limit, verdicts=1500):
    """Exactly, for a user who asks after every single verdict."""
    chances, passed, allowed = [1.0], 0.0, -1
    for known in range(1, verdicts + 1):
        pairs = zip([*chances, 0.0], [0.0, *chances], strict=True)
        chances = [same * (1 - regret) + one_more * regret for same, one_more in pairs][
            : int(limit * verdicts)
        ]
        while readiness(known - allowed - 1, allowed + 1, limit).ready:
            allowed += 1
        passed += sum(chances[: allowed + 1])
        chances[: allowed + 1] = [0.0] * (allowed + 1)
    return passed


def test_the_interval_is_wilsons():
    assert wilson(81, 263) == pytest.approx((0.2553, 0.3662), abs=1e-4)
    assert wilson(0, 20) == pytest.approx((0, 0.1611), abs=1e-4)


@pytest.mark.parametrize("limit", LIMITS)
def test_twice_the_limit_hardly_ever_passes_however_often_one_asks(limit):
    assert 0 < chance_of_ever_passing(2 * limit, limit, 600) < 0.002


def test_in_a_simulation_a_bad_point_is_refused_and_a_good_one_is_promoted():
    dice = random.Random(6)
    bad = [days_to_promotion(dice, 0.10, 0.05, days=60) for _ in range(1000)]
    good = [days_to_promotion(dice, 0.01, 0.05, days=60) for _ in range(100)]
    assert sum(map(bool, bad)) < 10
    assert all(good)
    assert sorted(good)[50] <= 10


@pytest.mark.parametrize(
    ("confirmed", "regrets", "unknown", "detail"),
    [
        (0, 0, 0, "needs about 75 more verdicts that make a difference"),
        (0, 0, 9000, "needs about 75 more verdicts: no outcome is known of 9,000 so far"),
        (33, 0, 0, "needs about 40 more verdicts: regret is 0% (0 of 33) but could be 10%, the limit is 5%"),
        (1, 1, 10, "needs more verdicts: 1 of 2 regretted so far, which is too few to tell"),
        (5, 5, 0, "regret is 50% (5 of 10), the limit is 5%"),
        (91, 9, 0, "regret is 9% (9 of 100), the limit is 5%"),
        (100, 0, 900, "only 100 of 1,000 outcomes are known, and half must be"),
    ],
)
def test_a_refusal_says_what_is_missing(confirmed, regrets, unknown, detail):
    found = readiness(confirmed, regrets, unknown=unknown)
    assert (found.ready, found.detail) == (False, detail)


def test_the_number_asked_for_is_enough_at_the_same_rate():
    more = readiness(49, 1).needed
    assert readiness(49 + more - more // 50, 1 + more // 50).ready


def test_a_few_unlucky_regrets_are_not_past_the_limit():
    assert [readiness(*counts).past_limit for counts in [(0, 4), (95, 6), (5, 5)]] == [False, False, True]
