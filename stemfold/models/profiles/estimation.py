"""Types estimated from labelled sequences alone: no family names go into them."""

import heapq
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from stemfold._runtime.compiling import kernel
from stemfold._runtime.parallel import map_in_order
from stemfold.models.profiles import search
from stemfold.models.profiles.align import HITS, Query, align
from stemfold.models.profiles.library import (
    COLUMN,
    Float32s,
    Indices,
    Library,
    Row,
    pairing_shares,
    type_of,
)

# A record joins a type on two counts: the better its structure agrees, the fewer bits it needs.
_LEAST_BITS, _BITS_OF_AGREEMENT = 32, 30
_CLOSE, _LOOSE, _DISTANT = 0.8, 0.6, 0.3
_NEIGHBOURS, _LEAST_BROAD = 4, 8
_NAMING_BITS = 3.5  # times the root of the length

UNNAMED = "like "
"""Begins the name of a type of no known family."""


class _Link(NamedTuple):
    """A record aligned to a type: the F1 of their structures, and the bits of their letters."""

    type: int
    places: Indices
    agreement: float
    bits: float

    def holds(self, agreement: float) -> bool:
        weight = self.bits + _BITS_OF_AGREEMENT * self.agreement
        return self.agreement >= agreement and weight >= _LEAST_BITS


Group = dict[int, Row]
"""A type's aligned members, by their index among the records."""


def estimate(members: Sequence[Row]) -> list[Group]:
    """Groups of two or more different sequences. They overlap, and a loner is in none.

    Each is a centre with the records that count it among their nearest neighbours. Small,
    close groups cover every record that they can, and large families get broad ones too. All are
    then aligned again to their group's profile, and each record also joins its best type.
    """
    nearest = _all_links([{k: member} for k, member in enumerate(members)], members)
    broad = _around_centres(members, nearest, [_LOOSE], HITS)
    groups = _around_centres(members, nearest, [_CLOSE, _DISTANT], _NEIGHBOURS)
    groups += [group for group in broad if len(group) >= _LEAST_BROAD]
    regrouped: list[Group] = [{} for _ in groups]
    for k, links in enumerate(_all_links(groups, members) if groups else []):
        best = next((link for link in links if link.holds(_CLOSE)), None)
        for link in links:
            if link is best or k in groups[link.type]:
                regrouped[link.type][k] = members[k]._replace(places=link.places)
    return [group for group in regrouped if len({m.digest for m in group.values()}) > 1]


def named_alike(types: Library) -> Library:
    """Give a type of no known family the name of a known one that its consensus clearly fits."""
    unknown = np.char.startswith(types.names, UNNAMED)
    known, names = types.where(~unknown), types.names.tolist()
    index = search.index_of(known)
    for k in np.flatnonzero(unknown):
        (first, pair), (stop, last) = types.starts[k : k + 2, :2]
        pairs = types.pairs[pair:last][types.shares[pair:last] > 0.5]
        bases = types.emissions[first:stop].argmax(1)
        for link in _links_of(known, index, Row(bases, pairs, bases, 0))[:1]:
            if link.agreement >= _LOOSE and link.bits >= _NAMING_BITS * len(bases) ** 0.5:
                names[k] = known.names[link.type]
    return replace(types, names=np.array(names, str))


def _around_centres(
    members: Sequence[Row], links: list[list[_Link]], agreements: list[float], neighbours: int
) -> list[Group]:
    """A greedy cover: the next centre is the one that brings in the most records left.

    Each further agreement is for the records that the one before left alone.
    """
    groups, left = [], set(range(len(members)))
    for agreement in agreements:
        stars: list[Group] = [{k: member} for k, member in enumerate(members)]
        for k in sorted(left):
            others = (link for link in links[k] if members[link.type].digest != members[k].digest)
            for link in [link for link in others if link.holds(agreement)][:neighbours]:
                stars[link.type][k] = members[k]._replace(places=link.places)
        queue = sorted((-len(star), centre) for centre, star in enumerate(stars) if len(star) > 1)
        while queue:
            promised, centre = heapq.heappop(queue)
            gain = len(left.intersection(stars[centre]))
            if gain == -promised:
                groups.append(stars[centre])
                left.difference_update(stars[centre])
            elif gain:
                heapq.heappush(queue, (-gain, centre))
    return groups


