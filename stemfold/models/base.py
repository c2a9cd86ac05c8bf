"""What a model is."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, Self, SupportsIndex

import numpy as np
from numpy.typing import NDArray

from stemfold.core.alignment import Alignment
from stemfold.core.molecule import Molecule
from stemfold.core.probabilities import Cutoffs, Match, PairProbabilities
from stemfold.core.records import Record
from stemfold.core.structure import MIN_SPAN, Pairs
from stemfold.errors import StemfoldError

if TYPE_CHECKING:
    from stemfold.models.loglinear import LogLinear

_ABILITIES = {
    "best": "single best structure",
    "constraints": "hard constraints",
    "ensemble": "ensemble to draw samples or accessibility from",
    "factors": "way to weigh evidence about pairs and bases",
    "span": "maximum span",
    "templates": "templates",
    "types": "types to turn off",
}

Template = Record | Alignment
"""A known structure: of one sequence, or the consensus of an alignment."""


Part = tuple["LogLinear", Molecule, float]
"""A folding engine, the molecule as it sees it, and their share of a model's ensemble."""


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
    folds_together = False
    """Whether ``probabilities_of`` is quicker than one sequence after another."""
    trained_on: Callable[[], frozenset[int] | None] = staticmethod(lambda: None)
    """Gives the digests of its training sequences and templates, where they are known."""
    reload: Callable[[], Model] | None = None
    """Loads it again. A model that has this is pickled as this, and any other with its arrays."""

    def probabilities(self, rna: str | Molecule) -> PairProbabilities:
        """The pair probabilities of a sequence of nucleotide letters, or of a ``Molecule``."""
        return self._probabilities(self.checked(rna))

    def probabilities_of(self, sequences: Sequence[str]) -> list[PairProbabilities]:
        """Those of each of several sequences."""
        return list(map(self.probabilities, sequences))

    def best(self, rna: str | Molecule) -> Pairs:
        """The Viterbi or minimum free energy structure."""
        return self._best(self.checked(rna))

    def parts(self, molecule: Molecule) -> Sequence[Part]:
        """The ensembles whose weighted mean is the model's. Their shares add up to 1."""
        raise StemfoldError(f"{self.name} has no {_ABILITIES['ensemble']}")

    def samples(self, rna: str | Molecule, count: int, chance: np.random.Generator) -> list[Pairs]:
        """Structures that are drawn independently, each with its probability."""
        parts = self.parts(self.checked(rna))
        shares = np.array([share for *_, share in parts], np.float64)
        chosen = chance.choice(len(parts), count, p=shares / shares.sum()).tolist()
        drawn = [
            iter(engine.draw(molecule, chosen.count(k), chance) if k in chosen else ())
            for k, (engine, molecule, _) in enumerate(parts)
        ]
        return [next(drawn[k]) for k in chosen]

    def accessibility(self, rna: str | Molecule, window: int) -> NDArray[np.float64]:
        """For each window, the probability that no base of it is paired; (L - window + 1,)."""
        molecule = self.checked(rna)
        if not 1 <= window <= len(molecule):
            raise StemfoldError(f"a window of {window:,} does not fit in {len(molecule):,} nt")
        parts = self.parts(molecule)
        each = [share * engine.unpaired_windows(own, window) for engine, own, share in parts]
        return np.sum(each, 0)

    def consensus(self, alignment: Alignment, max_span: int | None = None) -> PairProbabilities:
        """Probabilities of pairs of columns: the mean over rows (Hamada et al., section 2.3.2)."""
        copies = Counter(alignment.rows)
        parts = (self._of_row(row, max_span) for row in copies)
        return PairProbabilities.mean(parts, list(copies.values()))

    def best_consensus(self, alignment: Alignment, max_span: int | None = None) -> Pairs:
        """An alignment's single best structure, which a mean over rows does not have."""
        raise StemfoldError(f"{self.name} has no single best structure for an alignment")

    def with_templates(self, templates: Sequence[Template]) -> Model:
        """A model that also knows these structures. This one stays as it is."""
        raise StemfoldError(f"{self.name} has no {_ABILITIES['templates']}")

    def without_types(self) -> Model:
        """A model that recognises no type of RNA, until it is given templates."""
        raise StemfoldError(f"{self.name} has no {_ABILITIES['types']}")

    def focused_on(self, matches: Sequence[Match]) -> Model:
        """A model for near copies of an RNA with these matches. It may save time by looking only
        for the same families."""
        return self

    def require(self, ability: str) -> None:
        """Refuse, by name, what the model lacks."""
        if ability not in self.abilities:
            raise StemfoldError(f"{self.name} has no {_ABILITIES[ability]}")

    def check_length(self, length: int) -> None:
        """Refuse a length that the model cannot take."""
        if length > self.max_length:
            raise StemfoldError(f"it has {length:,} nt, and {self.name} takes {self.max_length:,}")

    def checked(self, rna: str | Molecule) -> Molecule:
        """The molecule, unless it is too long or has something that the model cannot use."""
        molecule = Molecule(rna) if isinstance(rna, str) else rna
        self.check_length(len(molecule))
        for ability in molecule.needs:
            self.require(ability)
        return molecule

    def __copy__(self) -> Self:
        """A copy is made to be changed, so it is no longer what ``reload`` gives."""
        model = object.__new__(type(self))
        vars(model).update(vars(self), reload=None)
        return model

    def __reduce_ex__(self, protocol: SupportsIndex) -> Any:
        if self.reload is None:
            return super().__reduce_ex__(protocol)
        return _reloaded, (self.reload, self.name, self.cutoffs)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"trained_on": partial(_itself, self.trained_on())}

    @abstractmethod
    def _probabilities(self, molecule: Molecule) -> PairProbabilities: ...

    def _best(self, molecule: Molecule) -> Pairs:
        raise StemfoldError(f"{self.name} has no {_ABILITIES['best']}")

    def _of_row(self, row: str, max_span: int | None) -> PairProbabilities:
        sequence, columns = Alignment.without_gaps(row)
        if not sequence:
            return PairProbabilities.empty(len(row))
        found = self.probabilities(Molecule(sequence, max_span=max_span))
        matches = found.matches and tuple(
            m._replace(first=int(columns[m.first]), stop=int(columns[m.stop - 1]) + 1)
            for m in found.matches
        )
        return replace(
            found, length=len(row), i=columns[found.i], j=columns[found.j], matches=matches
        )


def _reloaded(reload: Callable[[], Model], name: str, cutoffs: Cutoffs) -> Model:
    model = reload()
    if (model.name, model.cutoffs) != (name, cutoffs):
        model = copy(model)  # the loaded one is shared
        model.name, model.cutoffs, model.reload = name, cutoffs, reload
    return model


def _itself(digests: frozenset[int] | None) -> frozenset[int] | None:
    return digests


def records_of(templates: Sequence[Template]) -> list[Record]:
    """The labelled sequences of some templates: an alignment has one for each row."""
    return [r for t in templates for r in (t.records() if isinstance(t, Alignment) else [t])]


def union_if_known(parts: Sequence[frozenset[int] | None]) -> frozenset[int] | None:
    """The union of sets of digests, unless one of them is unknown."""
    known = [part for part in parts if part is not None]
    return frozenset().union(*known) if len(known) == len(parts) else None
