"""Types of RNA, each a profile: smoothed statistics of the columns that its members share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from stemfold._runtime.compiling import brief_kernel
from stemfold.core.alphabet import UNKNOWN, encode
from stemfold.core.records import Record

Indices = NDArray[np.int64]
Float32s = NDArray[np.float32]

UNPAIRED, OPENS, CLOSES = range(3)
INSERT, EXTEND, DELETE, GO_ON = range(4)
COLUMN = 1 << 12
"""A place is its column times this, plus its rank in an insertion."""

_LEAST_PAIR = 0.04
_INDEPENDENCE = 0.75  # n relatives count as n to this power
_PRIOR_LETTERS, _PRIOR_GAPS = 2.0, 3.0  # what the usual counts as, in members
_SAME, _TRANSITION, _OTHER = 0.55, 0.19, 0.13
_MUTATIONS = np.array([np.roll([_SAME, _OTHER, _TRANSITION, _OTHER], k) for k in range(UNKNOWN)])
_USUAL_OPENING, _USUAL_EXTENSION = 0.025, 0.6
_GAPS_IN_HELICES = 0.4  # as a share of those elsewhere
_OWN_BACKGROUND = 0.75
_FRACTIONS = ("emissions", "gaps", "shares")


class Row(NamedTuple):
    """A labelled sequence in a type. ``places`` rise, and equal places are one column."""

    bases: Indices
    pairs: Indices  # (pairs, 2)
    places: Indices
    digest: int

    @classmethod
    def of(cls, record: Record) -> Row:
        """A record that is aligned to nothing else yet."""
        pairs = np.array(record.known_pairs, np.int64).reshape(-1, 2)
        return cls(encode(record.sequence), pairs, np.arange(len(record)) * COLUMN, record.digest)


class Profiles(NamedTuple):
    """What kernels take of ``Library``."""

    starts: Indices
    odds: Float32s
    states: Float32s
    gaps: Float32s
    pairs: Indices
    shares: Float32s


@dataclass(frozen=True, eq=False)
class Library:
    """n types, whose columns, pairs and members are each joined end to end."""

    names: NDArray[np.str_]
    sizes: Indices  # (n, 3): how many columns, pairs and members each has
    emissions: Float32s  # (columns, 4)
    gaps: Float32s  # (columns, 4): chances of INSERT, EXTEND, DELETE and GO_ON after the column
    pairs: Indices  # (pairs, 2), in the type's own columns
    shares: Float32s  # (pairs,): q(a, b), the share of members with both columns that pair them
    digests: NDArray[np.uint64]  # (members,) of their sequences

    def __len__(self) -> int:
        return len(self.names)

    @classmethod
    def joined(cls, parts: Sequence[Library]) -> Library:
        """One after the other."""
        return cls(*(np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(cls)))

    @cached_property
    def starts(self) -> Indices:
        """Where each type's columns, pairs and members start, and the last's stop; (n + 1, 3)."""
        return np.vstack([np.zeros((1, 3), np.int64), self.sizes.cumsum(0)])

    @cached_property
    def odds(self) -> Float32s:
        """Each letter's odds in each column, against a background that leans to the type's own
        composition: or a type rich in A and U would attract every query that is."""
        return _odds(self.emissions, self.starts, np.empty(self.emissions.shape, np.float32))

    @cached_property
    def states(self) -> Float32s:
        """Each column's shares of UNPAIRED, OPENS and CLOSES; shape (columns, 3)."""
        first = np.repeat(self.starts[:-1, 0], self.sizes[:, 1])
        i, j = (first + end for end in self.pairs.T)
        return pairing_shares(len(self.emissions), i, j, self.shares)

    @cached_property
    def profiles(self) -> Profiles:
        """The arrays, for kernels."""
        return Profiles(*(getattr(self, name) for name in Profiles._fields))

    def where(self, keep: NDArray[np.bool_]) -> Library:
        """Only some of the types."""
        columns, pairs, members = (np.repeat(keep, size) for size in self.sizes.T)
        return Library(
            self.names[keep],
            self.sizes[keep],
            self.emissions[columns],
            self.gaps[columns],
            self.pairs[pairs],
            self.shares[pairs],
            self.digests[members],
        )

    def members_among(self, digests: NDArray[np.uint64]) -> Indices:
        """How many of each type's members have one of these digests."""
        among = np.concatenate([[0], np.isin(self.digests, digests).cumsum()])
        return np.diff(among[self.starts[:, 2]])

    def stored(self) -> dict[str, Any]:
        """As small, plain arrays."""
        arrays = {f.name: getattr(self, f.name) for f in fields(self)}
        arrays |= {name: arrays[name].astype(np.float16) for name in _FRACTIONS}
        return arrays | {"pairs": self.pairs.astype(np.int16)}

    @classmethod
    def restored(cls, stored: Mapping[str, Any]) -> Library:
        """From the arrays of ``stored``."""
        arrays = {f.name: stored[f.name] for f in fields(cls)}
        arrays |= {name: arrays[name].astype(np.float32) for name in _FRACTIONS}
        return cls(**arrays | {"pairs": arrays["pairs"].astype(np.int64)})


