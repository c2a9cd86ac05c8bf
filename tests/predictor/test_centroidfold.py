"""The options that CentroidFold's users rely on, and ViennaRNA's models."""

import json

import numpy as np
import pytest
import RNA

import stemfold as api
from stemfold.decoders import AUTO_GAMMAS, expected_f1

TRNA = "GCGGAUUUAGCUCAGUUGGGAGAGCGCCAGACUGAAGAUCUGGAGGUCCUGUGUUCGAUCCACAGAAUUCGCACCA"
LOGLINEAR = ["--model", "loglinear"]


@pytest.fixture
def fold(stemfold):
    return lambda *options: stemfold(
        "fold",
        "--sequence",
        TRNA,
        *options,
        *LOGLINEAR * ({"--model", "--aux"}.isdisjoint(options)),
    )


def structures(ran):
    assert ran.code == 0, ran.err
    return ran.out.splitlines()[2::3]


def test_repeated_gammas_and_the_papers_seventeen(fold):
    both = structures(fold("-g", 0.5, "-g", 8))
    assert both == [f"{structures(fold('-g', g))[0]} (g={g})" for g in (0.5, 8)]
    ladder = structures(fold("-g", -1))
    assert len(ladder) == 17 and ladder[0].endswith("(g=0.03125)") and ladder[8].endswith("(g=6)")


def test_auto_takes_the_gamma_of_the_best_expected_f1():
    auto = api.fold(TRNA, gamma="auto")
    others = [api.fold(TRNA, gamma=gamma) for gamma in AUTO_GAMMAS]
    assert auto.pairs == api.fold(TRNA, gamma=auto.gamma).pairs
    best = max(expected_f1(each.probabilities, each.pairs) for each in others)
    assert expected_f1(auto.probabilities, auto.pairs) == best > 0.3


def test_mea_and_max_dist(fold):
    assert fold("--mea") == fold("--decoder", "mea")
    for decoder in ("layered", "best"):
        (text,) = structures(fold("--max-dist", 20, "--decoder", decoder))
        assert 0 < max(j - i for i, j in api.Structure.from_dot_bracket(text).pairs) <= 20


def test_posteriors_are_read_back_by_aux(fold, stemfold, tmp_path):
    lines = fold("--posteriors", 0.5).out.splitlines()
    assert lines[1].startswith("1 G 72:0.") and lines[-1] == "76 A"
    fold("--posteriors", 0, "-o", tmp_path / "p.txt")
    for options in (["-g", 4, "--decoder", "centroid"], ["-g", 2, "--mea"]):
        assert stemfold("fold", "--aux", tmp_path / "p.txt", *options) == fold(*options)
    listed = json.loads(fold("--posteriors", 0.5, "--format", "json").out)["probabilities"]
    assert listed[0][:2] == [1, 72]
    assert (
        "no probabilities" in stemfold("fold", "--aux", tmp_path / "p.txt", "--sequence", "AC").err
    )


def test_canonical_drops_other_pairs(stemfold, tmp_path):
    (tmp_path / "p").write_text("1 G 7:0.9\n2 A 6:0.9\n3 A\n4 A\n5 A\n6 A\n7 C\n")
    assert structures(stemfold("fold", "--aux", tmp_path / "p")) == ["((...))"]
    assert structures(stemfold("fold", "--aux", tmp_path / "p", "--canonical")) == ["(.....)"]


@pytest.mark.parametrize("decoder", ["layered", "centroid", "mea", "matching", "best"])
def test_constraints_are_obeyed_in_either_style(stemfold, tmp_path, decoder):
    line = "xx.(......|.............)..." + "." * 48
    theirs = line.translate(str.maketrans(".x", "?."))
    (tmp_path / "in.fa").write_text(
        f">a\n{TRNA}\n{line}\n>b\n{TRNA}\n{theirs[:40]}\n{theirs[40:]}\n"
    )
    more = LOGLINEAR if decoder == "best" else ["-t", 0.99]
    a, b = structures(stemfold("fold", tmp_path / "in.fa", "-C", "--decoder", decoder, *more))
    partners = api.Structure.from_dot_bracket(a.split()[0]).partners()
    assert a == b and partners[:2] == [-1, -1] and partners[3] == 24 and partners[10] >= 0


