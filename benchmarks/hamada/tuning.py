"""The choices that are made on validation data: default cutoffs, and the covariation model."""

import numpy as np

from benchmarks.hamada.draws import DEVELOPMENT, draws
from benchmarks.hamada.scoring import of_rows
from benchmarks.markdown import table
from stemfold import Alignment, Evaluation, PairProbabilities, Record, load_model, load_records
from stemfold.decoders import Rules
from stemfold.evaluation import (
    CANDIDATE_CUTOFFS,
    decode_all,
    probabilities_of,
    tune_cutoffs,
)
from stemfold.files import write_json
from stemfold.models import MODELS, covariation
from stemfold.models.covariation import Candidates, Floats, Rescoring, logistic
from stemfold.probabilities import Cutoffs
from stemfold.scoring import summarise

_LONGEST = 600
_ROUNDS = 2
_RIDGE = 1.0


def cutoffs() -> str:
    """Each named model's best cutoffs: on VLU, or for ``alifold`` on the development alignments."""
    records, rows = load_records("VLU"), []
    for name in MODELS:
        model = load_model(name)
        if name == "alifold":
            alignments = _development(10, 1)
            tuned, f1 = _tuned(alignments, [model.consensus(each) for each in alignments])
        else:
            found = probabilities_of(model, records, min(CANDIDATE_CUTOFFS))
            tuned = tune_cutoffs(records, found)
            f1 = decode_all(records, found, Rules(tuned, model.min_span)).scores().f1
        rows.append((name, *map(str, tuned), f1, "yes" if tuned == model.cutoffs else "no"))
    heading = ["model", "nested cutoff", "knot cutoff", "F1", "is the default"]
    return table("Cutoffs tuned on validation data, headline convention", heading, rows)


def fit_covariation() -> str:
    """Fit the rescoring to draws of 2 to 20 rows of the development families, and store it."""
    model = load_model("loglinear")
    alignments = [a for rows in (2, 4, 10, 20) for a in _development(rows, 2)]
    means = [model.consensus(each) for each in alignments]
    candidates = [Candidates(*both) for both in zip(alignments, means, strict=True)]
    truth = []
    for alignment, each in zip(alignments, candidates, strict=True):
        known = set(alignment.pairs or ())
        truth += [pair in known for pair in each.mean.above(0)]
    rounds, beliefs = [], [each.mean.p.astype(np.float64) for each in candidates]
    for _ in range(_ROUNDS):
        features = [each.features(b) for each, b in zip(candidates, beliefs, strict=True)]
        rounds.append(_logistic_regression(np.vstack(features), np.array(truth)).round(5))
        beliefs = [logistic(each @ rounds[-1]) for each in features]
    rescoring, ten = Rescoring(rounds, model.cutoffs), _development(10, 1)
    tuned, f1 = _tuned(ten, [rescoring.apply(each, model.consensus(each)) for each in ten])
    write_json(covariation.COEFFICIENTS, {"rounds": [r.tolist() for r in rounds], "cutoffs": tuned})
    return f"Fitted to {len(alignments)} draws. {tuned} give F1 {f1:.3f} on ten-row draws.\n"


def _development(rows: int, each: int) -> list[Alignment]:
    """The few families of long rRNAs are left out: their pairs would outnumber all others."""
    drawn = draws(DEVELOPMENT, rows, each)
    return [one for one in drawn if max(map(len, one.records())) <= _LONGEST]


def _tuned(alignments: list[Alignment], found: list[PairProbabilities]) -> tuple[Cutoffs, float]:
    """Cutoffs by the mean F1 over rows, and that F1."""
    likely = [each.pruned(min(CANDIDATE_CUTOFFS)) for each in found]
    columns = [Record(each.name, "N" * each.width, each.pairs) for each in alignments]

    def f1(result: Evaluation) -> float:
        both = zip(alignments, result.predictions, strict=True)
        return float(np.mean([summarise(of_rows(a, a, pairs, "headline")).f1 for a, pairs in both]))

    best = tune_cutoffs(columns, likely, f1)
    return best, f1(decode_all(columns, likely, Rules(best)))


def _logistic_regression(features: Floats, truth: Floats) -> Floats:
    """Newton's method, with a ridge."""
    coefficients, ridge = np.zeros(features.shape[1]), _RIDGE * np.eye(features.shape[1])
    for _ in range(12):
        p = logistic(features @ coefficients)
        curvature = features.T @ (features * (p * (1 - p))[:, None]) + ridge
        coefficients -= np.linalg.solve(curvature, features.T @ (p - truth) + ridge @ coefficients)
    return coefficients
