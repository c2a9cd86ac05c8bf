"""Results go to standard output or a file, and everything else to standard error."""

import sys
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, TypeVar

from stemfold.errors import Notice, StemfoldError
from stemfold.files import replacing

Item = TypeVar("Item")


def complain(error: BaseException) -> None:
    """Report one error."""
    print(f"stemfold: error: {error}", file=sys.stderr)


@contextmanager
def notices_on_stderr() -> Iterator[None]:
    """Show each warning as one line, without Python's file and source."""

    def show(message: Warning | str, *_: object, **__: object) -> None:
        print(f"stemfold: notice: {message}", file=sys.stderr)

    with warnings.catch_warnings():
        warnings.simplefilter("always", Notice)
        warnings.showwarning = show
        yield


def write_all(
    items: Iterable[Item | StemfoldError],
    render: Callable[[Item], str],
    output: Path | None,
    inputs: Sequence[str],
) -> int:
    """Write the good items and report the bad ones; give the number of bad ones."""
    written = failures = 0
    with _destination(output, inputs) as stream:
        for item in items:
            try:
                if isinstance(item, StemfoldError):
                    raise item
                stream.write(render(item).encode("utf-8", "surrogateescape"))
                written += 1
            except StemfoldError as error:
                complain(error)
                failures += 1
            if stream.isatty():
                stream.flush()
        if output and failures and not written:
            raise StemfoldError(f"there is no result, so {output} was not written")
    return failures


@contextmanager
def _destination(output: Path | None, inputs: Sequence[str]) -> Iterator[IO[bytes]]:
    if output is None or str(output) in {"-", "/dev/stdout"}:
        yield sys.stdout.buffer
    elif output.is_dir():
        raise StemfoldError(f"{output} is a folder: give -o a file name")
    elif output.exists() and not output.is_file():
        with output.open("wb") as device:
            yield device
    elif output.exists() and any(Path(p).exists() and output.samefile(p) for p in inputs):
        raise StemfoldError(f"{output} is an input too: give -o another name")
    else:
        with replacing(output) as draft, draft.open("wb") as stream:
            yield stream
