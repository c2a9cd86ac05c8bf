"""A prediction, and how it is written."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stemfold import formats
from stemfold.alignment import Alignment
from stemfold.errors import StemfoldError
from stemfold.formats import OutputFormat, jsonl
from stemfold.models.vienna import free_energy
from stemfold.probabilities import PairProbabilities
from stemfold.records import Record
from stemfold.structure import Pairs, Structure


@dataclass(frozen=True)
class Prediction:
    """The user's record with the predicted pairs, and the probabilities behind them.

    ``gamma`` is given where it was one of several, or chosen for this sequence. For a consensus,
    ``record`` is the consensus sequence and ``alignment`` holds the rows and the predicted pairs.
    """

    record: Record
    _source: PairProbabilities | Callable[[], PairProbabilities] = field(repr=False, compare=False)
    gamma: float | None = None
    alignment: Alignment | None = None

    @property
    def pairs(self) -> Pairs:
        """0-based pairs i < j."""
        return self.record.known_pairs

    @property
    def structure(self) -> Structure:
        """The pairs as a structure, which every decoder but ``cutoff`` guarantees."""
        return self.record.structure

    @cached_property
    def probabilities(self) -> PairProbabilities:
        """The pair probabilities. For the decoder ``best`` they are computed on demand."""
        return self._source() if callable(self._source) else self._source

    @cached_property
    def confidence(self) -> NDArray[np.float64]:
        """Each base's probability of being paired, or unpaired, as predicted; shape (L,)."""
        return self.probabilities.confidence(self.pairs)

    @property
    def energy(self) -> float:
        """Turner 2004's free energy in kcal/mol, of the canonical pairs that nest."""
        return free_energy(self.record)

    def render(
        self, format: OutputFormat = "dbn", *, energy: bool = False, posteriors: float | None = None
    ) -> str:
        """As ``stemfold fold`` prints it. ``posteriors`` asks for the probabilities above it."""
        notes: dict[str, Any] = {} if self.gamma is None else {"gamma": self.gamma}
        notes |= {"energy": self.energy} if energy else {}
        likely = None if posteriors is None else self.probabilities.pruned(posteriors)
        if format == "json":
            if likely is not None:
                columns = (
                    (likely.i + 1).tolist(),
                    (likely.j + 1).tolist(),
                    likely.p.astype(float).round(6).tolist(),
                )
                notes["probabilities"] = list(zip(*columns, strict=True))
            return jsonl.render(self.record, confidence=self.confidence.round(4).tolist(), **notes)
        if likely is not None:
            return formats.posteriors.render(self.record, likely)
        return _render_noted(self.record, format, notes)

    def render_stockholm(self) -> str:
        """A consensus as the alignment with ``SS_cons``."""
        alignment = self._aligned()
        if self.gamma is not None:
            alignment = replace(alignment, name=f"{alignment.name}_g={self.gamma:g}")
        return formats.alignments.render_stockholm(alignment)

    def render_rows(self, format: OutputFormat = "dbn", *, energy: bool = False) -> str:
        """A consensus as it falls on each row."""
        notes: dict[str, Any] = {} if self.gamma is None else {"gamma": self.gamma}
        return "".join(
            _render_noted(row, format, notes | ({"energy": free_energy(row)} if energy else {}))
            for row in self._aligned().records()
        )

    def _aligned(self) -> Alignment:
        if self.alignment is None:
            raise StemfoldError("only a consensus has rows")
        return self.alignment

    def __str__(self) -> str:
        return self.render("json" if self.record.has_multiplets else "dbn").rstrip()


def _render_noted(record: Record, format: OutputFormat, notes: dict[str, Any]) -> str:
    """A record with ``gamma`` and ``energy``: after a dot-bracket, or else after the name."""
    if format == "json":
        return jsonl.render(record, **notes)
    note = f" (g={notes['gamma']:g})" if "gamma" in notes else ""
    note += f" ({notes['energy']:.2f})" if "energy" in notes else ""
    if format == "dbn":
        return formats.render(record)[:-1] + note + "\n"
    return formats.render(replace(record, name=record.name + note), format)
