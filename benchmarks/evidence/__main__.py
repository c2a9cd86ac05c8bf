"""``python -m benchmarks.evidence [TABLE...]``"""

import warnings
from pathlib import Path

from benchmarks import results
from benchmarks.evidence import homologs, reactivities, speed
from stemfold.errors import Notice
from sweeps.trial.folders import RUNS

_TARGETS: results.Targets = {
    "reactivities": (reactivities.gains, 1),
    "contradictions": (reactivities.contradictions, 1),
    "homologs": (homologs.gains, 3),
    "strangers": (homologs.strangers, 1),
    "poor-alignments": (homologs.poor_alignments, 2),
    "speed": (speed.timings, 2),
}


def main(*tables: str, output: Path = RUNS / "evidence") -> None:
    """Print the tables of docs/evidence.md, and keep them as files. They need mafft and ViennaRNA.

    Parameters
    ----------
    tables
        reactivities, contradictions, homologs, strangers, poor-alignments or speed. By default all.
    output
        The folder to keep results in.
    """
    warnings.simplefilter("ignore", Notice)
    results.make(_TARGETS, tables or list(_TARGETS), output)


if __name__ == "__main__":
    results.run(main)
