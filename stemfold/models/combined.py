"""Models made of other models."""

from bisect import bisect_left
from collections.abc import Sequence

from stemfold.models.base import Model
from stemfold.probabilities import PairProbabilities


class Ensemble(Model):
    """The mean of its members' probabilities."""

    def __init__(self, members: Sequence[Model]) -> None:
        self.members = members
        self.max_length = min(member.max_length for member in members)

    def _probabilities(self, sequence: str) -> PairProbabilities:
        return PairProbabilities.mean([member.probabilities(sequence) for member in self.members])


class ByLength(Model):
    """``models[k]`` folds lengths up to ``bounds[k]``; the last one also folds all longer ones."""

    def __init__(self, bounds: Sequence[int], models: Sequence[Model]) -> None:
        self.bounds, self.models = bounds, models
        self.max_length = models[-1].max_length

    def _probabilities(self, sequence: str) -> PairProbabilities:
        return self.models[interval_of(len(sequence), self.bounds)].probabilities(sequence)


def interval_of(length: int, bounds: Sequence[int]) -> int:
    """The index of the interval that holds ``length``, given each interval's upper bound.

    >>> [interval_of(length, [100, 200]) for length in (100, 101, 900)]
    [0, 1, 1]
    """
    return min(bisect_left(bounds, length), len(bounds) - 1)
