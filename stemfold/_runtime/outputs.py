"""Where results go: a stream, a file or a folder. No earlier file is ever damaged."""

import os
import re
import shutil
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain, count
from pathlib import Path
from typing import IO

from stemfold.errors import StemfoldError

Put = Callable[[str, bytes], None]
"""Takes a record's name and its result."""

_LONGEST_NAME = 50  # characters, of up to four bytes each
_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)  # on Windows
_UNFINISHED = re.compile(r"\.partial\d*$")


def is_folder(output: str | None) -> bool:
    """Whether a path asks for a file for each record."""
    return output is not None and (output.endswith(("/", os.sep)) or Path(output).is_dir())


def is_unfinished(name: str) -> bool:
    """Whether a file is the output of a run that is going on, or that was stopped."""
    return _UNFINISHED.search(name) is not None


def refuse_input(output: str, inputs: Sequence[str]) -> None:
    """A result may not replace what it is made from: a file, one in a folder, or ``-``."""
    if not Path(output).is_file():
        return
    target = Path(output).stat()
    for source in inputs:
        path = Path(source).expanduser()
        if source == "-":
            with suppress(OSError):  # standard input may be no real file
                if os.path.samestat(target, os.fstat(sys.stdin.fileno())):
                    raise StemfoldError(f"{output} is standard input too: give another name")
        for file in path.rglob("*") if path.is_dir() else [path]:
            if file.is_file() and os.path.samestat(target, file.stat()):
                raise StemfoldError(f"{output} is an input too: give another name to write to")


@contextmanager
def to_path(output: str, inputs: Sequence[str], ending: str, heading: bytes = b"") -> Iterator[Put]:
    """``ending`` is that of a folder's files, and ``heading`` begins each file."""
    if is_folder(output):
        yield _to_folder(Path(output), ending, heading)
    elif Path(output).exists() and not Path(output).is_file():
        with Path(output).open("wb") as device:
            yield to_stream(device, heading)
    else:
        refuse_input(output, inputs)
        with _to_file(Path(output).resolve(), heading) as put:
            yield put


def file_name(name: str) -> str:
    """A record's name as letters, digits, dots, dashes and underscores.

    >>> [file_name(name) for name in ("../a b/c", "-rf", "", "NUL")]
    ['a_b_c', 'rf', 'record', '_NUL']
    """
    safe = re.sub(r"[^\w.-]+", "_", name)[:_LONGEST_NAME].strip("._-") or "record"
    return "_" * bool(_DEVICE.match(safe)) + safe


def to_stream(stream: IO[bytes], heading: bytes) -> Put:
    """A terminal gets each result at once."""
    stream.write(heading)
    watched = stream.isatty()

    def put(name: str, content: bytes) -> None:
        stream.write(content)
        if watched:
            stream.flush()

    return put


def _to_folder(folder: Path, ending: str, heading: bytes) -> Put:
    """A name that is taken gets the result's number in the batch."""
    numbers = count(1)

    def put(name: str, content: bytes) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        stem, number = file_name(name), next(numbers)
        stems = chain([stem, f"{stem}_{number}"], (f"{stem}_{number}_{k}" for k in count(2)))
        path = _new_file(folder / f"{each}.{ending}" for each in stems)
        try:
            path.write_bytes(heading + content)
        except BaseException:
            path.unlink()
            raise

    return put


@contextmanager
def _to_file(target: Path, heading: bytes) -> Iterator[Put]:
    """Results gather in ``target.partial``, where they stay even if the process is killed. It
    replaces the target at the end, once it is closed, as Windows demands."""
    if target.exists() and not os.access(target, os.W_OK):
        raise StemfoldError(f"{target} is read-only")
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = _new_file(Path(f"{target}.partial{k or ''}") for k in count())
    start = end = 0  # of the latest result; set first, as a signal may come right after its write
    try:
        with draft.open("wb", buffering=0) as stream:
            if target.exists():
                shutil.copymode(target, draft)

            def put(name: str, content: bytes) -> None:
                nonlocal start, end
                left = memoryview(content if end else heading + content)
                start, end = end, end + len(left)
                while left:
                    left = left[stream.write(left) :]

            yield put
        draft.replace(target)
    except BaseException as stop:
        size = draft.stat().st_size if draft.exists() else 0
        if not (whole := min(size, end if size == end else start)):
            draft.unlink(missing_ok=True)
        else:
            os.truncate(draft, whole)
            stop.add_note(f"the finished results are in {draft}")
        raise


def _new_file(paths: Iterator[Path]) -> Path:
    """Create the first of these that does not exist."""
    while True:
        with suppress(FileExistsError):
            (path := next(paths)).touch(exist_ok=False)
            return path
