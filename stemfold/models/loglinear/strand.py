"""One sequence as the kernels see it: which pairs it may form, and where tables keep them."""

from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

from stemfold._runtime.compiling import brief_kernel, stage
from stemfold._runtime.simd import LANES
from stemfold.core.alphabet import CAN_PAIR, UNKNOWN, encode
from stemfold.core.molecule import Molecule
from stemfold.models.loglinear.terms import LETTERS, SIZES, Codes, Floats

MARGIN = 48
"""Unknown bases beyond each end, and zeros between rows: no loop's reach needs a bounds check."""


class Given(NamedTuple):
    """A ``Molecule`` of L bases as arrays. Those of a constraint or factors are empty without."""

    bases: Codes
    max_span: int
    domains: Codes  # (domains, 2)
    opens: Codes  # i may pair with j only if opens[i] == closes[j]; 0 in both for a free base
    closes: Codes
    must_pair: NDArray[np.bool_]
    log_g: Floats
    i: Codes
    j: Codes
    log_f: Floats


class Strand(NamedTuple):
    """Positions run from MARGIN to ``stop``. A table's entry (i, j) is at ``row[i] + j``."""

    x: Codes
    stop: int
    min_span: int
    last: Codes  # the furthest j of row i
    first: Codes  # the first row that reaches each j
    row: Codes
    cells: int
    mates: Codes  # for each letter in turn, the positions that it pairs with
    first_mate: Codes  # row i's are mates[first_mate[i] : stop_mate[i]]
    stop_mate: Codes
    opens: Codes  # i may pair with j only if opens[i] == closes[j]
    closes: Codes
    free: Floats  # 1 where a base may stay unpaired, else 0
    free_in_suffix: Floats  # the same, but a base that may be closed from the left counts as free
    log_g: Floats  # of each base, if it is paired
    first_factor: Codes  # row i's factors are those from first_factor[i] to first_factor[i + 1]
    factor_j: Codes
    log_f: Floats


def given_of(molecule: Molecule) -> Given:
    """The bases of a constraint's knots are barred."""
    given = bare(encode(molecule.sequence), molecule.max_span or len(molecule))
    if molecule.domains:
        given = given._replace(domains=np.array(molecule.domains, np.int64))
    if molecule.constraint is not None:
        constraint = molecule.constraint.without_knots()
        opens, closes = constraint.labels()
        given = given._replace(opens=opens, closes=closes, must_pair=constraint.must_pair)
    if (factors := molecule.factors) is not None:
        i, j, log_f = factors.i.copy(), factors.j.copy(), factors.log_f.copy()  # contiguous
        given = given._replace(log_g=factors.log_g.copy(), i=i, j=j, log_f=log_f)
    return given


@register_jitable
def bare(bases: Codes, max_span: int) -> Given:
    """A sequence of which nothing more is known."""
    nowhere, nothing, domains = np.empty(0, np.int64), np.empty(0), np.empty((0, 2), np.int64)
    rules = nowhere, nowhere, np.empty(0, np.bool_)
    return Given(bases, max_span, domains, *rules, nothing, nowhere, nowhere, nothing)


def strand_of(molecule: Molecule, min_span: int) -> Strand:
    """A strand whose pairs have min_span <= j - i."""
    return lay_out(given_of(molecule), min_span)


@brief_kernel
def lay_out(given: Given, min_span: int) -> Strand:
    """``strand_of``, for kernels."""
    stop = MARGIN + len(given.bases)
    size = stop + MARGIN
    x, opens, closes = np.full(size, UNKNOWN), np.zeros(size, np.int64), np.zeros(size, np.int64)
    free, free_in_suffix, log_g = np.full(size, 1.0), np.full(size, 1.0), np.zeros(size)
    for k in range(len(given.bases)):
        x[MARGIN + k] = given.bases[k]
    for k in range(len(given.opens)):
        opens[MARGIN + k], closes[MARGIN + k] = given.opens[k], given.closes[k]
        free[MARGIN + k] = not given.must_pair[k]
        free_in_suffix[MARGIN + k] = not given.must_pair[k] or given.closes[k] >= 0
    for k in range(len(given.log_g)):
        log_g[MARGIN + k] = given.log_g[k]
    layout = _layout(x, min_span, given.max_span, given.domains, CAN_PAIR)
    rules = opens, closes, free, free_in_suffix
    return Strand(x, stop, min_span, *layout, *rules, log_g, *factors_by_row(given, MARGIN))