def _all_links(groups: list[Group], members: Sequence[Row]) -> list[list[_Link]]:
    types = Library.joined([type_of("", list(group.values())) for group in groups])
    return list(map_in_order(partial(_links_of, types, search.index_of(types)), members))


def _links_of(types: Library, index: search.Index, member: Row) -> list[_Link]:
    """A labelled sequence's likeliest types, best first. Its structure guides the alignment."""
    i, j = member.pairs.T.copy()
    certain = np.ones(len(i), np.float32)
    query = Query(member.bases, pairing_shares(len(member.bases), i, j, certain), i, j, certain)
    hits = search.likeliest(search.scores(index, query.bases, query.states), HITS)
    scores, found = align(types, hits, query)
    links = []
    for k in np.argsort(-scores[0, : len(hits)], kind="stable"):
        (first, pair), (stop, last) = types.starts[hits[k] : hits[k] + 2, :2]
        places = _path(found.first[k, : stop - first + 1], found.base, found.p, len(member.bases))
        emissions, shares = types.emissions[first:stop], types.shares[pair:last]
        fit = _fit(member.bases, member.pairs, places, emissions, types.pairs[pair:last], shares)
        links.append(_Link(int(hits[k]), places, *fit))
    return links


@kernel
def _path(first: Indices, base: Indices, p: Float32s, length: int) -> Indices:
    """The bases' places in the alignment of most posterior mass. Its ends run straight on."""
    mass, last = np.zeros(length + 1), np.full(length + 1, -1)  # among the first so many bases
    base, p, first = base[first[0] : first[-1]], p[first[0] : first[-1]], first - first[0]
    before, column = np.empty(len(base), np.int64), np.empty(len(base), np.int64)
    for a in range(len(first) - 1):
        for n in range(first[a + 1] - 1, first[a] - 1, -1):  # bases fall
            gain, before[n], column[n] = mass[base[n]] + p[n], last[base[n]], a
            for stop in range(base[n] + 1, length + 1):
                if mass[stop] >= gain:
                    break
                mass[stop], last[stop] = gain, n
    places, n, stop = np.arange(length) * COLUMN, last[length], length
    while n >= 0:
        step = COLUMN if stop == length else 1
        for i in range(base[n] if before[n] >= 0 else 0, stop):
            places[i] = column[n] * COLUMN + (i - base[n]) * (step if i > base[n] else COLUMN)
        n, stop = before[n], base[n]
    return places


@kernel
def _fit(
    bases: Indices,
    own: Indices,
    places: Indices,
    emissions: Float32s,
    pairs: Indices,
    shares: Float32s,
) -> tuple[float, float]:
    """A link's agreement and bits."""
    holder, bits = np.full(len(emissions), -1), 0.0
    for i in range(len(bases)):
        a = places[i] // COLUMN
        if places[i] % COLUMN == 0 and 0 <= a < len(emissions):
            holder[a] = i
            bits += np.log2(4 * emissions[a, bases[i]]) if bases[i] < emissions.shape[1] else 0
        if i and places[i] - places[i - 1] != COLUMN:
            bits -= 3 if places[i - 1] % COLUMN == 0 else 0.3
    partner = np.full(len(bases) + 1, -2)
    for n in range(len(own)):
        partner[own[n, 0]] = own[n, 1]
    shared = 0.0
    for n in range(len(pairs)):
        shared += shares[n] * (partner[holder[pairs[n, 0]]] == holder[pairs[n, 1]])
    both = len(own) + float(shares.sum())
    return 2 * shared / both if both else 1.0, bits
