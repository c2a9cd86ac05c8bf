"""What variants do to an RNA's pair probabilities and to its structure."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from stemfold.core.alphabet import encode
from stemfold.core.constraints import Constraint
from stemfold.core.factors import Factors
from stemfold.core.molecule import Molecule
from stemfold.core.records import Record
from stemfold.core.structure import Pairs
from stemfold.core.variants import Variant, substitutions
from stemfold.errors import StemfoldError
from stemfold.formats.tables import safe_cell
from stemfold.prediction import Prediction

HEADING = "name\tvariant\tdistance\tfrom\tto\tlost\tgained\n"
LONGEST_SCAN = 2000
"""Every substitution of a longer RNA would take hours."""

_LEFT_OUT = 0.1  # the share of the change that may lie beyond each end of its range

Indices = NDArray[np.int64]


@dataclass(frozen=True)
class Effect:
    """One variant against the original.

    Parameters
    ----------
    name, variant
        The original's name, and the variant's.
    distance
        The sum over all pairs of the change in probability: about how many pairs come or go.
    first, stop
        The original's bases from ``first`` to before ``stop`` hold the middle 80% of that change.
    lost, gained
        The pairs that only the original's structure has, and those that only the variant's has,
        each in its own positions.
    original, changed
        Both records, with their predicted structures.
    origins
        For each base of the variant, its place in the original; -1 if it was inserted.
    """

    name: str
    variant: str
    distance: float
    first: int
    stop: int
    lost: Pairs
    gained: Pairs
    original: Record = field(repr=False)
    changed: Record = field(repr=False)
    origins: Indices = field(repr=False, compare=False)

    def render(self) -> str:
        """A row of HEADING. All its positions are the original's, and count from 1."""
        old, new = self.original.sequence, self.changed.sequence
        lost = [f"{old[i]}{i + 1}:{old[j]}{j + 1}" for i, j in self.lost]
        gained = [":".join(new[k] + self._place(k) for k in pair) for pair in self.gained]
        cells = [
            safe_cell(self.name),
            self.variant,
            f"{self.distance:.3f}",
            self.first + 1,
            self.stop,
        ]
        return "\t".join([*map(str, cells), " ".join(lost), " ".join(gained)]) + "\n"

    def _place(self, base: int) -> str:
        """The second base that is inserted after base 15 is at 15+2."""
        kept = base
        while kept >= 0 and self.origins[kept] < 0:
            kept -= 1
        place = self.origins[kept] + 1 if kept >= 0 else 0
        return f"{place}+{base - kept}" if kept < base else str(place)


def parsed(variants: str | Iterable[str] | None) -> list[Variant] | None:
    """One variant or several. None stands for every substitution, and stays."""
    if variants is None:
        return None
    texts = [variants] if isinstance(variants, str) else variants
    return [Variant.parse(str(text)) for text in texts]


def variants_of(record: Record, given: Sequence[Variant] | None) -> Iterable[Variant]:
    """The given variants, or else every substitution."""
    if given is None and len(record) > LONGEST_SCAN:
        raise StemfoldError(
            f"it has {len(record):,} nt, and every substitution is tried only up to "
            f"{LONGEST_SCAN:,}: give a part of it, or name the variants"
        )
    return substitutions(record.sequence) if given is None else given


def carried_over(molecule: Molecule, sequence: str, origins: Indices) -> Molecule:
    """A variant's molecule. It keeps what is known of the bases that the variant leaves alone."""
    factors, constraint = molecule.factors, molecule.constraint
    if factors is None and constraint is None:
        return replace(molecule, sequence=sequence)
    same = np.flatnonzero((origins >= 0) & (encode(molecule.sequence)[origins] == encode(sequence)))
    places = np.full(len(molecule), -1)
    places[origins[same]] = same
    if factors is not None:
        log_g, i, j = np.zeros(len(sequence)), places[factors.i], places[factors.j]
        log_g[same], kept = factors.log_g[origins[same]], np.minimum(i, j) >= 0
        factors = Factors(log_g, i[kept], j[kept], factors.log_f[kept])
    if constraint is not None:
        old, new = np.array(list(constraint.text)), np.full(len(sequence), ".")
        old[[k for pair in constraint.pairs if places[[*pair]].min() < 0 for k in pair]] = "."
        new[same] = old[origins[same]]
        constraint = Constraint.parse("".join(new), "rnafold")
    return replace(molecule, sequence=sequence, factors=factors, constraint=constraint)


def effect_of(variant: Variant, before: Prediction, after: Prediction) -> Effect:
    """Compare a variant's prediction with the original's."""
    length, old, new = len(before.record), before.probabilities, after.probabilities
    origins = variant.origins(length)
    at = old.index_of(origins[new.i], origins[new.j])
    change = old.p.astype(np.float64)
    change[at[at >= 0]] -= new.p[at >= 0]
    change = np.append(np.abs(change), new.p[at < 0])
    beside = np.maximum(np.maximum.accumulate(origins), 0)  # an insertion counts at the base before
    ends = (np.append(old.i, beside[new.i[at < 0]]), np.append(old.j, beside[new.j[at < 0]]))
    so_far = sum(np.bincount(end, change, length) for end in ends)
    first, last = _middle(np.cumsum(so_far), min(variant.edits[0].first, length - 1))
    places = origins.tolist()
    had, has = set(before.pairs), {(places[i], places[j]) for i, j in after.pairs}
    lost = tuple(pair for pair in before.pairs if pair not in has)
    gained = tuple((i, j) for i, j in after.pairs if (places[i], places[j]) not in had)
    moved = float(change.sum()), first, last + 1
    return Effect(
        before.name, variant.name, *moved, lost, gained, before.record, after.record, origins
    )


def _middle(so_far: NDArray[np.float64], otherwise: int) -> tuple[int, int]:
    if not so_far[-1]:
        return otherwise, otherwise
    first, last = so_far.searchsorted(so_far[-1] * np.array([_LEFT_OUT, 1 - _LEFT_OUT])).tolist()
    return first, last
