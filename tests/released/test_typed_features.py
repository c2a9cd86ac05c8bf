"""The shipped typed is given the features that it was trained on, each in its place."""

from copy import copy
from itertools import combinations

import numpy as np
import pytest

import stemfold
from benchmarks.solved.trials import landmark_records
from stemfold.models.typed import guide, knots, reliability
from stemfold.models.typed.model import Weights
from tests.released.golden import HERE

GOLDEN = HERE / "typed-confidence.txt"
NAMES = {
    "pairs": guide.PAIR_FEATURES,
    "bases": guide.BASE_FEATURES,
    "knots": knots.FEATURES,
    "reliability": reliability.FEATURES,
}


def probe():
    """The shipped model with its weights moved apart, since two that are nearly equal would hide
    a swap, and with more knots."""
    model = copy(stemfold.load_model())
    (pairs, bases), for_knots, trust = model.weights
    moved = guide.Guide(*(each - 0.15 * np.arange(len(each)) for each in (pairs, bases)))
    model.weights = Weights(moved, for_knots + 3 * (np.arange(len(for_knots)) == 0), trust)
    return model


def confidence(model):
    """Each landmark's sum of squared probabilities and its reliability, with types and without."""
    sequences = [record.sequence for record in landmark_records("must", "aim")]
    padded = [sequence + "A" * 100 for sequence in sequences[-7:]]
    plain = model.without_types().probabilities_of(padded + sequences[-7:])
    found = model.probabilities_of(sequences) + plain
    return np.array([(np.square(each.p, dtype=float).sum(), each.reliability) for each in found])


def is_as_recorded(model):
    return np.allclose(confidence(model), np.loadtxt(GOLDEN), atol=1e-3)


@pytest.mark.parametrize("part", NAMES)
def test_the_golden_values_notice_any_two_features_swapped(part):
    """Swapping two weights is swapping their features."""
    shipped = probe()
    assert is_as_recorded(shipped)
    in_guide, weights, unnoticed = part in guide.Guide._fields, shipped.weights, []
    own = weights.guide if in_guide else weights
    assert len(getattr(own, part)) == len(NAMES[part])
    for a, b in combinations(range(len(NAMES[part])), 2):
        values, model = getattr(own, part).copy(), copy(shipped)
        values[[a, b]] = values[[b, a]]
        changed = own._replace(**{part: values})
        model.weights = weights._replace(guide=changed) if in_guide else changed
        if is_as_recorded(model):
            unnoticed.append((NAMES[part][a], NAMES[part][b]))
    assert not unnoticed
