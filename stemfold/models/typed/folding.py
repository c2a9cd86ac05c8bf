"""The typed model's whole work on an RNA, or on many, without the interpreter's lock."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from stemfold._runtime.compiling import borrowed, kernel, stage
from stemfold.core.probabilities import FLOOR
from stemfold.core.structure import MIN_SPAN
from stemfold.models.loglinear.boltzmann import Boltzmann
from stemfold.models.loglinear.partition import inside, outside, tables_in
from stemfold.models.loglinear.strand import MARGIN, Given, Strand, bare, lay_out, narrowed
from stemfold.models.profiles.library import Float32s, Indices
from stemfold.models.typed.guide import Floats, Guide, features_of, log_factors
from stemfold.models.typed.knots import candidates, chosen, scene_of
from stemfold.models.typed.projection import Projection
from stemfold.models.typed.recognition import FIRST, STOP, Searchable, recognise

_MOST_CELLS = 50_000_000  # with the long pairs of matches; four tables of these are 1.6 GB


class Machinery(NamedTuple):
    """What kernels take of a typed model."""

    engine: Boltzmann
    types: Searchable
    guide: Guide
    knots: Floats


class Folded(NamedTuple):
    """One RNA's ensemble: the nested structures, mixed with ``share`` of those with its knots."""

    allowed: bool  # whether any structure is
    pairs: Floats  # rows of i, j and probability, in order
    matches: Floats
    guided: Given  # with its types' factors
    knots: Indices  # each opening base's partner in a knot, or 0
    share: float


@kernel
def fold(m: Machinery, given: Given, span_is_automatic: bool, room: Floats) -> Folded:
    """Fold one RNA, with its tables in ``room``."""
    matches, projection = recognise(m.types, given.bases)
    with_types = guided(given, span_is_automatic, matches, projection, m.guide)
    strand = lay_out(with_types, MIN_SPAN)
    allowed, pairs = _ensemble(m.engine, strand, room)
    scene = scene_of(given, len(given.bases) if span_is_automatic else given.max_span, pairs)
    knots, share = chosen(scene, candidates(scene, projection), m.knots)
    if share:
        barred, certain, count = np.zeros(len(knots), np.bool_), np.empty((len(knots), 3)), 0
        for i in range(len(knots)):
            j = knots[i]
            if j:
                barred[i] = barred[j] = True
                certain[count, 0], certain[count, 1], certain[count, 2], count = i, j, 1, count + 1
        # A knot costs a few nats at most, so it frees no pair that was unheard of before.
        possible, rest = _ensemble(m.engine, narrowed(strand, pairs, barred), room)
        share *= possible  # or else the user's constraint needs one of its bases
        pairs = _mixed(pairs, 1 - share, _mixed(rest, 1.0, certain[:count], 1.0), share)
    return Folded(allowed, pairs, matches, with_types, knots, share)


@kernel
def fold_bare(
    m: Machinery, bases: Indices, starts: Indices, room: Floats
) -> tuple[Indices, Indices, Float32s, Floats, Indices]:
    """Fold sequences that are joined end to end. Give their i, j, p and matches, likewise joined,
    and where each one's pairs and matches start. It stops short if no structure is allowed."""
    m, bases, room, count = borrowed(m), borrowed(bases), borrowed(room), len(starts) - 1
    results, ends = [], np.zeros((count + 1, 2), np.int64)
    for k in range(count):
        own = bases[starts[k] : starts[k + 1]]
        folded = fold(m, bare(own, len(own)), bool(0), room)  # numba compiles anew for a literal
        if not folded.allowed:
            break
        results.append((folded.pairs.copy(), folded.matches))
        ends[k + 1, 0] = ends[k, 0] + len(folded.pairs)
        ends[k + 1, 1] = ends[k, 1] + len(folded.matches)
    ends = ends[: len(results) + 1]
    i, j = np.empty(ends[-1, 0], np.int64), np.empty(ends[-1, 0], np.int64)
    p, matches = np.empty(len(i), np.float32), np.empty((ends[-1, 1], 5))
    for k, (pairs, found) in enumerate(results):
        for n in range(len(pairs)):
            at = ends[k, 0] + n
            i[at], j[at], p[at] = pairs[n, 0], pairs[n, 1], pairs[n, 2]
        for n in range(len(found)):
            for column in range(found.shape[1]):
                matches[ends[k, 1] + n, column] = found[n, column]
    return i, j, p, matches, ends


@kernel
def guided(
    given: Given, span_is_automatic: bool, matches: Floats, projection: Projection, guide: Guide
) -> Given:
    """An RNA with its types' factors. Their pairs may exceed an automatic span."""
    if not len(matches):
        return given
    features = features_of(projection)
    log_f, log_g = log_factors(features, guide)
    for k in range(len(given.log_g)):
        log_g[k] += given.log_g[k]
    domains = _domains(given, matches) if span_is_automatic else given.domains
    pairs = _joined(features.i, given.i), _joined(features.j, given.j), _joined(log_f, given.log_f)
    rules = given.opens, given.closes, given.must_pair
    return Given(given.bases, given.max_span, domains, *rules, log_g, *pairs)


@stage
def _domains(given: Given, matches: Floats) -> Indices:
    """Its own, and the matches that are longer than the span while memory lasts."""
    count = len(given.domains)
    domains = np.empty((count + len(matches), 2), np.int64)
    for k in range(count):
        domains[k, 0], domains[k, 1] = given.domains[k, 0], given.domains[k, 1]
    spare = _MOST_CELLS - (given.max_span + MARGIN) * len(given.bases)
    for k in range(len(matches)):
        first, stop = int(matches[k, FIRST]), int(matches[k, STOP])
        cells = max(stop - first - given.max_span, 0) ** 2 // 2
        if 0 < cells <= spare:
            domains[count, 0], domains[count, 1] = first, stop
            count, spare = count + 1, spare - cells
    return domains[:count]


@stage
def _joined(one: NDArray[Any], other: NDArray[Any]) -> NDArray[Any]:
    both = np.empty(len(one) + len(other), one.dtype)
    for k in range(len(both)):
        both[k] = one[k] if k < len(one) else other[k - len(one)]
    return both


@stage
def _ensemble(engine: Boltzmann, strand: Strand, room: Floats) -> tuple[bool, Floats]:
    strand = borrowed(strand)
    tables = tables_in(strand, bool(0), room)
    if not np.isfinite(inside(engine, strand, tables)):
        return False, np.empty((0, 3))
    return True, outside(engine, strand, tables, FLOOR)


@stage
def _mixed(one: Floats, its_share: float, other: Floats, share: float) -> Floats:
    """The weighted sum of two sorted lists of pairs."""
    both, count, a, b = np.empty((len(one) + len(other), 3)), 0, 0, 0
    while a < len(one) or b < len(other):
        first = (one[a, 0], one[a, 1]) if a < len(one) else (np.inf, np.inf)
        second = (other[b, 0], other[b, 1]) if b < len(other) else (np.inf, np.inf)
        both[count, 0], both[count, 1] = first if first <= second else second
        both[count, 2] = 0
        if first <= second:
            both[count, 2], a = its_share * one[a, 2], a + 1
        if second <= first:
            both[count, 2], b = both[count, 2] + share * other[b, 2], b + 1
        count += both[count, 2] > 0
    return both[:count]
