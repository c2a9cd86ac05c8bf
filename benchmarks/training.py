"""Training throughput on TR0 against the literal network: ``python -m benchmarks.training``.

A literal epoch would take hours. So each side sorts one epoch's batches by size, trains on evenly
spaced ones, and scales the time by padded cells. Each case has a fresh process, with the same
threads, precision, allocator and optimiser.
"""

import multiprocessing
import sys
import time
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import NamedTuple

import numpy as np
import torch
from torch import nn

from benchmarks import results
from benchmarks.literal import LiteralNetwork
from benchmarks.markdown import table
from datamodules.batches import Batch, Batches
from datamodules.buckets import ShuffledBuckets
from lightning_modules.hardware import tune_process
from lightning_modules.kinds.two_drna.module import CoupledModule, TwoDRNAModule
from lightning_modules.kinds.two_drna.network import CoupledNetwork, CoupledSizes
from lightning_modules.module import OptimizerConfig
from lightning_modules.replay import ReplayedGradients
from stemfold import Record, load_records

_BATCH_SIZE = 16
_LONGEST = 500


class Timing(NamedTuple):
    """One case's estimate for an epoch, and its peak memory in GB (the GPU's, on a GPU)."""

    seconds: float
    peak: float


class Stepper:
    """Training steps of Table 7's model 242 or 243."""

    def __init__(self, channels: int, literal: bool, device: str, threads: int) -> None:
        torch.manual_seed(0)
        torch.set_num_threads(threads)
        tune_process()
        fast = CoupledNetwork(
            CoupledSizes(lstm_layers=2, hidden=128, base_channels=channels, dropout=0.2)
        )
        self.device = torch.device(device)
        self.network: nn.Module = LiteralNetwork(fast, exact=False) if literal else fast
        self.network.to(self.device)
        optimizer = OptimizerConfig(0.002, 0.05)
        self.optimizer = optimizer.build(self.network.parameters())
        module = CoupledModule if literal else TwoDRNAModule
        self.loss = module(self.network, optimizer, 1, 0.5, 1.0).loss
        self.replayed = None
        if self.device.type == "cuda" and not literal:
            self.replayed = ReplayedGradients(self.loss, self.network.parameters())

    def seconds(self, batch: Batch) -> float:
        """The time of one step."""
        started, batch = time.perf_counter(), batch.to(self.device)
        with torch.autocast(self.device.type, torch.bfloat16, self.device.type == "cuda"):
            loss = (self.replayed or self.loss)(batch)
        self.optimizer.zero_grad()
        if self.replayed:
            self.replayed.hand_over()
        else:
            loss.backward()
        nn.utils.clip_grad_norm_(self.network.parameters(), 1.0)
        self.optimizer.step()
        loss.item()
        return time.perf_counter() - started

    def peak(self) -> float:
        """The most memory held so far, in GB."""
        if self.device.type == "cuda":
            return torch.cuda.max_memory_allocated() / 1e9
        return results.peak_gigabytes()


def time_epoch(
    records: Sequence[Record], channels: int, literal: bool, steps: int, device: str, threads: int
) -> Timing:
    """Estimate an epoch: random batches for the literal network, and buckets for ours."""
    lengths = np.array([len(record) for record in records])
    if literal:
        order = np.random.default_rng(0).permutation(len(records))
        epoch = [part.tolist() for part in np.split(order, range(0, len(order), _BATCH_SIZE)[1:])]
    else:
        epoch = list(ShuffledBuckets(lengths.tolist(), _BATCH_SIZE, seed=0))

    def cells(batch: list[int]) -> int:
        return len(batch) * int(lengths[batch].max()) ** 2

    epoch.sort(key=cells, reverse=True)
    sample = [epoch[int((k + 0.5) * len(epoch) / steps)] for k in range(steps)]
    stepper, batches = Stepper(channels, literal, device, threads), Batches(records)
    for batch in sample if device == "cuda" else sample[:1]:  # a GPU prepares for each shape
        stepper.seconds(batches[batch])
    seconds = sum(stepper.seconds(batches[batch]) for batch in sample)
    return Timing(seconds * sum(map(cells, epoch)) / sum(map(cells, sample)), stepper.peak())


def longest_batch(channels: int, device: str, threads: int) -> float:
    """Peak memory over two steps on 16 RNAs of 500 nt."""
    stepper = Stepper(channels, False, device, threads)
    batch = Batches([Record("long", "ACGU" * (_LONGEST // 4), ())])[[0] * _BATCH_SIZE]
    for _ in range(2):
        stepper.seconds(batch)
    return stepper.peak()


def main(*, device: str = "cpu", threads: int = 1, steps: int = 16, literal_steps: int = 3) -> None:
    """Print RNAs a second for both networks at 16 and 32 base channels, and our peak memory."""
    print("Cost: about 8 core-minutes and 20 GB of memory on a CPU.", file=sys.stderr)
    records, rows = load_records("TR0"), []
    with ProcessPoolExecutor(
        1, multiprocessing.get_context("spawn"), max_tasks_per_child=1
    ) as pool:
        for channels in (16, 32):
            ours, literal = (
                pool.submit(time_epoch, records, channels, plain, count, device, threads).result()
                for plain, count in ((False, steps), (True, literal_steps))
            )
            peak = pool.submit(longest_batch, channels, device, threads).result()
            rates = (f"{len(records) / each.seconds:.1f}" for each in (ours, literal))
            ratio = f"{literal.seconds / ours.seconds:.1f}"
            rows.append(
                (channels, *rates, ratio, f"{ours.seconds:.0f}", f"{max(peak, ours.peak):.1f}")
            )
    heading = [
        "base channels",
        "RNAs/s",
        "literal RNAs/s",
        "ratio",
        "s an epoch",
        "GB, 16 x 500 nt",
    ]
    print(table(f"Training on TR0's lengths, batch size 16, {device}", heading, rows))


if __name__ == "__main__":
    results.run(main)
