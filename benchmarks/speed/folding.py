"""Folding sequences and alignments, on one thread unless said."""

import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any
from unittest.mock import patch

import numpy as np

from benchmarks.markdown import table
from benchmarks.speed import clock, inputs
from datamodules.alignments import KIRYU, draws
from stemfold import Alignment, Predictor, load_records
from stemfold.cli import main
from stemfold.core.alphabet import normalise
from stemfold.formats.alignments import render_stockholm
from stemfold.models.vienna import library

_MODELS = ("typed", "loglinear")
_COUNTS = {22: 40_000, 50: 10_000, 130: 1500, 500: 50, 2000: 3}
_ROUNDS, _PEERS_SHARE, _SEEDS_TIMED = 5, 5, 40


def start_up(scratch: Path) -> str:
    """One short RNA through the command."""
    one = inputs.fasta(scratch / "one.fa", inputs.sequences(76, 1))
    cases: dict[str, Sequence[object]] = {
        f"`fold --model {m}`": ("fold", one, "--model", m) for m in _MODELS
    }
    cases["`convert`"] = ("convert", one, "--format", "json")
    cases["`draw`, to PNG"] = ("draw", one, "-o", scratch / "one.png")
    rows = [
        (name, *(f"{x:.2f}" for x in clock.command(*c, repeats=5))) for name, c in cases.items()
    ]
    return table("One RNA of 76 nt, start-up included", ["command", "seconds", "peak GB"], rows)


def lengths(scratch: Path) -> str:
    """The default model against RNAfold's minimum free energy fold, on one thread."""
    cases = {f"{n:,} nt, random": inputs.sequences(n, count) for n, count in _COUNTS.items()}
    cases |= {f"{n:,} nt, real": inputs.real(n, _COUNTS[n]) for n in (22, 50, 2000)}
    cases["VL0"] = [normalise(record.sequence) for record in load_records("VL0")]
    one, rows = inputs.fasta(scratch / "one.fa", inputs.sequences(30, 1)), []
    for name, sequences in cases.items():
        (ours, peer), peak = clock.apart(_side_by_side, sequences, scratch, one)
        rows.append(
            (name, f"{1000 * peer:,.3g}", *(f"{peer / t:.1f}" for t in ours), f"{peak:.2f}")
        )
    heading = ["input", "RNAfold, ms", "`fold_all`", "command", "peak GB"]
    return table("RNAfold's time over ours, start-up aside", heading, rows)


def _side_by_side(sequences: list[str], scratch: Path, one: Path) -> tuple[list[float], float]:
    """Seconds an RNA: ours by each interface, and the peer's. They take turns on parts of the
    input, to share any noise. Of many short RNAs the peer folds only a share."""
    predictor, totals = Predictor(), np.zeros(3)

    def command(path: Path) -> None:
        with suppress(SystemExit):
            main(["fold", str(path), "-j", "1", "-o", str(scratch / "out.dbn")])

    command(one)
    for part in filter(None, (sequences[first::_ROUNDS] for first in range(_ROUNDS))):
        path = inputs.fasta(scratch / "part.fa", part)
        share = part[::_PEERS_SHARE] if len(set(map(len, part))) == 1 else part
        totals += (
            clock.once(lambda part=part: deque(predictor.fold_all(part, 1), 0)),  # type: ignore[misc]
            clock.once(partial(command, path)),
            clock.once(partial(deque, map(library().fold, share), 0)) * len(part) / len(share),
        )
    *ours, peer = (totals / len(sequences)).tolist()
    return ours, peer


def threads(scratch: Path) -> str:
    """What a second thread gains, and what the interpreter's lock would leave to gain from more."""
    rows = []
    for length, count in _COUNTS.items():
        gain, locked = clock.apart(_scaling, inputs.sequences(length, max(count, 8)))[0]
        rows.append((f"{length:,} nt", f"{gain:.2f}", f"{locked:.1%}"))
    return table("Threads, through `fold_all`", ["input", "two over one", "holding the lock"], rows)


