"""Which reader a file needs, told from its first lines."""

import re
import warnings
from functools import partial
from typing import Any

from stemfold.core.alignment import Alignment
from stemfold.core.records import Record
from stemfold.errors import FormatError, Notice
from stemfold.formats import (
    alignments,
    columns,
    coordinates,
    databases,
    dotbracket,
    jsonl,
    lists,
    pairlist,
    programs,
    stockholm,
    tables,
    unread,
)
from stemfold.formats.layouts import layout_of
from stemfold.formats.letters import BASES
from stemfold.formats.scanning import Reader
from stemfold.formats.sources import LARGEST, Line, TextFile

_SYMBOLS = re.compile(r"[-_.(\[{<][-_.()\[\]{}<>A-Za-z]*(\s|$)")
_BEGINS_SEQUENCE = re.compile(r"[\W\d_]*(?:[ACGUTNacgutnrm*_.-]{4}|[ACGU]{2})")
_MOST_FAULTS = 3


def for_records(head: list[Line], file: TextFile) -> Reader[Record]:
    """The reader of a file's sequences or structures."""
    texts = [line.text for line in head]
    body = [text for text in texts if not text.startswith(("#", ";"))]
    first = body[0] if body else ""
    unread.refuse(head, file)
    if stockholm.HEADER.match(texts[0]):
        return Reader(alignments.blocks, stockholm.parse_records, LARGEST)
    if aligned := alignments.format_of(texts):
        return Reader(aligned.blocks, partial(alignments.parse_rows, aligned.read), LARGEST)
    if jsonl.DOCUMENT.match("".join(f"{text}\n" for text in body[:2])):
        return Reader(jsonl.whole, jsonl.parse_document, LARGEST)
    if first.startswith("{"):
        return Reader(jsonl.blocks, jsonl.parse)
    if coordinates.is_mmcif(body) or coordinates.is_pdb(body):
        return Reader(coordinates.blocks, coordinates.parse, coordinates.LARGEST)
    if first.startswith("@") and any(text[0] == "+" for text in body):
        return Reader(databases.fastq_blocks, databases.parse_fastq)
    if databases.has_entries(body):
        return Reader(databases.entry_blocks, databases.parse_entry)
    if any(map(columns.CT_ROW.fullmatch, body)):
        return Reader(columns.ct_blocks, columns.parse_ct)
    if any(map(columns.BPSEQ_ROW.fullmatch, body)):
        return Reader(columns.bpseq_blocks, columns.parse_bpseq)
    if programs.is_seq(texts):
        return Reader(programs.seq_blocks, programs.parse_seq)
    if any(map(programs.TRNASCAN_HEADER.match, body)):
        return Reader(programs.trnascan_blocks, programs.parse_trnascan)
    if pairlist.HEADER.fullmatch(first):
        return Reader(pairlist.blocks, pairlist.parse)
    if texts[0].startswith("#Name:") and any(text.startswith("#Length:") for text in texts):
        return Reader(programs.st_blocks, programs.parse_st)
    return _for_plain_text(head, body, file)


def for_alignments(head: list[Line], file: TextFile) -> Reader[Alignment]:
    """The reader of a file's alignments."""
    unread.refuse(head, file)
    aligned = alignments.format_of([line.text for line in head]) or alignments.FASTA
    return Reader(aligned.blocks, partial(alignments.parse, aligned.read), LARGEST)


def for_structures_or_alignments(head: list[Line], file: TextFile) -> Reader[Any]:
    """As ``for_records``, but a Stockholm alignment with ``SS_cons`` stays whole."""
    if stockholm.HEADER.match(head[0].text):
        return Reader(alignments.blocks, stockholm.parse_structures, LARGEST)
    return for_records(head, file)


def _for_plain_text(head: list[Line], body: list[str], file: TextFile) -> Reader[Record]:
    """FASTA and a headed table show what they are. Any other layout must prove itself."""
    fasta = Reader(dotbracket.blocks, dotbracket.parse)
    if body and body[0][0] == ">":
        return fasta
    reader, layout = None, layout_of(head, file)
    if layout is not None:
        reader = Reader(partial(tables.blocks, layout), partial(tables.parse, layout))
        if layout.headings:
            return reader
        if len(head) > 1 and lists.is_counted(head):  # a tab parts the positions from the bases
            reader = None
    elif not body:
        return fasta
    if any(map(_is_nameless_structure, body, body[1:], strict=False)) or _has_late_header(body):
        return fasta
    listing = None if reader else lists.listing_of(head)
    if listing:
        reader = Reader(partial(lists.blocks, listing), partial(lists.parse, listing))
    if reader is None:
        raise unread.unknown(head[0], file)
    _check_fit(reader, head, file)
    for title in listing.titles if listing else ():
        message = f"{file.place(title)}: {title.text[:40]!r} is taken as a title"
        warnings.warn(message, Notice, stacklevel=2)
    return reader


def _is_nameless_structure(above: str, text: str) -> bool:
    is_drawn = _SYMBOLS.match(text) and dotbracket.is_structure(text) and not BASES.search(text)
    return bool(is_drawn and _BEGINS_SEQUENCE.match(above))


def _has_late_header(body: list[str]) -> bool:
    """Whether FASTA follows a title, or a first sequence that has lost its name."""
    first = next((k for k, text in enumerate(body[:-1]) if text[0] == ">"), None)
    if first is None or not _BEGINS_SEQUENCE.match(body[first + 1]):
        return False
    return sum(not _BEGINS_SEQUENCE.match(text) for text in body[:first]) <= _MOST_FAULTS


def _check_fit(reader: Reader[Record], head: list[Line], file: TextFile) -> None:
    """Few of the first lines may fail, or else no more than a quarter."""
    blocks, faults = list(reader.blocks(head)), []
    for block in blocks:
        try:
            list(reader.parse(block, file))
        except FormatError as error:
            faults.append(error)
    if len(faults) > max(_MOST_FAULTS, len(blocks) / 4):
        raise unread.unknown(head[0], file, faults)
