"""Showing and keeping a benchmark's result."""

import resource
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cyclopts
from matplotlib.figure import Figure

from stemfold import StemfoldError


def keep(result: str | Figure, folder: Path, name: str) -> None:
    """Print a table, or a figure's path, and keep it in a folder."""
    folder.mkdir(parents=True, exist_ok=True)
    if isinstance(result, Figure):
        result.savefig(folder / f"{name}.png", dpi=130)
        print(f"{folder / name}.png\n")
    else:
        (folder / f"{name}.md").write_text(result, encoding="utf-8")
        print(result)


def peak_gigabytes() -> float:
    """The most memory that this process has held."""
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9


def run(main: Callable[..., Any]) -> None:
    """Run a function as a command, whose user's errors are messages."""
    try:
        cyclopts.run(main)
    except StemfoldError as error:
        sys.exit(f"error: {error}")
