"""Evidence about one RNA, as factors on its pairs and on its paired bases."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from stemfold.core.structure import Pair
from stemfold.errors import StemfoldError


@dataclass(frozen=True, eq=False)
class Factors:
    """Multiplies a structure's weight by f(i,j) for each of its pairs, and by g(i) for each of
    its paired bases. Both are kept as natural logarithms, so adding two sets combines them.

    Parameters
    ----------
    log_g
        One value a base; shape (L,).
    i, j, log_f
        The 0-based pairs i < j whose f is not 1, in any order; each of shape (pairs,). The values
        of a pair that is listed twice add up.

    >>> both = Factors.of_bases(np.full(9, 0.25)) + Factors.of_pairs(9, [0], [8], [1.0])
    >>> both.score([(0, 8), (1, 7)])
    2.0
    """

    log_g: NDArray[np.float64]
    i: NDArray[np.int64]
    j: NDArray[np.int64]
    log_f: NDArray[np.float64]

    @classmethod
    def of_bases(cls, log_g: ArrayLike) -> Factors:
        """Factors on paired bases alone."""
        nowhere = np.zeros(0, np.int64)
        return cls(np.asarray(log_g, np.float64), nowhere, nowhere, np.zeros(0))

    @classmethod
    def of_pairs(cls, length: int, i: ArrayLike, j: ArrayLike, log_f: ArrayLike) -> Factors:
        """Factors on pairs alone."""
        ends = np.asarray(i, np.int64), np.asarray(j, np.int64)
        return cls(np.zeros(length), *ends, np.asarray(log_f, np.float64))

    def __add__(self, other: Factors | None) -> Factors:
        if other is None:
            return self
        return Factors(
            self.log_g + other.log_g,
            np.concatenate([self.i, other.i]),
            np.concatenate([self.j, other.j]),
            np.concatenate([self.log_f, other.log_f]),
        )

    def check(self, length: int) -> None:
        """Refuse factors that are not those of an RNA of this length."""
        inside = ((self.i >= 0) & (self.i < self.j) & (self.j < length)).all()
        if len(self.log_g) != length or not inside:
            raise StemfoldError(f"the factors are not those of {length} bases")

    def score(self, pairs: Sequence[Pair]) -> float:
        """The logarithm of the whole factor of a structure with these pairs."""
        i, j = np.array(pairs, np.int64).reshape(-1, 2).T
        partners = np.full(len(self.log_g), -1)
        partners[i] = j
        of_pairs = self.log_f[partners[self.i] == self.j].sum()
        return float(of_pairs + self.log_g[i].sum() + self.log_g[j].sum())