@pytest.mark.parametrize(
    ("line", "options", "cause"),
    [
        ("(.......)", [], "free or unpaired"),
        ("(..x?...)", [], "mixes"),
        ("(..x....)", ["--constraint-style", "centroidfold"], "mixes"),
        ("...(x..).", [], "pair 4-8 is A-C"),
        ("(..x....)", ["--max-dist", 5], "spans more"),
        ("...|..x..", [], "no structure meets"),
        ("...|..x..", ["--decoder", "best", *LOGLINEAR], "no structure meets"),
        ("(..x...)", [], "8 positions"),
        ("(..x.....", [], "never closed"),
        ("", [], "constraint line"),
        ("(..x....)", ["--model", "turner2004"], "turner2004 has no hard constraints"),
    ],
)
def test_constraints_are_refused_and_never_guessed(stemfold, tmp_path, line, options, cause):
    (tmp_path / "in.fa").write_text(f">a\nGGGAAACCC\n{line}\n")
    ran = stemfold("fold", tmp_path / "in.fa", "-C", *options)
    assert (ran.code, ran.out) == (1, "") and cause in ran.err


def test_a_dot_means_what_the_style_says():
    found = [
        str(api.fold("GGGGAAAACCCC", constraint="(..........)", constraint_style=style).structure)
        for style in ("rnafold", "centroidfold")
    ]
    assert found == ["((((....))))", "(..........)"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--mea", "--decoder", "best"], "contradicts"),
        (["--posteriors", 0.1, "-g", 2], "writes no structure"),
        (["--weight", 2], "two or more"),
        (
            ["--model", "loglinear", "--model", "turner2004", "--decoder", "best"],
            "has no single best",
        ),
        (["--constraint-style", "rnafold"], "needs -C"),
        (["--model", "typo"], "neither a path nor a model"),
    ],
)
def test_options_that_cannot_apply_are_refused(fold, options, cause):
    ran = fold(*options)
    assert (ran.code, ran.out) == (1, "") and cause in ran.err


def test_a_network_refuses_a_span_by_name(fold, toy_bundle):
    assert f"{toy_bundle} has no maximum span" in fold("--model", toy_bundle, "--max-dist", 30).err


def test_turner2004_gives_rnafolds_answers(fold):
    text, energy = RNA.fold(TRNA)
    ours = fold("--model", "turner2004", "--decoder", "best", "--energy")
    assert structures(ours) == [f"{text} ({energy:.2f})"]
    compound = RNA.fold_compound(TRNA)
    compound.pf()
    found = api.fold(TRNA.replace("U", "t"), "turner2004").probabilities.to_dense()
    np.testing.assert_allclose(np.triu(found), np.array(compound.bpp())[1:, 1:], atol=1e-5)
    near = api.fold(TRNA, "turner2004", max_span=16).probabilities
    assert (near.j - near.i).max() == 16


def test_mixed_parameter_sets_on_threads_do_not_leak():
    names, before = ["turner1999", "andronescu2007", "turner2004", "loglinear"], RNA.fold(TRNA)
    alone = [api.fold(TRNA, name).probabilities.to_dense() for name in names]
    assert all(np.abs(alone[2] - other).max() > 0.01 for other in alone[:2])
    mixture = api.Predictor(names, weights=[1, 2, 3, 4])
    for prediction in mixture.fold_all([TRNA] * 6, jobs=3):
        expected = np.average(alone, 0, [1, 2, 3, 4])
        np.testing.assert_allclose(prediction.probabilities.to_dense(), expected, atol=1e-6)
    assert RNA.fold(TRNA) == before
