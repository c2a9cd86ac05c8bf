"""From files to a stream of items, with an error in place of each bad one."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

from stemfold.errors import FormatError, Notice, StemfoldError
from stemfold.formats import pairlist
from stemfold.formats.sources import Line, TextFile, text_files

_LINES_TO_TELL_BY, _TELLING = 50, 100_000  # and the characters of each


class UnknownFormat(FormatError):
    """A whole file is in no format that is read."""


@dataclass(frozen=True)
class Reader[Item]:
    """Lines are cut into blocks before any is parsed, so that a bad record spoils no other."""

    blocks: Callable[[Iterable[Line]], Iterator[list[Line]]]
    parse: Callable[[list[Line], TextFile], Iterable[Item | StemfoldError]]
    largest: int = 10_000_000  # characters in a block


type Choose[Item] = Callable[[list[Line], TextFile], Reader[Item]]
"""Picks the reader for a file from its first lines."""


def scan_path[Item](path: str | Path, choose: Choose[Item]) -> Iterator[Item | StemfoldError]:
    """The items of a file, folder, archive or workbook."""
    try:
        with text_files(path) as files:
            if not files:
                raise StemfoldError(f"{path}: there are no files in it")
            files, passed_over = pairlist.without_sequence_folders(files), []
            for file in files:
                try:
                    yield from _items(file, choose)
                except StemfoldError as error:
                    if file.is_sheet and isinstance(error, UnknownFormat):
                        passed_over.append(error)
                    else:
                        yield error
            if len(passed_over) == len(files):
                raise passed_over[0]
            for sheet in passed_over:
                warnings.warn(f"{sheet.file} has no sequences", Notice, stacklevel=2)
    except StemfoldError as error:
        yield error


def scan_one[Item](file: TextFile, choose: Choose[Item]) -> Iterator[Item | StemfoldError]:
    """The items of one file."""
    try:
        yield from _items(file, choose)
    except StemfoldError as error:
        yield error


def _items[Item](file: TextFile, choose: Choose[Item]) -> Iterator[Item | StemfoldError]:
    """A fault that ends the reading is raised."""
    lines = file.lines()
    head, size, empty = list(_head(lines)), 0, True

    def measured(largest: int) -> Iterator[Line]:
        nonlocal size
        for line in chain(head, lines):
            size += len(line.text)
            if size > largest:
                cause = f"a record is over {largest:,} characters long, which is the limit"
                raise file.error(line, f"{cause}; the rest of the file is not read")
            yield line

    if head:
        reader = choose([line._replace(text=line.text[:_TELLING]) for line in head], file)
        for block in reader.blocks(measured(reader.largest)):
            empty, size = False, 0
            try:
                yield from reader.parse(block, file)
            except StemfoldError as error:
                yield error
    if empty:
        raise StemfoldError(f"{file.label}: there are no records in it")


def _head(lines: Iterator[Line]) -> Iterator[Line]:
    for line in islice(lines, _LINES_TO_TELL_BY):
        yield line
        if len(line.text) > _TELLING:
            return
