"""Probabilities that were computed elsewhere, as a model."""

import sys
from collections.abc import Iterable

from stemfold.alphabet import normalise
from stemfold.errors import StemfoldError
from stemfold.models.base import Limits, Model
from stemfold.probabilities import PairProbabilities
from stemfold.records import Record


class Stored(Model):
    """Gives each of its records' sequences the probabilities that came with it."""

    name = "a file of probabilities"
    max_length = sys.maxsize

    def __init__(self, entries: Iterable[tuple[Record, PairProbabilities]]) -> None:
        self.records: list[Record] = []
        self._known: dict[str, PairProbabilities] = {}
        for record, found in entries:
            self.records.append(record)
            first = self._known.setdefault(normalise(record.sequence), found)
            if not first.equals(found):
                raise record.error("its sequence is given twice, with different probabilities")

    def _probabilities(self, sequence: str, limits: Limits) -> PairProbabilities:
        if normalise(sequence) not in self._known:
            raise StemfoldError("no probabilities are given for its sequence")
        return self._known[normalise(sequence)]
