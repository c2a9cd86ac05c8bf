"""``python -m benchmarks.hamada TARGET...``"""

from pathlib import Path

from benchmarks import results
from benchmarks.hamada import development, paper, tuning
from sweeps.trial.folders import RUNS

_TARGETS: results.Targets = {
    "table1": (paper.table1, 1),
    "table2": (paper.table2, 5),
    "figure5": (paper.figure5, 1),
    "figure6": (paper.figure6, 3),
    "figure7": (paper.figure7, 2),
    "consensus": (paper.consensus, 1),
    "rescoring": (development.rescoring, 3),
    "cutoffs": (tuning.cutoffs, 3),
}


def main(*targets: str, output: Path = RUNS / "hamada") -> None:
    """Print the paper's tables or draw its figures, and keep them as files.

    Parameters
    ----------
    targets
        table1, table2, figure5 to figure7, consensus, rescoring or cutoffs.
    output
        The folder to keep results in.
    """
    results.make(_TARGETS, targets, output)


if __name__ == "__main__":
    results.run(main)
