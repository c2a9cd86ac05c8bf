"""The γ-centroid estimator (Hamada et al. 2009), and its extension to pseudoknots."""

from collections.abc import Iterator
from itertools import chain, islice

import numpy as np

from stemfold.probabilities import PairProbabilities
from stemfold.structure import MIN_SPAN, OPENING, Pairs


def centroid(probabilities: PairProbabilities, cutoff: float) -> Pairs:
    """The nested structure with the greatest sum of p(i, j) - cutoff, hairpins 3 or longer."""
    return next(_layers(probabilities, cutoff), ())


def layered(probabilities: PairProbabilities, cutoff: float) -> Pairs:
    """The centroid, then the centroid of the bases left free, and so on: later layers are knots.

    >>> matrix = np.zeros((12, 12))
    >>> matrix[0, 8], matrix[0, 9], matrix[4, 11] = 0.9, 0.7, 0.6
    >>> layered(PairProbabilities.from_dense(matrix), 0.5)
    ((0, 8), (4, 11))
    """
    return tuple(sorted(chain(*islice(_layers(probabilities, cutoff), len(OPENING)))))


def _layers(probabilities: PairProbabilities, cutoff: float) -> Iterator[Pairs]:
    from stemfold.nesting import heaviest_nested  # numba is slow to import

    i, j, p = probabilities.i, probabilities.j, probabilities.p
    free = np.ones(probabilities.length, bool)
    live = (p > cutoff) & (j - i >= MIN_SPAN)
    while live.any():
        i, j, p = i[live], j[live], p[live]
        chosen = heaviest_nested(i, j, (p - cutoff).astype(np.float64))
        yield tuple(zip(i[chosen].tolist(), j[chosen].tolist(), strict=True))
        free[i[chosen]] = free[j[chosen]] = False
        live = free[i] & free[j]
