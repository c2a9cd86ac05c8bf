"""Folding: a model's probabilities, put through a decoder."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from stemfold import formats
from stemfold.decoders import DEFAULT_DECODER, cutoff_from, decoder_named
from stemfold.errors import StemfoldError
from stemfold.formats import OutputFormat, jsonl
from stemfold.models import ModelSource, load_model
from stemfold.probabilities import PairProbabilities
from stemfold.records import Record
from stemfold.structure import Pairs, Structure

Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Prediction:
    """The user's record with the predicted pairs, and the probabilities behind them."""

    record: Record
    probabilities: PairProbabilities

    @property
    def pairs(self) -> Pairs:
        """0-based pairs i < j."""
        return self.record.known_pairs

    @property
    def structure(self) -> Structure:
        """The pairs as a structure, which every decoder but ``cutoff`` guarantees."""
        return self.record.structure

    @cached_property
    def confidence(self) -> NDArray[np.float64]:
        """Each base's probability of being paired, or unpaired, as predicted; shape (L,)."""
        return self.probabilities.confidence(self.pairs)

    def render(self, format: OutputFormat = "dbn") -> str:
        """The prediction as ``stemfold fold`` prints it."""
        if format == "json":
            return jsonl.render(self.record, confidence=self.confidence.round(4).tolist())
        return formats.render(self.record, format)

    def __str__(self) -> str:
        return self.render("json" if self.record.has_multiplets else "dbn").rstrip()


class Predictor:
    """A model with a decoder and a cutoff; the cutoff defaults to the model's own."""

    def __init__(
        self,
        model: ModelSource = None,
        *,
        decoder: str = DEFAULT_DECODER,
        gamma: float | None = None,
        cutoff: float | None = None,
    ) -> None:
        self.decoder = decoder
        self._decode = decoder_named(decoder)
        chosen = cutoff_from(gamma, cutoff)
        self.model = load_model(model)
        self.cutoff = chosen or self.model.cutoff

    def check(self, record: Record) -> None:
        """Refuse a record that the model cannot fold."""
        try:
            self.model.check_length(len(record))
        except StemfoldError as error:
            raise record.error(error) from None

    def fold(self, rna: str | Record) -> Prediction:
        """Fold one sequence. White space in a string is ignored."""
        record = Record("sequence", "".join(rna.split())) if isinstance(rna, str) else rna
        self.check(record)
        probabilities = self.model.probabilities(record.sequence)
        pairs = self._decode(probabilities, self.cutoff)
        return Prediction(Record(record.name, record.sequence, pairs, record.origin), probabilities)

    def fold_all(
        self, rnas: Iterable[str | Record | StemfoldError], jobs: int | None = None
    ) -> Iterator[Prediction | StemfoldError]:
        """Fold a stream in order on ``jobs`` threads, with an error in place of each failure."""

        def attempt(rna: str | Record | StemfoldError) -> Prediction | StemfoldError:
            try:
                return rna if isinstance(rna, StemfoldError) else self.fold(rna)
            except StemfoldError as error:
                return error

        return map_in_order(attempt, rnas, jobs)


def fold(
    rna: str | Record,
    model: ModelSource = None,
    *,
    decoder: str = DEFAULT_DECODER,
    gamma: float | None = None,
    cutoff: float | None = None,
) -> Prediction:
    """Fold one sequence: its structure, pair probabilities and confidence."""
    return Predictor(model, decoder=decoder, gamma=gamma, cutoff=cutoff).fold(rna)


def available_cores() -> int:
    """The cores that this process may use."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def map_in_order(
    function: Callable[[Item], Result], items: Iterable[Item], jobs: int | None = None
) -> Iterator[Result]:
    """``map`` on threads (one a core by default), reading only a few items ahead."""
    if jobs is not None and jobs < 1:
        raise StemfoldError(f"the number of jobs must be 1 or more, not {jobs}")
    jobs = jobs or available_cores()
    if jobs == 1:
        yield from map(function, items)
        return
    pool = ThreadPoolExecutor(jobs)
    running: deque[Future[Result]] = deque()
    try:
        for item in items:
            running.append(pool.submit(function, item))
            while running and (len(running) > 8 * jobs or running[0].done()):
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
