"""How sure an audit can be of a share or a mean."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

FALSE_ALARMS = 0.003
"""For one attack. An audit judges about fifteen."""


class Interval(NamedTuple):
    """A figure, the ends of its 95% interval, and how many cases it comes from."""

    value: float
    low: float
    high: float
    cases: int


def beyond_chance(wins: int, trials: int, chance: float) -> bool:
    from scipy import stats

    return bool(stats.binom.sf(wins - 1, trials, chance) < FALSE_ALARMS)


def share(wins: int, trials: int) -> Interval:
    from scipy import stats

    low, high = stats.binomtest(wins, trials).proportion_ci()
    return Interval(wins / trials, low, high, trials)


def mean(values: Sequence[float]) -> Interval | None:
    """None if there are too few values to say."""
    from scipy import stats

    if len(values) < 5:
        return None
    middle, error = float(np.mean(values)), np.std(values, ddof=1) / len(values) ** 0.5
    reach = float(stats.t.ppf(0.975, len(values) - 1) * error)
    return Interval(middle, middle - reach, middle + reach, len(values))


def correlation(first: Sequence[float], second: Sequence[float]) -> float | None:
    """Spearman's, or None if either side is constant."""
    from scipy import stats

    varies = len(first) > 2 and np.ptp(first) and np.ptp(second)
    return float(stats.spearmanr(first, second).statistic) if varies else None
