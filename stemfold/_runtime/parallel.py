"""Work on a stream with all cores."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from operator import length_hint

from stemfold.errors import StemfoldError

_CHUNK_WORK, _WORK_A_BASE = 500_000, 60  # an RNA of L bases is L·(L + 60) of work


def available_cores() -> int:
    """The cores that this process may use."""
    return os.process_cpu_count() or 1


def map_in_order[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item], jobs: int | None = None
) -> Iterator[Result]:
    """``map`` on threads (one a core by default), reading only a few items ahead."""
    if (jobs if jobs is not None else available_cores()) == 1:
        return map(function, items)
    return map_chunks(partial(map, function), items, jobs)


def map_chunks[Item, Result](
    function: Callable[[list[Item]], Iterable[Result]], items: Iterable[Item], jobs: int | None
) -> Iterator[Result]:
    """As ``map_in_order``, for a function that gives the results of a list of items."""
    if jobs is not None and jobs < 1:
        raise StemfoldError(f"the number of jobs must be 1 or more, not {jobs}")
    jobs = jobs or available_cores()
    if jobs == 1:
        for chunk in _chunks(items):
            yield from function(chunk)
        return
    pool = ThreadPoolExecutor(jobs)
    running: deque[tuple[list[Result], Future[None]]] = deque()

    def work(chunk: list[Item], results: list[Result]) -> None:
        for result in function(chunk):
            results.append(result)

    def oldest() -> Iterator[Result]:
        results, future = running.popleft()
        try:
            future.result()
        finally:
            yield from results[:]  # also those that came before a failure or a signal

    try:
        for chunk in _chunks(items):
            results: list[Result] = []
            try:
                running.append((results, pool.submit(work, chunk, results)))
            except RuntimeError as error:  # there is no room for a thread's stack
                raise MemoryError(str(error)) from None
            while running and (len(running) > 4 * jobs or running[0][1].done()):
                yield from oldest()
        while running:
            yield from oldest()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _chunks[Item](items: Iterable[Item]) -> Iterator[list[Item]]:
    """Short RNAs travel together, since waking a thread costs a good part of folding one."""
    chunk: list[Item] = []
    size = 0
    for item in items:
        bases = length_hint(item, _CHUNK_WORK) or 1
        work = bases * (bases + _WORK_A_BASE)
        if chunk and work >= _CHUNK_WORK:  # or the short ones' results would wait for it
            yield chunk
            chunk, size = [], 0
        chunk.append(item)
        size += work
        if size >= _CHUNK_WORK:
            yield chunk
            chunk, size = [], 0
    yield chunk
