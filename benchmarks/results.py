"""Showing and keeping a benchmark's result."""

import resource
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import cyclopts

from stemfold import StemfoldError

if TYPE_CHECKING:  # or matplotlib would count towards every measured peak
    from matplotlib.figure import Figure

Targets = Mapping[str, tuple[Callable[[], "str | Figure"], int]]
"""By name, what makes a result and its cost in core-minutes."""


def keep(result: str | Figure, folder: Path, name: str) -> None:
    """Print a table, or a figure's path, and keep it in a folder."""
    folder.mkdir(parents=True, exist_ok=True)
    if not isinstance(result, str):
        result.savefig(folder / f"{name}.png", dpi=130)
        print(f"{folder / name}.png\n")
    else:
        (folder / f"{name}.md").write_text(result, encoding="utf-8")
        print(result, flush=True)


def make(targets: Targets, names: Sequence[str], folder: Path) -> None:
    """Say what some targets will cost, then make and keep each."""
    if not names or not targets.keys() >= set(names):
        raise StemfoldError(f"choose among {', '.join(targets)}")
    print(f"Cost: up to {sum(targets[name][1] for name in names)} core-minutes.", file=sys.stderr)
    for name in names:
        keep(targets[name][0](), folder, name)


def gigabytes(usage: resource.struct_rusage) -> float:
    """The most memory that a process has held."""
    return usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9


def peak_gigabytes() -> float:
    """That of this process."""
    return gigabytes(resource.getrusage(resource.RUSAGE_SELF))


def run(main: Callable[..., Any]) -> None:
    """Run a function as a command, whose user's errors are messages."""
    try:
        cyclopts.run(main)
    except StemfoldError as error:
        sys.exit(f"error: {error}")
