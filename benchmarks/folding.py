"""Folding speed against ViennaRNA, side by side: ``python -m benchmarks.folding``."""

import multiprocessing
import random
import sys
import time
import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor

import numpy as np

from benchmarks import results
from benchmarks.markdown import table
from stemfold import Predictor, load_records
from stemfold.alphabet import normalise
from stemfold.models.vienna import library


def _seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def _ours(sequences: Sequence[str], jobs: int = 1) -> float:
    """Probabilities and decoding, with default settings."""
    predictor = Predictor("loglinear")
    predictor.fold("GGGGAAAACCCC")
    return _seconds(lambda: sum(1 for _ in predictor.fold_all(sequences, jobs)))


def _vienna(sequences: Sequence[str], method: str) -> float:
    compound = library().fold_compound
    return _seconds(lambda: [getattr(compound(each), method)() for each in sequences])


def _long(length: int) -> tuple[float, float]:
    """Seconds and peak GB for a random sequence."""
    warnings.simplefilter("ignore")
    seconds = _ours(["".join(random.Random(0).choices("ACGU", k=length))])
    return seconds, results.peak_gigabytes()


def main() -> None:
    """Time TS0, a 23S rRNA, two threads, and long sequences."""
    print("Cost: about 2 core-minutes.", file=sys.stderr)
    short = [normalise(record.sequence) for record in load_records("TS0")]
    rrna = [record.sequence for record in load_records("ArchiveII") if record.name == "23s_E.coli"]
    one, two = np.median([(_ours(short), _ours(short, jobs=2)) for _ in range(5)], axis=0)
    cases = [
        ("TS0, against the partition function", one, _vienna(short, "pf")),
        ("TS0, against minimum free energy", one, _vienna(short, "mfe")),
        (
            "E. coli 23S rRNA (2,904 nt), against minimum free energy",
            _ours(rrna),
            _vienna(rrna, "mfe"),
        ),
        ("TS0 on two threads, against one", two, one),
    ]
    rows = [
        (name, f"{ours:.2f}", f"{peer:.2f}", f"{peer / ours:.2f}") for name, ours, peer in cases
    ]
    print(table("Seconds, on one core unless said", ["case", "loglinear", "other", "ratio"], rows))
    with ProcessPoolExecutor(
        1, multiprocessing.get_context("spawn"), max_tasks_per_child=1
    ) as pool:
        long = [
            (f"{n:,}", *(f"{x:.2f}" for x in pool.submit(_long, n).result())) for n in (3000, 30000)
        ]
    print(table("Random sequences", ["nt", "seconds", "peak GB"], long))


if __name__ == "__main__":
    results.run(main)
