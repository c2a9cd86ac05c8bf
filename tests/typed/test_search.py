"""The quick search and the banded alignment, against planted answers and the full alignment."""

from dataclasses import replace

import numpy as np
import pytest

from stemfold import Alignment, Record
from stemfold.core.alphabet import encode
from stemfold.models.profiles.align import Query, align_within
from stemfold.models.typed import seeds
from stemfold.models.typed.catalogue import Catalogue, family_types
from stemfold.models.typed.recognition import recognise
from tests.typed.test_molecules import drawn


@pytest.fixture(scope="module")
def templates():
    return [Record(f"t{k}", drawn(100 + k, 150), ()) for k in range(40)]


def mutated(sequence, seed):
    """About 85% identical, with five bases put in and three left out."""
    chance = np.random.default_rng(seed)
    letters = [chance.choice(list("ACGU")) if chance.random() < 0.2 else x for x in sequence]
    return "".join(letters[:50] + list("AAAAA") + letters[50:100] + letters[103:])


@pytest.mark.parametrize("k", range(0, 40, 5))
def test_the_best_chain_is_the_planted_relative(templates, k):
    catalogue = Catalogue.of_templates(templates)
    query = drawn(k, 70) + mutated(templates[k].sequence, k) + drawn(k + 1, 30)
    chains = seeds.chains_of(catalogue.searchable.seeds, encode(query))
    best = chains[chains[:, seeds.SCORE].argmax()]
    assert best[seeds.TYPE] == k and 70 <= best[seeds.LOW] <= best[seeds.HIGH] <= 75
    (match,) = catalogue.matches(recognise(catalogue.searchable, encode(query))[0])
    assert match.name == f"t{k}" and abs(match.first - 70) < 8 and abs(match.stop - 222) < 8


def test_an_exact_copy_scores_the_sum_of_its_letters(templates):
    index = Catalogue.of_templates(templates[:3]).searchable.seeds
    bases = encode(templates[1].sequence)
    chains = seeds.chains_of(index, bases)
    assert chains[:, seeds.SCORE].max() == index.scores[150 + np.arange(150), bases].sum()


def test_a_very_short_query_meets_only_short_types_and_the_users_own(templates):
    hairpin, piece = Record("short", drawn(7, 40), ()), templates[0].sequence[60:]
    own = Catalogue.of_templates([*templates[:3], hairpin])
    shipped = replace(own, priors=np.zeros(4, np.float32))

    def met(catalogue, query):
        chains = seeds.chains_of(catalogue.searchable.seeds, encode(query))
        return set(chains[chains[:, seeds.SCORE] > 20 * seeds.UNIT, seeds.TYPE])

    assert met(own, piece[:25]) == met(shipped, piece[:26]) == {0}
    assert met(shipped, piece[:25]) == set()
    assert met(shipped, hairpin.sequence[9:31]) == {3}


def test_a_band_that_holds_the_alignment_changes_nothing(templates):
    library, bases = (
        Catalogue.of_templates(templates).library,
        encode(mutated(templates[3].sequence, 0)),
    )
    none = np.zeros(0, np.int64)
    query = Query(bases, np.zeros((len(bases), 3), np.float32), none, none, np.zeros(0, np.float32))

    def aligned(band):
        scores, found = align_within(
            library.profiles, np.array([3]), np.array([[0, 150]]), query, *band, 2
        )
        entries = slice(found.first[0, 0], found.first[0, -1])
        return scores[:, 0], found.base[entries], found.p[entries]

    for whole, banded in zip(aligned((-200, 200)), aligned((-15, 20)), strict=True):
        np.testing.assert_allclose(banded, whole, atol=1e-3)
    assert aligned((20, 40))[0].max() < aligned((-200, 200))[0].min() - 50


def test_a_family_gives_a_type_for_itself_and_for_each_cluster():
    one, other = drawn(1, 60), drawn(2, 60)
    rows = (one, "N" + one[1:], one, other, other[:-1] + "-", drawn(3, 60))
    types = family_types(Alignment("family", tuple("abcdef"), rows, ()))
    assert [len(each.library.digests) for each in types] == [5, 2, 2]
