"""Pseudoknots of two stems (H-type), drawn with both stems as ladders and no line crossing.

From 5′ to 3′ the strands are a, b, a′ and b′, and three loops join them. The stems share one
column, as they do when they stack:

           ╭── b ═ b′ ── 3′
    loop 1 │   b ═ b′ ─╮
           ╰ a ═ a′    │ loop 3          loop 2 runs down the middle, from b to a′
      5′ ──  a ═ a′ ───╯
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from stemfold.drawing.layout.lines import line
from stemfold.drawing.layout.pieces import CLEARANCE, Piece, Points, along, joined, rounded

_DETOUR = CLEARANCE + 0.3


class Loop(NamedTuple):
    """Branches, and the number of unpaired bases before, between and after them."""

    gaps: Sequence[int]
    branches: Sequence[Piece]

    @property
    def size(self) -> int:
        """About how many bases it has."""
        return sum(self.gaps) + sum(len(branch.points) for branch in self.branches)

    def backwards(self) -> Loop:
        """As it is met from its 3′ end."""
        mirrored = [branch.backwards().flipped().moved(0, -1) for branch in self.branches]
        return Loop(self.gaps[::-1], mirrored[::-1])


Stem = tuple[Piece, Piece]
"""The two strands of a straight branch that is open at the top."""


def upright(first: Stem, second: Stem, loops: Sequence[Loop]) -> Piece:
    """The knot, which the backbone enters from the left and leaves, higher up, to the right."""
    middle, height = _middle(loops[1], to_right=loops[2].size >= loops[0].size)
    a, a_ = (strand.moved(-first[1].points[0] - 1j * height) for strand in first)
    b, b_ = (strand.moved(-second[0].points[-1]).flipped() for strand in second)
    core = joined([a, b, middle, a_, b_]).points
    one = _detour(-b.points[0], -a.points[-1], loops[0].backwards(), -core)
    three = _detour(a_.points[-1], b_.points[0], loops[2], core)
    return joined([a, one.moved(0, -1).backwards(), b, middle, a_, three, b_])


def as_branch(knot: Piece) -> Piece:
    """An upright knot on two legs, the second of which comes down round its right side."""
    x, y = knot.points.real, knot.points.imag
    first, last = knot.points[0], knot.points[-1]
    floor = 1j * (y.min() - CLEARANCE)
    left = min(first.real, x[y < first.imag - 0.5].min(initial=np.inf) - _DETOUR)
    right = x[y < last.imag + CLEARANCE].max() + _DETOUR
    bare = np.zeros(1, bool)
    pieces = [
        Piece(np.array([left + floor]), bare),
        along(rounded([left + floor, left + 1j * first.imag, first]), 0),
        knot,
        along(rounded([last, right + 1j * last.imag, right + floor]), 0),
        Piece(np.array([right + floor]), bare),
    ]
    return joined(pieces).moved(-(left + right) / 2 - floor)


def _middle(loop: Loop, to_right: bool) -> tuple[Piece, float]:
    """Loop 2, straight down from the origin, and how far below that a′ begins."""
    piece = line(loop.gaps, loop.branches)
    x = piece.points.real
    before = max(0, CLEARANCE - float(x[piece.points.imag > 0.5].min(initial=CLEARANCE)))
    if before:
        piece = joined([along([0, x[0] + before], 0), piece.moved(before)])
    end = piece.points[-1].real if len(x) else 0
    height = max(
        end + 1, (piece.points.real + CLEARANCE * (piece.points.imag > 0.5)).max(initial=0)
    )
    piece = joined([piece, along([end, height], 0)])
    return (piece if to_right else piece.flipped()).moved(0, -1j), height


def _detour(start: complex, end: complex, loop: Loop, core: Points) -> Piece:
    """A loop that goes right, up and back left, round the stems. Its branches hang below."""
    hanging = line([*loop.gaps[:-1], 0], loop.branches).flipped().moved(start)
    start = hanging.points[-1] if loop.branches else start
    beside = core[(core.imag > start.imag - 0.5) & (core.imag < end.imag + 0.5)]
    right = max(beside.real.max(), start.real) + _DETOUR
    height, links = (end - start).imag, loop.gaps[-1] + 1

    def path(further: float) -> Points:
        radius = min(height / 2, CLEARANCE + further)
        quarter = radius * np.exp(1j * np.linspace(0, math.pi / 2, 12))
        x = right + further - radius
        low, high = x + 1j * (start.imag + radius), x + 1j * (end.imag - radius)
        return np.array([start, *(low - 1j * quarter), *(high + quarter), end])

    further = 0.0
    while (short := 1.05 * links - np.abs(np.diff(path(further))).sum()) > 0.05:
        further += short / 2
    return joined([hanging, along(path(further), loop.gaps[-1])])
