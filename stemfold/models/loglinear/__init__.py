"""The CONTRAfold model, for any set of its weights."""

from math import isfinite

import numpy as np

from stemfold.core.molecule import Molecule
from stemfold.core.probabilities import FLOOR, PairProbabilities
from stemfold.core.structure import MIN_SPAN, Pairs, Structure
from stemfold.errors import StemfoldError
from stemfold.models.base import Model, Part
from stemfold.models.loglinear import counts, partition, sampling, unpaired, weights
from stemfold.models.loglinear.boltzmann import boltzmann_of
from stemfold.models.loglinear.strand import Strand, strand_of
from stemfold.models.loglinear.terms import Floats
from stemfold.models.loglinear.viterbi import viterbi

MOST_CELLS = 62_000_000  # four tables of these are 2 GB


class LogLinear(Model):
    """A structure's probability grows as the exponential of its score, the sum of its loops'.

    Parameters
    ----------
    values
        The weights, as ``weights`` orders them.
    ambiguous
        Use CONTRAfold's own recursion, which counts some multiloops more than once and allows
        hairpins of any size. EternaFold's, and that of the weights trained here, does neither.

    >>> model = LogLinear(np.zeros(708))  # all structures alike: ..... and (...)
    >>> model.probabilities("GAAAC").p.tolist()
    [0.5]
    """

    abilities = frozenset({"best", "constraints", "ensemble", "factors", "span"})
    max_length = 100_000
    full_span_up_to = 3000

    def __init__(self, values: Floats, *, ambiguous: bool = False) -> None:
        self.min_span = 1 if ambiguous else MIN_SPAN
        self.weights, self.terms = values, weights.terms_of(values)
        self.boltzmann = boltzmann_of(values, ambiguous)

    def log_partition(self, rna: str | Molecule) -> float:
        """log Z, the logarithm of the sum of all structures' weights."""
        return self._inside(self._strand(self.checked(rna)), keep=False)[0]

    def ensemble(self, molecule: Molecule) -> tuple[float, PairProbabilities]:
        """log Z and the pair probabilities, both without the knots of a constraint."""
        strand = self._strand(molecule)
        log_z, tables = self._inside(strand, keep=False)
        i, j, p = partition.outside(self.boltzmann, strand, tables, FLOOR).T
        ends = i.astype(np.int64), j.astype(np.int64)
        return log_z, PairProbabilities(len(molecule), *ends, p.astype(np.float32))

    def expected_counts(self, rna: str | Molecule, floor: float = 1e-6) -> tuple[float, Floats]:
        """log Z and its gradient by the terms, from the pairs likelier than ``floor``."""
        strand = self._strand(self.checked(rna))
        log_z, tables = self._inside(strand, keep=True)
        found = partition.outside(self.boltzmann, strand, tables, floor)
        return log_z, counts.expected(self.boltzmann, strand, tables, found)

    def best_with_score(self, rna: str | Molecule) -> tuple[float, Pairs]:
        """The Viterbi structure's score and pairs, both without the knots of a constraint."""
        strand = self._strand(self.checked(rna))
        score, pairs = viterbi(self.terms, strand)
        check_allowed(isfinite(score), not strand.free.all())
        return score, pairs

    def parts(self, molecule: Molecule) -> list[Part]:
        return [(self, molecule, 1.0)]

    def draw(self, molecule: Molecule, count: int, chance: np.random.Generator) -> list[Pairs]:
        """Structures drawn independently with their probabilities, each with the given knots."""
        strand = self._strand(molecule)
        tables = self._inside(strand, keep=False)[1]
        samples = []
        for closers in sampling.draw(self.boltzmann, strand, tables, count, chance):
            i = closers.nonzero()[0]
            nested = zip(i.tolist(), closers[i].tolist(), strict=True)
            samples.append(tuple(sorted([*nested, *molecule.given_knots])))
        return samples

    def unpaired_windows(self, molecule: Molecule, size: int) -> Floats:
        """For each window of ``size`` bases, the probability that none is paired, not even in a
        given knot; shape (L - size + 1,)."""
        if self.boltzmann.ambiguous and size > 1:
            raise StemfoldError(
                f"{self.name} counts some multiloops more than once, so it has no probabilities "
                "of windows: use another model, such as eternafold"
            )
        strand = self._strand(molecule)
        tables = self._inside(strand, keep=False)[1]
        windows = unpaired.unpaired_windows(self.boltzmann, strand, tables, size)
        for base in np.ravel(molecule.given_knots):
            windows[max(base - size + 1, 0) : base + 1] = 0
        return windows

    def _best(self, molecule: Molecule) -> Pairs:
        return tuple(sorted(self.best_with_score(molecule)[1] + molecule.given_knots))

    def _probabilities(self, molecule: Molecule) -> PairProbabilities:
        return self.ensemble(molecule)[1].with_certain(molecule.given_knots)

    def _inside(self, strand: Strand, keep: bool) -> tuple[float, partition.Tables]:
        tables = partition.tables_for(strand, keep)
        log_z = partition.inside(self.boltzmann, strand, tables)
        check_allowed(isfinite(log_z), not strand.free.all())
        return log_z, tables

    def _strand(self, molecule: Molecule) -> Strand:
        self.check_foldable(molecule)
        return strand_of(molecule, self.min_span)

    def check_foldable(self, molecule: Molecule) -> None:
        """Refuse what needs too much memory, and a constraint or factors that do not fit."""
        length = len(molecule)
        span = min(length, molecule.max_span or length)
        if span * (length - span / 2) > MOST_CELLS:
            raise StemfoldError(f"{length:,} nt at a span of {span:,} is past 2 GB: lower the span")
        if molecule.constraint is not None:
            molecule.constraint.check(molecule.sequence, self.min_span, span)
        if molecule.factors is not None:
            molecule.factors.check(length)


def observed_counts(sequence: str, structure: Structure) -> Floats | None:
    """How often a nested structure uses each term; None if a loop is too large for the model."""
    return counts.observed(strand_of(Molecule(sequence), 1), structure)


def check_allowed(finite: bool, constrained: bool) -> None:
    """Refuse a log Z or a best score that is not finite."""
    if not finite:
        cause = "no structure meets the constraint" if constrained else "the weights are too large"
        raise StemfoldError(cause)
