"""Branches side by side on a straight line: the exterior loop, and the loops of a pseudoknot."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from stemfold.core.structure import Pair
from stemfold.drawing.layout.pieces import (
    CLEARANCE,
    Piece,
    along,
    joined,
    lifted,
    outline,
    overhang,
    rounded,
)

_SPACING = 1.7  # between neighbouring branches, which leaves room for a number
_WORTH_HANGING = 8  # the least length of line that a branch must save by hanging below it
_SHORTEST_ROW, _ROW_MARGIN = 70, 3.0


def line(gaps: Sequence[int], parts: Sequence[Piece], two_sided: bool = False) -> Piece:
    """What follows a base at the origin, going right, packed as closely as the outlines allow.

    ``gaps`` count the unpaired bases before, between and after the parts. A part is a branch, or
    an upright pseudoknot, after which the line goes on at the height of its last base.
    """
    reach = math.ceil(sum(np.ptp(part.points.imag) for part in parts) + CLEARANCE * len(parts))
    edge = np.full(2 * reach + 2, -np.inf)  # how far right each band of heights is taken
    pieces, at = [], 0j
    for gap, part in zip(gaps, parts, strict=False):
        if is_level := abs((part.points[-1] - part.points[0]).imag) < 1e-6:
            part = lifted(part, float((CLEARANCE - overhang(part).imag).max(initial=0)))
        part = part.moved(at - part.points[0])
        sides = [part, part.moved(-at).flipped().moved(at)][: 1 + (two_sided and is_level)]
        options = []
        for handicap, side in zip((0, _WORTH_HANGING), sides, strict=False):
            x, y = side.points.real, side.points.imag
            margin = np.clip(np.abs(y - at.imag), 1, _SPACING) / 2
            lows, highs = outline(y + reach, x - margin, x + margin, 2 * reach)
            shift = max(gap + 1, (edge - lows).max())
            options.append((shift + handicap, shift, highs, side))
        _, shift, highs, part = min(options, key=lambda option: option[0])
        edge = np.maximum(edge, highs + shift)
        pieces += [along([at, at + shift], gap), part.moved(shift)]
        at = pieces[-1].points[-1]
    return joined([*pieces, Piece.of_bases(at + 1 + np.arange(gaps[-1]))])


def wrapped(whole: Piece, ladders: Iterable[Pair]) -> Piece:
    """A very long line in rows, like text. Bare backbone runs back from each row to the next."""
    x, y = whole.points.real, whole.points.imag
    row_length = max(_SHORTEST_ROW, math.sqrt(np.ptp(x) * (0.6 * np.ptp(y) + 2 * _ROW_MARGIN)))
    count = int(np.ptp(x) / row_length)
    if count < 2:
        return whole
    depth = np.zeros(len(x), int)
    ends = np.flatnonzero(whole.is_base)[np.array(list(ladders), int).reshape(-1, 2)]
    depth[ends[:, 0]], depth[ends[:, 1]] = 1, -1
    on_line = (depth.cumsum()[:-1] == 0) & (np.abs(np.diff(y)) < 1e-6) & (np.diff(x) > 0)
    breaks = np.flatnonzero(on_line) + 1
    if not len(breaks):
        return whole
    wanted = np.linspace(x.min(), x.max(), count + 1)[1:-1]
    cuts = np.unique(breaks[np.abs(x[breaks] - wanted[:, None]).argmin(1)])
    first, *rest = whole.cut(cuts.tolist())
    pieces = [first.moved(-first.points.real.min())]
    for row in rest:
        above = pieces[-1].points
        right, floor = above.real.max() + _ROW_MARGIN, above.imag.min() - _ROW_MARGIN
        row = row.moved(1j * (floor - _ROW_MARGIN - row.points.imag.max()) - row.points.real.min())
        start, end = above[-1], row.points[0]
        down = [start, complex(right, start.imag), complex(right, floor)]
        back = [complex(-_ROW_MARGIN, floor), complex(-_ROW_MARGIN, end.imag), end]
        pieces += [along(rounded(down + back), 0), row]
    return joined(pieces)
