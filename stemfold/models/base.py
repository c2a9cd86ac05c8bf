"""What a model is."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from stemfold.alignment import Alignment
from stemfold.constraints import Constraint
from stemfold.errors import StemfoldError
from stemfold.probabilities import Cutoffs, PairProbabilities
from stemfold.records import Record
from stemfold.structure import MIN_SPAN, Pairs

_ABILITIES = {
    "best": "single best structure",
    "constraints": "hard constraints",
    "span": "maximum span",
    "templates": "templates",
}


class Limits(NamedTuple):
    """What acts inside a model: a hard constraint, and the largest j - i of a pair."""

    constraint: Constraint | None = None
    max_span: int | None = None


NO_LIMITS = Limits()


class Model(ABC):
    """Sequence or alignment in, pair probabilities out. One instance may serve several threads.

    ``cutoffs`` are those to decode at when the user names none, and ``min_span`` is the least
    j - i that a decoder may keep. Past ``full_span_up_to`` bases a predictor limits the span.
    """

    name = "the model"
    abilities: frozenset[str] = frozenset()
    cutoffs = Cutoffs(0.5, 0.5)
    min_span = MIN_SPAN
    max_length: int
    full_span_up_to: int | None = None
    uses_covariation = False
    trained_on: Callable[[], frozenset[int] | None] = staticmethod(lambda: None)
    """Gives the digests of its training sequences and templates, where they are known."""

    def probabilities(self, sequence: str, limits: Limits = NO_LIMITS) -> PairProbabilities:
        """The pair probabilities of a sequence of nucleotide letters."""
        self.check(len(sequence), limits)
        return self._probabilities(sequence, limits)

    def best(self, sequence: str, limits: Limits = NO_LIMITS) -> Pairs:
        """The Viterbi or minimum free energy structure."""
        self.check(len(sequence), limits)
        return self._best(sequence, limits)

    def consensus(self, alignment: Alignment, limits: Limits = NO_LIMITS) -> PairProbabilities:
        """Probabilities of pairs of columns: the mean over rows (Hamada et al., section 2.3.2)."""
        copies = Counter(alignment.rows)
        parts = (self._of_row(row, limits) for row in copies)
        return PairProbabilities.mean(parts, list(copies.values()))

    def best_consensus(self, alignment: Alignment, limits: Limits = NO_LIMITS) -> Pairs:
        """An alignment's single best structure, which a mean over rows does not have."""
        raise StemfoldError(f"{self.name} has no single best structure for an alignment")

    def with_templates(self, records: Sequence[Record]) -> "Model":
        """A model that also knows these labelled records. This one stays as it is."""
        raise StemfoldError(f"{self.name} has no {_ABILITIES['templates']}")

    def require(self, ability: str) -> None:
        """Refuse, by name, what the model lacks."""
        if ability not in self.abilities:
            raise StemfoldError(f"{self.name} has no {_ABILITIES[ability]}")

    def check(self, length: int, limits: Limits = NO_LIMITS) -> None:
        """Refuse a length or limits that the model cannot take."""
        if length > self.max_length:
            raise StemfoldError(f"it has {length:,} nt, and {self.name} takes {self.max_length:,}")
        if limits.constraint is not None:
            self.require("constraints")
        if limits.max_span is not None:
            self.require("span")

    @abstractmethod
    def _probabilities(self, sequence: str, limits: Limits) -> PairProbabilities: ...

    def _best(self, sequence: str, limits: Limits) -> Pairs:
        raise StemfoldError(f"{self.name} has no {_ABILITIES['best']}")

    def _of_row(self, row: str, limits: Limits) -> PairProbabilities:
        sequence, columns = Alignment.without_gaps(row)
        if not sequence:
            return PairProbabilities.empty(len(row))
        found = self.probabilities(sequence, limits)
        matches = found.matches and tuple(
            m._replace(first=int(columns[m.first]), stop=int(columns[m.stop - 1]) + 1)
            for m in found.matches
        )
        return PairProbabilities(len(row), columns[found.i], columns[found.j], found.p, matches)


def union_if_known(parts: Sequence[frozenset[int] | None]) -> frozenset[int] | None:
    """The union of sets of digests, unless one of them is unknown."""
    known = [part for part in parts if part is not None]
    return frozenset().union(*known) if len(known) == len(parts) else None
