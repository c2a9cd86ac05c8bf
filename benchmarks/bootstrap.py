"""Uncertainty of a mean over sequences."""

from collections.abc import Sequence

import numpy as np

_DRAWS = 10_000


def mean_with_interval(values: Sequence[float]) -> tuple[float, float, float]:
    """The mean and its 95% percentile bootstrap interval. Give differences for a paired test.

    >>> mean_with_interval([0.25] * 9)
    (0.25, 0.25, 0.25)
    """
    chance = np.random.default_rng(0)
    means = [
        chance.choice(np.asarray(values), (100, len(values))).mean(1) for _ in range(_DRAWS // 100)
    ]
    low, high = np.quantile(means, [0.025, 0.975])
    return float(np.mean(values)), float(low), float(high)
