"""A helix, the loop that it closes, and the branches on that loop.

A loop is first tried with its branches at tidy angles, as in a textbook. Where they would touch,
they fan out from a circle, which grows until there is room. Angles run clockwise from the
closing helix, so a branch at π carries straight on.
"""

import cmath
import math
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import combinations, count

import numpy as np

from stemfold.drawing.layout.pieces import (
    CLEARANCE,
    PAIR_WIDTH,
    Numbers,
    Piece,
    Points,
    arc,
    joined,
    lifted,
    outline,
    overhang,
    root,
    touch,
)

_FOOT = PAIR_WIDTH / 2
_TIDY_ANGLES = [eighth * math.pi / 4 for eighth in range(1, 8)]
_MOST_TIDY_BRANCHES, _TIDY_ATTEMPTS = 4, 5
_MOST_STRETCH, _STRETCH_A_BRANCH = 1.8, 0.5  # of a link in a tidy loop
_LEAST_TRUNK, _TRUNK_SHARE = 4000, 0.9
_LEAST_DISTANCE = 0.93  # of bases that meet at a corner of a loop
_GROWTH = 1.12
_FURTHEST_FELT = 100  # the width of a branch further up than this does not lengthen its legs


def helix(pairs: int, top: Piece) -> Piece:
    """A branch: a ladder of pairs, with ``top`` above the last of them."""
    heights = 1j * np.arange(pairs)
    up, down = Piece.of_bases(heights - _FOOT), Piece.of_bases(heights[::-1] + _FOOT)
    return joined([up, top.moved(heights[-1]), down])


def loop(gaps: Sequence[int], branches: Sequence[Piece], stem: int) -> Piece:
    """What lies inside a pair that stands on the x axis, at the top of ``stem`` pairs.

    ``gaps`` count the unpaired bases before, between and after the branches.
    """
    if not branches:
        return arc(-_FOOT, _FOOT, gaps[0], least_bend=math.pi / 2.2)
    trunk = _trunk(branches)
    for angles in _tidy_angles(gaps, branches):
        if trunk is not None and angles[trunk] != math.pi:
            continue
        if (tidy := _tidy_loop(tuple(gaps), branches, angles, stem)) is not None:
            return tidy
    return _fan(gaps, branches, stem, trunk)


def _radius(gaps: Sequence[int], widths: Sequence[float]) -> float:
    """Of the least circle that holds a loop. ``widths`` begin with the closing pair's."""
    links = sum(gaps) + len(gaps)

    def excess(radius: float) -> float:
        chords = sum(math.asin(width / 2 / radius) for width in widths)
        return chords + links * math.asin(0.5 / radius) - math.pi

    return root(excess, max(widths) / 2, links + sum(widths))


@lru_cache(maxsize=4096)
def _even_loop(gaps: tuple[int, ...], widths: tuple[float, ...]) -> tuple[float, Numbers]:
    """The radius, and the branches' angles, when all links are equally long."""
    radius = _radius(gaps, widths)
    turns = _least_turns(gaps, widths, radius)
    return radius, turns.cumsum()[:-1] * 2 * math.pi / turns.sum()


def _least_turns(gaps: Sequence[int], widths: Sequence[float], radius: float) -> Numbers:
    """The angle from each helix to the next that the bases between them need."""
    halves = np.arcsin(np.array([*widths, widths[0]]) / 2 / radius)
    return halves[:-1] + halves[1:] + (np.array(gaps) + 1) * 2 * math.asin(0.5 / radius)


def _tidy_angles(gaps: Sequence[int], branches: Sequence[Piece]) -> list[tuple[float, ...]]:
    """Those near the even loop's, preferring right angles and a large branch straight ahead."""
    if len(branches) > _MOST_TIDY_BRANCHES or any(b.width > PAIR_WIDTH + 0.1 for b in branches):
        return []
    even = _even_loop(tuple(gaps), (PAIR_WIDTH,) * len(gaps))[1].tolist()
    whole = sum(len(branch.points) for branch in branches)
    shares = [len(branch.points) / whole for branch in branches]

    def untidiness(angles: tuple[float, ...]) -> float:
        return sum(
            (angle - natural) ** 2
            + 1.2 * abs(math.sin(2 * angle))
            + 2 * share**2 * abs(angle - math.pi)
            for angle, natural, share in zip(angles, even, shares, strict=True)
        )

    return sorted(combinations(_TIDY_ANGLES, len(branches)), key=untidiness)[:_TIDY_ATTEMPTS]


