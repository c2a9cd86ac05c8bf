"""Layers for padded batches that compute what they would for each sequence alone."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional


class _Margin(NamedTuple):
    """A part of the maps that may hold padding, and masks of 0 and 1 for its two kinds of cell."""

    place: tuple[slice, ...]
    real: Tensor
    padded: Tensor


class Cells:
    """Which cells of a batch of padded square maps are real, given ``real`` bases (B, L).

    No sequence is shorter than ``shortest``, so padding lies in the last rows and columns alone.
    Nothing here reads a tensor's values, which would make the CPU wait for a GPU.
    """

    def __init__(self, real: Tensor, shortest: int = 0) -> None:
        self.mask = (real[:, :, None] & real[:, None, :])[:, None]
        self._places = np.s_[:, :, shortest:], np.s_[:, :, :shortest, shortest:]
        self._known: dict[torch.dtype, list[_Margin]] = {}

    @cached_property
    def share(self) -> Tensor:
        """The share of cells that are real."""
        return self.mask.sum(dtype=torch.float64) / self.mask.numel()

    def clear_padding(self, x: Tensor) -> Tensor:
        """Set the padded cells of maps (B, C, L, L) to zero, in place."""
        for place, real, _ in self._margins(x.dtype):
            x[place].mul_(real)
        return x

    def pad_with_mean(self, x: Tensor) -> Tensor:
        """Set padded cells, which must be zero, to their channel's real cells' mean, in place."""
        mean = x.permute(0, 2, 3, 1).flatten(0, 2).mean(0) / self.share
        for place, _, padded in self._margins(x.dtype):
            x[place].addcmul_(padded, mean[:, None, None])
        return x

    def _margins(self, dtype: torch.dtype) -> list[_Margin]:
        if dtype not in self._known:
            masks = [(place, self.mask[place].to(dtype)) for place in self._places]
            self._known[dtype] = [_Margin(place, real, 1 - real) for place, real in masks]
        return self._known[dtype]


class NormReLU(nn.BatchNorm2d):
    """Batch normalisation by the real cells' statistics, then ReLU. Padding comes out as zero,
    which the next convolution cannot tell from its own border. It overwrites its input."""

    running_mean: Tensor
    running_var: Tensor
    num_batches_tracked: Tensor

    def forward(self, x: Tensor, cells: Cells) -> Tensor:  # type: ignore[override]
        if not self.training:
            return (super().forward(x) * cells.mask.to(x.dtype)).relu_()
        y, mean, variance = _NormReLU.apply(x, self.weight, self.bias, cells, self.eps)
        # Batches differ by length, so the running statistics average many, once there are many.
        momentum = (4 / (self.num_batches_tracked.add_(1) + 3)).clamp(min=0.02).to(mean.dtype)
        self.running_mean.lerp_(mean, momentum)
        self.running_var.lerp_(variance, momentum)
        return y


class _NormReLU(torch.autograd.Function):
    """Masked batch normalisation at the speed of torch's own kernel.

    With padding set to the real cells' mean, the kernel finds the right mean, and a variance too
    small by f, the share of real cells. Scaling the weight by √f undoes that, except that eps
    acts as eps / f. The same holds backwards, with the gradient's padding set to its mean.
    """

    @staticmethod
    def forward(
        ctx: Any, x: Tensor, weight: Tensor, bias: Tensor, cells: Cells, eps: float
    ) -> tuple[Tensor, Tensor, Tensor]:
        x = x.contiguous(memory_format=torch.channels_last)
        cells.pad_with_mean(cells.clear_padding(x))
        weight, ctx.cells, ctx.eps = weight * cells.share.sqrt(), cells, eps
        y, mean, scale = torch.native_batch_norm(x, weight, bias, None, None, True, 0.0, eps)
        cells.clear_padding(y.relu_())
        ctx.save_for_backward(x, y, weight, mean, scale)
        statistics = mean.clone(), (scale**-2 - eps).clamp(min=0) / cells.share
        ctx.mark_non_differentiable(*statistics)
        return y, *statistics

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, Tensor, Tensor, None, None]:
        (x, y, weight, mean, scale), cells = ctx.saved_tensors, ctx.cells
        dy = torch.ops.aten.threshold_backward(gradients[0], y, 0)
        dy = cells.pad_with_mean(dy.contiguous(memory_format=torch.channels_last))
        dx, dweight, dbias = torch.ops.aten.native_batch_norm_backward(
            dy, x, weight, None, None, mean, scale, True, ctx.eps, [True] * 3
        )
        cells.clear_padding(dx)
        return dx, dweight * cells.share.sqrt(), dbias * cells.share, None, None


class BiLSTM(nn.Module):
    """A stacked bidirectional LSTM whose backward half starts at each sequence's own end.

    Reversing by index keeps the fused kernels, which packed sequences lose on a CPU.
    """

    def __init__(self, inputs: int, hidden: int, layers: int, dropout: float) -> None:
        super().__init__()
        widths = [inputs] + [2 * hidden] * (layers - 1)
        self.ahead = nn.ModuleList(nn.LSTM(width, hidden) for width in widths)
        self.back = nn.ModuleList(nn.LSTM(width, hidden) for width in widths)
        self.dropout = dropout

    def forward(self, x: Tensor, lengths: Tensor) -> Tensor:
        """(B, L, inputs) to (B, L, 2·hidden)."""
        x = x.transpose(0, 1)
        position = torch.arange(x.shape[0], device=x.device)[:, None]
        mirror = torch.where(position < lengths, lengths - 1 - position, position)[..., None]

        def reverse(h: Tensor) -> Tensor:
            return h.gather(0, mirror.expand_as(h))

        for ahead, back in zip(self.ahead, self.back, strict=True):
            x = torch.cat([ahead(x)[0], reverse(back(reverse(x))[0])], dim=-1)
            x = functional.dropout(x, self.dropout, self.training)
        return x.transpose(0, 1)
