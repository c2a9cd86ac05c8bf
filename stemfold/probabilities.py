"""Base-pair probabilities, stored sparsely."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from stemfold.errors import StemfoldError
from stemfold.structure import Pairs

FLOOR = 1e-5
"""Smaller probabilities are not stored."""


@dataclass(frozen=True, eq=False)
class PairProbabilities:
    """``p[k]`` is the probability of the 0-based pair ``i[k] < j[k]``; pairs are in order.

    A network scores each pair alone, so one base's probabilities may add up to more than 1.

    >>> matrix = np.zeros((6, 6))
    >>> matrix[0, 5], matrix[1, 5] = 0.75, 0.125
    >>> probabilities = PairProbabilities.from_dense(matrix)
    >>> probabilities.above(0.5)
    ((0, 5),)
    >>> probabilities.paired().tolist()
    [0.75, 0.125, 0.0, 0.0, 0.0, 0.875]
    """

    length: int
    i: NDArray[np.int64]
    j: NDArray[np.int64]
    p: NDArray[np.float32]

    @classmethod
    def from_dense(cls, matrix: NDArray[np.floating], floor: float = FLOOR) -> "PairProbabilities":
        """Keep the upper triangle of an (L, L) matrix."""
        if np.isnan(matrix).any():
            raise StemfoldError("the model gave probabilities that are not numbers")
        i, j = np.nonzero(np.triu(matrix >= floor, 1))
        return cls(len(matrix), i, j, matrix[i, j].astype(np.float32))

    @classmethod
    def mean(cls, parts: Sequence["PairProbabilities"]) -> "PairProbabilities":
        """The average of several estimates for one sequence."""
        if len(parts) == 1:
            return parts[0]
        length = parts[0].length
        keys, slots = np.unique(np.concatenate([p._keys() for p in parts]), return_inverse=True)
        total = np.bincount(slots, np.concatenate([part.p for part in parts]), len(keys))
        return cls(length, keys // length, keys % length, (total / len(parts)).astype(np.float32))

    def to_dense(self) -> NDArray[np.float32]:
        """The symmetric (L, L) matrix."""
        matrix = np.zeros((self.length, self.length), np.float32)
        matrix[self.i, self.j] = matrix[self.j, self.i] = self.p
        return matrix

    def paired(self) -> NDArray[np.float64]:
        """Each base's probability of having a partner, capped at 1; shape (L,)."""
        opening = np.bincount(self.i, self.p, self.length)
        return np.minimum(opening + np.bincount(self.j, self.p, self.length), 1.0)

    def pruned(self, floor: float) -> "PairProbabilities":
        """Only the pairs that are likelier than ``floor``."""
        keep = self.p > floor
        return PairProbabilities(self.length, self.i[keep], self.j[keep], self.p[keep])

    def above(self, cutoff: float) -> Pairs:
        """Every pair that is likelier than ``cutoff``."""
        kept = self.pruned(cutoff)
        return tuple(zip(kept.i.tolist(), kept.j.tolist(), strict=True))

    def confidence(self, pairs: Pairs) -> NDArray[np.float64]:
        """Each base's probability of being as ``pairs`` has it; shape (L,)."""
        confidence = 1 - self.paired()
        ends = np.array(pairs, np.int64).reshape(-1, 2)
        confidence[ends] = 0
        keys = ends[:, 0] * self.length + ends[:, 1]
        stored = np.intersect1d(self._keys(), keys, assume_unique=True, return_indices=True)[1]
        for base in (self.i[stored], self.j[stored]):
            np.maximum.at(confidence, base, self.p[stored])
        return confidence

    def _keys(self) -> NDArray[np.int64]:
        return self.i * self.length + self.j
