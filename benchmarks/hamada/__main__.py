"""``python -m benchmarks.hamada TARGET...``"""

import sys
from collections.abc import Callable
from pathlib import Path

from matplotlib.figure import Figure

from benchmarks import results
from benchmarks.hamada import paper, tuning
from stemfold import StemfoldError
from sweeps.folders import RUNS

_TARGETS: dict[str, tuple[Callable[[], str | Figure], int]] = {
    "table1": (paper.table1, 1),
    "table2": (paper.table2, 5),
    "figure5": (paper.figure5, 1),
    "figure6": (paper.figure6, 3),
    "figure7": (paper.figure7, 2),
    "consensus": (paper.consensus, 1),
    "cutoffs": (tuning.cutoffs, 3),
    "fit-covariation": (tuning.fit_covariation, 1),
}


def main(*targets: str, output: Path = RUNS / "hamada") -> None:
    """Print the paper's tables or draw its figures, and keep them as files.

    Parameters
    ----------
    targets
        table1, table2, figure5 to figure7, consensus, cutoffs, or fit-covariation (which rewrites
        the shipped coefficients).
    output
        The folder to keep results in.
    """
    if not targets or not _TARGETS.keys() >= set(targets):
        raise StemfoldError(f"choose among {', '.join(_TARGETS)}")
    print(
        f"Cost: up to {sum(_TARGETS[name][1] for name in targets)} core-minutes.", file=sys.stderr
    )
    for name in targets:
        results.keep(_TARGETS[name][0](), output, name)


if __name__ == "__main__":
    results.run(main)
