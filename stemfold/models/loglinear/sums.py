"""The three sums that take the partition function's time, each for a whole row of a table."""

from stemfold._runtime.compiling import helper
from stemfold._runtime.simd import LANES, load, splat, store, total
from stemfold.models.loglinear.boltzmann import Boltzmann
from stemfold.models.loglinear.strand import MARGIN, Strand
from stemfold.models.loglinear.terms import SIZES, Codes, Floats, bulge_word, one_by_one_word

_BLOCK = 4 * LANES


@helper
def two_loops(
    f: Boltzmann,
    s: Strand,
    run: Floats,
    table: Floats,
    i: int,
    step: int,
    kept: Floats,
    out: Floats,
) -> None:
    """out[j] = Σ size(m, n) · table(i + step·(m + 1), j - step·(n + 1)) · the unpaired runs.

    With step 1 it looks inwards, and with -1 outwards; ``run[n, k]`` is the factor of the n
    bases that end at k. Loops that depend on letters are left to ``lettered_loops``.

    A loop of m + n bases is one of (i + step, j - step) with a base more on each side, and has the
    same asymmetry. So ``kept[m + n]`` carries their sum from row to row, and a cell costs 30
    steps and not 496 (Lyngsø, Zuker and Pedersen 1999).
    """
    width, near = run.shape[1], s.row[i + step] - step
    now, before = i % 2 * SIZES * width, (i + 1) % 2 * SIZES * width - step
    outwards = step < 0  # the run of n bases next to k ends at k - 1, or at k + n
    for j in range((i + s.min_span) // LANES * LANES, s.last[i] + 1, LANES):
        grow = splat(run[1, i + step]) * load(run, width + j - step)
        store(kept, now + j, load(table, near + j))
        bulges = interiors = extras = splat(0.0)
        around = i - MARGIN + s.stop - 1 - max(j, i + s.min_span)
        within = min(j + LANES - 1, s.last[i]) - i - s.min_span
        most = (around if outwards else within) - 2  # the unpaired bases that a loop can have
        for n in range(1, min(SIZES, most + 1)):
            left = splat(run[n, i - 1 if outwards else i + n])
            right = load(run, n * width + (j + n if outwards else j - 1))
            bulge = left * load(table, s.row[i + step * (n + 1)] + j - step)
            bulge += right * load(table, near + j - step * n)
            interior = grow * load(kept, before + (n - 2) * width + j) if n > 1 else splat(0.0)
            store(kept, now + n * width + j, interior + splat(f.asymmetry[n]) * bulge)
            bulges += splat(f.bulge[n]) * bulge
            interiors += splat(f.interior[n]) * interior
        for k in range(len(f.extra)):
            m, n = f.extra_sizes[k, 0], f.extra_sizes[k, 1]
            if m + n > most:
                break
            left = splat(f.extra[k] * run[m, i - 1 if outwards else i + m])
            right = load(run, n * width + (j + n if outwards else j - 1))
            extras += left * right * load(table, s.row[i + step * (m + 1)] + j - step * (n + 1))
        store(out, j, bulges + interiors + extras)


@helper
def lettered_loops(
    f: Boltzmann, s: Strand, run: Floats, table: Floats, i: int, j: int, step: int
) -> float:
    """What ``two_loops`` leaves out of one cell: bulges of one base, and the 1x1 loop's letters."""
    p, q = i + step, j - step
    near, far = s.row[p] + q, s.row[p + step] + q
    u, v = (i, j) if step > 0 else (j, i)  # this pair as the loop sees it
    after_u, before_v = f.bulged[bulge_word(s.x, u, v)], f.bulged[bulge_word(s.x, v - 2, u + 1)]
    on_left, on_right = (after_u, before_v) if step > 0 else (before_v, after_u)
    on_both = f.extra_one_by_one[one_by_one_word(s.x, u, v)]
    left, right = run[1, p], run[1, q]
    return right * on_right * table[near - step] + left * (
        on_left * table[far] + right * on_both * table[far - step]
    )


@helper
def weighted_rows(
    table: Floats,
    rows: Codes,
    reach: Codes,
    weights: Floats,
    count: int,
    i: int,
    last: int,
    out: Floats,
) -> None:
    """out[j] = Σ_k weights[k] · table[rows[k] + j] for i <= j <= last.

    Row k is zero outside reach[k, 0] <= j <= reach[k, 1], and both bounds rise with k.
    """
    first = stop = 0
    for j in range(i // LANES * LANES, last + 1, _BLOCK):
        while stop < count and reach[stop, 0] < j + _BLOCK:
            stop += 1
        while first < stop and reach[first, 1] < j:
            first += 1
        a = b = c = d = splat(0.0)
        for k in range(first, stop):
            weight, at = splat(weights[k]), rows[k] + j
            a += weight * load(table, at)
            b += weight * load(table, at + LANES)
            c += weight * load(table, at + 2 * LANES)
            d += weight * load(table, at + 3 * LANES)
        store(out, j, a)
        store(out, j + LANES, b)
        store(out, j + 2 * LANES, c)
        store(out, j + 3 * LANES, d)


@helper
def dot(a: Floats, a_row: int, b: Floats, b_row: int, first: int, last: int) -> float:
    """Σ a[a_row + j] · b[b_row + j] for first <= j <= last, around which a factor must be zero."""
    even = odd = splat(0.0)
    for j in range(first // LANES * LANES, last + 1, 2 * LANES):
        even += load(a, a_row + j) * load(b, b_row + j)
        odd += load(a, a_row + j + LANES) * load(b, b_row + j + LANES)
    return total(even + odd)
