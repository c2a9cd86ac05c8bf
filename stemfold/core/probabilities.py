"""Base-pair probabilities, stored sparsely."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stemfold.core.structure import Pairs
from stemfold.errors import StemfoldError

FLOOR = 5e-6
"""Smaller probabilities are not stored."""
NO_KNOTS = 1.0
LEAST_TUNED = 0.05
_ENTRIES_AT_ONCE = 1 << 21


class Cutoffs(NamedTuple):
    """The probability above which a pair is worth having: in the nested layer, and in a knot.

    A pair raises F1 if its probability is over half of that F1. So each RNA's nested cutoff is
    ``nested`` times the best F1 that it can expect, raised to ``f1_power``.
    """

    nested: float
    knots: float
    f1_power: float = 0.0

    def fixed_for(self, probabilities: PairProbabilities) -> Cutoffs:
        """The cutoffs of one RNA."""
        if not self.f1_power:
            return self
        from stemfold.core.expectation import following_f1  # numba is slow to import

        p = np.ascontiguousarray(probabilities.p)
        return Cutoffs(following_f1(p, float(self.nested), float(self.f1_power)), self.knots)


class Match(NamedTuple):
    """A type of RNA that the bases from ``first`` to before ``stop`` belong to, with the
    alignment's score in bits. A type of one member is a template.

    ``accession`` is Rfam's, or empty. ``e_value`` is how many matches this good an unrelated
    sequence of the same length would have, if the model knows.
    """

    name: str
    members: int
    first: int
    stop: int
    score: float
    accession: str = ""
    e_value: float | None = None

    def __str__(self) -> str:
        return f"{'type' if self.members > 1 else 'template'} {self.name}"


@dataclass(frozen=True, eq=False)
class PairProbabilities:
    """``p[k]`` is the probability of the 0-based pair ``i[k] < j[k]``; pairs are in order.

    A network scores each pair alone, so one base's probabilities may add up to more than 1.
    ``matches`` are the types that they rest on, or None if the model has no types.
    ``reliability`` is the share of the model's confidence that real structures bear out.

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
    matches: tuple[Match, ...] | None = None
    reliability: float = 1.0

    @classmethod
    def from_dense(cls, matrix: NDArray[np.floating], floor: float = FLOOR) -> PairProbabilities:
        """Keep the upper triangle of an (L, L) matrix."""
        if np.isnan(matrix).any():
            raise StemfoldError("the model gave probabilities that are not numbers")
        i, j = np.nonzero(np.triu(matrix >= floor, 1))
        return cls(len(matrix), i, j, matrix[i, j].astype(np.float32))

    @classmethod
    def empty(cls, length: int) -> PairProbabilities:
        """No pair is possible."""
        return cls(length, np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0, np.float32))

    @classmethod
    def union(cls, parts: Sequence[PairProbabilities]) -> PairProbabilities:
        """The pairs of estimates for one length, of which no two have the same pair.

        It rests on what the first rests on.
        """
        i, j, p = (np.concatenate([getattr(part, name) for part in parts]) for name in "ijp")
        order = np.argsort(i * parts[0].length + j, kind="stable")
        return replace(parts[0], i=i[order], j=j[order], p=p[order])

    @classmethod
    def mean(
        cls, parts: Iterable[PairProbabilities], weights: Sequence[float]
    ) -> PairProbabilities:
        """The weighted mean of estimates for one length, of which only a few are held at a time.

        It rests on what the first part with a match rests on.
        """
        matches: tuple[Match, ...] | None = None
        keys: list[NDArray[np.int64]] = []
        shares: list[NDArray[np.number]] = []
        waiting, whole, reliability = 0, sum(weights), 0.0
        for k, (part, weight) in enumerate(zip(parts, weights, strict=True), 1):
            matches = matches if matches or part.matches is None else part.matches
            reliability += part.reliability * weight / whole
            keys.append(part._keys())
            shares.append(part.p.astype(np.float64) * (weight / whole))
            waiting += len(part.p)
            if k == len(weights) or waiting > max(_ENTRIES_AT_ONCE, len(keys[0])):
                distinct, slots = np.unique(np.concatenate(keys), return_inverse=True)
                shares = [np.bincount(slots, np.concatenate(shares), len(distinct))]
                keys, waiting = [distinct], 0
        i, j = np.divmod(keys[0], part.length)
        return cls(part.length, i, j, shares[0].astype(np.float32), matches, reliability)

    def to_dense(self) -> NDArray[np.float32]:
        """The symmetric (L, L) matrix."""
        matrix = np.zeros((self.length, self.length), np.float32)
        matrix[self.i, self.j] = matrix[self.j, self.i] = self.p
        return matrix

    def paired(self) -> NDArray[np.float64]:
        """Each base's probability of having a partner, capped at 1; shape (L,)."""
        opening = np.bincount(self.i, self.p, self.length)
        return np.minimum(opening + np.bincount(self.j, self.p, self.length), 1.0)

    def where(self, keep: NDArray[np.bool_]) -> PairProbabilities:
        """Only some of the stored pairs."""
        return PairProbabilities(
            self.length, self.i[keep], self.j[keep], self.p[keep], self.matches, self.reliability
        )

    def with_certain(self, pairs: Pairs) -> PairProbabilities:
        """These, and some further pairs with the probability 1."""
        if not pairs:
            return self
        i, j = np.array(pairs).T
        certain = PairProbabilities(self.length, i, j, np.ones(len(i), np.float32))
        return PairProbabilities.union([self, certain])

    def pruned(self, floor: float) -> PairProbabilities:
        """Only the pairs that are likelier than ``floor``."""
        return self.where(self.p > floor)

    def equals(self, other: PairProbabilities) -> bool:
        """Whether both hold the very same entries."""
        return np.array_equal(self._keys(), other._keys()) and np.array_equal(self.p, other.p)

    def index_of(self, i: NDArray[np.int64], j: NDArray[np.int64]) -> NDArray[np.int64]:
        """Where each pair is stored, or -1."""
        keys, wanted = self._keys(), i * self.length + j
        if not len(keys):
            return np.full(len(wanted), -1)
        at = keys.searchsorted(wanted)
        found = (keys.take(at, mode="clip") == wanted) & (i >= 0) & (i < j) & (j < self.length)
        return np.where(found, at, -1)

    def of(self, pairs: Pairs) -> NDArray[np.float32]:
        """The probability of each of some pairs."""
        ends = np.fromiter(chain.from_iterable(pairs), np.int64, 2 * len(pairs))
        at = self.index_of(ends[::2], ends[1::2])
        return self.p[at] * (at >= 0) if len(self.p) else np.zeros(len(at), np.float32)

    def above(self, cutoff: float) -> Pairs:
        """Every pair that is likelier than ``cutoff``."""
        kept = self.pruned(cutoff)
        return tuple(zip(kept.i.tolist(), kept.j.tolist(), strict=True))

    def confidence(self, pairs: Pairs) -> NDArray[np.float64]:
        """Each base's chance of being as ``pairs`` has it, times the reliability; shape (L,)."""
        confidence = 1 - self.paired()
        ends = np.array(pairs, np.int64).reshape(-1, 2)
        confidence[ends] = 0
        np.maximum.at(confidence, ends, np.minimum(self.of(pairs), 1)[:, None])
        return confidence * self.reliability

    def _keys(self) -> NDArray[np.int64]:
        return self.i * self.length + self.j
