"""The engine against a listing of all structures, scored by the weights' names alone."""

import gzip
import json
from collections import Counter
from math import comb

import numpy as np
import pytest

from stemfold import StemfoldError, Structure, fold, load_model
from stemfold.core.alphabet import CANONICAL
from stemfold.core.constraints import Constraint
from stemfold.core.factors import Factors
from stemfold.core.molecule import Molecule
from stemfold.errors import Notice
from stemfold.models.loglinear import LogLinear, context, observed_counts, weights
from tests.helpers import nested_subsets, shared_file

NAMES = weights.tying().names


def loops(sequence, pairs):
    """Each loop as its closing pair (None for the external one) and its inner pairs."""
    partner = dict(pairs)
    for closing in [None, *pairs]:
        k, stop = (closing[0] + 1, closing[1]) if closing else (0, len(sequence))
        inner = []
        while k < stop:
            inner += [(k, partner[k])] if k in partner else []
            k = partner.get(k, k) + 1
        yield closing, inner


def features(sequence, pairs):
    """How often each weight is used, and how often CONTRAfold counts the structure."""
    x, used, times = sequence + "N", Counter(), 1

    def tied(kind, word):
        return f"{kind}_{min(word, word[::-1])}"

    def at_least(kind, n):
        return [f"{kind}_at_least_{k}" for k in range(n + 1)]

    def mismatch(u, v):
        return [
            f"helix_closing_{x[u]}{x[v]}",
            f"terminal_mismatch_{x[u]}{x[v]}{x[u + 1]}{x[v - 1]}",
        ]

    def dangle(u, v):
        pair = x[u] + x[v]
        return [
            f"helix_closing_{pair}",
            f"dangle_left_{pair}{x[u + 1]}",
            f"dangle_right_{pair}{x[v - 1]}",
        ]

    for closing, inner in loops(sequence, pairs):
        i, j = closing or (-1, len(sequence))
        unpaired = j - i - 1 - sum(q - p + 1 for p, q in inner)
        used.update([tied("base_pair", x[i] + x[j])] if closing else [])
        if closing is None or len(inner) > 1:
            kind = "multi" if closing else "external"
            used.update([name for p, q in inner for name in [*dangle(q, p), f"{kind}_paired"]])
            used[f"{kind}_unpaired"] += unpaired
            if closing:
                used.update(["multi_base", "multi_paired", *dangle(i, j)])
                times *= comb(j - inner[-1][1] - 1 + len(inner) - 2, len(inner) - 2)
        elif not inner:
            used.update(mismatch(i, j) + at_least("hairpin_length", unpaired))
        elif unpaired > 30:
            return None, 0
        else:
            ((p, q),) = inner
            m, n = sorted([p - i - 1, j - q - 1])
            if n == 0:
                used[tied("helix_stacking", x[i] + x[j] + x[p] + x[q])] += 1
                continue
            used.update(mismatch(i, j) + mismatch(q, p))
            if m == 0:
                used.update(at_least("bulge_length", n))
                used[f"bulge_0x1_nucleotides_{x[i + 1 if p > i + 1 else j - 1]}"] += n == 1
                continue
            used.update(at_least("internal_length", m + n) + at_least("internal_asymmetry", n - m))
            used.update(at_least("internal_symmetric_length", m if m == n else 0))
            used[f"internal_explicit_{m}_{n}"] += 1
            used[tied("internal_1x1_nucleotides", x[i + 1] + x[j - 1])] += n == 1
    return np.array([used[name] for name in NAMES], float), times


def obeys(pairs, text):
    partners = Structure(len(text), pairs).partners()
    rules = {"x": lambda i, j: j < 0, "|": lambda i, j: j >= 0, "<": lambda i, j: j > i}
    rules[">"] = lambda i, j: 0 <= j < i
    each = all(rules[mark](i, partners[i]) for i, mark in enumerate(text) if mark in rules)
    return each and set(Constraint.parse(text, "rnafold").pairs) <= set(pairs)


