"""Reactivity files, whose format is told by content. Values are read as they stand."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path, PurePosixPath
from xml.etree import ElementTree

import numpy as np

from stemfold.core.alphabet import check_letters
from stemfold.core.reactivities import Reactivities
from stemfold.errors import StemfoldError
from stemfold.formats.reactivity_tables import numbers, parse_table, reagent_named
from stemfold.formats.sources import Line, TextFile, text_files

_ENDING = re.compile(r"([_.-](profile|reactivit(y|ies)|shape|dms|1m7|nmia|nai|2a3))+$", re.I)
_RDAT_LINE = re.compile(r"([A-Z_]+)(?::(\d+))?\s*(.*)")
_RDAT_MUTATION = re.compile(r"mutation:([ACGUT])(-?\d+)([ACGUT])\b")


def read_reactivities(path: str | Path) -> list[Reactivities]:
    """Every profile of a file, folder or archive.

    The formats are columns of numbers, with or without a heading (RNAstructure's and ViennaRNA's
    ``.shape``, ShapeMapper's ``.map`` and ``profile.txt``), RDAT, RNA Framework's XML, and JSON
    lines. Where the content gives no name or reagent, the file's name may.
    """
    with text_files(path) as files:
        if not files:
            raise StemfoldError(f"{path}: there are no files in it")
        return [profile for file in files for profile in parse(file)]


def parse(file: TextFile) -> list[Reactivities]:
    """The profiles of one file."""
    lines = list(file.lines())
    start = lines[0].text if lines else ""
    if "\0" in start:
        raise file.error(lines[0], "this is not UTF-8 text: save it as plain text in UTF-8")
    readers = {"<": _parse_xml, "{": _parse_json, "RDAT_VERSION": _parse_rdat}
    reader = next((f for mark, f in readers.items() if start.startswith(mark)), parse_table)
    profiles = [
        replace(
            profile,
            name=profile.name or _ENDING.sub("", file.stem),
            reagent=profile.reagent or reagent_named(_telling_name(file)),
            origin=file.label,
        )
        for profile in reader(lines, file)
    ]
    if not profiles:
        raise StemfoldError(f"{file.label}: there are no reactivities in it")
    return profiles


def _telling_name(file: TextFile) -> str:
    """Programs give DMS the ending ``.shape`` too, so that one does not count."""
    return re.sub(r"\.shape\b", "", PurePosixPath(file.label).name, flags=re.IGNORECASE)


def _profile(values: object, name: str, sequence: str, reagent: str) -> Reactivities:
    profile = Reactivities.of(np.asarray(values), reagent_named(reagent))
    check_letters(sequence)
    if sequence and len(sequence) != len(profile.values):
        raise StemfoldError(f"{name!r} has {len(sequence)} bases and {len(profile.values)} values")
    return replace(profile, name=name, sequence=sequence)


def _parse_json(lines: list[Line], file: TextFile) -> Iterator[Reactivities]:
    for line in lines:
        try:
            entry = json.loads(line.text)
            described = (str(entry.get(key) or "") for key in ("name", "sequence", "reagent"))
            yield _profile(entry.get("reactivities") or entry["reactivity"], *described)
        except StemfoldError as error:
            raise file.error(line, error) from None
        except ValueError, KeyError, AttributeError:
            raise file.error(line, 'expected a JSON object with a list of "reactivity"') from None


def _parse_xml(lines: list[Line], file: TextFile) -> Iterator[Reactivities]:
    try:
        root = ElementTree.fromstring("\n".join(line.text for line in lines))
        reagent = "dms" if set(root.get("reactive", "").upper()) == set("AC") else ""
        for transcript in root.iter("transcript"):
            sequence = "".join(transcript.findtext("sequence", "").split())
            values = numbers(transcript.findtext("reactivity", ""))
            yield _profile(values, transcript.get("id", ""), sequence, reagent)
    except (ElementTree.ParseError, ValueError) as error:
        raise StemfoldError(f"{file.label}: {error}") from None


def _parse_rdat(lines: list[Line], file: TextFile) -> Iterator[Reactivities]:
    """Each data row is a profile. Its annotations, or else the file's, name the reagent."""
    fields: dict[tuple[str, str | None], str] = {}
    rows = []
    for line in lines:
        if found := _RDAT_LINE.fullmatch(line.text):
            key, row, text = found.groups()
            if key in ("REACTIVITY", "DATA"):
                rows.append((line, row, text))
            key = "ANNOTATION_DATA" if key == "DATA_ANNOTATION" else key
            fields[key, row] = f"{fields.get((key, row), '')} {text}".strip()
    for line, row, text in rows:
        notes = f"{fields.get(('ANNOTATION_DATA', row), '')} {fields.get(('ANNOTATION', None), '')}"
        modifier, own = re.search(r"modifier:(\S+)", notes), re.search(r"sequence:(\S+)", notes)
        reagent = modifier[1] if modifier else ""
        if modifier and not reagent_named(reagent):
            continue  # a control, or a reagent that is neither SHAPE nor DMS
        try:
            letters = list(own[1] if own else fields["SEQUENCE", None])
            offset = int(fields.get(("OFFSET", None), 0))
            places = np.array(re.findall(r"-?\d+", fields["SEQPOS", None]), int) - offset - 1
            for _, position, base in _RDAT_MUTATION.findall(notes):
                letters[int(position) - offset - 1] = base
            values = np.full(len(letters), np.nan)
            values[np.where(places < 0, len(letters), places)] = numbers(text)
            yield _profile(values, fields.get(("NAME", None), ""), "".join(letters), reagent)
        except StemfoldError as error:
            raise file.error(line, error) from None
        except KeyError, IndexError, ValueError:
            raise file.error(line, "the row does not fit SEQUENCE, OFFSET and SEQPOS") from None