def _scaling(sequences: list[str]) -> tuple[float, float]:
    from stemfold.decoders import layers
    from stemfold.models.typed import model

    predictor, unlocked = Predictor(), list[float]()

    def fold(jobs: int) -> float:
        return clock.once(lambda: deque(predictor.fold_all(sequences, jobs), 0))

    def timed(kernel: Callable[..., Any], *arguments: Any) -> Any:
        started = time.perf_counter()
        result = kernel(*arguments)
        unlocked.append(time.perf_counter() - started)
        return result

    predictor.fold(sequences[0][:50])
    gain = median(fold(1) / fold(2) for _ in range(_ROUNDS))
    with (
        patch.object(model, "fold_bare", partial(timed, model.fold_bare)),
        patch.object(layers, "layers_of_each", partial(timed, layers.layers_of_each)),
    ):
        whole = fold(1)
    return gain, 1 - sum(unlocked) / whole


def long_inputs(scratch: Path) -> str:
    """The largest jobs, through the command on all cores."""
    genome = inputs.fasta(scratch / "genome.fa", inputs.sequences(100_000, 1))
    cases: dict[str, Sequence[object]] = {
        "100,000 RNAs of 50 nt": [inputs.fasta(scratch / "many.fa", inputs.sequences(50, 100_000))],
        "30,000 nt": [inputs.fasta(scratch / "virus.fa", inputs.sequences(30_000, 1))],
        "100,000 nt, with `--report`": [genome, "--report", scratch / "report.html"],
    }
    rows = [(name, *(f"{x:.2f}" for x in clock.command("fold", *c))) for name, c in cases.items()]
    return table("Large inputs, start-up included", ["input", "seconds", "peak GB"], rows)


def alignments(scratch: Path) -> str:
    """``consensus`` against RNAalifold's partition function with its pair probabilities, on rows
    of the Rfam seeds of Kiryu et al.'s families."""
    path, rows = scratch / "seeds.sto", []
    for size in (10, 100, 1000):
        drawn = [each for each in draws(KIRYU, size, 1) if len(each.rows) >= 0.7 * size]
        times, peak = clock.apart(_consensuses, drawn)
        ours, peer = map(sum, zip(*times, strict=True))
        further, costs = -(-_SEEDS_TIMED // len(drawn)), []
        for copies in (1, 1 + further):  # the difference is without start-up
            path.write_text("".join(map(render_stockholm, drawn)) * copies)
            costs.append(clock.command("consensus", path, "-j", 1).seconds)
        command = (costs[1] - costs[0]) / further
        each = [_milliseconds(t, len(drawn)) for t in (ours, command, peer)]
        ratios = f"{peer / ours:.1f}, {peer / command:.1f}"
        single = sorted(theirs / own for own, theirs in times)
        spread = f"{single[0]:.1f}, {median(single):.1f}, {single[-1]:.1f}"
        rows.append((f"{size:,}", str(len(drawn)), *each, ratios, spread, f"{peak:.2f}"))
    heading = ["rows, at most", "families", "Python", "command", "RNAalifold", "ratios"]
    heading += ["least, median and greatest ratio in Python", "peak GB"]
    return table("Milliseconds an alignment, start-up aside", heading, rows)


def _consensuses(drawn: list[Alignment]) -> list[list[float]]:
    def peer(alignment: Alignment) -> None:
        library().fold_compound(list(alignment.rows)).pf()

    folds: list[Callable[[Any], object]] = [Predictor().fold, peer]
    warm_up = inputs.alignment(60, 3)
    for each in drawn:  # whichever kernels they need are loaded
        folds[0](each)
    return [_in_turns(folds, [each], warm_up) for each in drawn]


def _in_turns(
    methods: Sequence[Callable[[Any], object] | None], items: Sequence[Any], warm_up: Any
) -> list[float]:
    """Seconds for each method. They take turns on tenths of the items, to share any noise."""
    totals = [0.0] * len(methods)
    for method in filter(None, methods):
        method(warm_up)
    for part in (items[first::10] for first in range(10)):
        for k, each in enumerate(methods):
            if each is not None:
                started = time.perf_counter()
                for item in part:
                    each(item)
                totals[k] += time.perf_counter() - started
    return totals


def _milliseconds(seconds: float, count: int) -> str:
    each = 1000 * seconds / count
    return f"{each:,.{2 if each < 10 else 0}f}" if seconds else ""
