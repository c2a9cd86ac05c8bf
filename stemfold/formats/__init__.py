"""Records from files, whose format is told by content, and records as text."""

import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Literal

from stemfold.core.alignment import Alignment
from stemfold.core.probabilities import PairProbabilities
from stemfold.core.records import Record
from stemfold.errors import StemfoldError
from stemfold.formats import columns, detection, dotbracket, jsonl, posteriors, unread
from stemfold.formats.scanning import Choose, Reader, scan_one, scan_path
from stemfold.formats.sources import Line, TextFile

OutputFormat = Literal["dbn", "ct", "bpseq", "json"]

_WRITERS: dict[str, Callable[[Record], str]] = {
    "dbn": dotbracket.render,
    "ct": columns.render_ct,
    "bpseq": columns.render_bpseq,
    "json": jsonl.render,
}


def read(path: str | Path) -> list[Record]:
    """Every record of a file, folder or archive; the first bad one raises."""
    return [checked(item) for item in scan(path)]


def read_alignments(path: str | Path) -> list[Alignment]:
    """Every alignment of a file, folder or archive; the first bad one raises."""
    return [checked(item) for item in scan_alignments(path)]


def read_structures_or_alignments(path: str | Path) -> list[Record | Alignment]:
    """As ``read``, but a Stockholm alignment with ``SS_cons`` stays one ``Alignment``."""
    return [checked(item) for item in scan_path(path, detection.for_structures_or_alignments)]


def read_posteriors(path: str | Path) -> list[tuple[Record, PairProbabilities]]:
    """The sequences and probabilities that ``--posteriors`` wrote."""
    reader = Reader(posteriors.blocks, posteriors.parse, sys.maxsize)
    return [checked(item) for item in scan_path(path, _always(reader))]


def checked[Item](item: Item | StemfoldError) -> Item:
    """An item of a scan as it is, or raised."""
    if isinstance(item, StemfoldError):
        raise item
    return item


def scan(path: str | Path, *, constraints: bool = False) -> Iterator[Record | StemfoldError]:
    """Stream the records at ``path`` (``-`` is standard input), with an error for each bad one.

    With ``constraints``, the input is FASTA with a constraint line under each sequence.
    """
    reader = Reader(dotbracket.blocks, dotbracket.parse_constrained)
    return scan_path(path, _always(reader) if constraints else detection.for_records)


def scan_alignments(path: str | Path) -> Iterator[Alignment | StemfoldError]:
    """Stream the alignments at ``path``, with an error for each bad one."""
    return scan_path(path, detection.for_alignments)


def scan_file(file: TextFile) -> Iterator[Record | StemfoldError]:
    """Stream one file's records, with an error for each bad one."""
    return scan_one(file, detection.for_records)


def _always[Item](reader: Reader[Item]) -> Choose[Item]:
    def choose(head: list[Line], file: TextFile) -> Reader[Item]:
        unread.refuse(head, file)
        return reader

    return choose


def render(record: Record, format: OutputFormat = "dbn") -> str:
    """One record as text.

    >>> print(render(Record("hairpin", "GGGAAACCC", ((0, 8), (1, 7)))), end="")
    >hairpin
    GGGAAACCC
    ((.....))
    """
    if format not in _WRITERS:
        raise StemfoldError(f"no format is called {format!r}: choose {', '.join(_WRITERS)}")
    return _WRITERS[format](record)
