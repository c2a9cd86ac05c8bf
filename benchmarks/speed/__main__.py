"""``python -m benchmarks.speed [TABLE...]``"""

import tempfile
from functools import partial
from pathlib import Path

from benchmarks import results
from benchmarks.speed import commands, features, folding, training

_TABLES = {
    "start-up": (folding.start_up, 1),
    "lengths": (folding.lengths, 3),
    "threads": (folding.threads, 4),
    "large": (folding.long_inputs, 2),
    "alignments": (folding.alignments, 1),
    "features": (features.features, 3),
    "commands": (commands.commands, 5),
    "training": (training.training, 3),
}


def main(*tables: str, output: Path = Path("runs/speed")) -> None:
    """Print tables of time and memory, and keep them as files. Run nothing else meanwhile.

    Parameters
    ----------
    tables
        start-up, lengths, threads, large, alignments, features, commands or training. By default
        all.
    output
        The folder to keep results in.
    """
    with tempfile.TemporaryDirectory() as scratch:
        targets = {name: (partial(f, Path(scratch)), cost) for name, (f, cost) in _TABLES.items()}
        results.make(targets, tables or list(targets), output)


if __name__ == "__main__":
    results.run(main)
