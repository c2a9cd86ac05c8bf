"""The structure of the highest score: the partition function's recursion with maxima for sums.

Counting a structure twice does no harm here, so M is simply

    M(i,j) = max( multi branch + C(i,j), D(i,j), unpaired + M(i+1,j), unpaired + M(i,j-1) )
"""

from typing import NamedTuple

import numpy as np

from stemfold._runtime.compiling import helper, kernel
from stemfold._runtime.simd import LANES, above, load, lowest_bit, splat
from stemfold.core.structure import Pairs
from stemfold.models.loglinear import terms
from stemfold.models.loglinear.strand import MARGIN, Strand
from stemfold.models.loglinear.terms import MAX_LOOP, SIZES, Codes, Floats, end, score

_CLOSED, _MULTI, _SEVERAL, _SUFFIX = range(4)
_HAIRPIN, _MULTILOOP = -1, -2
_WINDOW = 4 * LANES  # the bases before j, among which an inner pair may close
_ROUNDING = 1e-6


class _Best(NamedTuple):
    values: Floats  # of the terms
    sizes: Floats  # as ``_sizes`` gives
    closed: Floats  # C
    inner: Floats  # C with its mismatch, as the inner pair of a loop
    multi: Floats  # M
    several: Floats  # D
    suffix: Floats  # F
    skip: Floats  # 0 where a base may stay unpaired, else -inf
    bound: Codes  # how many bases before each must pair
    evidence: Floats  # log f(i, ·) of the row at hand


def viterbi(values: Floats, s: Strand) -> tuple[float, Pairs]:
    """The best score, which is -inf if no structure is allowed, and its 0-based pairs."""
    closed, inner, multi, several = np.full((4, s.cells), -np.inf)
    bound = np.concatenate([[0], np.cumsum(s.free == 0)])
    skip = np.where(s.free > 0, 0, -np.inf)
    suffix, evidence = np.zeros((2, len(s.x)))
    best = _Best(
        values, _sizes(values), closed, inner, multi, several, suffix, skip, bound, evidence
    )
    _fill(best, s)
    partners = np.zeros(len(s.x), np.int64)
    if best.suffix[MARGIN] > -np.inf:
        _trace(best, s, partners, np.empty((len(s.x), 3), np.int64))
    pairs = tuple((i - MARGIN, j - MARGIN) for i, j in enumerate(partners.tolist()) if j)
    return float(best.suffix[MARGIN]), pairs


def _sizes(values: Floats) -> Floats:
    """[m, _WINDOW - 1 - n] is what a loop of m and n unpaired bases scores beside its mismatches,
    or inf where letters decide that."""
    sizes = np.full((SIZES, _WINDOW), -np.inf)
    sizes[:, :SIZES] = values[terms.LOOP_SIZE :][: SIZES**2].reshape(SIZES, SIZES)
    sizes[np.add.outer(np.arange(SIZES), np.arange(_WINDOW)) > MAX_LOOP] = -np.inf
    sizes[:2, :2] = np.inf
    return sizes[:, ::-1].copy()


@helper
def _rivals(b: _Best, s: Strand, i: int, j: int, p: int, best: float) -> int:
    """A bit for each q from j - _WINDOW on with which the inner pair (p, q) may beat ``best``."""
    least, bits = splat(best - b.values[terms.MISMATCH + end(s.x, i, j)] - _ROUNDING), 0
    for k in range(0, _WINDOW, LANES):
        loops = load(b.inner, s.row[p] + j - _WINDOW + k) + load(b.sizes, (p - i - 1) * _WINDOW + k)
        bits |= above(loops, least) << k
    return bits


@helper
def _inside_pair(b: _Best, s: Strand, i: int, j: int) -> tuple[float, int, int]:
    """The best that (i, j) can close: its score, and the inner pair or the kind of loop."""
    best = score(b.values, terms.multi_closing(s.x, i, j)) + b.several[s.row[i + 1] + j - 1]
    best_p = best_q = _MULTILOOP
    if b.bound[j] == b.bound[i + 1] and score(b.values, terms.hairpin(s.x, i, j)) > best:
        best, best_p = score(b.values, terms.hairpin(s.x, i, j)), _HAIRPIN
    for p in range(i + 1, min(i + MAX_LOOP + 2, j - 1)):
        rivals = _rivals(b, s, i, j, p, best)
        while rivals:
            q, rivals = j - _WINDOW + lowest_bit(rivals), rivals & (rivals - 1)
            if b.bound[p] + b.bound[j] == b.bound[i + 1] + b.bound[q + 1]:
                value = b.closed[s.row[p] + q] + score(b.values, terms.two_loop(s.x, i, j, p, q))
                if value > best:
                    best, best_p, best_q = value, p, q
    return best, best_p, best_q