def context_features(sequence, pairs):
    """How often each entry of the further tables is used."""
    x = ["ACGUN".index(letter) for letter in sequence + "N"]
    used = {name: np.zeros(size) for name, size in context.SIZES.items()}

    def count(name, *digits):
        used[name][int("".join(map(str, digits)), 5)] += 1

    for (i, j), inner in list(loops(sequence, pairs))[1:]:
        count("around_opening", x[i - 1], x[i], x[i + 1])
        count("around_closing", x[j - 1], x[j], x[j + 1])
        used["span_at_least"] += np.array(context.SPAN_STEPS) <= j - i
        loop = x[i + 1 : j]
        if not inner and len(loop) in (3, 4):
            kind = "triloop" if len(loop) == 3 else "tetraloop"
            count(kind, *loop)
            count(f"{kind}_ends", x[i], loop[0], loop[-1], x[j])
            if len(loop) == 4:
                count("tetraloop_124", *loop[:2], loop[3])
                count("tetraloop_134", loop[0], *loop[2:])
        elif not inner and 5 <= len(loop) <= 9:
            count("hairpin_ends", x[i], x[j], loop[0], loop[-1])
            count("hairpin_start", *loop[:3])
            count("hairpin_start_by_size", len(loop) - 5, *loop[:2])
            count("hairpin_stop", *loop[-3:])
            count("hairpin_stop_by_size", len(loop) - 5, *loop[-2:])
        elif len(inner) == 1:
            ((p, q),) = inner
            outward, inward = (x[i], x[j], x[q], x[p]), (x[q], x[p], x[i], x[j])
            if (p - i, j - q) == (2, 2):
                count("one_by_one_pairs", *min(outward, inward))
            elif p - i + j - q == 3:
                count("bulge_pairs", *(outward if p - i == 2 else inward))
                a, b = (i, p) if p - i == 2 else (q, j)
                count("bulge_neighbours", x[a], x[b], x[a + 1])
    return np.concatenate(list(used.values()))


def random_factors(size):
    chance = np.random.default_rng(size)
    i, j = np.sort(chance.integers(0, size, (2, size * size)), 0)  # some are listed twice
    return Factors(chance.normal(0, 0.5, size), i[i < j], j[i < j], chance.normal(0, 1, sum(i < j)))


@pytest.mark.parametrize("evidence", [False, True])
@pytest.mark.parametrize(
    ("sequence", "ambiguous", "text", "span"),
    [
        ("A", True, None, None),
        ("GC", True, None, None),
        ("GGCAUGCNAUCAC", True, None, None),
        ("GGCAUGCUAACAC", True, "...|..x......", None),
        ("GGCAUGCUAACAC", True, None, 6),
        ("GGAAACGAAACAGAAACNACC", False, None, None),
        ("GGAAACGAAACAGAAACNACC", False, "(.....<.........>...)", None),
        ("GGAAACGAAACAGAAACNACC", False, ".....|.....x.........", 12),
        ("GGUCAUAGCUUGACGU", False, None, None),
        ("GGUCAUAGCUUGACGU", False, "..(........)....", None),
        ("GG" + "N" * 13 + "GNGNNNCC" + "N" * 15 + "CNNC", False, None, None),
        ("GGNNNNGNNNCNG" + "N" * 27 + "CC", False, "......|" + "." * 35, None),
        ("GNNNNNGNGNNNCNNNNNNCNNNNC", False, None, None),
    ],
)
def test_the_engine_equals_brute_force(sequence, ambiguous, text, span, evidence):
    values = np.random.default_rng(len(sequence)).normal(0, 0.4, weights.COUNT)
    factors = random_factors(len(sequence)) if evidence else None
    model, size = LogLinear(values, ambiguous=ambiguous), len(sequence)
    molecule = Molecule(sequence, text and Constraint.parse(text, "rnafold"), span, factors=factors)
    candidates = [
        (i, j)
        for i in range(size)
        for j in range(i + model.min_span, min(size, i + (span or size) + 1))
        if sequence[i] + sequence[j] in CANONICAL
    ]
    listed = {
        s: features(sequence, s) for s in nested_subsets(candidates) if not text or obeys(s, text)
    }
    for pairs, (used, _) in list(listed.items())[::7]:
        counts = observed_counts(sequence, Structure(size, pairs))
        seen = None if counts is None else weights.features_of(counts, weights.CONTRAFOLD_COUNT)
        np.testing.assert_equal(seen, used)
    listed = {pairs: each for pairs, each in listed.items() if each[1]}
    used = np.array(
        [np.append(each, context_features(sequence, s)) for s, (each, _) in listed.items()]
    )
    scores = used @ values + [factors.score(pairs) if evidence else 0 for pairs in listed]
    mass = np.exp(scores) * [times if ambiguous else 1 for _, times in listed.values()]
    expected = np.zeros((size, size))
    for pairs, share in zip(listed, mass / mass.sum(), strict=True):
        for i, j in pairs:
            expected[i, j] += share

    assert model.log_partition(molecule) == pytest.approx(np.log(mass.sum()), abs=1e-9)
    found = model.probabilities(molecule).to_dense()
    np.testing.assert_allclose(np.triu(found), expected, atol=6e-6)
    score, best = model.best_with_score(molecule)
    assert score == pytest.approx(scores.max()) == scores[list(listed).index(best)]
    gradient = weights.features_of(model.expected_counts(molecule, floor=0)[1], len(values))
    np.testing.assert_allclose(gradient, mass @ used / mass.sum(), atol=1e-8)


