"""The estimators. Each gives every pair a gain, and takes the best set of some shape.

None relies on a base's probabilities adding up to 1 or less, which a network's need not.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stemfold.core.probabilities import Cutoffs, PairProbabilities
from stemfold.core.structure import MIN_SPAN, Pairs, is_nested

_WEIGHT_UNIT = 1e-9  # rustworkx matches on integers


class Rules(NamedTuple):
    """``must_pair`` marks the bases that a constraint wants paired, however unlikely each pair."""

    cutoffs: Cutoffs
    min_span: int = MIN_SPAN
    must_pair: NDArray[np.bool_] | None = None

    @classmethod
    def at(cls, cutoff: float, min_span: int = MIN_SPAN) -> Rules:
        """One cutoff for all layers."""
        return cls(Cutoffs(cutoff, cutoff), min_span)


class _Gains(NamedTuple):
    i: NDArray[np.int64]
    j: NDArray[np.int64]
    gain: NDArray[np.float64]
    p: NDArray[np.float32]

    def pairs(self, chosen: NDArray[np.int64 | np.bool_] | slice = slice(None)) -> Pairs:
        return tuple(zip(self.i[chosen].tolist(), self.j[chosen].tolist(), strict=True))


def plain_cutoff(probabilities: PairProbabilities, rules: Rules) -> Pairs:
    """Mao et al.'s rule: every pair above the cutoff, even if that gives a base several."""
    return probabilities.above(rules.cutoffs.nested)


def centroid(probabilities: PairProbabilities, rules: Rules) -> Pairs:
    """The γ-centroid: the nested structure with the greatest Σ p(i,j) - t (Hamada et al., eq. 6).

    For γ <= 1 the pairs above t of a distribution over nested structures already fit together.
    """
    gains = _gains(probabilities, probabilities.p - rules.cutoffs.nested, rules)
    if rules.cutoffs.nested >= 0.5 and is_nested(pairs := gains.pairs()):
        return pairs
    return _nested(gains)


def mea(probabilities: PairProbabilities, rules: Rules) -> Pairs:
    """The nested structure with the greatest Σ 2γ·p(i,j) - q(i) - q(j) (Hamada et al., eq. 11).

    q(i) is the probability that i is unpaired.
    """
    unpaired, gamma = 1 - probabilities.paired(), 1 / rules.cutoffs.nested - 1
    gain = 2 * gamma * probabilities.p - unpaired[probabilities.i] - unpaired[probabilities.j]
    return _nested(_gains(probabilities, gain / (2 * gamma), rules))


def layered(probabilities: PairProbabilities, rules: Rules) -> Pairs:
    """The centroid, then the centroid of the bases left free, and so on: later layers are knots.

    >>> matrix = np.zeros((12, 12))
    >>> matrix[0, 8], matrix[0, 9], matrix[4, 11] = 0.9, 0.7, 0.6
    >>> layered(PairProbabilities.from_dense(matrix), Rules.at(0.5))
    ((0, 8), (4, 11))
    """
    from stemfold.decoders.layers import layers  # numba is slow to import

    gains = _gains(probabilities, probabilities.p - rules.cutoffs.nested, rules)
    knots = float(max(rules.cutoffs.nested, rules.cutoffs.knots))
    return gains.pairs(layers(probabilities.length, gains.i, gains.j, gains.p, gains.gain, knots))


def layered_each(found: Sequence[PairProbabilities], cutoffs: Cutoffs) -> list[Pairs]:
    """``layered`` for many RNAs at once, each at its own ``fixed_for``; no pair is too short."""
    from stemfold.decoders.layers import layers_of_each

    sizes = np.array([(each.length, len(each.p)) for each in found])
    i, j, p = (np.concatenate([getattr(each, name) for each in found]) for name in "ijp")
    nested, knots, power = map(float, cutoffs)
    i, j, stops = layers_of_each(sizes, i, j, p, nested, knots, power)
    pairs = tuple(zip(i.tolist(), j.tolist(), strict=True))
    return [pairs[first:stop] for first, stop in pairwise([0, *stops.tolist()])]


def matching(probabilities: PairProbabilities, rules: Rules) -> Pairs:
    """The structure with the greatest Σ p(i,j) - t, whatever crosses."""
    import rustworkx

    gains = _gains(probabilities, probabilities.p - rules.cutoffs.nested, rules)
    weights = np.ceil(gains.gain / _WEIGHT_UNIT).astype(np.int64).tolist()
    graph: rustworkx.PyGraph[None, int] = rustworkx.PyGraph()
    graph.extend_from_weighted_edge_list(
        [(*p, w) for p, w in zip(gains.pairs(), weights, strict=True)]
    )
    pairs = []
    for component in rustworkx.connected_components(graph):  # matching is cubic in each
        if len(component) > 1:
            part, bases = graph.subgraph_with_nodemap(list(component))
            for ends in rustworkx.max_weight_matching(part, weight_fn=int):
                pairs.append((min(bases[end] for end in ends), max(bases[end] for end in ends)))
    return tuple(sorted(pairs))


def _gains(found: PairProbabilities, gain: NDArray[np.floating], rules: Rules) -> _Gains:
    """The pairs that are worth having."""
    if rules.must_pair is not None:
        outweighing = 2.0 * found.length * (1 + np.abs(gain).max(initial=0))
        gain = gain + outweighing * (rules.must_pair[found.i] * 1.0 + rules.must_pair[found.j])
    keep = np.flatnonzero(gain > 0)
    keep = keep[found.j[keep] - found.i[keep] >= rules.min_span]
    return _Gains(found.i[keep], found.j[keep], gain[keep].astype(np.float64), found.p[keep])


def _nested(gains: _Gains) -> Pairs:
    if not len(gains.gain):
        return ()
    from stemfold.core.nesting import heaviest_nested  # numba is slow to import

    return gains.pairs(heaviest_nested(gains.i, gains.j, gains.gain))
