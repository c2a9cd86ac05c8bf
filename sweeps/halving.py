"""Successive halving: every trial starts, and only the best quarter passes each rung."""

from collections.abc import Sequence
from math import ceil
from typing import NamedTuple

from lightning_modules.progress import merit
from stemfold import StemfoldError
from sweeps.trial import Trial

_BUDGET = 1 / 4


class Rung(NamedTuple):
    """So many trials train up to this epoch."""

    trials: int
    epoch: int


def rungs(trials: int, epochs: int, finalists: int) -> list[Rung]:
    """Rungs at about 1/8, 1/4 and 1/2 of the schedule and at its end, within the budget.

    >>> [tuple(rung) for rung in rungs(320, 32, 5)]
    [(320, 4), (80, 8), (20, 16), (5, 32)]
    """
    for first in range(max(1, epochs // 8), 0, -1):
        stops = sorted({min(first << k, epochs) for k in range(3)} | {epochs})
        sizes = [min(trials, max(finalists, ceil(trials / 4**k))) for k in range(len(stops))]
        plan = [
            Rung(*each) for each in zip([*sizes[:-1], min(trials, finalists)], stops, strict=True)
        ]
        if len(plan) > 1 and epochs_spent(plan) <= _BUDGET * trials * epochs:
            return plan
    raise StemfoldError(
        f"halving cannot bring {finalists} of {trials} trials through {epochs} epochs on a "
        "quarter of the work: give it more trials or epochs, or set chain.halving=false"
    )


def epochs_spent(plan: Sequence[Rung]) -> int:
    """The epochs of all trials together; a promoted trial goes on from where it stood."""
    starts = [0, *(rung.epoch for rung in plan)]
    return sum(
        rung.trials * (rung.epoch - start) for rung, start in zip(plan, starts, strict=False)
    )


def promoted(trials: Sequence[Trial], epoch: int, count: int) -> list[Trial]:
    """The best at that very epoch, so that later training never changes the choice."""
    histories = [(trial, trial.history()) for trial in trials]
    reached = [(trial, history[epoch - 1]) for trial, history in histories if len(history) >= epoch]
    reached.sort(key=lambda each: merit(each[1]), reverse=True)
    return [trial for trial, _ in reached[:count]]
