"""The Rfam family of bpRNA's records, derived by exact match to Rfam 14.2's seed alignments."""

import csv
import gzip
from functools import cache
from pathlib import Path
from typing import NamedTuple


class Family(NamedTuple):
    """``name`` is empty where no seed matched. ``unseen`` families make up the set VLU."""

    name: str
    unseen: bool


def family_of(record_name: str) -> Family:
    """The family of a record of TR0, VL0, TS0 or bpRNA-new.

    >>> family_of("bpRNA_RFAM_1243").name
    'tRNA'
    """
    return _table().get(record_name, Family("", False))


@cache
def _table() -> dict[str, Family]:
    with gzip.open(Path(__file__).with_name("families.tsv.gz"), "rt", encoding="utf-8") as text:
        rows = csv.DictReader(text, delimiter="\t")
        return {row["id"]: Family(row["family"], row["unseen_validation"] == "1") for row in rows}
