"""Rigid stretches of backbone, and the plane geometry that puts them together.

Points are complex numbers, with y upwards, and neighbouring bases are 1 apart. A *branch* is a
piece that stands on the x axis, with its first and last points either side of the origin.
"""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Points = NDArray[np.complexfloating]
Numbers = NDArray[np.floating]

PAIR_WIDTH = 1.9
CLEARANCE = 1.2
"""The room between parts that are not neighbours on the backbone."""

_LONGEST_PLAIN_LINK = 1.25
_WAYPOINT_SPACING = 0.5
_COMPARED_AT_ONCE = 256


class Piece(NamedTuple):
    """Points from 5′ to 3′. Those that are not bases are waypoints, which shape a stretched link.

    No two in a row are far apart, so pieces whose points keep their distance cannot cross.
    """

    points: Points
    is_base: NDArray[np.bool_]

    @classmethod
    def of_bases(cls, points: Points | Sequence[complex]) -> Piece:
        """A piece without waypoints."""
        return cls(np.asarray(points, complex), np.ones(len(points), bool))

    @property
    def width(self) -> float:
        """The distance between its ends."""
        return float(abs(self.points[-1] - self.points[0]))

    def moved(self, shift: complex | np.number, turn: complex = 1) -> Piece:
        """Turned about the origin by a factor of modulus 1, and then shifted."""
        return Piece(self.points * turn + shift, self.is_base)

    def flipped(self) -> Piece:
        """Mirrored in the x axis."""
        return Piece(self.points.conj(), self.is_base)

    def cut(self, places: Sequence[int]) -> list[Piece]:
        """The stretches between which some places of ``points`` lie."""
        halves = np.split(self.points, places), np.split(self.is_base, places)
        return list(map(Piece, *halves, strict=True))

    def backwards(self) -> Piece:
        """The same points in the other order."""
        return Piece(self.points[::-1], self.is_base[::-1])


def joined(pieces: Sequence[Piece]) -> Piece:
    """One after the other."""
    points, is_base = zip(*pieces, strict=True)
    return Piece(np.concatenate(points), np.concatenate(is_base))


def spaced(length: float, count: int) -> tuple[Numbers, NDArray[np.bool_]]:
    """Where ``count`` bases and their waypoints lie inside a path, as shares of its length.

    >>> spaced(4, 3)[0].tolist()
    [0.25, 0.5, 0.75]
    """
    link = length / (count + 1)
    parts = 1 if link <= _LONGEST_PLAIN_LINK else math.ceil(link / _WAYPOINT_SPACING)
    steps = np.arange(1, (count + 1) * parts)
    return steps / ((count + 1) * parts), steps % parts == 0


def along(corners: Points | Sequence[complex], count: int) -> Piece:
    """``count`` bases spread over a path of straight lines, without its two ends."""
    path = np.asarray(corners, complex)
    travelled = np.concatenate([[0], np.abs(np.diff(path)).cumsum()])
    shares, is_base = spaced(travelled[-1], count)
    return Piece(np.interp(shares * travelled[-1], travelled, path), is_base)


def rounded(corners: Sequence[complex]) -> Points:
    """A path of straight lines with its corners cut by small curves."""
    path, t = [corners[0]], np.linspace(0, 1, 7)
    for before, corner, after in zip(corners, corners[1:], corners[2:], strict=False):
        sides = np.array([before, after]) - corner
        back, on = sides / np.maximum(np.abs(sides) / CLEARANCE, 2)
        path += list(corner + back * (1 - t) ** 2 + on * t**2)
    return np.array([*path, corners[-1]])


def arc(start: complex, end: complex, count: int, least_bend: float = 0.0) -> Piece:
    """``count`` bases on a clockwise arc between two points, which bulges until they fit.

    The bend is the angle between the arc and its chord, at either end.
    """
    chord = end - start
    bend = max(_bend_to_fit(count + 1, round(abs(chord), 3)), least_bend, 1e-6)
    shares, is_base = spaced(abs(chord) * bend / math.sin(bend), count)
    return Piece(start + chord * np.expm1(-2j * bend * shares) / np.expm1(-2j * bend), is_base)


@lru_cache(maxsize=4096)
def _bend_to_fit(links: int, chord: float) -> float:
    if links <= chord or links == 1:
        return 0.0
    return root(lambda bend: math.sin(bend) / math.sin(bend / links) - chord, 0, math.pi)


def root(falling: Callable[[float], float], low: float, high: float) -> float:
    """Where a decreasing function passes 0, or the bound that is nearest to doing so."""
    for _ in range(30):
        middle = (low + high) / 2
        low, high = (middle, high) if falling(middle) > 0 else (low, middle)
    return high


def overhang(branch: Piece) -> Points:
    """The points that hang beside a branch's feet or below them."""
    points = branch.points
    return points[(points.imag < CLEARANCE - 0.3) & (np.abs(points.real) > branch.width / 2 + 0.1)]


def lifted(branch: Piece, height: float) -> Piece:
    """A branch on two legs of bare backbone."""
    if height <= 0:
        return branch
    heights = 1j * np.linspace(0, height, math.ceil(height), endpoint=False)
    bare = np.zeros(len(heights), bool)
    up, down = branch.points[0] + heights, branch.points[-1] + heights[::-1]
    return joined([Piece(up, bare), branch.moved(1j * height), Piece(down, bare)])


def touch(one: Points, other: Points, distance: float) -> bool:
    """Whether any two points, one of each set, are closer than ``distance``."""
    for start in range(0, len(one), _COMPARED_AT_ONCE):
        some = one[start : start + _COMPARED_AT_ONCE]
        near = other
        if len(some) * len(other) > _COMPARED_AT_ONCE**2 // 16:
            middle = some.mean()
            near = other[np.abs(other - middle) < np.abs(some - middle).max() + distance]
        if len(near) and np.abs(some[:, None] - near).min() < distance:
            return True
    return False


def outline(level: Numbers, low: Numbers, high: Numbers, bands: int) -> tuple[Numbers, Numbers]:
    """The least ``low`` and greatest ``high`` in each band of levels from 0 to ``bands``.

    A point counts in the two nearest bands, so points less than a level apart share one.
    """
    lows, highs = np.full(bands + 2, np.inf), np.full(bands + 2, -np.inf)
    band = np.clip(level, 0, bands).astype(int)
    for each in (band, band + 1):
        np.minimum.at(lows, each, low)
        np.maximum.at(highs, each, high)
    return lows, highs
