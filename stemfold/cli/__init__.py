"""The ``stemfold`` command. It holds no logic: each command calls the package's functions."""

import gc
import os
import sys
from collections.abc import Sequence

from cyclopts import App, Parameter

from stemfold.cli import commands, data, draw
from stemfold.cli.output import complain, notices_on_stderr, notify
from stemfold.errors import StemfoldError

app = App(
    name="stemfold",
    help="Predict RNA secondary structure, pseudoknots included.",
    default_parameter=Parameter(negative=()),
    suppress_keyboard_interrupt=False,
    result_action="return_value",
)
app.command(commands.fold)
app.command(commands.consensus)
app.command(commands.evaluate)
app.command(commands.convert)
app.command(draw.draw)
app.command(data.app)


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command and exit: 0 if all went well, 1 for bad input, 130 if interrupted."""
    try:
        with notices_on_stderr():
            failures = app(arguments)
        sys.stdout.flush()
    except BrokenPipeError:
        _drop_output()
        sys.exit(141)
    except (StemfoldError, OSError, MemoryError, KeyboardInterrupt) as stop:
        interrupted = isinstance(stop, KeyboardInterrupt)
        if not interrupted:
            complain(
                "there is not enough memory: try -j 1" if isinstance(stop, MemoryError) else stop
            )
        for note in getattr(stop, "__notes__", ()):
            notify(note)
        try:
            sys.stdout.flush()
        except OSError:
            _drop_output()
        sys.exit(130 if interrupted else 1)
    sys.exit(1 if failures else 0)


def run() -> None:
    """The command as a process of its own, in which looking for cycles among the libraries' many
    objects would take a fifth of a short job's time."""
    gc.set_threshold(200_000)
    try:
        main()
    finally:
        gc.freeze()


def _drop_output() -> None:
    """Or Python would try again on its way out, and print a traceback."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