def _tidy_loop(
    gaps: tuple[int, ...], branches: Sequence[Piece], angles: tuple[float, ...], stem: int
) -> Piece | None:
    """The loop with its branches at these angles, if nothing then touches."""
    chords = _closing_chords(gaps, angles)
    if chords is None:
        return None
    parts, at = [], complex(-_FOOT)
    for k, (gap, chord) in enumerate(zip(gaps, chords, strict=True)):
        parts.append(arc(at, at + chord, gap, least_bend=0.3 * bool(gap)))
        if k < len(branches):
            turn = -cmath.exp(-1j * angles[k])
            parts.append(branches[k].moved(at + chord + _FOOT * turn, turn))
            at += chord + PAIR_WIDTH * turn
    placed = np.concatenate([part.points[part.is_base] for part in parts[::2]])
    for branch in parts[1::2]:
        if touch(placed, branch.points, _LEAST_DISTANCE):
            return None
        placed = np.concatenate([placed, branch.points])
    depth = -float(placed.imag.min())
    if depth > -1 and touch(_way_in(stem, depth), placed, _LEAST_DISTANCE):
        return None
    return joined(parts)


@lru_cache(maxsize=4096)
def _closing_chords(gaps: tuple[int, ...], angles: tuple[float, ...]) -> Points | None:
    """The vector across each gap, such that the loop closes with the least strain."""
    links, turns = np.array(gaps) + 1.0, np.diff([0, *angles, 2 * math.pi])
    directions = -np.exp(-1j * (turns.cumsum() - turns / 2))
    radius = _even_loop(gaps, (PAIR_WIDTH,) * len(gaps))[0]
    lengths = 2 * radius * np.sin(links * math.asin(0.5 / radius))
    # A gap may bulge until its first base is 60° from the helix beside it.
    link_bend = (turns / 2 + math.pi / 6) / np.maximum(links - 1, 1)
    least = np.maximum(np.sin(links * link_bend) / np.sin(link_bend), np.minimum(links, 1.4))
    across = PAIR_WIDTH * (1 + sum(cmath.exp(-1j * angle) for angle in angles))
    for _ in gaps:
        lengths = np.maximum(lengths, least)
        miss = across - lengths @ directions
        shrinks = (miss * directions.conj()).real < 0
        give = np.sqrt(links) * ~(shrinks & (lengths <= least))
        system = np.array([directions.real, directions.imag]) * give
        lengths += give * np.linalg.lstsq(system, [miss.real, miss.imag], rcond=1e-6)[0]
        if (lengths > least - 0.01).all() and abs(across - lengths @ directions) < 1e-6:
            most = links - 1 + _MOST_STRETCH + _STRETCH_A_BRANCH * len(angles)
            return lengths * directions if (lengths < most).all() else None
    return None


def _way_in(stem: int, depth: float) -> Points:
    """The edges of the closing helix, and of a wedge below it that is kept for its own loop."""
    below = np.arange(0, depth + 2, 0.7)
    edge = _FOOT + np.maximum(below - stem + 1, 0) - 1j * below
    return np.concatenate([edge, -edge.conj()])


def _fan(gaps: Sequence[int], branches: Sequence[Piece], stem: int, trunk: int | None) -> Piece:
    """Branches that point away from the middle of a circle, as evenly as their outlines allow."""
    widths = (PAIR_WIDTH, *(branch.width for branch in branches))
    even = _even_loop(tuple(gaps), widths)[1]
    if trunk is not None:
        even = np.interp(even, [0, even[trunk], 2 * math.pi], [0, math.pi, 2 * math.pi])
    for radius, standing in _ever_roomier(gaps, widths, branches):
        apart = _least_angles(standing, radius, stem)
        neighbours = np.arange(len(gaps)), np.arange(len(gaps)) + 1
        apart[neighbours] = np.maximum(apart[neighbours], _least_turns(gaps, widths, radius))
        if trunk is not None:
            apart[0, trunk + 1] = max(apart[0, trunk + 1], math.pi - 1e-6)
            apart[trunk + 1, -1] = max(apart[trunk + 1, -1], math.pi - 1e-6)
        if (angles := _nearest_angles(even, apart)) is not None:
            return _on_circle(gaps, standing, radius, angles)
    raise AssertionError("the circle grows without end")


