import numpy as np
import pytest

from stemfold import PairProbabilities, StemfoldError, Structure
from stemfold.decoders import DECODERS, cutoff_from
from tests.helpers import nested_subsets, random_probabilities


@pytest.mark.parametrize("seed", range(40))
def test_the_centroid_equals_brute_force(seed):
    probabilities, cutoff = random_probabilities(seed, 8 + seed % 9), 0.1 + seed % 4 / 5
    gain = probabilities.to_dense() - cutoff
    candidates = [(i, j) for i, j in probabilities.above(0) if j - i > 3]
    best = max(sum(gain[pair] for pair in subset) for subset in nested_subsets(candidates))
    found = DECODERS["centroid"](probabilities, cutoff)
    assert sum(gain[pair] for pair in found) == pytest.approx(best, abs=1e-5)
    assert not Structure(probabilities.length, found).pseudoknot_pairs()


@pytest.mark.parametrize("seed", range(20))
def test_layered_is_valid_and_leaves_no_likely_pair_free(seed):
    probabilities = random_probabilities(seed, 40, density=0.1)
    structure = Structure(40, DECODERS["layered"](probabilities, 0.3))
    partners, likely = structure.partners(), probabilities.above(0.3)
    assert set(DECODERS["centroid"](probabilities, 0.3)) <= set(structure.pairs) <= set(likely)
    assert all(j - i > 3 for i, j in structure.pairs)
    assert not any(j - i > 3 and partners[i] == partners[j] == -1 for i, j in likely)


@pytest.mark.parametrize("name", DECODERS)
@pytest.mark.parametrize("length", [1, 2, 5])
def test_nothing_likely_gives_no_pairs(name, length):
    assert DECODERS[name](PairProbabilities.from_dense(np.zeros((length, length))), 0.3) == ()


@pytest.mark.parametrize(
    ("gamma", "cutoff"),
    [(1, 0.5), (0, None), (float("nan"), None), (None, 0), (None, 1), (1e9, None)],
)
def test_bad_cutoffs_are_refused(gamma, cutoff):
    with pytest.raises(StemfoldError):
        cutoff_from(gamma, cutoff)
