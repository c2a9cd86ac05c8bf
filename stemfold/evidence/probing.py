"""Reactivities as evidence: a base that reacts is likelier to be unpaired.

A paired base's factor is a power of P(its reactivity | paired) / P(its reactivity | unpaired). That
ratio is read off a curve for each reagent and letter, which ``make reactivities`` fits.
"""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from stemfold._runtime.files import read_json
from stemfold.core.alphabet import BASES, encode
from stemfold.core.factors import Factors
from stemfold.core.reactivities import Reactivities, ReactivityIndex, Reagent
from stemfold.core.records import Record
from stemfold.core.structure import Pairs
from stemfold.errors import Notice, StemfoldError
from stemfold.formats.reactivities import read_reactivities

CURVES = Path(__file__).with_name("reactivities.json")
LEVELS = np.array([0, 0.05, 0.12, 0.22, 0.35, 0.5, 0.75, 1])
"""The normalised reactivities at which a curve has its values. Beyond them it is flat."""
_FAILED = -0.3  # further below 0, the untreated control has failed, and the value says nothing
# Even a loosely folded RNA has a fifth of its bases paired. So that quantile is near 0 in a good
# profile, and one in which it is not lacks contrast, and is trusted less.
_QUIETEST, _BACKGROUNDS, _TRUSTS = 0.2, (0.1, 0.24), (1, 0.3)
_FULL_LENGTH, _SHORT_POWER = 150, 0.25  # a short profile shows its own scale less surely
_LEAST_AGREEMENT = 0.65
_FEWEST_COMPARED = 8  # paired bases, and unpaired ones

Floats = NDArray[np.float64]
type Profiles = str | Path | ArrayLike | Reactivities | Sequence[Reactivities]


class Curves(NamedTuple):
    """log g = scale · log ratio + offset. ``log_ratios`` are by reagent, letter and level."""

    log_ratios: dict[str, Floats]
    scale: float
    offset: float


class Probing:
    """The profiles of a batch, from a path, from numbers, or as they were read.

    ``reagent`` is for those that do not name theirs. Among those that do, it selects.
    """

    def __init__(self, source: Profiles, reagent: Reagent | None = None) -> None:
        profiles = _profiles_in(source)
        if reagent is not None:
            chosen = [replace(p, reagent=reagent) for p in profiles if p.reagent in (None, reagent)]
            if not chosen:
                Reactivities(np.zeros(0), reagent)  # refuses a name that is no reagent's
                raise StemfoldError(
                    f"{profiles[0].source} are {profiles[0].reagent}, not {reagent}"
                )
            profiles = chosen
        self.index = ReactivityIndex(profiles)

    def of(self, record: Record, alone: bool, needed: bool = True) -> list[Reactivities]:
        """A record's profiles that hold a signal, each with its sequence and its reagent."""
        found = self.index.find(record.name, record.sequence, alone)
        if needed and not found:
            names = list(dict.fromkeys(repr(profile.name) for profile in self.index.profiles))
            known = ", ".join(names[:3]) + ", ..." * (len(names) > 3)
            raise StemfoldError(f"no reactivities have its name or sequence; theirs are {known}")
        usable = [profile.with_reagent() for profile in found if (profile.values > 0).any()]
        if found and not usable:
            said = f"{record.name!r} has no reactivity above 0, so it is folded without them"
            warnings.warn(said, Notice, stacklevel=2)
        return usable


def factors_of(profiles: Sequence[Reactivities], curves: Curves | None = None) -> Factors | None:
    """The factors of one RNA's profiles. Replicates are averaged, and so are not counted twice."""
    if not profiles:
        return None
    logs = np.array([log_g(profile, curves or shipped()) for profile in profiles])
    measured = (~np.isnan(logs)).sum(0)
    return Factors.of_bases(np.nansum(logs, 0) / np.maximum(measured, 1))


def log_g(profile: Reactivities, curves: Curves) -> Floats:
    """Each base's log g by one profile; NaN where it says nothing."""
    values, letters = profile.normalised(), encode(profile.sequence)
    logs = np.full(len(values), np.nan)
    for letter in (BASES.index(base) for base in profile.probed):
        own = (letters == letter) & (values >= _FAILED)
        logs[own] = np.interp(values[own], LEVELS, curves.log_ratios[str(profile.reagent)][letter])
    counted = values[profile.informative]
    background = np.quantile(counted, _QUIETEST) if len(counted) >= _FEWEST_COMPARED else 0
    trust = np.interp(background, _BACKGROUNDS, _TRUSTS)
    trust *= min(len(values) / _FULL_LENGTH, 1) ** _SHORT_POWER
    return (curves.scale * logs + curves.offset) * trust


def agreement(profile: Reactivities, pairs: Pairs) -> float | None:
    """The chance that an unpaired base is more reactive than a paired one: the area under the ROC
    curve, which is 0.5 for noise. None if there are too few bases of either kind."""
    paired = np.zeros(len(profile.values), bool)
    paired[np.array(pairs, np.int64)] = True
    counted = profile.informative & (profile.normalised() >= _FAILED)
    low, high = (profile.values[counted & kind] for kind in (paired, ~paired))
    if min(len(low), len(high)) < _FEWEST_COMPARED:
        return None
    low.sort()
    below = low.searchsorted(high, "left") + low.searchsorted(high, "right")
    return float(below.mean() / 2 / len(low))


def contradicts(profile: Reactivities, pairs: Pairs) -> bool:
    """Whether a profile tells a structure's paired and unpaired bases apart no better than noise
    does, once the structure has been fitted to it."""
    found = agreement(profile, pairs)
    return found is not None and found < _LEAST_AGREEMENT


def say_if_contradicted(name: str, profiles: Sequence[Reactivities], pairs: Pairs) -> None:
    """Give a notice for each profile that does not bear the structure out."""
    for profile in profiles:
        if contradicts(profile, pairs):
            warnings.warn(
                f"{profile.source} contradict the structure of {name!r}: their agreement is "
                f"{agreement(profile, pairs):.2f}, where noise has 0.5. Are they this RNA's, and "
                "in register?",
                Notice,
                stacklevel=2,
            )


def _profiles_in(source: Profiles) -> list[Reactivities]:
    if isinstance(source, str | Path):
        return read_reactivities(source)
    listed = source if isinstance(source, list | tuple) else [source]
    profiles = [each for each in listed if isinstance(each, Reactivities)]
    if profiles and len(profiles) == len(listed):
        return profiles
    return [Reactivities.of(cast(ArrayLike, source))]


@cache
def shipped() -> Curves:
    """The curves that ``make reactivities`` wrote."""
    stored = Curves(**read_json(CURVES))
    return stored._replace(log_ratios={k: np.array(v) for k, v in stored.log_ratios.items()})