def test_contrafold_gives_the_original_programs_answers():
    shared_file("params/contrafold.params.complementary")
    model = load_model("contrafold")
    with gzip.open(shared_file("params/contrafold-reference.jsonl.gz")) as lines:
        for case in map(json.loads, lines):
            sequence = case["sequence"]
            expected = np.zeros((len(sequence),) * 2)
            for i, j, p in case["probabilities"]:
                expected[i, j] = expected[j, i] = p
            np.testing.assert_allclose(
                model.probabilities(sequence).to_dense(), expected, atol=1e-5
            )
            assert model.log_partition(sequence) == pytest.approx(case["log_z"], abs=1e-5)
            score, pairs = model.best_with_score(sequence)
            assert score == pytest.approx(case["viterbi_score"], abs=1e-5)
            assert str(Structure(len(sequence), pairs)) == case["viterbi"]


def test_a_span_makes_distant_parts_independent():
    chance, model = np.random.default_rng(0), load_model("loglinear")
    part = "N" + "".join(chance.choice(list("ACGU"), 150)) + "N" * 70
    alone, thrice = (model.probabilities(Molecule(part * n, max_span=70)) for n in (1, 3))
    np.testing.assert_allclose(thrice.to_dense(), np.kron(np.eye(3), alone.to_dense()), atol=1e-5)
    assert (thrice.j - thrice.i).max() == 70


@pytest.mark.parametrize("domains", [((0, 150),), ((10, 130), (200, 380)), ((90, 400),)])
def test_in_a_domain_pairs_have_any_span(domains):
    sequence, model = (
        "".join(np.random.default_rng(1).choice(list("ACGU"), 400)),
        load_model("loglinear"),
    )
    i, j = np.triu_indices(400, 41)
    far = ~np.any([(first <= i) & (j < stop) for first, stop in domains], 0)
    banned = Molecule(sequence, factors=Factors.of_pairs(400, i[far], j[far], -50 * far[far]))
    wide = Molecule(sequence, max_span=40, domains=domains)
    found = model.probabilities(wide).to_dense()
    np.testing.assert_allclose(found, model.probabilities(banned).to_dense(), atol=1e-5)
    assert model.best(wide) == model.best(banned)


@pytest.mark.parametrize("decoder", ["layered", "matching", "best"])
def test_a_constraint_may_hold_a_knot(decoder):
    sequence, knot = "GGCGCGGCACCGUCCGCGGAACAAACGG", "..(((((..[[[.))))).......]]]"
    for line in (knot, knot.translate(str.maketrans("()", ".."))):
        options = {"decoder": decoder, "constraint_style": "rnafold"}
        assert (
            str(fold(sequence, "loglinear", constraint=line, **options).structure)[3:17]
            == knot[3:17]
        )


@pytest.mark.parametrize("decoder", ["layered", "mea", "matching", "best"])
@pytest.mark.parametrize("sequence", ["A", "GC", "GAC", "GAAC", "A" * 300, "N" * 9])
def test_sequences_that_cannot_pair(sequence, decoder):
    prediction = fold(sequence, "loglinear", decoder=decoder)
    assert prediction.pairs == () and (prediction.confidence == 1).all()


@pytest.mark.parametrize(
    "sequence", ["GC" * 1500, "A" * 1200 + "G" * 600 + "C" * 600], ids=["GC", "AGC"]
)
def test_very_stable_repeats_neither_overflow_nor_underflow(sequence):
    prediction = fold(sequence, "loglinear")
    found = prediction.probabilities
    paired = np.bincount(found.i, found.p, len(sequence)) + np.bincount(
        found.j, found.p, len(sequence)
    )
    assert paired.max() < 1.0001 and paired.sum() > 0.9 * sequence.count("C") * 2
    assert prediction.structure.length == len(sequence)


def test_past_3000_nt_the_span_is_limited_with_a_notice():
    sequence = "GGGGGGGG" + "A" * 2990 + "CCCCCCCC"
    even = LogLinear(np.zeros(weights.CONTRAFOLD_COUNT))  # all structures are alike to it
    with pytest.warns(Notice, match="at most 600"):
        assert not len(fold(sequence, even).probabilities.p)
    assert len(fold(sequence, even, max_span=4000).probabilities.p)
    with pytest.raises(StemfoldError, match="past 2 GB"):
        fold("A" * 50_000, max_span=50_000)


def test_a_weights_file_by_path(tmp_path):
    values = np.random.default_rng(0).normal(0, 0.3, len(NAMES))
    path, text = tmp_path / "mine.params", weights.render(values)
    path.write_text("# mine\n\n" + text)
    found = load_model(path).log_partition("GGGAAACCC")
    assert found == pytest.approx(LogLinear(values).log_partition("GGGAAACCC"))
    for bad, cause in [
        (text + "pair_distance 1\n", "line 709: 'pair_distance'"),
        (text[:-99], "line|lacks"),
    ]:
        (tmp_path / f"{len(bad)}").write_text(bad)
        with pytest.raises(StemfoldError, match=cause):
            load_model(tmp_path / f"{len(bad)}")
    whole = np.random.default_rng(0).normal(0, 0.3, weights.COUNT)
    lines = enumerate(weights.render(whole).splitlines())
    np.testing.assert_allclose(weights.parse(lines, "whole"), whole, rtol=1e-8)
