"""Data sets by name: from ``$STEMFOLD_DATA``, else the user's cache, else a download."""

import os
import re
import sys
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from stemfold import formats
from stemfold.cleaning import neat
from stemfold.datasets.catalogue import SETS, DataSet
from stemfold.errors import StemfoldError
from stemfold.files import replacing
from stemfold.formats.sources import text_files
from stemfold.records import Record, fingerprint

__all__ = ["SETS", "fetch", "load_records", "load_set", "locate"]

_TIMEOUT_SECONDS = 30


def load_records(source: str | Path) -> list[Record]:
    """The records of a named set or of a path. ``./TR0`` is a path, and ``TR0`` the set."""
    if isinstance(source, str) and source in SETS:
        return load_set(source)
    if source != "-" and not Path(source).exists():
        raise StemfoldError(f"{source} is neither a file nor a data set ({', '.join(SETS)})")
    return formats.read(source)


def load_set(name: str) -> list[Record]:
    """A named set's records, checked against its fingerprint, and downloaded if need be."""
    path = locate(name) or _download(name)
    try:
        records = _verified(path, _entry(name), path.stat().st_mtime_ns)
    except StemfoldError as error:
        raise StemfoldError(f"{path} does not hold {name}: {error}. {_advice(name)}") from None
    return [neat(record) for record in records] if SETS[name].neat else list(records)


def locate(name: str) -> Path | None:
    """The archive of a named set, if it is on this machine."""
    folders = [os.environ.get("STEMFOLD_DATA"), _cache_folder()]
    paths = (Path(folder).expanduser() / _entry(name).archive.file for folder in folders if folder)
    return next((path for path in paths if path.is_file()), None)


def fetch(name: str) -> Path:
    """Make sure that a named set is on this machine and whole; give its archive."""
    load_set(name)
    return locate(name) or _download(name)


def _entry(name: str) -> DataSet:
    if name not in SETS:
        raise StemfoldError(f"no data set is called {name!r}: choose {', '.join(SETS)}")
    return SETS[name]


def _cache_folder() -> Path:
    from platformdirs import user_cache_path

    return user_cache_path("stemfold")


def _download(name: str) -> Path:
    """Only an archive whose records are right ever reaches the cache."""
    import pooch

    entry = _entry(name)
    target = _cache_folder() / entry.archive.file
    print(f"Downloading {name} from {entry.archive.url}", file=sys.stderr)
    try:
        with replacing(target) as draft:
            pooch.HTTPDownloader(timeout=_TIMEOUT_SECONDS)(entry.archive.url, str(draft), None)
            _verified(draft, entry, 0)
    except (OSError, StemfoldError) as error:
        cause = error if isinstance(error, StemfoldError) else type(error).__name__
        raise StemfoldError(f"the download of {name} failed ({cause}). {_advice(name)}") from None
    return target


@lru_cache(maxsize=16)
def _verified(path: Path, entry: DataSet, modified: int) -> tuple[Record, ...]:
    wanted = re.compile(entry.members + "$")
    with text_files(path) as files:
        records = [
            replace(formats.checked(item), name=file.stem)
            for file in files
            if wanted.search(file.label)
            for item in formats.scan_file(file)
        ]
    if len(records) != entry.records:
        raise StemfoldError(f"it has {len(records):,} of the set's {entry.records:,} records")
    if fingerprint(records) != entry.fingerprint:
        raise StemfoldError("its records differ from the published ones")
    return tuple(sorted(records, key=lambda record: record.name))


def _advice(name: str) -> str:
    archive = SETS[name].archive
    return (
        f"Get {archive.url} and save it as {archive.file} in {_cache_folder()}, "
        "or in a folder that $STEMFOLD_DATA names."
    )
