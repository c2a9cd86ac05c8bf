"""A named sequence, with its pairs where they are known."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field

from stemfold.core.alphabet import check_letters, normalise
from stemfold.core.structure import Pairs, Structure, pair_list
from stemfold.errors import StemfoldError


@dataclass(frozen=True)
class Record:
    """One RNA, in the user's own letters.

    ``pairs`` is a plain 0-based pair list, in which a base may have several partners, or None
    for a bare sequence. ``origin`` is the file and line, for messages. ``marked_knots`` are
    the pairs that bpRNA calls pseudoknotted: between helices of one size, that is a choice.
    ``constraint`` is the constraint line that came with the sequence, as it was written.
    Line breaks in ``name`` become spaces, so that it cannot pass for further records in a file.
    """

    name: str
    sequence: str
    pairs: Pairs | None = None
    origin: str = field(default="", compare=False)
    marked_knots: Pairs | None = field(default=None, compare=False, repr=False)
    constraint: str | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        if not isinstance(self.sequence, str):
            raise StemfoldError(f"a sequence must be a string, not {type(self.sequence).__name__}")
        if not (isinstance(self.name, str) and self.name.isprintable()):
            object.__setattr__(self, "name", " ".join(str(self.name).splitlines()))
        if not self.sequence:
            raise StemfoldError("the sequence is empty")
        check_letters(self.sequence)
        if self.pairs is not None:
            object.__setattr__(self, "pairs", pair_list(len(self), self.pairs))

    def __len__(self) -> int:
        return len(self.sequence)

    def predicted(self, pairs: Pairs) -> Record:
        """Its name, sequence and origin with a decoder's pairs, which need no checking."""
        record = object.__new__(Record)
        vars(record).update(vars(self), pairs=pairs, marked_knots=None, constraint=None)
        return record

    @property
    def digest(self) -> int:
        """64 bits that stand for the sequence, whatever its letter case, and U or T."""
        return int.from_bytes(hashlib.sha256(normalise(self.sequence).encode()).digest()[:8])

    @property
    def known_pairs(self) -> Pairs:
        """The pairs of a record that must have some label, be it empty."""
        if self.pairs is None:
            raise self.error("it is a sequence with no structure")
        return self.pairs

    @property
    def has_multiplets(self) -> bool:
        """Whether some base has several partners, so that the pairs are no ``Structure``."""
        pairs = self.known_pairs
        return len({base for pair in pairs for base in pair}) < 2 * len(pairs)

    @property
    def structure(self) -> Structure:
        """The pairs of a record that must have one partner a base."""
        pairs = self.known_pairs
        try:
            return Structure(len(self), pairs)
        except StemfoldError as error:
            raise self.error(f"{error}, which only json can hold") from None

    @property
    def pseudoknot_pairs(self) -> Pairs:
        """The pairs that the source marks as pseudoknotted, else the structure's own."""
        if self.marked_knots is None:
            return self.structure.pseudoknot_pairs()
        return self.marked_knots

    def error(self, cause: object) -> StemfoldError:
        """An error that says which record it is about."""
        place = f"{self.origin}: " if self.origin else ""
        return StemfoldError(f"{place}record {self.name!r}: {cause}")


def within(records: Iterable[Record], shortest: int, longest: int | None) -> list[Record]:
    """The records of a length interval, both ends included."""
    return [r for r in records if shortest <= len(r) and (longest is None or len(r) <= longest)]


def fingerprint(records: Iterable[Record]) -> str:
    """A digest of sequences and pairs that ignores names, order, letter case and file format."""
    lines = sorted(
        " ".join([normalise(record.sequence), *(f"{i}-{j}" for i, j in record.known_pairs)])
        for record in records
    )
    return hashlib.sha256("\n".join(lines).encode()).hexdigest()[:32]
