"""Chains with experimental 3D structures: our list of them, and how their sources are read.

``solved.tsv`` gives each chain its split, its part and its group. Similar sequences share a split.
"""

import csv
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from stemfold.core.cleaning import formable
from stemfold.core.records import Record
from stemfold.core.structure import Structure
from stemfold.formats.sources import TextFile


class Chain(NamedTuple):
    """``key`` is its name in its source, and ``group`` its Rfam family or its cluster.

    ``part`` is "family" or "none" by Rfam, "short" under 33 nt, or "long" over 600 nt.
    """

    source: str
    key: str
    split: str
    part: str
    group: str


@cache
def chains() -> dict[str, Chain]:
    """The listed chains, by PDB entry and chain, such as ``4lx5_A``."""
    with Path(__file__).with_name("solved.tsv").open(encoding="utf-8") as text:
        rows = csv.DictReader(text, delimiter="\t")
        return {row["id"]: Chain(*(row[name] for name in Chain._fields)) for row in rows}


def group_of(name: str) -> str | None:
    """The group of a listed chain.

    >>> group_of("4lx5_A")
    'RF00167'
    """
    return chains()[name].group if name in chains() else None


def read_listed(source: str, file: TextFile) -> Iterator[Record]:
    """The listed chains of one source, with the pairs that the ``solved`` convention counts."""
    names = {chain.key: name for name, chain in chains().items() if chain.source == source}
    lines = [line.text for line in file.lines()]
    if lines and lines[0].startswith(">"):
        starts = [k for k, line in enumerate(lines[:-2]) if line.startswith(">")]
        found = [(lines[k][1:], lines[k + 1], lines[k + 2]) for k in starts]
    else:
        columns = "full_id", "Sequence_Canonical", "Structure_Corrected"
        rows = ([row.get(column) or "" for column in columns] for row in csv.DictReader(lines))
        found = [(key, sequence, brackets) for key, sequence, brackets in rows]
    for key, sequence, brackets in found:
        if key in names:
            pairs = Structure.from_dot_bracket(brackets.replace("-", ".")).pairs  # - is unresolved
            yield formable(Record(names.pop(key), sequence, pairs, file.label))
