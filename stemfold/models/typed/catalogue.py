"""The types that a model knows, with their names and how readily each is believed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stemfold.core.alignment import Alignment
from stemfold.core.alphabet import CAN_PAIR, UNKNOWN, encode
from stemfold.core.cleaning import formable
from stemfold.core.probabilities import Match
from stemfold.core.records import Record
from stemfold.core.structure import MIN_SPAN
from stemfold.models.base import Template
from stemfold.models.profiles.library import COLUMN, Float32s, Library, Row, type_of
from stemfold.models.typed.recognition import Floats, Searchable
from stemfold.models.typed.seeds import index_of

OF_STRUCTURES = 8
"""The trust of a type of single known structures. A consensus, which omits pairs, has 1."""

_OWN_ARRAYS = ("accessions", "priors", "trusts")
_COLUMNS_OF_RFAM = 1_600_000
_CLUSTER_IDENTITY = 0.7


@dataclass(frozen=True, eq=False)
class Catalogue:
    """A library of n types, with what its profiles do not say.

    Parameters
    ----------
    accessions
        Each type's Rfam accession, or an empty string; shape (n,).
    priors
        Bits added to the scores of each type's matches; shape (n,). A user's few templates have
        fewer chance matches than all of Rfam, so they need less evidence.
    trusts
        How much each type's pairs count beside those of another that matches as well; shape (n,).
    """

    library: Library
    accessions: NDArray[np.str_]
    priors: Float32s
    trusts: Float32s

    def __len__(self) -> int:
        return len(self.library)

    @classmethod
    def of(cls, name: str, accession: str, members: Sequence[Row], trust: float = 1) -> Catalogue:
        """One type, from its aligned members."""
        numbers = np.zeros(1, np.float32), np.full(1, trust, np.float32)
        return cls(type_of(name, members), np.array([accession]), *numbers)

    @classmethod
    def empty(cls) -> Catalogue:
        """No types."""
        return template_type(Record("", "A", ())).where(np.array([False]))

    @classmethod
    def joined(cls, parts: Sequence[Catalogue]) -> Catalogue:
        """One after the other."""
        return cls(
            Library.joined([part.library for part in parts]),
            *(np.concatenate([getattr(part, name) for part in parts]) for name in _OWN_ARRAYS),
        )

    @classmethod
    def of_templates(cls, templates: Sequence[Template]) -> Catalogue:
        """A type for each: of one member for a record, and of all its rows for an alignment."""
        return cls.joined([template_type(each) for each in templates]).as_users_own()

    def as_users_own(self) -> Catalogue:
        """With the priors of a library that is searched by itself."""
        bits = max(0.0, np.log2(_COLUMNS_OF_RFAM / len(self.library.emissions)))
        return replace(self, priors=np.full(len(self), bits, np.float32))

    @cached_property
    def searchable(self) -> Searchable:
        """For ``recognise``. A prior of -inf hides a type."""
        library = self.library
        return Searchable(
            index_of(library, self.priors > 0),
            library.profiles,
            library.sizes,
            self.priors,
            self.trusts,
        )

    def matches(self, rows: Floats) -> tuple[Match, ...]:
        """Those that ``recognise`` gave, with the best first."""
        found = []
        for number, first, stop, bits, e_value in rows.tolist():
            k, place = int(number), (int(first), int(stop), round(bits, 1))
            name, members = self.library.names.item(k), self.library.sizes.item(k, 2)
            found.append(Match(name, members, *place, self.accessions.item(k), e_value))
        return tuple(sorted(found, key=lambda match: -match.score))

    def where(self, keep: NDArray[np.bool_]) -> Catalogue:
        """Only some of the types."""
        return Catalogue(
            self.library.where(keep), *(getattr(self, name)[keep] for name in _OWN_ARRAYS)
        )

    def stored(self) -> dict[str, Any]:
        """As small, plain arrays."""
        return self.library.stored() | {name: getattr(self, name) for name in _OWN_ARRAYS}

    @classmethod
    def restored(cls, stored: Mapping[str, Any]) -> Catalogue:
        """From the arrays of ``stored``."""
        return cls(Library.restored(stored), *(stored[name] for name in _OWN_ARRAYS))


def template_type(template: Template) -> Catalogue:
    """The one type of a record or an alignment."""
    if isinstance(template, Record):
        return Catalogue.of(template.name, "", [Row.of(formable(template))], OF_STRUCTURES)
    return Catalogue.of(*_title(template), rows_of(template))


def family_types(alignment: Alignment) -> list[Catalogue]:
    """The type of a whole alignment, and one for each of its clusters of similar rows.

    A cluster's type describes its corner of a diverse family far better than the family's does.
    """
    rows = rows_of(alignment)
    groups = [[rows[k] for k in cluster] for cluster in _clusters(rows, alignment.width)]
    groups = [rows, *(group for group in groups if 1 < len(group) < len(rows))]
    return [Catalogue.of(*_title(alignment), group) for group in groups]


def rows_of(alignment: Alignment) -> list[Row]:
    """An alignment's different sequences, each with those of its pairs that can form."""
    rows: dict[int, Row] = {}
    filled = [row for row in alignment.rows if row.strip("-")]
    for row, record in zip(filled, alignment.records(), strict=True):
        bases, pairs = encode(record.sequence), np.array(record.known_pairs, int).reshape(-1, 2)
        i, j = pairs.T
        pairs = pairs[CAN_PAIR[bases[i], bases[j]] & (j - i >= MIN_SPAN)]
        places = Alignment.without_gaps(row)[1] * COLUMN
        rows.setdefault(record.digest, Row(bases, pairs, places, record.digest))
    return list(rows.values())


def _title(alignment: Alignment) -> tuple[str, str]:
    """Its name and accession."""
    return alignment.annotations.get("DE", alignment.name), alignment.annotations.get("AC", "")


def _clusters(rows: Sequence[Row], width: int) -> list[NDArray[np.int64]]:
    """A greedy cover: the next centre is the row that is similar to the most rows left."""
    letters = np.zeros((len(rows), width, UNKNOWN + 1), np.float32)
    for k, row in enumerate(rows):
        letters[k, row.places // COLUMN, row.bases] = 1
    flat, lengths = letters.reshape(len(rows), -1), letters.sum((1, 2))
    similar = flat @ flat.T >= _CLUSTER_IDENTITY * np.maximum.outer(lengths, lengths)
    clusters, left = [], np.ones(len(rows), bool)
    while left.any():
        members = np.flatnonzero(similar[(similar[:, left].sum(1) * left).argmax()] & left)
        clusters.append(members)
        left[members] = False
    return clusters
