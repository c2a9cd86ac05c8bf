"""Results go to their destination, and everything else to standard error."""

import logging
import sys
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import Protocol

from stemfold.cli.destinations import Put, is_terminal
from stemfold.errors import Notice, StemfoldError
from stemfold.writing import Text, put_all


class _Named(Protocol):
    @property
    def name(self) -> str: ...


_PATIENCE = 0.7  # seconds before a progress bar is worth its import


def complain(error: object) -> None:
    """Report one error."""
    print(f"stemfold: error: {error}", file=sys.stderr)


def notify(message: object, *_: object, **__: object) -> None:
    """Say something that is no error."""
    print(f"stemfold: notice: {message}", file=sys.stderr)


class _Notifier(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        notify(record.getMessage())


@contextmanager
def notices_on_stderr() -> Iterator[None]:
    """Show each warning as one line, without Python's file and source."""
    handler = _Notifier()
    logging.getLogger("stemfold").addHandler(handler)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("always", Notice)
            warnings.showwarning = notify
            yield
    finally:
        logging.getLogger("stemfold").removeHandler(handler)


def write_all[Result: _Named](
    items: Iterable[Result | StemfoldError],
    render: Callable[[Result], str | bytes],
    destination: AbstractContextManager[Put],
    output: str | None,
) -> int:
    """Write the good items and report the bad ones; give the number of bad ones."""

    def text(item: Result | StemfoldError) -> Text | StemfoldError:
        try:
            return item if isinstance(item, StemfoldError) else Text(item.name, render(item))
        except StemfoldError as error:
            return error

    return write_texts(map(text, items), destination, output)


def write_texts(
    texts: Iterable[Text | StemfoldError],
    destination: AbstractContextManager[Put],
    output: str | None,
) -> int:
    """As ``write_all``, for results that are text already."""
    with progress(quiet=is_terminal(output)) as advance:

        def counted() -> Iterator[Text | StemfoldError]:
            for text in texts:
                yield text
                advance()

        return put_all(counted(), destination, output, complain)


@contextmanager
def progress(total: int | None = None, quiet: bool = False) -> Iterator[Callable[[], None]]:
    """Give a function to call after each record. On a terminal, a slow job gets a bar."""
    if quiet or not sys.stderr.isatty():
        yield lambda: None
        return
    started, done, shown = time.monotonic(), 0, list[Callable[[int], None]]()
    with ExitStack() as stack:

        def advance() -> None:
            nonlocal done
            done += 1
            if not shown and time.monotonic() - started > _PATIENCE:
                shown.append(stack.enter_context(_bar(total)))
            for show in shown:
                show(done)

        yield advance


@contextmanager
def _bar(total: int | None) -> Iterator[Callable[[int], None]]:
    from rich import console, progress

    counted = progress.TextColumn(
        "{task.completed:,} records" + (f" of {total:,}" if total else "")
    )
    columns = progress.BarColumn(), counted, progress.TimeElapsedColumn()
    terminal = console.Console(file=sys.stderr)
    with progress.Progress(
        *columns, console=terminal, transient=True, redirect_stdout=False
    ) as bar:
        task = bar.add_task("", total=total)
        yield lambda done: bar.update(task, completed=done)
