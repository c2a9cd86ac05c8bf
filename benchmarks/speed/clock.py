"""Measuring: every case gets a process of its own, so that its peak memory is its own."""

import multiprocessing
import os
import subprocess
import sys
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from statistics import median
from typing import Any, NamedTuple

from benchmarks import results

_WORTH_REPEATING = 1.0  # seconds


class Cost(NamedTuple):
    """Seconds, and the process's peak memory."""

    seconds: float
    gigabytes: float


def seconds(work: Callable[[], object]) -> float:
    """Once, or for quick work the median of three."""
    times = [once(work)]
    if times[0] < _WORTH_REPEATING:
        times += [once(work), once(work)]
    return median(times)


def apart[Result](function: Callable[..., Result], *arguments: Any) -> tuple[Result, float]:
    """A function's result in a new process, and that process's peak GB."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_with_peak, function, *arguments).result()


def python(*arguments: object, repeats: int = 1) -> Cost:
    """The median cost of running Python with these arguments."""
    costs = []
    for _ in range(repeats):
        started = time.perf_counter()
        quiet: dict[str, Any] = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with subprocess.Popen([sys.executable, *map(str, arguments)], **quiet) as process:
            _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise subprocess.CalledProcessError(status, process.args)
        costs.append(Cost(time.perf_counter() - started, results.gigabytes(usage)))
    return sorted(costs)[repeats // 2]


def command(*arguments: object, repeats: int = 1) -> Cost:
    """The same for ``stemfold``."""
    return python("-m", "stemfold", *arguments, repeats=repeats)


def once(work: Callable[[], object]) -> float:
    """The seconds that it takes."""
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def _with_peak[Result](function: Callable[..., Result], *arguments: Any) -> tuple[Result, float]:
    warnings.simplefilter("ignore")
    return function(*arguments), results.peak_gigabytes()
