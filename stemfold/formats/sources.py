"""The text files that a path stands for: itself, a folder's or an archive's."""

import io
import lzma
import sys
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from compression.zstd import ZstdError
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path, PurePosixPath
from typing import IO, Any, NamedTuple

from xopen import xopen

from stemfold._runtime.outputs import is_unfinished
from stemfold.errors import FormatError, StemfoldError
from stemfold.formats import workbooks

STDIN = "-"
LARGEST = 50_000_000
"""The most characters of an alignment. No line is read further than that."""
_DAMAGED = (zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, ZstdError)
UNREADABLE = (OSError, EOFError, *_DAMAGED)
_COMPRESSED = {".gz", ".bz2", ".xz", ".zst"}

Opener = Callable[[], IO[bytes]]


class Line(NamedTuple):
    """A line's 1-based number, its text without surrounding space, and the space before that."""

    number: int
    text: str
    indent: str = ""


@dataclass(frozen=True)
class TextFile:
    """A file, known in messages as ``label``. ``beside`` opens others of its folder or archive."""

    label: str
    opener: Opener
    beside: Callable[[str], Opener | None]
    is_sheet: bool = False

    @cached_property
    def stem(self) -> str:
        """The file's name without its endings, for records that have no name of their own."""
        path = PurePosixPath(self.label)
        return PurePosixPath(path.stem).stem if path.suffix in _COMPRESSED else path.stem

    def lines(self) -> Iterator[Line]:
        """The lines that are not blank."""
        try:
            with self.opener() as raw, xopen(raw, "rb", threads=0) as stream:
                text = io.TextIOWrapper(stream, encoding="utf-8-sig", errors="surrogateescape")
                for number, line in enumerate(iter(partial(text.readline, LARGEST + 1), ""), 1):
                    if stripped := line.strip():
                        indent = "" if line[0] == stripped[0] else line[: line.index(stripped[0])]
                        yield tuple.__new__(Line, (number, stripped, indent))  # in half the time
        except UNREADABLE as error:
            raise _unreadable(self.label, error) from None

    def error(self, line: Line, cause: object) -> FormatError:
        """An error that names this file and ``line``."""
        return FormatError(self.label, line.number, str(cause))

    def place(self, line: Line) -> str:
        """A record's ``origin``."""
        return f"{self.label}, line {line.number}"


def text_of(lines: Iterable[Line]) -> io.StringIO:
    """Lines as a stream again, for a library that reads them."""
    return io.StringIO("".join(f"{line.indent}{line.text}\n" for line in lines))


def split_at(lines: Iterable[Line], begins: Callable[[str], object]) -> Iterator[list[Line]]:
    """The lines of each record, from a line whose text ``begins`` one. What precedes is dropped."""
    block: list[Line] = []
    for line in lines:
        if begins(line.text):
            if block:
                yield block
            block = [line]
        elif block:
            block.append(line)
    if block:
        yield block


@contextmanager
def text_files(path: str | Path) -> Iterator[list[TextFile]]:
    """The files at ``path``, or standard input for ``-``. Hidden and partial files are left out."""
    root = Path(path)
    try:
        if path == STDIN:
            yield [TextFile("stdin", lambda: sys.stdin.buffer, lambda _: None)]
        elif root.is_dir():
            names = sorted(p.relative_to(root).as_posix() for p in root.rglob("*") if p.is_file())
            paths = [root / name for name in names if _visible(name) and not is_unfinished(name)]
            yield [file for each in paths for file in _sheets(each) or [_on_disk(each)]]
        elif root.is_file() and (sheets := _sheets(root)):
            yield sheets
        elif root.is_file() and zipfile.is_zipfile(root):
            with zipfile.ZipFile(root) as zipped:
                if "word/document.xml" in zipped.namelist():
                    raise StemfoldError(f"{path}: this is a Word document: save it as plain text")
                entries = [entry for entry in zipped.infolist() if not entry.is_dir()]
                yield _members(root, {e.filename: partial(zipped.open, e) for e in entries})
        elif root.is_file() and root.stat().st_size and tarfile.is_tarfile(root):
            with tarfile.open(root) as tar:
                yield _members(root, {e.name: partial(_untar, tar, e) for e in tar if e.isreg()})
        else:
            yield [_on_disk(root)]
    except UNREADABLE as error:
        raise _unreadable(str(path), error) from None


def _on_disk(path: Path) -> TextFile:
    def beside(label: str) -> Opener | None:
        return _on_disk(Path(label)).opener if Path(label).is_file() else None

    return TextFile(path.as_posix(), lambda: path.open("rb"), beside)


def _untar(tar: tarfile.TarFile, entry: tarfile.TarInfo) -> IO[bytes]:
    member: Any = tar.extractfile(entry)
    member.raw.name = entry.name  # by the archive's name, xopen would unzip it again
    return member


def _sheets(path: Path) -> list[TextFile]:
    """A workbook's sheets as tab-separated text, and nothing for any other file."""
    if not workbooks.is_workbook(path):
        return []
    label = path.as_posix()
    try:
        sheets = workbooks.sheets_as_text(path)
    except StemfoldError as error:
        return [TextFile(label, partial(_fail, f"{label}: {error}"), lambda _: None)]
    several = len(sheets) > 1
    return [
        TextFile(label + f"/{name}" * several, partial(io.BytesIO, text), lambda _: None, True)
        for name, text in sheets.items()
    ]


def _fail(message: str) -> IO[bytes]:
    raise StemfoldError(message)


def _members(archive: Path, openers: Mapping[str, Opener]) -> list[TextFile]:
    labelled = {f"{archive.as_posix()}/{name}": f for name, f in openers.items() if _visible(name)}
    return [TextFile(label, opener, labelled.get) for label, opener in labelled.items()]


def _visible(name: str) -> bool:
    return not any(part.startswith((".", "__MACOSX", "~$")) for part in PurePosixPath(name).parts)


def _unreadable(label: str, error: BaseException) -> StemfoldError:
    return StemfoldError(f"{label}: cannot be read: {getattr(error, 'strerror', None) or error}")
