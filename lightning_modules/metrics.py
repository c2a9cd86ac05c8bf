"""The project's scorer as a torchmetrics metric."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torchmetrics import Metric

from stemfold import PairProbabilities, Record
from stemfold.core.scoring import Scores, compare
from stemfold.models.combined import interval_of

PAPER_CUTOFFS = (0.5, 0.3, 0.1)
PAPER_INTERVALS = (100, 200, 300, 400, 500)


def interval_names(bounds: Sequence[int]) -> list[str]:
    """The intervals under their upper bounds; the last is open.

    >>> interval_names([100, 200, 300])
    ['1-100', '101-200', '201+']
    """
    starts = [1, *(bound + 1 for bound in bounds[:-1])]
    return [*(f"{a}-{b}" for a, b in zip(starts, bounds[:-1], strict=False)), f"{starts[-1]}+"]


class PairScores(Metric):
    """Means over sequences in the 2dRNA convention, at the paper's three plain cutoffs.

    ``compute`` gives keys such as ``mcc@0.5``, and ``101-200/mcc@0.5`` for each length interval
    that was seen. Stock binary metrics would pool cells instead.
    """

    full_state_update = False
    totals: Tensor
    counts: Tensor

    def __init__(self, bounds: Sequence[int] = PAPER_INTERVALS) -> None:
        super().__init__()
        self.bounds = bounds
        shape = len(bounds), len(PAPER_CUTOFFS), len(Scores._fields)
        self.add_state("totals", torch.zeros(shape), dist_reduce_fx="sum")
        self.add_state("counts", torch.zeros(len(bounds)), dist_reduce_fx="sum")

    def update(self, probabilities: Sequence[PairProbabilities], records: Sequence[Record]) -> None:
        """Add labelled records, each with the probabilities predicted for it."""
        totals, counts = np.zeros(self.totals.shape), np.zeros(self.counts.shape)
        for predicted, record in zip(probabilities, records, strict=True):
            scores = [compare(record, predicted.above(t), "2drna").scores() for t in PAPER_CUTOFFS]
            interval = interval_of(len(record), self.bounds)
            totals[interval] += scores
            counts[interval] += 1
        self.totals += self.totals.new_tensor(totals)  # once a batch: each copy waits for a GPU
        self.counts += self.counts.new_tensor(counts)

    def compute(self) -> dict[str, Tensor]:
        means = {"": self.totals.sum(0) / self.counts.sum()}
        for k, name in enumerate(interval_names(self.bounds)):
            if self.counts[k]:
                means[f"{name}/"] = self.totals[k] / self.counts[k]
        return {
            f"{prefix}{score}@{cutoff}": table[row, column]
            for prefix, table in means.items()
            for row, cutoff in enumerate(PAPER_CUTOFFS)
            for column, score in enumerate(Scores._fields)
        }
