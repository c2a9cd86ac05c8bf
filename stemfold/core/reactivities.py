"""Chemical probing data as they were measured, and which RNA each profile belongs to."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from stemfold.core.alphabet import BASES, UNKNOWN, encode, normalise
from stemfold.errors import StemfoldError

Reagent = Literal["shape", "dms"]
"""SHAPE reagents (1M7, NMIA, NAI, 2A3) act on all four bases; DMS mainly on A and C."""

_FEWEST_TO_TELL = 8  # values at A and C, and at G and U
_DMS_UP_TO, _SHAPE_FROM = 0.45, 0.7  # how G and U react, as a share of A and C
_MISSING_UP_TO = -500  # RNAstructure's rule; most programs write -999


@dataclass(frozen=True, eq=False)
class Reactivities:
    """One RNA's profile: a value for each base, not normalised.

    Parameters
    ----------
    values
        NaN where there is no value; shape (L,).
    reagent
        None if the source does not say.
    name, sequence
        What the source says of the RNA, or nothing. An N stands for any base.
    origin
        The file, for messages.
    open_ended
        The source lists only the bases that have a value, so the RNA may be longer.
    """

    values: NDArray[np.float64]
    reagent: Reagent | None = None
    name: str = ""
    sequence: str = ""
    origin: str = ""
    open_ended: bool = False

    def __post_init__(self) -> None:
        if self.reagent not in (None, *get_args(Reagent)):
            raise StemfoldError(f"no reagent is called {self.reagent!r}: choose shape or dms")

    @classmethod
    def of(cls, values: ArrayLike, reagent: Reagent | None = None) -> Reactivities:
        """A profile from numbers. None, NaN and -999 are missing values.

        >>> Reactivities.of([0.5, None, -999]).values.tolist()
        [0.5, nan, nan]
        """
        try:
            numbers = np.array(values, np.float64)
        except TypeError, ValueError:
            raise StemfoldError("reactivities must be numbers, one for each base") from None
        if numbers.ndim != 1:
            raise StemfoldError("reactivities must be one row of numbers, one for each base")
        numbers[np.isinf(numbers) | (numbers <= _MISSING_UP_TO)] = np.nan
        return cls(numbers, reagent)

    @property
    def source(self) -> str:
        """What messages call the profile."""
        return f"the reactivities in {self.origin}" if self.origin else "the reactivities"

    @property
    def probed(self) -> str:
        """The letters whose values count."""
        return "AC" if self.reagent == "dms" else BASES

    @property
    def informative(self) -> NDArray[np.bool_]:
        """Which bases have a value that counts; shape (L,)."""
        known = ~np.isnan(self.values)
        return known & self._at("AC") if self.reagent == "dms" and self.sequence else known

    def normalised(self) -> NDArray[np.float64]:
        """The values over the 90th percentile of those that count, so that units do not matter.

        >>> Reactivities.of([0, 5, None, 20, 20]).normalised().tolist()
        [0.0, 0.25, nan, 1.0, 1.0]
        """
        values = self.values[self.informative]
        if not (values > 0).any():
            return self.values
        usual = np.percentile(values, 90, method="higher")
        return self.values / (usual if usual > 0 else np.median(values[values > 0]))

    def with_reagent(self) -> Reactivities:
        """A profile of a known sequence, with its reagent. If its source names none, it is DMS
        where G and U hardly react, and SHAPE where they do or the file's ending says so."""
        if self.reagent is not None:
            return self
        values = np.clip(self.normalised(), 0, 1)
        ac, gu = (values[self._at(letters) & ~np.isnan(values)] for letters in ("AC", "GU"))
        enough = min(len(ac), len(gu)) >= _FEWEST_TO_TELL
        if self._at("GU").any() and not gu.any():
            return replace(self, reagent="dms")
        if enough and gu.mean() < _DMS_UP_TO * ac.mean():
            return replace(self, reagent="dms")
        named = self.origin.lower().removesuffix(".gz").endswith((".shape", ".map"))
        if named or (enough and gu.mean() > _SHAPE_FROM * ac.mean()):
            return replace(self, reagent="shape")
        raise StemfoldError(f"{self.source} do not show their reagent: give --reagent shape or dms")

    def _at(self, letters: str) -> NDArray[np.bool_]:
        return np.isin(encode(self.sequence), encode(letters))

    def for_sequence(self, sequence: str) -> Reactivities:
        """The profile with one value for each base; refused if it is another RNA's."""
        lacking = len(sequence) - len(self.values)
        if lacking < 0 or (lacking and not self.open_ended):
            raise StemfoldError(
                f"{self.source} are for {len(self.values):,} bases, and the sequence has "
                f"{len(sequence):,}"
            )
        theirs, ours = encode(self.sequence), encode(sequence)[: len(self.sequence)]
        if len(wrong := np.flatnonzero((theirs != ours) & (np.maximum(theirs, ours) < UNKNOWN))):
            k = wrong[0]
            raise StemfoldError(
                f"{self.source} are for another sequence: base {k + 1} is {self.sequence[k]} there "
                f"and {sequence[k]} here"
            )
        values = np.append(self.values, np.full(lacking, np.nan))
        return replace(self, values=values, sequence=sequence, open_ended=False)


class ReactivityIndex:
    """Finds the profiles of each RNA of a batch. An RNA may have several, as of two reagents."""

    def __init__(self, profiles: Iterable[Reactivities]) -> None:
        self.profiles = list(profiles)
        self._by_name, self._by_sequence = defaultdict(list), defaultdict(list)
        for profile in self.profiles:
            self._by_name[profile.name].append(profile)
            self._by_sequence[normalise(profile.sequence)].append(profile)

    def find(self, name: str, sequence: str, alone: bool = False) -> list[Reactivities]:
        """An RNA's profiles, fitted to its sequence; none if it has none.

        They are those of its name, else of its name's first word, else of its sequence. If it is
        ``alone`` in its batch and the profiles all bear one name, that name does not matter.
        """
        found = (
            self._by_name.get(name)
            or self._by_name.get(name.partition(" ")[0])
            or self._by_sequence.get(normalise(sequence))
            or (self.profiles if alone and len(self._by_name) == 1 else [])
        )
        same = [p for p in found if normalise(p.sequence) == normalise(sequence)]
        if same:  # an RDAT file gives the mutants of an RNA its name too
            found = same + [p for p in found if not p.sequence]
        return [profile.for_sequence(sequence) for profile in found]
