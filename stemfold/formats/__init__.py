"""Records from files, whose format is told by content, and records as text."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Literal, NamedTuple

from stemfold.errors import StemfoldError
from stemfold.formats import columns, dotbracket, jsonl, pairlist
from stemfold.formats.sources import Line, TextFile, text_files
from stemfold.records import Record

OutputFormat = Literal["dbn", "ct", "bpseq", "json"]

_WRITERS: dict[str, Callable[[Record], str]] = {
    "dbn": dotbracket.render,
    "ct": columns.render_ct,
    "bpseq": columns.render_bpseq,
    "json": jsonl.render,
}
_LINES_TO_TELL_BY = 50


class _Reader(NamedTuple):
    """Lines are cut into blocks before any is parsed, so that a bad record spoils no other."""

    blocks: Callable[[Iterable[Line]], Iterator[list[Line]]]
    parse: Callable[[list[Line], TextFile], Iterator[Record]]


def read(path: str | Path) -> list[Record]:
    """Every record of a file, folder or archive; the first bad one raises."""
    return [checked(item) for item in scan(path)]


def checked(item: Record | StemfoldError) -> Record:
    """An item of ``scan`` as a record, or raised."""
    if isinstance(item, StemfoldError):
        raise item
    return item


def scan(path: str | Path) -> Iterator[Record | StemfoldError]:
    """Stream the records at ``path`` (``-`` is standard input), with an error for each bad one."""
    try:
        with text_files(path) as files:
            if not files:
                raise StemfoldError(f"{path}: there are no files in it")
            for file in pairlist.without_sequence_folders(files):
                yield from scan_file(file)
    except StemfoldError as error:
        yield error


def scan_file(file: TextFile) -> Iterator[Record | StemfoldError]:
    """Stream one file's records, with an error for each bad one."""
    try:
        lines = file.lines()
        head = list(islice(lines, _LINES_TO_TELL_BY))
        reader = _reader(head, file)
        empty = True
        for block in reader.blocks(chain(head, lines)):
            empty = False
            try:
                yield from reader.parse(block, file)
            except StemfoldError as error:
                yield error
        if empty:
            raise StemfoldError(f"{file.label}: there are no records in it")
    except StemfoldError as error:
        yield error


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


def _reader(head: list[Line], file: TextFile) -> _Reader:
    texts = [line.text for line in head]
    body = [text for text in texts if not text.startswith(("#", ";"))]
    if any("\0" in text for text in texts):
        raise file.error(head[0], "this is not UTF-8 text: save it as plain text in UTF-8")
    if texts and texts[0].startswith(("# STOCKHOLM", "CLUSTAL")):
        raise file.error(head[0], "this is an alignment, and single sequences are needed")
    if body and body[0].startswith("{"):
        return _Reader(jsonl.blocks, jsonl.parse)
    if any(map(columns.CT_ROW.fullmatch, body)):
        return _Reader(columns.ct_blocks, columns.parse_ct)
    if any(map(columns.BPSEQ_ROW.fullmatch, body)):
        return _Reader(columns.bpseq_blocks, columns.parse_bpseq)
    if body and pairlist.HEADER.fullmatch(body[0]):
        return _Reader(pairlist.blocks, pairlist.parse)
    if texts and texts[0].startswith("#Name:") and any(t.startswith("#Length:") for t in texts):
        return _Reader(dotbracket.st_blocks, dotbracket.parse_st)
    return _Reader(dotbracket.blocks, dotbracket.parse)