def _on_circle(
    gaps: Sequence[int], standing: Sequence[Piece], radius: float, angles: Numbers
) -> Piece:
    """The loop of ``_fan``, once its size and angles are known."""
    centre = 1j * _rise(radius, PAIR_WIDTH)
    placed = [
        branch.moved(centre + 1j * turn * _rise(radius, branch.width), turn)
        for branch, turn in zip(standing, -np.exp(-1j * angles), strict=True)
    ]
    ends = [-_FOOT, *(end for branch in placed for end in branch.points[[0, -1]]), _FOOT]
    parts: list[Piece] = []
    for gap, start, end in zip(gaps, ends[::2], ends[1::2], strict=True):
        bend = cmath.phase((start - centre) / (end - centre)) % (2 * math.pi) / 2
        parts += [arc(start, end, gap, bend), *placed[len(parts) // 2 :][:1]]
    return joined(parts)


def _trunk(branches: Sequence[Piece]) -> int | None:
    """The branch that must go straight on, or deep nesting would curl into an ever looser spiral.

    That is one which is large, and far larger than the others.
    """
    sizes = [len(branch.points) for branch in branches]
    largest = int(np.argmax(sizes))
    if sizes[largest] < max(_LEAST_TRUNK, _TRUNK_SHARE * sum(sizes)):
        return None
    return largest


def _rise(radius: float, chord: float) -> float:
    """From a circle's middle to that of a chord."""
    return math.sqrt(max(radius**2 - chord**2 / 4, 0))


def _ever_roomier(
    gaps: Sequence[int], widths: tuple[float, ...], branches: Sequence[Piece]
) -> Iterator[tuple[float, list[Piece]]]:
    """Larger circles, and the branches on legs that lift the widest ever further from them."""
    least = _even_loop(tuple(gaps), widths)[0] * 1.001
    for attempt in count():
        growth = _GROWTH**attempt
        radius, standing = least * growth**0.6, []
        for branch in branches:
            low = overhang(branch)
            low = low[np.abs(low.real) < radius + CLEARANCE]
            rim = np.sqrt((radius + CLEARANCE) ** 2 - low.real**2) - _rise(radius, branch.width)
            near = branch.points[branch.points.imag < _FURTHEST_FELT]
            wish = (growth - 1) * np.ptp(near.real) / 8
            standing.append(lifted(branch, (rim - low.imag).max(initial=wish * (wish > 2))))
        yield radius, standing


def _least_angles(branches: Sequence[Piece], radius: float, stem: int) -> Numbers:
    """How far clockwise of helix a helix b must be. The closing helix is both first and last."""
    seen = [-1j * branch.points + _rise(radius, branch.width) for branch in branches]
    reach = max(np.abs(points).max() for points in seen) - radius
    way_in = 1j * _way_in(stem, reach) + _rise(radius, PAIR_WIDTH)
    outlines = []
    for points in (way_in, *seen, way_in):
        distance, angle = np.abs(points), -np.angle(points)
        margin = np.minimum(0.48 + 0.15 * (distance - radius), 1.1) / distance
        outlines.append(outline(distance - radius, angle - margin, angle + margin, int(reach) + 2))
    lows, highs = np.array(outlines).transpose(1, 0, 2)
    return np.array([(high - lows).max(1) for high in highs])


def _nearest_angles(wanted: Numbers, apart: Numbers) -> Numbers | None:
    """Angles near those wanted that keep every two helices apart, if a full turn has room."""
    last = len(apart) - 1
    earliest, latest = np.zeros(last + 1), np.full(last + 1, 2 * math.pi)
    for b in range(1, last + 1):
        earliest[b] = (earliest[:b] + apart[:b, b]).max()
    if earliest[last] > 2 * math.pi:
        return None
    for a in range(last - 1, 0, -1):
        latest[a] = (latest[a + 1 :] - apart[a, a + 1 :]).min()
    onward = np.clip([0, *wanted, 2 * math.pi], earliest, latest)
    onward[0], backward = 0, onward.copy()
    for b in range(1, last):
        onward[b] = max(onward[b], (onward[:b] + apart[:b, b]).max())
    for a in range(last - 1, 0, -1):
        backward[a] = min(backward[a], (backward[a + 1 :] - apart[a, a + 1 :]).min())
    return (onward + backward)[1:-1] / 2
