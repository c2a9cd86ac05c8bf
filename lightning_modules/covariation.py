"""Fitting the covariation model: ``python -m lightning_modules.covariation``.

``stemfold.models.covariation`` says what it is. It rescores what ``typed`` and ``loglinear`` say of
an alignment, so it is fitted anew whenever they change.

Rfam's seeds are both the answers here and the source of the types. Coefficients fitted to matches
alone would learn to copy a type. So one set is fitted to every way of folding, and is not told
whether a type spoke; a family's own types give a quarter of its examples.
"""

import sys
from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from itertools import groupby, product
from pathlib import Path
from typing import cast

import cyclopts
import numpy as np

from datamodules.alignments import development_draws
from lightning_modules.regression import logistic_regression
from stemfold import Alignment, Evaluation, PairProbabilities, Record, StemfoldError, load_model
from stemfold._runtime.files import read_json, write_json
from stemfold.core.probabilities import Cutoffs
from stemfold.core.scoring import compare, summarise
from stemfold.decoders import Rules
from stemfold.evaluation import CANDIDATE_CUTOFFS, decode_all, tune_cutoffs
from stemfold.models import Model, covariation
from stemfold.models.covariation import Candidates, Rescoring, logistic
from stemfold.models.typed.model import Typed

DRAW_SIZES = (2, 4, 10, 20)
_ROUNDS = 2
_F1_POWER = 1.0
# The usual limit on invented knots cannot choose this. The types put knots where the older seeds
# have none, at any cutoff, and so it ends at the highest, which loses real ones.
_KNOT_CUTOFF = 0.7

Example = tuple[Alignment, PairProbabilities]
"""An alignment with its known pairs, and a model's mean probabilities for it."""


def refit(*, output: Path = covariation.COEFFICIENTS) -> None:
    """Fit to draws of 2 to 20 rows of the development families, and write the coefficients.

    Parameters
    ----------
    output
        The file to write; by default the shipped one.
    """
    examples = examples_of([each for rows in DRAW_SIZES for each in development_draws(rows, 1)])
    (rounds, cutoffs), f1 = fit_rescoring(examples)
    fitted = {"rounds": [each.tolist() for each in rounds], "cutoffs": list(cutoffs)}
    write_json(output, read_json(covariation.COEFFICIENTS) | {covariation.DEFAULT: fitted})
    print(f"{len(examples)} examples, {cutoffs}, F1 {f1:.3f} on ten-row draws")


def examples_of(alignments: Sequence[Alignment]) -> list[Example]:
    """What each way of folding says of draws from Rfam's seeds."""
    examples = []
    for family, drawn in groupby(sorted(alignments, key=accession_of), accession_of):
        for alignment, model in product(drawn, ways_of_folding(family).values()):
            mean = covariation.representative_mean(model, alignment)
            examples.append((alignment, mean.pruned(covariation.LEAST_CANDIDATE)))
    return examples


def ways_of_folding(accession: str) -> dict[str, Model]:
    """The models that one family's draws are folded by, under the names that tables give them."""
    typed = load_model("typed")
    return {
        "`typed`": typed,
        "`typed --no-types`": typed.without_types(),
        "`loglinear`": load_model("loglinear"),
        "`typed`, without the family's types": without_family(accession),
    }


def accession_of(alignment: Alignment) -> str:
    """The Rfam family that an alignment was drawn from."""
    return alignment.annotations["AC"]


def without_family(accession: str) -> Typed:
    """``typed`` without one family's types. Its rows may still match others, as a new one's may."""
    model = copy(cast(Typed, load_model("typed")))
    known = model.catalogue
    priors = np.where(known.accessions == accession, -np.inf, known.priors)
    model.catalogue = replace(known, priors=priors)
    return model


def fit_rescoring(examples: Sequence[Example]) -> tuple[Rescoring, float]:
    """Each round's coefficients, with cutoffs for draws of 5 to 10 rows, and their tuning's F1."""
    candidates = [Candidates(*both) for both in examples]
    truth = []
    for (alignment, _), each in zip(examples, candidates, strict=True):
        known = set(alignment.pairs or ())
        truth += [pair in known for pair in each.mean.above(0)]
    rounds, beliefs = [], [each.mean.p.astype(np.float64) for each in candidates]
    for _ in range(_ROUNDS):
        features = [each.features(b) for each, b in zip(candidates, beliefs, strict=True)]
        rounds.append(logistic_regression(np.vstack(features), np.array(truth)).round(5))
        beliefs = [logistic(each @ rounds[-1]) for each in features]
    rescoring = Rescoring(rounds, Cutoffs(0.5, 0.5))
    ten = [both for both in examples if 4 < len(both[0].rows) <= 10]
    tuned, f1 = tune_on_alignments(
        [each for each, _ in ten], [rescoring.apply(*both) for both in ten], _F1_POWER
    )
    return Rescoring(rounds, tuned._replace(knots=_KNOT_CUTOFF)), f1


def tune_on_alignments(
    alignments: Sequence[Alignment], found: Sequence[PairProbabilities], f1_power: float = 0.0
) -> tuple[Cutoffs, float]:
    """The cutoffs with the best mean F1 over each alignment's rows, and that F1."""
    likely = [each.pruned(min(CANDIDATE_CUTOFFS)) for each in found]
    columns = [Record(each.name, "N" * each.width, each.pairs) for each in alignments]

    def f1(result: Evaluation) -> float:
        scores = []
        for alignment, pairs in zip(alignments, result.predictions, strict=True):
            rows = zip(alignment.records(), replace(alignment, pairs=pairs).records(), strict=True)
            scores.append(summarise([compare(true, made.known_pairs) for true, made in rows]).f1)
        return float(np.mean(scores))

    best = tune_cutoffs(columns, likely, f1, f1_power)
    return best, f1(decode_all(columns, likely, Rules(best)))


if __name__ == "__main__":
    try:
        cyclopts.run(refit)
    except StemfoldError as error:
        sys.exit(f"error: {error}")
