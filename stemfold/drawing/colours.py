"""What a picture's colours say of each base and pair. The colour-blind can tell them apart."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from stemfold.core.structure import Pair, Structure
from stemfold.drawing.figure import Key, Legend, Scale
from stemfold.drawing.scene import INK, WHITE, Numbers

KNOT, PAIR = "#b0399f", "#555555"
SHARED, GAINED, LOST = "#7db8e3", "#f08c3a", "#4fbf9a"
MISSING = "#c8c8c8"
# Those of Mao et al.'s Figure 1, which has no colour for pseudoknots.
_ELEMENTS = {
    "stem": "#9bdc9b",
    "hairpin loop": "#a5cdee",
    "interior loop": "#f4e87c",
    "multiloop": "#f6a49c",
    "exterior": "#ffcd94",
    "pseudoknot": "#e2b3dc",
}
_CONFIDENCE = ("#e8702a", "#f3d36e", "#a9d8dc", "#6aace2")
_RISING = ("#ffffff", "#fde59a", "#f7a04b", "#c8281e")
_SIGNED = ("#2f6fb7", "#9cc7e6", "#ffffff", "#f6ad8a", "#c8281e")
_MODERATE, _HIGH = 0.4, 0.85  # the usual classes of normalised reactivities
_REACTIVITIES = (WHITE, "#fdc453", "#d7301f")
_SHADES = 50


class Colouring(NamedTuple):
    """A colour for each base, and for those pairs that have their own.

    ``notes`` say in words what each base's colour does.
    """

    bases: list[str]
    notes: list[str]
    pairs: dict[Pair, str]
    legend: Legend


def shades(shares: Numbers, ramp: tuple[str, ...] = _CONFIDENCE) -> list[str]:
    """The colours of values from 0 to 1: by default from orange to blue."""
    steps = np.round(np.clip(shares, 0, 1) * _SHADES) / _SHADES
    stops, channels = np.linspace(0, 1, len(ramp)), np.array([_channels(c) for c in ramp]).T
    mixed = np.array([np.interp(steps, stops, channel) for channel in channels], int)
    return [f"#{value:06x}" for value in ([1 << 16, 1 << 8, 1] @ mixed).tolist()]


def scale(
    caption: str, ramp: tuple[str, ...] = _CONFIDENCE, low: float = 0, high: float = 1
) -> Scale:
    """The legend of ``shades``."""
    return Scale(caption, tuple(shades(np.linspace(0, 1, 21), ramp)), f"{low:.3g}", f"{high:.3g}")


def inks(fills: list[str]) -> list[str]:
    """The colour of a letter on each fill."""
    is_dark = {fill: np.dot(_channels(fill), [0.3, 0.59, 0.11]) < 120 for fill in set(fills)}
    return [WHITE if is_dark[fill] else INK for fill in fills]


def _channels(colour: str) -> list[int]:
    return list(bytes.fromhex(colour[1:]))


def elements(structure: Structure) -> list[str]:
    """Each base's element. Loops are those of the nested pairs, and a bulge is an interior loop.

    >>> "".join(name[0] for name in elements(Structure.from_dot_bracket(".(.([.)).(.)]")))
    'esisphsseshsp'
    """
    nested, *knots = structure.layers() or [()]
    names, closing = ["exterior"] * structure.length, dict(nested)
    for i, j in nested:
        names[i] = names[j] = "stem"
        loop, branches, k = [], 0, i + 1
        while k < j:
            if k in closing:
                branches, k = branches + 1, closing[k]
            else:
                loop.append(k)
            k += 1
        for k in loop:
            names[k] = ("hairpin loop", "interior loop", "multiloop")[min(branches, 2)]
    for base in (base for layer in knots for pair in layer for base in pair):
        names[base] = "pseudoknot"
    return names


def plain(length: int) -> Colouring:
    """Black on white."""
    return Colouring([WHITE] * length, [""] * length, {}, [])


def by_element(structure: Structure) -> Colouring:
    """Stems, the kinds of loop, and pseudoknots."""
    names = elements(structure)
    legend: Legend = [Key(name, colour) for name, colour in _ELEMENTS.items() if name in names]
    return Colouring([_ELEMENTS[name] for name in names], names, {}, legend)


def by_confidence(structure: Structure, confidence: Numbers, pairs_too: bool) -> Colouring:
    """Each base's probability of being as it is drawn. Pairs in knots keep their own colour."""
    fills, nested = shades(confidence), (structure.layers() or [()])[0] if pairs_too else ()
    notes = [f"confidence {value:.2f}" for value in confidence.tolist()]
    return Colouring(fills, notes, {pair: fills[pair[0]] for pair in nested}, [scale("confidence")])


def by_reactivity(reactivities: Numbers, caption: str) -> Colouring:
    """Low, moderate and high normalised reactivities."""
    classes = np.digitize(reactivities, [_MODERATE, _HIGH]).tolist()
    names = f"< {_MODERATE}", f"{_MODERATE}–{_HIGH}", f"≥ {_HIGH}"
    legend: Legend = [Key(caption, symbol="none"), *map(Key, names, _REACTIVITIES, strict=True)]
    return _measured(reactivities, [_REACTIVITIES[k] for k in classes], caption, legend)


def by_value(values: Numbers, caption: str, limits: tuple[float, float] | None) -> Colouring:
    """White to red between the limits, or blue, white and red if they lie either side of 0."""
    low, high = limits or (np.nanmin(values), np.nanmax(values))
    if low < 0 < high:
        if limits is None:
            low, high = -max(-low, high), max(-low, high)
        ramp, shares = _SIGNED, np.interp(values, [low, 0, high], [0, 0.5, 1])
        bar = np.interp(np.linspace(low, high, 21), [low, 0, high], [0, 0.5, 1])
        key = scale(caption, ramp, low, high)._replace(colours=tuple(shades(bar, ramp)))
        return _measured(values, shades(np.nan_to_num(shares), ramp), caption, [key])
    fills = shades(np.nan_to_num((values - low) / ((high - low) or 1)), _RISING)
    return _measured(values, fills, caption, [scale(caption, _RISING, low, high)])


def _measured(values: Numbers, fills: list[str], caption: str, legend: Legend) -> Colouring:
    """The same colours, but grey where a value is missing."""
    notes = [f"{caption} {value:.3g}" for value in values.tolist()]
    missing = np.flatnonzero(np.isnan(values))
    for base in missing:
        fills[base], notes[base] = MISSING, "no data"
    return Colouring(fills, notes, {}, [*legend, *[Key("no data", MISSING)] * bool(len(missing))])


def by_agreement(structure: Structure, others: Collection[Pair], alone: Key) -> Colouring:
    """The pairs that are among the ``others`` too, and those that are ``alone``."""
    known, shared = set(others), Key("in both", SHARED)
    bases, notes, pairs = [WHITE] * structure.length, [""] * structure.length, {}
    for i, j in structure.pairs:
        key = shared if (i, j) in known else alone
        pairs[i, j] = bases[i] = bases[j] = key.colour
        notes[i] = notes[j] = key.text
    return Colouring(bases, notes, pairs, [shared, alone])
