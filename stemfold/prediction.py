"""A prediction, and how it is written."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from html import escape
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from stemfold import formats
from stemfold.core.alignment import Alignment
from stemfold.core.probabilities import Match, PairProbabilities
from stemfold.core.reactivities import Reactivities
from stemfold.core.records import Record
from stemfold.core.structure import Pairs, Structure
from stemfold.decoders import expected_f1
from stemfold.drawing import Colour, Kind, Picture, draw, usual_kind
from stemfold.errors import StemfoldError
from stemfold.formats import OutputFormat, jsonl, tables
from stemfold.models.vienna import free_energy

_MOST_NAMED = 3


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
    def name(self) -> str:
        """The record's."""
        return self.record.name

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

    @property
    def expected_f1(self) -> float:
        """The F1 that the probabilities expect of these pairs."""
        return expected_f1(self.probabilities, self.pairs)

    @property
    def matches(self) -> tuple[Match, ...]:
        """The types and templates that it rests on, the best first; none for most models."""
        return self.probabilities.matches or ()

    @property
    def basis(self) -> str | None:
        """The matches in words, or None if the model has no types."""
        if callable(self._source) or self._source.matches is None:
            return None
        named = list(dict.fromkeys(map(_with_accession, self.matches)))
        more = f" and {len(named) - _MOST_NAMED} more" * (len(named) > _MOST_NAMED)
        return ", ".join(named[:_MOST_NAMED]) + more or "no known type"

    def notes(self, energy: bool = False) -> dict[str, Any]:
        """What can be said beside the structure. ``basis`` is there if the model has types."""
        notes = self._asked_for(self.record, energy)
        if (basis := self.basis) is not None:
            notes |= {"basis": basis, "expected_f1": round(self.expected_f1, 4)}
        return notes

    def _asked_for(self, record: Record, energy: bool) -> dict[str, Any]:
        notes: dict[str, Any] = {} if self.gamma is None else {"gamma": self.gamma}
        return notes | ({"energy": free_energy(record)} if energy else {})

    def draw(
        self,
        *,
        kind: Kind | None = None,
        colour: Colour | None = None,
        reactivities: Reactivities | ArrayLike | None = None,
        values: ArrayLike | None = None,
        label: str | None = None,
        limits: tuple[float, float] | None = None,
        reference: Record | None = None,
        wild_type: Prediction | Record | None = None,
        variant: str | None = None,
        highlight: str | Sequence[str] = (),
        number_from: int = 1,
        rotate: float = 0,
        title: str | None = None,
    ) -> Picture:
        """A picture of it. The parameters are those of ``stemfold.draw``."""
        return draw(
            self.record,
            self.probabilities,
            kind=kind,
            colour=colour,
            reactivities=reactivities,
            values=values,
            label=label,
            limits=limits,
            reference=reference,
            wild_type=wild_type.record if isinstance(wild_type, Prediction) else wild_type,
            variant=variant,
            highlight=highlight,
            number_from=number_from,
            rotate=rotate,
            title=title,
        )

    def render(
        self,
        format: OutputFormat | Literal["tsv"] = "dbn",
        *,
        energy: bool = False,
        posteriors: float | None = None,
        notes: bool = False,
    ) -> str:
        """The prediction as text.

        Parameters
        ----------
        format
            dbn, ct, bpseq, json, or the rows of tsv without their heading.
        energy
            Add the Turner 2004 free energy.
        posteriors
            Give the pair probabilities above this value in place of the structure, or in json
            beside it.
        notes
            Add the basis and the expected F1, which json always has.
        """
        likely = None if posteriors is None else self.probabilities.pruned(posteriors)
        if format == "json":
            return jsonl.render(self.record, **self._json_fields(energy, likely))
        if likely is not None:
            render = tables.render_pairs if format == "tsv" else formats.posteriors.render
            return render(self.record, likely)
        if format == "tsv":
            return tables.render_bases(self.record, self.probabilities)
        said = self._asked_for(self.record, energy)
        if notes:
            said |= {"basis": self.basis, "expected_f1": self.expected_f1}
        return _render_noted(self.record, format, said)

    def _json_fields(self, energy: bool, likely: PairProbabilities | None) -> dict[str, Any]:
        fields = {
            "confidence": self.confidence.round(4).tolist(),
            "paired": self.probabilities.paired().round(4).tolist(),
            "expected_f1": round(self.expected_f1, 4),
            **self.notes(energy),
        }
        if "basis" in fields:
            fields["matches"] = [
                {
                    "name": m.name,
                    "accession": m.accession or None,
                    "members": m.members,
                    "from": m.first + 1,
                    "to": m.stop,
                    "score": m.score,
                    "e_value": m.e_value,
                }
                for m in self.matches
            ]
        if likely is not None:
            columns = likely.i + 1, likely.j + 1, likely.p.astype(float).round(6)
            fields["probabilities"] = list(
                zip(*(column.tolist() for column in columns), strict=True)
            )
        return fields

    def render_stockholm(self) -> str:
        """A consensus as the alignment with ``SS_cons``."""
        alignment = self._aligned()
        if self.gamma is not None:
            alignment = replace(alignment, name=f"{alignment.name}_g={self.gamma:g}")
        return formats.alignments.render_stockholm(alignment)

    def render_rows(self, format: OutputFormat = "dbn", *, energy: bool = False) -> str:
        """A consensus as it falls on each row."""
        return "".join(
            _render_noted(row, format, self._asked_for(row, energy))
            for row in self._aligned().records()
        )

    def _aligned(self) -> Alignment:
        if self.alignment is None:
            raise StemfoldError("only a consensus has rows")
        return self.alignment

    def _repr_html_(self) -> str:
        text = f'<pre style="overflow-x: auto">{escape(str(self))}</pre>'
        return (
            text
            if self.record.has_multiplets
            else text + self.draw(kind=usual_kind(len(self.record))).svg()
        )

    def __str__(self) -> str:
        format: OutputFormat = "json" if self.record.has_multiplets else "dbn"
        return self.render(format, notes=self.basis is not None).rstrip()


def _with_accession(match: Match) -> str:
    shown = not match.accession or match.accession in str(match)
    return str(match) if shown else f"{match} {match.accession}"


def _render_noted(record: Record, format: OutputFormat, notes: dict[str, Any]) -> str:
    """A record with its notes: after a dot-bracket, or else after the name."""
    if format == "json":
        return jsonl.render(record, **notes)
    note = f" (g={notes['gamma']:g})" if "gamma" in notes else ""
    note += f" ({notes['energy']:.2f})" if "energy" in notes else ""
    if "expected_f1" in notes:
        basis = f"{notes['basis']}; " if notes["basis"] else ""
        note += f" ({' '.join(basis.splitlines())}expected F1 {notes['expected_f1']:.2f})"
    if format == "dbn":
        return formats.render(record)[:-1] + note + "\n"
    return formats.render(replace(record, name=record.name + note), format)
