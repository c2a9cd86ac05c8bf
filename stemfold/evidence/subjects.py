"""From the user's RNAs and evidence to the molecules that a model folds."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice
from typing import Any

from stemfold._runtime.parallel import map_in_order
from stemfold.core.alignment import GAP, Alignment
from stemfold.core.alphabet import check_not_protein
from stemfold.core.constraints import Constraint, ConstraintStyle
from stemfold.core.molecule import Molecule
from stemfold.core.reactivities import Reactivities
from stemfold.core.records import Record
from stemfold.errors import Notice, StemfoldError
from stemfold.evidence.probing import Probing, factors_of
from stemfold.formats.objects import SequenceLike, as_record, check_several
from stemfold.models import Model

AUTO_SPAN = 600
_AUTO_CELLS = 35_000_000  # length times span, which keeps the longest RNA under 2 GB

type Foldable = SequenceLike | Alignment
Batch = Iterable[Foldable | StemfoldError]


@dataclass(frozen=True)
class Subject:
    """One RNA as the user gave it, and as the model sees it. ``profiles`` are in its factors.

    For an ``alignment``, the record is its consensus sequence.
    """

    record: Record
    molecule: Molecule
    profiles: Sequence[Reactivities] = ()
    alignment: Alignment | None = None

    def __len__(self) -> int:
        return len(self.record)

    def sequence_alone(self) -> Molecule:
        """The molecule, for a question that cannot be put to an alignment."""
        if self.alignment is not None:
            raise StemfoldError("this needs a sequence, and not an alignment")
        return self.molecule


@dataclass(frozen=True)
class Preparation:
    """All that acts inside a model, for any RNA of a batch."""

    model: Model
    max_span: int | None = None
    constraint_style: ConstraintStyle | None = None
    probing: Probing | None = None
    homologs: bool = False

    def __post_init__(self) -> None:
        if self.max_span is not None:
            if self.max_span < 1:
                raise StemfoldError(f"the maximum span must be 1 or more, not {self.max_span}")
            self.model.require("span")
        if self.probing is not None or self.homologs:
            self.model.require("factors")

    def span(self, name: str, length: int) -> int | None:
        """The largest j - i for an RNA: the user's, or one that keeps a long RNA affordable."""
        self.model.check_length(length)
        if self.max_span is None and length > (self.model.full_span_up_to or length):
            span = min(AUTO_SPAN, _AUTO_CELLS // length)
            warnings.warn(
                f"{name!r} has {length:,} nt, so its pairs span at most {span}; "
                "--max-dist sets another limit",
                Notice,
                stacklevel=2,
            )
            return span
        return self.max_span

    def bare(self, rna: Foldable | StemfoldError) -> Record | None:
        """An RNA's record if it is sound, and a model needs nothing but its sequence."""
        if self.max_span or self.probing or self.homologs or not isinstance(rna, Record | str):
            return None
        try:
            record = as_record(rna)
            check_not_protein(record.sequence)
        except StemfoldError:
            return None
        short = len(record.sequence) <= (self.model.full_span_up_to or self.model.max_length)
        return record if short and record.constraint is None else None

    def one(self, rna: Foldable, constraint: str | None = None) -> Subject:
        """An RNA that stands alone. ``constraint`` takes the place of its record's own."""
        if self.homologs:
            raise StemfoldError("homologs are folded together: give two or more sequences")
        return self._subject(rna, constraint, alone=True)

    def each[Result](
        self, ask: Callable[[Subject], Iterable[Result]], rnas: Batch, jobs: int | None
    ) -> Iterator[Result | StemfoldError]:
        """What ``ask`` gives for each RNA, in order, with an error in place of each failure."""
        return each_of(partial(ask_about, ask), self.all(rnas, jobs), jobs)

    def all(self, rnas: Batch, jobs: int | None) -> Iterator[Subject | StemfoldError]:
        """The RNAs of a batch. Only homologs are all read before the first is given."""
        check_several(rnas, "a list of sequences, or what scan gives")
        rest = iter(rnas)
        head = list(islice(rest, 2 if self.probing else 0))
        subjects = each_of(
            lambda rna: [self._subject(rna, None, len(head) == 1)], chain(head, rest), 1
        )
        return self._together(list(subjects), jobs) if self.homologs else subjects

    def _subject(self, rna: Foldable, line: str | None, alone: bool) -> Subject:
        if isinstance(rna, Alignment):
            return self._aligned(rna, line)
        record = as_record(rna)
        line = record.constraint if line is None else line
        try:
            check_not_protein(record.sequence)
            constraint = None if line is None else Constraint.parse(line, self.constraint_style)
            max_span = self.span(record.name, len(record))
            profiles = self.probing.of(record, alone, not self.homologs) if self.probing else []
        except StemfoldError as error:
            raise record.error(error) from None
        automatic, factors = max_span != self.max_span, factors_of(profiles)
        molecule = Molecule(record.sequence, constraint, max_span, automatic, factors)
        return Subject(record, molecule, profiles)

    def _aligned(self, alignment: Alignment, line: str | None) -> Subject:
        record = Record(alignment.name, alignment.consensus_sequence(), None, alignment.origin)
        try:
            if line is not None or self.probing or self.homologs:
                raise StemfoldError("a consensus takes no constraint, reactivities or homologs")
            longest = max(len(row.replace(GAP, "")) for row in alignment.rows)
            molecule = Molecule(record.sequence, max_span=self.span(record.name, longest))
        except StemfoldError as error:
            raise record.error(error) from None
        return Subject(record, molecule, alignment=alignment)

    def _together(
        self, batch: list[Subject | StemfoldError], jobs: int | None
    ) -> Iterator[Subject | StemfoldError]:
        from stemfold.evidence import homologs  # numba is slow to import

        def alone(subject: Subject) -> list[homologs.Member]:
            return [homologs.member_of(self.model, subject.molecule)]

        if len(batch) == 1 and isinstance(batch[0], Subject):
            self.one(batch[0].record)
        subjects = [each for each in batch if isinstance(each, Subject)]
        if self.probing and subjects and not any(subject.profiles for subject in subjects):
            raise StemfoldError("none of the homologs has reactivities under its name or sequence")
        members = list(each_of(partial(ask_about, alone), batch, jobs))
        sound = [each for each in members if isinstance(each, homologs.Member)]
        informed = homologs.informed(self.model, sound, jobs)
        for subject, member in zip(batch, members, strict=True):
            if isinstance(member, StemfoldError):
                yield member
            elif isinstance(subject, Subject):
                if (molecule := next(informed)) is None:
                    said = f"{subject.record.name!r} has no relative here, so it is folded alone"
                    warnings.warn(said, Notice, stacklevel=2)
                yield replace(subject, molecule=molecule or subject.molecule)


def ask_about[Result](ask: Callable[[Subject], Result], subject: Subject) -> Result:
    """What ``ask`` gives, or its error with the record's name and place."""
    try:
        return ask(subject)
    except StemfoldError as error:
        raise subject.record.error(error) from None


def each_of[Result](
    function: Callable[[Any], Iterable[Result]], items: Iterable[Any], jobs: int | None
) -> Iterator[Result | StemfoldError]:
    """Each item's results in order, or its error. An item that is an error is passed on."""

    def attempt(item: Any) -> Iterable[Result | StemfoldError]:
        try:
            return [item] if isinstance(item, StemfoldError) else function(item)
        except StemfoldError as error:
            return [error]

    return (each for results in map_in_order(attempt, items, jobs) for each in results)
