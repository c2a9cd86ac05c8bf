"""Records and alignments from Python's strings and Biopython's objects."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from stemfold.core.alignment import Alignment
from stemfold.core.records import Record
from stemfold.errors import StemfoldError
from stemfold.formats.letters import bases_of, check_not_placeholder

if TYPE_CHECKING:
    from Bio.Seq import Seq
    from Bio.SeqRecord import SeqRecord

type SequenceLike = str | Record | Seq | SeqRecord


def as_record(rna: SequenceLike) -> Record:
    """A record as it is, and any other sequence as a record.

    >>> as_record("5'-GGG AAA CCC-3'").sequence
    'GGGAAACCC'
    """
    if isinstance(rna, Record):
        return rna
    name, text = _name_and_text(rna, "sequence")
    check_not_placeholder(text)
    if text.lstrip().startswith(">"):
        raise StemfoldError("this is FASTA, and not a sequence: drop its '>' line, or read a file")
    return Record(name, bases_of(text))


def as_alignment(rows: Alignment | Iterable[SequenceLike]) -> Alignment:
    """An alignment as it is, or one of rows with gaps. Nameless rows are numbered from 1."""
    if isinstance(rows, Alignment):
        return rows
    check_several(rows, "an alignment or a list of rows")
    named = [_name_and_text(row, str(number)) for number, row in enumerate(rows, 1)]
    return Alignment("consensus", tuple(n for n, _ in named), tuple(text for _, text in named))


def check_several(items: object, wanted: str) -> None:
    """Refuse one sequence where several are due, or its letters would be taken one by one."""
    if not isinstance(items, Iterable) or hasattr(items, "upper"):
        kind = "string" if isinstance(items, str) else type(items).__name__
        raise StemfoldError(f"expected {wanted}, not one {kind}")


def _name_and_text(rna: Any, nameless: str) -> tuple[str, str]:
    if isinstance(rna, str):
        return nameless, rna
    if isinstance(rna, Record):
        return rna.name, rna.sequence
    from Bio.Seq import MutableSeq, Seq  # slow to import, so only for those who use it
    from Bio.SeqRecord import SeqRecord

    name = nameless
    if isinstance(rna, SeqRecord):
        if rna.id not in (None, "<unknown id>"):
            titled = rna.description.split()[:1] == [rna.id]  # as a FASTA header is
            name = rna.description if titled else str(rna.id)
        rna = rna.seq
    if not isinstance(rna, Seq | MutableSeq):
        raise StemfoldError(f"expected a sequence, and got {type(rna).__name__} {rna!r:.40}")
    if not rna.defined:
        raise StemfoldError(f"the letters of {name!r} are not known")
    return name, str(rna)
