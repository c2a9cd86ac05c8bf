"""A user's numbers for each base, checked and turned into colours."""

import math

import numpy as np
from numpy.typing import ArrayLike

from stemfold.core.reactivities import Reactivities, ReactivityIndex
from stemfold.core.records import Record
from stemfold.drawing.colours import Colouring, by_reactivity, by_value
from stemfold.drawing.scene import printable
from stemfold.errors import StemfoldError

_NORMAL_RANGE = 0.4, 2.5  # of the 90th percentile, in a profile that has been normalised


def profile_of(record: Record, index: ReactivityIndex, alone: bool) -> Reactivities:
    """A record's one profile in a file. ``alone`` is as for ``ReactivityIndex.find``."""
    try:
        found = index.find(record.name, record.sequence, alone)
    except StemfoldError as error:
        raise record.error(error) from None
    source = index.profiles[0].origin
    if not found:
        raise record.error(f"nothing in {source} has its name or its sequence")
    if len(found) > 1:
        hint = "choose a --reagent" if len({p.reagent for p in found}) > 1 else "give just one"
        raise record.error(
            f"{source} has {len(found)} profiles of it, and a picture shows one: {hint}"
        )
    return found[0]


def of_reactivities(given: Reactivities | ArrayLike, sequence: str, label: str | None) -> Colouring:
    """A profile that is on the usual scale is shown as it stands. Any other is normalised."""
    profile = (given if isinstance(given, Reactivities) else Reactivities.of(given)).for_sequence(
        sequence
    )
    counted = profile.informative
    if not counted.any():
        raise StemfoldError("all of its reactivities are missing")
    caption = f"{(profile.reagent or '').upper()} reactivity".strip()
    values = profile.values
    if not _NORMAL_RANGE[0] <= np.percentile(values[counted], 90) <= _NORMAL_RANGE[1]:
        values, caption = profile.normalised(), f"normalised {caption}"
    values = np.where(counted, values, np.nan)
    return by_reactivity(values, caption if label is None else printable(label))


def of_values(
    given: ArrayLike, length: int, label: str | None, limits: tuple[float, float] | None
) -> Colouring:
    """Any numbers, on a scale of their own."""
    try:
        values = np.array(given, np.float64)
    except TypeError, ValueError:
        raise StemfoldError("the values must be numbers, one for each base") from None
    if values.shape != (length,):
        raise StemfoldError(f"there are {values.size:,} values for its {length:,} bases")
    values[np.isinf(values)] = np.nan
    if np.isnan(values).all():
        raise StemfoldError("all of its values are missing")
    if limits is not None and not -math.inf < limits[0] < limits[1] < math.inf:
        raise StemfoldError("the limits must be a lower number and then a higher one")
    return by_value(values, "value" if label is None else printable(label), limits)
