"""Records as padded tensors."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional
from torch.utils.data import Dataset

from datamodules.buckets import BUCKET_WIDTH
from stemfold import PairProbabilities, Record
from stemfold.core.alphabet import UNKNOWN, encode
from stemfold.core.cleaning import one_partner_each

PADDING_STATE = -100


class State(IntEnum):
    """A base's dot-bracket symbol; all pseudoknot brackets share one pair of states."""

    DOT = 0
    OPEN = 1
    CLOSE = 2
    KNOT_OPEN = 3
    KNOT_CLOSE = 4


@dataclass(frozen=True)
class Batch:
    """B records padded to L bases, with M pairs among them."""

    records: Sequence[Record]
    bases: Tensor  # (B, L) codes of stemfold.core.alphabet
    lengths: Tensor  # (B,)
    states: Tensor  # (B, L) of State, or PADDING_STATE
    pairs: Tensor  # (3, M) rows: record, i, j; a column of zeros is padding

    def tensors(self) -> dict[str, Tensor]:
        """The fields that are tensors."""
        return {name: value for name, value in vars(self).items() if isinstance(value, Tensor)}

    def to(self, device: torch.device, non_blocking: bool = False) -> Batch:
        """The batch on a device."""
        moved = {
            name: t.to(device, non_blocking=non_blocking) for name, t in self.tensors().items()
        }
        return replace(self, records=self.records, **moved)

    @property
    def shortest(self) -> int:
        """The least length, rounded down to a multiple of the buckets' width."""
        return min(map(len, self.records)) // BUCKET_WIDTH * BUCKET_WIDTH

    def in_standard_shape(self) -> Batch:
        """With further padding, so that all batches of a length bucket have the same shapes."""
        count, size = self.bases.shape
        more = -size % BUCKET_WIDTH
        most_pairs = count * (size + more) // 2  # unless bases have several partners
        return replace(
            self,
            bases=functional.pad(self.bases, (0, more), value=UNKNOWN),
            states=functional.pad(self.states, (0, more), value=PADDING_STATE),
            pairs=functional.pad(self.pairs, (0, (-self.pairs.shape[1] - 1) % most_pairs + 1)),
        )

    def inputs(self) -> tuple[Tensor, ...]:
        """A network's arguments."""
        return self.bases, self.lengths

    def labelled(self, logits: Tensor) -> tuple[Tensor, Tensor | float]:
        """Those of a network's pair logits whose labels may be above 0, and these labels."""
        (record, i, j), size = self.pairs, logits.shape[1]
        return logits.flatten().gather(0, (record * size + i) * size + j), i < j

    def probabilities(self, logits: Tensor, floor: float) -> list[PairProbabilities]:
        """A network's pair logits as each record's probabilities from ``floor`` up."""
        both = zip(logits.sigmoid().cpu().numpy(), self.lengths.tolist(), strict=True)
        return [PairProbabilities.from_dense(dense[:n, :n], floor) for dense, n in both]


class BatchSource(Dataset[Batch]):
    """Examples of these ``lengths``, indexed by the list of those that a batch is to hold."""

    lengths: list[int]


class Batches(BatchSource):
    """Each record as one example."""

    def __init__(self, records: Sequence[Record]) -> None:
        self.records, self.lengths = records, [len(record) for record in records]
        self._states: dict[int, NDArray[np.int8]] = {}

    def __getitem__(self, indices: Sequence[int]) -> Batch:
        records = [self.records[k] for k in indices]
        lengths = [len(record) for record in records]
        bases = np.full((len(records), max(lengths)), UNKNOWN)
        states = np.full_like(bases, PADDING_STATE)
        for row, (k, record) in enumerate(zip(indices, records, strict=True)):
            if k not in self._states:
                self._states[k] = dot_bracket_states(record)
            bases[row, : len(record)] = encode(record.sequence)
            states[row, : len(record)] = self._states[k]
        pairs = [(row, i, j) for row, record in enumerate(records) for i, j in record.known_pairs]
        arrays = bases, np.array(lengths), states, np.array(pairs, np.int64).reshape(-1, 3).T
        return Batch(records, *map(torch.from_numpy, arrays))


def dot_bracket_states(record: Record) -> NDArray[np.int8]:
    """Each base's ``State``; shape (L,). Labels with multiplets are cleaned for this alone.

    >>> dot_bracket_states(Record("knot", "GGACCAU", ((0, 4), (1, 3), (2, 6)))).tolist()
    [1, 1, 3, 2, 2, 0, 4]
    """
    structure = (one_partner_each(record) if record.has_multiplets else record).structure
    states = np.full(len(record), State.DOT, np.int8)
    for depth, layer in enumerate(structure.layers()):
        i, j = np.array(layer).T
        states[i] = State.KNOT_OPEN if depth else State.OPEN
        states[j] = State.KNOT_CLOSE if depth else State.CLOSE
    return states
