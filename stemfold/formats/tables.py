"""CSV and TSV: records from a table with a sequence column, and probabilities as tables."""

import csv
import io
from collections.abc import Iterable, Iterator

from stemfold.core.probabilities import PairProbabilities
from stemfold.core.records import Record
from stemfold.errors import StemfoldError
from stemfold.formats import dotbracket
from stemfold.formats.layouts import Layout
from stemfold.formats.letters import bases_of, check_not_word
from stemfold.formats.sources import Line, TextFile

BASES_HEADING = "name\tposition\tbase\tpartner\tpaired\tconfidence\ttype\taccession\n"
PAIRS_HEADING = "name\ti\tj\tprobability\n"

_FORMULA = ("=", "+", "-", "@")


def blocks(layout: Layout, lines: Iterable[Line]) -> Iterator[list[Line]]:
    """The lines of each row; a quoted cell may go on over several."""
    row: list[Line] = []

    def texts() -> Iterator[str]:
        for line in lines:
            is_remark = not row and line.text[0] == "#" and layout.delimiter not in line.text
            if line.number >= layout.first_line and not is_remark:
                row.append(line)
                yield line.indent + line.text + "\n"

    try:
        for cells in csv.reader(texts(), delimiter=layout.delimiter, skipinitialspace=True):
            if any(map(str.strip, cells)) and not layout.is_heading(cells):
                yield row.copy()
            row.clear()
    except csv.Error:  # a cell past the library's limit, which ``parse`` will name
        yield row


def parse(layout: Layout, block: list[Line], file: TextFile) -> list[Record]:
    """A row's record. Without a name it is called after its file and line."""
    first, texts = block[0], [line.indent + line.text + "\n" for line in block]
    try:
        (cells,) = csv.reader(texts, delimiter=layout.delimiter, skipinitialspace=True, strict=True)
    except csv.Error as error:
        raise file.error(first, f"the table cannot be read from here on: {error}") from None

    def cell(place: int | None) -> str:
        return " ".join(cells[place].split()) if place is not None and place < len(cells) else ""

    name = cell(layout.name) or f"{file.stem}_{first.number}"
    if layout.headings and any(map(str.strip, cells[len(layout.headings) :])):
        cause = f"the row has more cells than the heading: quote each {layout.delimiter!r}"
        raise file.error(first, f"record {name!r}: {cause}")
    return [record_of(name, cell(layout.sequence), cell(layout.structure), first, file)]


def record_of(name: str, letters: str, brackets: str, line: Line, file: TextFile) -> Record:
    """The record of a row's cells. ``brackets`` may be empty."""
    try:
        if not brackets:
            check_not_word(letters)
        sequence = bases_of(letters)
        pairs = dotbracket.pairs_of(brackets, len(sequence)) if brackets else None
        return Record(name, sequence, pairs, file.place(line))
    except StemfoldError as error:
        raise file.error(line, f"record {name!r}: {error}") from None


def render_bases(record: Record, probabilities: PairProbabilities) -> str:
    """A row of BASES_HEADING for each base; the partner of an unpaired one is 0."""
    name, structure = safe_cell(record.name), record.structure
    numbers = probabilities.paired().tolist(), probabilities.confidence(structure.pairs).tolist()
    types = ["\t"] * len(record)
    for match in reversed(probabilities.matches or ()):  # the best is written last
        cells = f"{safe_cell(match.name)}\t{safe_cell(match.accession)}"
        types[match.first : match.stop] = [cells] * (match.stop - match.first)
    rows = zip(record.sequence, structure.partners(), *numbers, types, strict=True)
    return "".join(
        f"{name}\t{k}\t{base}\t{partner + 1}\t{paired:.4f}\t{confidence:.4f}\t{type}\n"
        for k, (base, partner, paired, confidence, type) in enumerate(rows, 1)
    )


def render_pairs(record: Record, found: PairProbabilities) -> str:
    """A row of PAIRS_HEADING for each pair."""
    name, rows = (
        safe_cell(record.name),
        zip(found.i.tolist(), found.j.tolist(), found.p.tolist(), strict=True),
    )
    return "".join(f"{name}\t{i + 1}\t{j + 1}\t{p:.6f}\n" for i, j, p in rows)


def safe_cell(text: str) -> str:
    """Quoted as need be, and never what a spreadsheet would run as a formula."""
    if not text:
        return ""
    cell = io.StringIO()
    csv.writer(cell, "excel-tab").writerow(["'" * text.lstrip().startswith(_FORMULA) + text])
    return cell.getvalue().removesuffix("\r\n")
