"""Batches of similar length, since padding costs the square of its length."""

from collections.abc import Iterator, Sequence
from math import ceil

import numpy as np
from torch.utils.data import Sampler

BUCKET_WIDTH = 8  # the U-net pads to a multiple of this anyway


class ShuffledBuckets(Sampler[list[int]]):
    """New batches in a new order each epoch, as a function of the seed and epoch alone.

    Every rank gets as many batches as the others, and a batch of like length at each step. For
    that, the shortest batches are seen twice when the count does not divide.
    """

    def __init__(
        self, lengths: Sequence[int], batch_size: int, seed: int, rank: int = 0, ranks: int = 1
    ) -> None:
        self.buckets = -(-np.array(lengths) // BUCKET_WIDTH)
        self.batch_size, self.seed, self.rank, self.ranks = batch_size, seed, rank, ranks
        self.epoch = 0

    def set_epoch(self, epoch: int) -> None:
        """Lightning calls this on a loader's ``sampler``, and never on a ``batch_sampler``."""
        self.epoch = epoch

    def __len__(self) -> int:
        return ceil(len(self.buckets) / (self.batch_size * self.ranks))

    def __iter__(self) -> Iterator[list[int]]:
        chance = np.random.default_rng([self.seed, self.epoch])
        order = np.lexsort((chance.random(len(self.buckets)), self.buckets))
        batches = np.split(order, range(self.batch_size, len(order), self.batch_size))
        for step in chance.permutation(len(self)):
            yield batches[(step * self.ranks + self.rank) % len(batches)].tolist()


def in_order(count: int, batch_size: int, rank: int = 0, ranks: int = 1) -> list[list[int]]:
    """A rank's batches of records that are sorted by length; no record is repeated.

    >>> in_order(7, 2, rank=1, ranks=2)
    [[1, 3], [5]]
    """
    share = list(range(rank, count, ranks))
    return [share[start : start + batch_size] for start in range(0, len(share), batch_size)]
