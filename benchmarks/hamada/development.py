"""What rescoring by covariation gains, on families that it was not fitted to."""

from collections import defaultdict
from statistics import fmean

from benchmarks.hamada.scoring import of_rows
from benchmarks.markdown import table
from datamodules.alignments import development_draws
from lightning_modules.covariation import (
    DRAW_SIZES,
    accession_of,
    examples_of,
    fit_rescoring,
    ways_of_folding,
)
from stemfold import Alignment, PairProbabilities
from stemfold.core.probabilities import Cutoffs
from stemfold.core.scoring import summarise
from stemfold.decoders import DEFAULT_DECODER, Rules, decoder_named, expected_f1
from stemfold.models.covariation import representative_mean

_ROWS = 10


def rescoring() -> str:
    """Each half of the development families is scored with coefficients from the other half."""
    draws = {size: development_draws(size, 1) for size in DRAW_SIZES}
    families = sorted({accession_of(each) for each in draws[_ROWS]})
    scores = defaultdict[str, list[tuple[float, ...]]](list)
    for held_out in (families[::2], families[1::2]):
        rest = [a for drawn in draws.values() for a in drawn if accession_of(a) not in held_out]
        fitted, _ = fit_rescoring(examples_of(rest))
        for alignment in (a for a in draws[_ROWS] if accession_of(a) in held_out):
            for name, model in ways_of_folding(accession_of(alignment)).items():
                mean = representative_mean(model, alignment)
                plain = _f1(alignment, mean, model.cutoffs)[0]
                rescored = _f1(alignment, fitted.apply(alignment, mean), fitted.cutoffs)
                whole = fitted.apply(alignment, model.consensus(alignment))
                scores[name].append((plain, *rescored, _f1(alignment, whole, fitted.cutoffs)[0]))
    rows = [(name, *map(fmean, zip(*each, strict=True))) for name, each in scores.items()]
    heading = ["folded by", "F1 of the plain mean", "F1, rescored", "expected F1", "F1, every row"]
    return table(f"One ten-row draw from each of {len(families)} families", heading, rows)


def _f1(alignment: Alignment, found: PairProbabilities, cutoffs: Cutoffs) -> tuple[float, float]:
    """The mean over rows, and what the probabilities expect."""
    pairs = decoder_named(DEFAULT_DECODER)(found, Rules(cutoffs.fixed_for(found)))
    return summarise(of_rows(alignment, alignment, pairs, "headline")).f1, expected_f1(found, pairs)
