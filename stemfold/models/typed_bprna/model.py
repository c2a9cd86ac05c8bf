"""Folding with typed-bprna."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from stemfold.core.alignment import Alignment
from stemfold.core.constraints import Constraint
from stemfold.core.molecule import Molecule
from stemfold.core.probabilities import FLOOR, Match, PairProbabilities
from stemfold.models.base import Model, Template, records_of, union_if_known
from stemfold.models.loglinear import LogLinear
from stemfold.models.network import Graph
from stemfold.models.profiles.align import Query
from stemfold.models.profiles.library import Float32s, Indices, Library
from stemfold.models.typed_bprna.evidence import evidence_of
from stemfold.models.typed_bprna.features import matches_of
from stemfold.models.typed_bprna.sources import EvidenceSources, query_of, templates_of

_WINDOW = 1000
_LEAST_ROWS, _MOST_ROWS = 4, 100
# Among thousands of templates some fit any query by chance. So one must score this many bits times
# the root of its length, counted up to the second number.
_TEMPLATE_BITS, _TEMPLATE_LENGTH = 4.5, 500
_OWN_SHARE, _SHORTEST_LEARNT = 0.2, 33


class TypedBpRNA(Model):
    """Long sequences are seen in windows that overlap by half, so that this part of the cost is
    linear. A pair that fits no window keeps the base model's probability."""

    abilities = frozenset({"constraints", "span", "templates", "types"})
    max_length = LogLinear.max_length
    full_span_up_to = LogLinear.full_span_up_to

    def __init__(self, sources: EvidenceSources, graph: Graph) -> None:
        self.sources, self.graph = sources, graph
        widths, _, members = sources.library.sizes.T
        self._window = max(_WINDOW, int(1.2 * widths.max(initial=0)))
        bits = _TEMPLATE_BITS * np.sqrt(np.minimum(widths, _TEMPLATE_LENGTH))
        self._least = np.where(members == 1, bits, -np.inf) if (members == 1).any() else None

    def with_types(self, types: Library) -> TypedBpRNA:
        """The same network and cutoffs, over other types."""
        model = TypedBpRNA(EvidenceSources(self.sources.base, types), self.graph)
        model.name, model.cutoffs, model.trained_on = self.name, self.cutoffs, self.trained_on
        return model

    def with_templates(self, templates: Sequence[Template]) -> Model:
        records = records_of(templates)
        model = self.with_types(Library.joined([self.sources.library, templates_of(records)]))
        known = frozenset(record.digest for record in records)
        model.trained_on = lambda: union_if_known([self.trained_on(), known])
        return model

    def without_types(self) -> Model:
        return self.with_types(
            self.sources.library.where(np.zeros(len(self.sources.library), bool))
        )

    def consensus(self, alignment: Alignment, max_span: int | None = None) -> PairProbabilities:
        """Where the most typical row has a type, the mean over a few representative rows, since
        a type says much the same of each. Otherwise the base model's mean, over more rows."""
        count = max(_LEAST_ROWS, len(alignment.rows).bit_length())
        typical, *others = alignment.representatives(count)
        first = self._of_row(typical, max_span)
        if others and not first.matches:
            if len(alignment.rows) > _MOST_ROWS:
                rows = tuple(alignment.representatives(_MOST_ROWS))
                alignment = replace(alignment, names=rows, rows=rows)
            return replace(self.sources.base.consensus(alignment, max_span), matches=())
        parts = [first, *(self._of_row(row, max_span) for row in others)]
        return PairProbabilities.mean(parts, [1] * len(parts))

    def _probabilities(self, molecule: Molecule) -> PairProbabilities:
        sequence, own = molecule.sequence, self.sources.base.probabilities(molecule)
        query = query_of(sequence, own)
        if len(sequence) <= self._window:
            found = self._weigh(query)
        else:
            found = self._weigh_in_windows(query, own)
        if molecule.max_span is not None:
            found = found.where(found.j - found.i <= molecule.max_span)
        return found if molecule.constraint is None else _obeying(found, own, molecule.constraint)

    def _weigh(self, query: Query) -> PairProbabilities:
        types, chosen = self.sources.library, self.sources.best_profiles(query, self._least)
        evidence = evidence_of(types, chosen, query)
        i, j = evidence.ends.T.copy()
        matches = matches_of(types, chosen, evidence.per_profile, evidence.per_base)
        p, shares = evidence.base_p, _own_shares(len(query.bases), i, j, matches)
        if (shares < 1).any():
            p = shares * p + (1 - shares) * self.graph.run(evidence.graph_inputs())
        return PairProbabilities(len(query.bases), i, j, p, matches).where(p >= FLOOR)

    def _weigh_in_windows(self, query: Query, own: PairProbabilities) -> PairProbabilities:
        parts, matches = [], list[Match]()
        unseen = np.ones(len(own.p), bool)
        for first, stop, low, high in _windows(own.length, self._window):
            inside = (query.i >= first) & (query.j < stop)
            i, j, p = query.i[inside] - first, query.j[inside] - first, query.p[inside]
            found = self._weigh(Query(query.bases[first:stop], query.states[first:stop], i, j, p))
            for match in found.matches or ():
                moved = match._replace(first=match.first + first, stop=match.stop + first)
                matches += [moved] if low <= moved.first + moved.stop < high else []
            found = PairProbabilities(own.length, found.i + first, found.j + first, found.p)
            parts.append(found.where((low <= found.i + found.j) & (found.i + found.j < high)))
            near = slice(*np.searchsorted(own.i, [first, stop]))
            middles = own.i[near] + own.j[near]
            unseen[near] &= (own.j[near] >= stop) | (middles < low) | (middles >= high)
        return replace(PairProbabilities.union([*parts, own.where(unseen)]), matches=tuple(matches))


def _own_shares(length: int, i: Indices, j: Indices, matches: Sequence[Match]) -> Float32s:
    """The base model's share of each pair outside every match, where the network has the faults
    of bpRNA's labels: they leave real stems unpaired, never pair an Rfam RNA's first base, and
    include no short RNAs."""
    free = np.ones(length, bool)
    for match in matches:
        free[match.first : match.stop] = False
    shares = np.where((i == 0) | (length < _SHORTEST_LEARNT), 1, _OWN_SHARE).astype(np.float32)
    return shares * (free[i] & free[j])


def _windows(length: int, size: int) -> Iterator[tuple[int, int, int, int]]:
    """Each window's first and stop, and the range of i + j for whose pairs it is the most central.

    >>> list(_windows(16, 8))
    [(0, 8, 0, 12), (4, 12, 12, 20), (8, 16, 20, 32)]
    """
    firsts = np.linspace(0, length - size, -(-2 * length // size) - 1).astype(int).tolist()
    borders = [0, *(a + b + size for a, b in pairwise(firsts)), 2 * length]
    for first, (low, high) in zip(firsts, pairwise(borders), strict=True):
        yield first, first + size, low, high


def _obeying(
    found: PairProbabilities, own: PairProbabilities, constraint: Constraint
) -> PairProbabilities:
    """A base that must pair keeps the base model's pairs, which are sure to fit the constraint."""
    opens, closes = constraint.labels()
    bound = constraint.must_pair
    free = (opens[found.i] == closes[found.j]) & ~bound[found.i] & ~bound[found.j]
    parts = [found.where(free), own.where(bound[own.i] | bound[own.j])]
    return replace(PairProbabilities.union(parts), matches=found.matches)