@brief_kernel
def _odds(emissions: Float32s, starts: Indices, out: Float32s) -> Float32s:
    for k in range(len(starts) - 1):
        first, stop = starts[k, 0], starts[k + 1, 0]
        for letter in range(UNKNOWN):
            total = 0.0
            for a in range(first, stop):
                total += emissions[a, letter]
            factor = UNKNOWN / (UNKNOWN * total / (stop - first)) ** _OWN_BACKGROUND
            for a in range(first, stop):
                out[a, letter] = emissions[a, letter] * factor
    return out


@brief_kernel
def pairing_shares(length: int, i: Indices, j: Indices, p: Float32s) -> Float32s:
    """Each place's shares of UNPAIRED, OPENS and CLOSES, given its pairs'; shape (length, 3)."""
    states = np.zeros((length, 3), np.float32)
    for n in range(len(p)):
        states[i[n], OPENS] += p[n]
        states[j[n], CLOSES] += p[n]
    for k in range(length):
        whole = max(states[k, OPENS] + states[k, CLOSES], 1)
        states[k, OPENS] /= whole
        states[k, CLOSES] /= whole
        states[k, UNPAIRED] = 1 - states[k, OPENS] - states[k, CLOSES]
    return states


def type_of(name: str, members: Sequence[Row]) -> Library:
    """The type of aligned members. Its columns are the places that half of them have, or more."""
    count = len(members)
    places = np.concatenate([member.places for member in members])
    _, slots, held = np.unique(places, return_inverse=True, return_counts=True)
    kept = held >= min(count / 2, held.max())
    width, before = int(kept.sum()), kept.cumsum() - 1
    lengths = [len(member.bases) for member in members]
    rows, bases = np.repeat(np.arange(count), lengths), np.concatenate([m.bases for m in members])
    column, matched = before[slots], kept[slots]

    letters = np.full((count, width), -1)
    letters[rows[matched], column[matched]] = bases[matched]
    present = letters >= 0
    inserted = np.zeros((count, width + 1))  # the last takes the bases before the first column
    np.add.at(inserted, (rows[~matched], column[~matched]), 1)

    offsets = np.cumsum([0, *lengths])
    ends = np.concatenate([member.pairs + at for member, at in zip(members, offsets, strict=False)])
    ends = column[ends[matched[ends].all(1)]]
    keys, times = np.unique(ends[:, 0] * width + ends[:, 1], return_counts=True)
    pairs = np.stack(np.divmod(keys, width), 1)
    shares = (times / present[:, pairs].all(2).sum(0)).astype(np.float32)
    pairs, shares = pairs[shares >= _LEAST_PAIR], shares[shares >= _LEAST_PAIR]

    weight = count ** (_INDEPENDENCE - 1)  # relatives are not independent
    i, j = pairs.T.copy()
    paired = 1 - pairing_shares(width, i, j, shares)[:, UNPAIRED]
    return Library(
        np.array([name]),
        np.array([[width, len(pairs), count]]),
        _emissions(weight * (letters[..., None] == np.arange(UNKNOWN)).sum(0)),
        _gaps(present, inserted[:, :-1], paired, weight),
        pairs,
        shares,
        np.array([member.digest for member in members], np.uint64),
    )


def _emissions(counts: NDArray[np.float64]) -> Float32s:
    """The letters seen, mixed with those that they tend to mutate to."""
    seen = counts + 1e-6
    mixed = counts + _PRIOR_LETTERS * (seen / seen.sum(1, keepdims=True)) @ _MUTATIONS
    return (mixed / mixed.sum(1, keepdims=True)).astype(np.float32)


def _gaps(
    present: NDArray[np.bool_], inserted: NDArray[np.float64], paired: Float32s, weight: float
) -> Float32s:
    """Each column's rates, pulled towards the usual ones. A ragged end is no gap."""
    inside = np.maximum.accumulate(present, 1) & np.maximum.accumulate(present[:, ::-1], 1)[:, ::-1]
    deleted = inside & ~present
    next_deleted = np.roll(deleted, -1, 1)
    calm = 1 - (1 - _GAPS_IN_HELICES) * np.minimum(paired, np.roll(paired, -1))

    def rate(events: NDArray[Any], chances: NDArray[Any], usual: Any) -> NDArray[np.float64]:
        return (weight * events.sum(0) + _PRIOR_GAPS * usual) / (
            weight * chances.sum(0) + _PRIOR_GAPS
        )

    rates = [
        rate(inside & (inserted > 0), inside, _USUAL_OPENING * calm),
        rate(np.maximum(inserted - 1, 0), inserted, _USUAL_EXTENSION),
        rate(present & next_deleted, present, _USUAL_OPENING * calm),
        rate(deleted & next_deleted, deleted, _USUAL_EXTENSION),
    ]
    return np.stack(rates, 1).astype(np.float32)
