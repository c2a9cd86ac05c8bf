"""What the folding engine makes of a known structure, and which ones it trusts."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, cast

import numpy as np

from stemfold import Record, Structure
from stemfold.core.alphabet import CANONICAL, normalise
from stemfold.core.cleaning import foldable, formable
from stemfold.core.constraints import Constraint
from stemfold.core.factors import Factors
from stemfold.core.molecule import Molecule
from stemfold.models.loglinear import observed_counts
from stemfold.models.loglinear.terms import Floats
from stemfold.models.members import LOGLINEAR


class Label(NamedTuple):
    """A molecule, and the part of its structure that the engine can form."""

    molecule: Molecule
    structure: Structure

    @classmethod
    def of(cls, record: Record, bar_knots: bool) -> Label | None:
        """None if a loop is too large for the engine. With ``bar_knots``, the bases of knots are
        kept from pairing, so that the label does not teach that they prefer to be free."""
        structure = foldable(record)
        if observed_counts(record.sequence, structure) is None:
            return None
        knots = tuple({*formable(record).known_pairs} - {*structure.pairs}) if bar_knots else ()
        barred = Constraint.with_knots(None, len(record), knots).without_knots() if knots else None
        return cls(Molecule(record.sequence, barred), structure)

    def counts(self) -> Floats:
        """How often the structure uses each of the engine's terms."""
        return cast(Floats, observed_counts(self.molecule.sequence, self.structure))

    def with_margins(self, false_pair: float, true_pair: float) -> tuple[Molecule, float]:
        """The molecule with each false pair's score raised and each true pair's lowered, and what
        that adds to the label's score. To win even so, the label must win by a margin."""
        i, j = np.array(self.structure.pairs, np.int64).reshape(-1, 2).T.copy()
        of_bases = np.full(len(self.molecule), false_pair / 2)
        factors = Factors(of_bases, i, j, np.full(len(i), -false_pair - true_pair))
        return replace(self.molecule, factors=factors), -true_pair * len(i)


@dataclass
class LogLinearSettings:
    """``model.network``. The meanings are in ``conf/model/loglinear.yaml``."""

    max_noncanonical: float
    min_paired: float
    family_power: float
    tables: bool
    table_decay: float
    damping: float
    false_pair_margin: float
    true_pair_margin: float
    bar_knots: bool
    draws: int
    further_sets: list[str]
    further_shares: list[float]
    unseen: list[str]
    blend_with: str | None
    blend: float
    kind: str = LOGLINEAR

    def label(self, record: Record) -> Label | None:
        """None unless it pairs enough bases, and has few pairs that cannot form."""
        bases, pairs = normalise(record.sequence), record.known_pairs
        if sum(
            bases[i] + bases[j] not in CANONICAL for i, j in pairs
        ) > self.max_noncanonical * len(pairs):
            return None
        label = Label.of(record, self.bar_knots)
        return (
            label
            if label and 2 * len(label.structure.pairs) >= self.min_paired * len(record)
            else None
        )


def shares_by_family(families: Sequence[str], power: float) -> list[float]:
    """1 / (its family's size to the ``power``) for each member."""
    sizes = Counter(families)
    return [sizes[family] ** -power for family in families]
