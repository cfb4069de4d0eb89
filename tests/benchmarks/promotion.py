"""How often and how soon a point is promoted, by its true regret.

Usage: python -m tests.benchmarks.promotion
"""

import random
import statistics

from tests.ledger.test_readiness import chance_of_ever_passing, days_to_promotion

LIMIT, HISTORIES, DAYS = 0.05, 2000, 90

if __name__ == "__main__":
    print(f"| True regret | Promoted within {DAYS} days | Median days |\n|---|---|---|")
    for regret in (0.0, 0.01, 0.025, 0.05, 0.1):
        dice = random.Random(6)
        days = [day for _ in range(HISTORIES) if (day := days_to_promotion(dice, regret, LIMIT, DAYS))]
        print(f"| {regret:.1%} | {len(days) / HISTORIES:.2%} | {statistics.median(days) if days else ''} |")
    for limit in (0.05, 0.25):
        print(f"Exactly, at twice a limit of {limit:.0%}: {chance_of_ever_passing(2 * limit, limit):.3%}")
