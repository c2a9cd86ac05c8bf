"""A training step's loss and gradients on a GPU, replayed from CUDA graphs.

A step on short RNAs is thousands of small kernels, which Python starts more slowly than the GPU
runs them. A CUDA graph records them once for each shape of batch, and then starts them all at once.
"""

from collections.abc import Callable, Hashable, Iterable
from typing import NamedTuple

import torch
from torch import Tensor, nn

from datamodules.batches import Batch

_MOST_CELLS = 1_000_000  # a larger batch keeps the GPU busy anyway, and its graph would hold memory


class _Recording(NamedTuple):
    """A graph, the batch that it reads and the loss that it writes."""

    graph: torch.cuda.CUDAGraph
    batch: Batch
    loss: Tensor


class ReplayedGradients:
    """Computes ``loss`` and its gradients, in the precision that autocast has when it is called.

    ``loss`` may depend on a batch only through its tensors and its ``shortest``.
    """

    def __init__(self, loss: Callable[[Batch], Tensor], parameters: Iterable[nn.Parameter]) -> None:
        self._loss, self._parameters = loss, list(parameters)
        self._gradients = [torch.zeros_like(parameter) for parameter in self._parameters]
        self._memory = torch.cuda.graph_pool_handle()  # shared, as one graph runs at a time
        self.recordings: dict[Hashable, _Recording] = {}

    def __call__(self, batch: Batch) -> Tensor:
        """The batch's loss. Its gradients are kept for ``hand_over``."""
        batch = batch.in_standard_shape()
        count, size = batch.bases.shape
        if count * size**2 > _MOST_CELLS:
            return self._compute(batch)
        shape = count, size, batch.shortest, batch.pairs.shape
        if recording := self.recordings.get(shape):
            for name, tensor in recording.batch.tensors().items():
                tensor.copy_(getattr(batch, name))
            recording.graph.replay()
            return recording.loss.clone()
        loss = self._compute(batch)  # cuDNN chooses its kernels now, which it cannot in a recording
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, self._memory):
            self.recordings[shape] = _Recording(graph, batch, self._compute(batch))
        return loss

    def hand_over(self) -> None:
        """Give the parameters the last batch's gradients, as a backward pass would."""
        for parameter, gradient in zip(self._parameters, self._gradients, strict=True):
            parameter.grad = gradient

    def _compute(self, batch: Batch) -> Tensor:
        mixed = torch.is_autocast_enabled("cuda")
        # Autocast's cache would leave the weights' conversion out of the graph.
        with torch.autocast("cuda", enabled=mixed, cache_enabled=False):
            loss = self._loss(batch)
        with torch.autocast("cuda", enabled=False):
            found = torch.autograd.grad(loss, self._parameters)
        for kept, gradient in zip(self._gradients, found, strict=True):
            kept.copy_(gradient)
        return loss.detach()