@helper
def _as_branch(b: _Best, s: Strand, i: int, j: int, external: bool) -> float:
    return b.closed[s.row[i] + j] + score(b.values, terms.branch(s.x, i, j, external))


@kernel
def _fill(b: _Best, s: Strand) -> None:
    unpaired = b.values[terms.MULTI_UNPAIRED]
    for i in range(s.stop - 1, MARGIN - 1, -1):
        here, below, stop = s.row[i], s.row[i + 1], s.last[i] + 1
        for j in range(i + 1, stop):
            b.several[here + j] = unpaired + b.skip[i] + b.several[below + j]
        b.suffix[i] = b.values[terms.EXTERNAL_UNPAIRED] + b.skip[i] + b.suffix[i + 1]
        for k in range(s.first_factor[i], s.first_factor[i + 1]):
            b.evidence[s.factor_j[k]] += s.log_f[k]
        for j in s.mates[s.first_mate[i] : s.stop_mate[i]]:
            if s.opens[i] != s.closes[j]:
                continue
            own = score(b.values, terms.pair(s.x, i, j)) + b.evidence[j] + s.log_g[i] + s.log_g[j]
            b.closed[here + j] = _inside_pair(b, s, i, j)[0] + own
            b.inner[here + j] = b.closed[here + j] + b.values[terms.MISMATCH + end(s.x, j, i)]
            b.suffix[i] = max(b.suffix[i], _as_branch(b, s, i, j, True) + b.suffix[j + 1])
            first = _as_branch(b, s, i, j, False)
            several, rest = b.several[here + j : here + stop], b.multi[s.row[j + 1] + j :]
            for k in range(len(several)):
                several[k] = max(several[k], first + rest[k])
        for k in range(s.first_factor[i], s.first_factor[i + 1]):
            b.evidence[s.factor_j[k]] = 0.0
        for j in range(i + 1, stop):
            left = unpaired + b.skip[i] + b.multi[below + j]
            right = unpaired + b.skip[j] + b.multi[here + j - 1]
            b.multi[here + j] = max(_as_branch(b, s, i, j, False), b.several[here + j], left, right)


@helper
def _push(stack: Codes, size: int, table: int, i: int, j: int) -> int:
    stack[size, 0], stack[size, 1], stack[size, 2] = table, i, j
    return size + 1


@kernel
def _trace(b: _Best, s: Strand, partners: Codes, stack: Codes) -> None:
    """Follow the choices by finding the term that equals each entry."""
    size = _push(stack, 0, _SUFFIX, MARGIN, s.stop)
    while size:
        size -= 1
        table, i, j = stack[size, 0], stack[size, 1], stack[size, 2]
        if table == _CLOSED:
            partners[i] = j
            _, p, q = _inside_pair(b, s, i, j)
            if p == _MULTILOOP:
                size = _push(stack, size, _SEVERAL, i + 1, j - 1)
            elif p != _HAIRPIN:
                size = _push(stack, size, _CLOSED, p, q)
        elif table == _MULTI:
            value, skipped = b.multi[s.row[i] + j], b.values[terms.MULTI_UNPAIRED] + b.skip[i]
            if value == _as_branch(b, s, i, j, False):
                size = _push(stack, size, _CLOSED, i, j)
            elif value == b.several[s.row[i] + j]:
                size = _push(stack, size, _SEVERAL, i, j)
            elif value == skipped + b.multi[s.row[i + 1] + j]:
                size = _push(stack, size, _MULTI, i + 1, j)
            else:
                size = _push(stack, size, _MULTI, i, j - 1)
        elif i < j:
            size = _trace_first_branch(b, s, stack, size, table == _SUFFIX, i, j)


@helper
def _trace_first_branch(
    b: _Best, s: Strand, stack: Codes, size: int, external: bool, i: int, j: int
) -> int:
    """In F(i) or D(i, j), either a branch starts at i or i is unpaired."""
    value = b.suffix[i] if external else b.several[s.row[i] + j]
    for h in range(i + 1, min(j, s.last[i] + 1)):
        rest = b.suffix[h + 1] if external else b.multi[s.row[h + 1] + j]
        if value == _as_branch(b, s, i, h, external) + rest:
            size = _push(stack, size, _CLOSED, i, h)
            return _push(stack, size, _SUFFIX if external else _MULTI, h + 1, j)
    return _push(stack, size, _SUFFIX if external else _SEVERAL, i + 1, j)