@stage
def factors_by_row(given: Given, offset: int) -> tuple[Codes, Codes, Floats]:
    """Where each row's factors start, with their j and log f; positions count from ``offset``."""
    first = np.zeros(len(given.bases) + 2 * offset + 2, np.int64)
    j, log_f = np.empty(len(given.j), np.int64), np.empty(len(given.j))
    for i in given.i:
        first[offset + i + 2] += 1
    for i in range(1, len(first)):
        first[i] += first[i - 1]
    for k in range(len(j)):
        at = first[offset + given.i[k] + 1]
        j[at], log_f[at] = offset + given.j[k], given.log_f[k]
        first[offset + given.i[k] + 1] += 1
    return first, j, log_f


@stage
def _layout(
    x: Codes, min_span: int, max_span: int, domains: Codes, pairs_with: NDArray[np.bool_]
) -> tuple[Codes, Codes, Codes, int, Codes, Codes, Codes]:
    size, stop = len(x), len(x) - MARGIN
    last, first, row = np.zeros(size, np.int64), np.zeros(size, np.int64), np.zeros(size, np.int64)
    for k in range(len(domains)):
        last[MARGIN + domains[k, 0]] = max(last[MARGIN + domains[k, 0]], MARGIN + domains[k, 1] - 1)
    for i in range(MARGIN, size):
        last[i] = min(max(i + min(max_span, size), last[i], last[i - 1]), stop - 1)
        first[i] = max(first[i - 1], MARGIN)
        while first[i] < i and last[first[i]] < i:
            first[i] += 1
    # Where a domain begins, rows grow at once, and those before it need zeros as far.
    ahead = SIZES + 1 if len(domains) else 0
    cells = last[MARGIN + ahead] + 2 * MARGIN + 1  # the rows left of the sequence share these
    for i in range(MARGIN, stop + 1):
        row[i] = (cells - i + LANES) // LANES * LANES
        cells = row[i] + max(i, last[min(i + ahead, size - 1)]) + MARGIN
    for i in range(stop, size):  # and those right of it share one too
        row[i] = row[stop]

    mates, count = np.zeros(2 * size, np.int64), 0
    first_mate, stop_mate = np.zeros(size, np.int64), np.zeros(size, np.int64)
    for letter in range(LETTERS):
        near = far = count
        for j in range(MARGIN, stop):
            if pairs_with[letter, x[j]]:
                mates[count] = j
                count += 1
        for i in range(MARGIN, stop):
            if x[i] == letter:
                while near < count and mates[near] < i + min_span:
                    near += 1
                while far < count and mates[far] <= last[i]:
                    far += 1
                first_mate[i], stop_mate[i] = near, max(near, far)
    return last, first, row, cells + MARGIN, mates, first_mate, stop_mate


@stage
def narrowed(s: Strand, pairs: Floats, barred: NDArray[np.bool_]) -> Strand:
    """The strand with only some pairs, as sorted rows that begin with the 0-based i and j, and
    with none of a ``barred`` base."""
    mates, count, n = np.empty(len(pairs), np.int64), 0, 0
    first_mate, stop_mate = np.zeros(len(s.x), np.int64), np.zeros(len(s.x), np.int64)
    for i in range(s.stop - MARGIN):
        first_mate[MARGIN + i] = count
        while n < len(pairs) and pairs[n, 0] == i:
            mates[count] = MARGIN + int(pairs[n, 1])
            count, n = count + (not barred[i] and not barred[int(pairs[n, 1])]), n + 1
        stop_mate[MARGIN + i] = count
    layout = s.last, s.first, s.row, s.cells, mates, first_mate, stop_mate
    rules = s.opens, s.closes, s.free, s.free_in_suffix
    evidence = s.log_g, s.first_factor, s.factor_j, s.log_f
    return Strand(s.x, s.stop, s.min_span, *layout, *rules, *evidence)
