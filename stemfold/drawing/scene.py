"""A picture as a few kinds of shape, in points, with y downwards."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Points = NDArray[np.float64]

INK, GREY, FAINT = "#222222", "#8a8a8a", "#dddddd"
WIDTH = 720.0

_MARGIN, _TITLE, _TYPE = 28.0, 15.0, 11.0
_LONGEST_TITLE = 80


class Lines(NamedTuple):
    """Each path is an (n, 2) array of points."""

    paths: Sequence[Points]
    colours: Sequence[str]
    width: float


class Marks(NamedTuple):
    """Discs, or squares. ``tips`` are shown on hovering, where the format can."""

    centres: Points
    radii: Points
    colours: Sequence[str]
    square: bool = False
    tips: Sequence[str] = ()


class Labels(NamedTuple):
    """Text that is centred on its places, or starts at them."""

    places: Points
    texts: Sequence[str]
    size: float
    colours: Sequence[str]
    centred: bool = True


Shape = Lines | Marks | Labels
Legend = Sequence[tuple[str, str]]
"""Colours and their meanings. An entry without a colour is a caption."""


@dataclass
class Scene:
    """Shapes over (0, 0) to (WIDTH, ``height``), from the back to the front."""

    title: str
    height: float
    legend: Legend
    shapes: list[Shape] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.title = "".join(c if c.isprintable() else "?" for c in self.title)

    def label(self, places: Any, texts: Sequence[str], colour: str = GREY) -> None:
        """Add some small text."""
        self.shapes.append(Labels(np.reshape(places, (-1, 2)), texts, 9, [colour] * len(texts)))

    @property
    def box(self) -> tuple[float, float, float, float]:
        """The left, top, width and height of the page."""
        return -_MARGIN, -2 * _MARGIN, WIDTH + 2 * _MARGIN, self.height + 4 * _MARGIN

    def page(self) -> list[Shape]:
        """The shapes with the title above and the legend below."""
        title = self.title[:_LONGEST_TITLE] + "…" * (len(self.title) > _LONGEST_TITLE)
        shapes = [
            *self.shapes,
            Labels(np.array([[0, -1.4 * _MARGIN]]), [title], _TITLE, [INK], False),
        ]
        x, y = 0.0, self.height + 1.3 * _MARGIN
        for colour, text in self.legend:
            if colour:
                shapes.append(Marks(np.array([[x + 5, y]]), np.array([5.0]), [colour]))
                x += 14
            shapes.append(Labels(np.array([[x, y]]), [text], _TYPE, [INK], False))
            x += 0.58 * _TYPE * len(text) + 12
        return shapes


def ticks(length: int, about: int = 12) -> range:
    """Round positions to number, counted from 1.

    >>> list(ticks(76, 4))
    [20, 40, 60]
    """
    steps = (digit * 10**power for power in range(1, 8) for digit in (1, 2, 5))
    step = next(step for step in steps if step * about >= length)
    return range(step, length + 1, step)
