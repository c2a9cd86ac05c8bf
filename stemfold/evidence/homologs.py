"""Unaligned relatives, folded together.

Each sequence is folded alone, and made a type of one member whose pairs are its probabilities.
Every other one is aligned to those types, and folded again under what they say (``relatives``).
Better probabilities give better alignments, so that is repeated.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from stemfold._runtime.parallel import map_in_order
from stemfold.core.alphabet import UNKNOWN, encode
from stemfold.core.factors import Factors
from stemfold.core.molecule import Molecule
from stemfold.errors import StemfoldError
from stemfold.evidence.relatives import factors_of
from stemfold.models.base import Model
from stemfold.models.profiles import search
from stemfold.models.profiles.align import HITS, Posteriors, Query, align
from stemfold.models.profiles.library import (
    COLUMN,
    Float32s,
    Indices,
    Library,
    Row,
    pairing_shares,
    type_of,
)

LONGEST = 3500
"""Aligning two sequences of this length takes 0.8 GB."""

_ROUNDS = 2
_LEAST_SHARE = 0.01
# Unrelated sequences score about _BITS_A_BASE for each base, and more where both are rich in the
# same letters, or in G and C. The best of several seldom beats that by _SURE_BITS, or by the root
# of the length times _SURE_BY_ROOT. Trust grows from a third of that margin.
_BITS_A_BASE, _BITS_OF_BIAS, _SURE_BITS, _SURE_BY_ROOT = 0.04, (1.3, 0.3), 28, 2.4
_STRONG = encode("GC")


class Member(NamedTuple):
    """A molecule, and its letters and likely pairs as the aligner takes them."""

    molecule: Molecule
    query: Query


class _Relatives(NamedTuple):
    """The types that a member listens to, its trust in each, and its alignment if that is kept."""

    hits: Indices
    trust: Float32s
    aligned: Posteriors | None


def member_of(model: Model, molecule: Molecule, factors: Factors | None = None) -> Member:
    """A molecule, folded alone or under its relatives' factors."""
    if len(molecule) > LONGEST:
        raise StemfoldError(f"it has {len(molecule):,} nt, and a homolog may have {LONGEST:,}")
    found = model.probabilities(molecule if factors is None else _adding(factors, molecule))
    found = found.pruned(_LEAST_SHARE)
    states = pairing_shares(found.length, found.i, found.j, found.p)
    return Member(molecule, Query(encode(molecule.sequence), states, found.i, found.j, found.p))


def informed(
    model: Model, members: Sequence[Member], jobs: int | None
) -> Iterator[Molecule | None]:
    """Each molecule with its relatives' evidence added, or None if it has no relative."""
    if len(members) < 2:
        return iter([None] * len(members))
    each = partial(_for_each, len(members), jobs=jobs)
    letters = np.concatenate([member.query.bases for member in members])
    bare = Library.joined([_type_of(member.query.bases) for member in members])
    types = _with_pairs(bare, members)
    index = search.index_of(types) if len(members) > HITS + 1 else None
    relatives = _without_strangers(list(each(partial(_relatives_of, types, index, members))))

    def factors(k: int) -> Factors | None:
        chosen, query = relatives[k], members[k].query
        if chosen is None:
            return None
        found = chosen.aligned or align(types, chosen.hits, query)[1]
        relatives[k] = chosen._replace(aligned=None)  # the next round needs a new one
        return factors_of(query.bases, types.profiles, letters, chosen.hits, chosen.trust, found)

    def refolded(k: int) -> Member:
        return member_of(model, members[k].molecule, factors(k)) if relatives[k] else members[k]

    for _ in range(_ROUNDS - 1):
        members = list(each(refolded))
        types = _with_pairs(bare, members)
    return (
        None if found is None else _adding(found, member.molecule)
        for member, found in zip(members, each(factors), strict=True)
    )


def _for_each[Result](
    count: int, function: Callable[[int], Result], jobs: int | None
) -> Iterator[Result]:
    return map_in_order(function, range(count), jobs)


def _adding(factors: Factors, molecule: Molecule) -> Molecule:
    return replace(molecule, factors=factors + molecule.factors)


def _type_of(bases: Indices) -> Library:
    return type_of("", [Row(bases, np.zeros((0, 2), np.int64), np.arange(len(bases)) * COLUMN, 0)])


def _with_pairs(letters: Library, members: Sequence[Member]) -> Library:
    sizes = letters.sizes.copy()
    sizes[:, 1] = [len(member.query.p) for member in members]
    pairs = np.concatenate([np.stack([m.query.i, m.query.j], 1) for m in members])
    shares = np.concatenate([member.query.p for member in members])
    return replace(letters, sizes=sizes, pairs=pairs, shares=shares)


def _relatives_of(
    types: Library, index: search.Index | None, members: Sequence[Member], k: int
) -> _Relatives | None:
    """None unless some alignment is better than chance. Weaker ones then count in part."""
    query, hits = members[k].query, np.delete(np.arange(len(members)), k)
    if index is not None:
        hits = _spread(search.scores(index, query.bases, query.states), hits)
    scores, found = align(types, hits, query)
    others = [members[hit].query.bases for hit in hits.tolist()]
    surplus = np.array(
        [_surplus(bits, query.bases, b) for bits, b in zip(scores[-1], others, strict=False)]
    )
    if surplus.max() < 1:
        return None
    trust = np.clip((3 * surplus - 1) / 2, 0, 1).astype(np.float32)
    return _Relatives(hits, trust, found if index is None else None)  # many would fill the memory


def _surplus(bits: float, ours: Indices, theirs: Indices) -> float:
    """How far an alignment beats chance; from 1 up it shows kinship."""
    a, b = (np.bincount(x, minlength=UNKNOWN)[:UNKNOWN] / len(x) for x in (ours, theirs))
    length = min(len(ours), len(theirs))
    biases = np.array([a @ b, a[_STRONG].sum() * b[_STRONG].sum()]) - 1 / 4
    chance = length * (_BITS_A_BASE + np.maximum(biases, 0) @ _BITS_OF_BIAS)
    return float(bits - chance) / max(_SURE_BITS, _SURE_BY_ROOT * length**0.5)


def _without_strangers(relatives: Sequence[_Relatives | None]) -> list[_Relatives | None]:
    """Nobody listens, even in part, to one that has no relative."""
    related = np.array([chosen is not None for chosen in relatives])
    heard = [c and c._replace(trust=c.trust * related[c.hits]) for c in relatives]
    return [chosen if chosen and chosen.trust.any() else None for chosen in heard]


def _spread(bits: Float32s, others: Indices) -> Indices:
    """HITS of the likely relatives, from the nearest to the furthest: near copies add little."""
    ranked = others[np.argsort(-bits[others], kind="stable")]
    likely = max(HITS, int((bits[others] > _SURE_BITS).sum()))
    return ranked[np.linspace(0, likely - 1, HITS).round().astype(int)]
