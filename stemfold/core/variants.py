"""Variants of a sequence: substitutions, insertions and deletions, as biologists write them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stemfold.core.alphabet import BASES, normalise
from stemfold.core.records import Record
from stemfold.errors import StemfoldError

_B = "[ACGUTN]"
_PLACE = rf"(?P<left>{_B})?(?P<first>\d{{1,9}})(_(?P<right>{_B})?(?P<last>\d{{1,9}}))?"
_FORMS = [
    re.compile(rf"([nr]\.)?{form}", re.IGNORECASE)
    for form in (
        rf"(?P<left>{_B})(?P<first>\d{{1,9}})(?P<new>{_B})",
        rf"(?P<first>\d{{1,9}})(?P<left>{_B})>(?P<new>{_B})",
        rf"{_PLACE}del(?P<old>{_B}*)(ins(?P<new>{_B}+))?",
        rf"{_PLACE}(?P<inserted>ins)(?P<new>{_B}+)",
    )
]
_EXAMPLES = "G15A, 15G>A, G15del, 15_17del, 15_16insAU or 15_17delinsAA"


class Edit(NamedTuple):
    """The bases from ``first`` to before ``stop`` become ``new``. ``stated`` are the 0-based
    places and letters that the variant's name gives for the original."""

    first: int
    stop: int
    new: str
    stated: tuple[tuple[int, str], ...] = ()


@dataclass(frozen=True)
class Variant:
    """One or more edits, in order. Positions in ``name`` count from 1, in the original.

    >>> Variant.parse("G1A,4_5del").apply(Record("hairpin", "GGGAAACCC")).sequence
    'AGGACCC'
    """

    name: str
    edits: tuple[Edit, ...]

    @classmethod
    def parse(cls, text: str) -> Variant:
        """Read G15A, or one of HGVS's forms; several that are joined by commas are one variant."""
        words = re.split(r"\s*[,;+/]\s*", text.strip())
        edits = sorted(map(_edit, words))
        for a, b in pairwise(edits):
            if b.first < a.stop or a[:2] == b[:2]:
                raise StemfoldError(f"the changes in {text!r} overlap")
        return cls(",".join(words), tuple(edits))

    @property
    def is_point(self) -> bool:
        """Whether it only puts one base in the place of another."""
        return [(edit.stop - edit.first, len(edit.new)) for edit in self.edits] == [(1, 1)]

    def apply(self, record: Record) -> Record:
        """The variant's record. It is refused if the original lacks the bases that it names."""
        sequence, pieces, done = record.sequence, [], 0
        for edit in self.edits:
            if edit.stop > len(sequence):
                raise record.error(f"{self.name} lies beyond its {len(sequence):,} bases")
            for k, letter in edit.stated:
                if normalise(sequence[k]) != normalise(letter):
                    raise record.error(f"{self.name} does not fit: base {k + 1} is {sequence[k]}")
            pieces += [sequence[done : edit.first], edit.new]
            done = edit.stop
        if not (changed := "".join(pieces) + sequence[done:]):
            raise record.error(f"{self.name} leaves no base")
        return Record(f"{record.name} {self.name}", changed, None, record.origin)

    def origins(self, length: int) -> NDArray[np.int64]:
        """For each base of the variant, its place in an original of this length; -1 if inserted.

        >>> Variant.parse("A2G,3_4insCC,5del").origins(6).tolist()
        [0, 1, 2, -1, -1, 3, 5]
        """
        pieces, done = [], 0
        for first, stop, new, _ in self.edits:
            kept = min(stop - first, len(new))
            pieces += [np.arange(done, first + kept), np.full(len(new) - kept, -1)]
            done = stop
        return np.concatenate([*pieces, np.arange(done, length)])


def substitutions(sequence: str) -> Iterator[Variant]:
    """Every change of one base to another. A sequence that is written with T keeps to T.

    >>> [variant.name for variant in substitutions("G")]
    ['G1A', 'G1C', 'G1U']
    """
    letters = sequence.upper()
    bases = BASES.replace("U", "T") if "T" in letters and "U" not in letters else BASES
    for k, old in enumerate(letters):
        for new in bases:
            if normalise(new) != normalise(old):
                yield Variant(f"{old}{k + 1}{new}", (Edit(k, k + 1, new),))


def _edit(word: str) -> Edit:
    found = next(filter(None, (form.fullmatch(word) for form in _FORMS)), None)
    if found is None:
        raise StemfoldError(f"{word[:40]!r} is no variant: write it like {_EXAMPLES}")
    said = {key: value.upper() for key, value in found.groupdict().items() if value}
    first, last = int(said["first"]) - 1, int(said.get("last", said["first"])) - 1
    old, new = said.get("old", ""), said.get("new", "")
    stated = [(k, said[end]) for k, end in ((first, "left"), (last, "right")) if end in said]
    if "inserted" in said and (first >= 0 or not stated):
        if "last" in said and last != first + 1:
            raise StemfoldError(f"in {word}, an insertion lies between neighbours, as in 15_16insA")
        return Edit(first + 1, first + 1, new, tuple(stated[:1]))
    if not 0 <= first <= last:
        raise StemfoldError(f"in {word}, positions must count from 1 and rise")
    if old and len(old) != last - first + 1:
        raise StemfoldError(f"in {word}, {old} is not as long as the range: write it like 15_17del")
    return Edit(first, last + 1, new, (*stated, *enumerate(old, first)))
