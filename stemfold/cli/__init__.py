"""The ``stemfold`` command. It holds no logic: each command calls the package's functions."""

import os
import sys
from collections.abc import Sequence

from cyclopts import App, Parameter

from stemfold.cli import commands, data
from stemfold.cli.output import complain, notices_on_stderr
from stemfold.errors import StemfoldError

app = App(
    name="stemfold",
    help="Predict RNA secondary structure, pseudoknots included.",
    default_parameter=Parameter(negative=()),
    result_action="return_value",
)
app.command(commands.fold)
app.command(commands.consensus)
app.command(commands.evaluate)
app.command(commands.convert)
app.command(data.app)


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command and exit: 0 if all went well, 1 for bad input."""
    try:
        with notices_on_stderr():
            failures = app(arguments)
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)
    except (StemfoldError, OSError) as error:
        complain(error)
        sys.exit(1)
    sys.exit(1 if failures else 0)
