"""Layers for padded batches that compute what they would for each sequence alone."""

from functools import cached_property
from math import sqrt
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional


class Cells:
    """Which cells of a batch of padded square maps are real, given ``real`` bases (B, L)."""

    def __init__(self, real: Tensor) -> None:
        self.mask = (real[:, :, None] & real[:, None, :])[:, None]

    @cached_property
    def padding(self) -> Tensor:
        """The flat indices of the padded cells."""
        return (~self.mask).flatten().nonzero()[:, 0]


class NormReLU(nn.BatchNorm2d):
    """Batch normalisation by the real cells' statistics, then ReLU. Padding comes out as zero,
    which the next convolution cannot tell from its own border. It overwrites its input."""

    running_mean: Tensor
    running_var: Tensor
    num_batches_tracked: Tensor

    def forward(self, x: Tensor, cells: Cells) -> Tensor:  # type: ignore[override]
        if not self.training:
            return (super().forward(x) * cells.mask.to(x.dtype)).relu_()
        y, mean, variance = _NormReLU.apply(x, self.weight, self.bias, cells.padding, self.eps)
        # Batches differ by length, so the running statistics average many, once there are many.
        momentum = (4 / (self.num_batches_tracked.add_(1) + 3)).clamp(min=0.02).to(mean.dtype)
        self.running_mean.lerp_(mean, momentum)
        self.running_var.lerp_(variance, momentum)
        return y


class _NormReLU(torch.autograd.Function):
    """Masked batch normalisation at the speed of torch's own kernel.

    With padding set to the real cells' mean, the kernel finds the right mean, and a variance too
    small by f, the share of real cells. Scaling the weight by √f and eps by f undoes that. The
    same holds backwards, with the gradient's padding set to its real cells' mean.
    """

    @staticmethod
    def forward(
        ctx: Any, x: Tensor, weight: Tensor, bias: Tensor, padding: Tensor, eps: float
    ) -> tuple[Tensor, Tensor, Tensor]:
        x = x.contiguous(memory_format=torch.channels_last)
        share = _pad_with_mean(x, padding)
        weight, ctx.eps, ctx.root = weight * sqrt(share), eps * share, sqrt(share)
        y, mean, scale = torch.native_batch_norm(x, weight, bias, None, None, True, 0.0, ctx.eps)
        _rows(y.relu_()).index_fill_(0, padding, 0)
        ctx.save_for_backward(x, y, weight, mean, scale, padding)
        statistics = mean.clone(), (scale**-2 - ctx.eps).clamp(min=0) / share
        ctx.mark_non_differentiable(*statistics)
        return y, *statistics

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, Tensor, Tensor, None, None]:
        x, y, weight, mean, scale, padding = ctx.saved_tensors
        dy = torch.ops.aten.threshold_backward(gradients[0], y, 0)
        dy = dy.contiguous(memory_format=torch.channels_last)
        share = _pad_with_mean(dy, padding)
        dx, dweight, dbias = torch.ops.aten.native_batch_norm_backward(
            dy, x, weight, None, None, mean, scale, True, ctx.eps, [True] * 3
        )
        _rows(dx).index_fill_(0, padding, 0)
        return dx, dweight * ctx.root, dbias * share, None, None


def _rows(x: Tensor) -> Tensor:
    """A channels-last (B, C, L, L) tensor seen as (B·L·L, C)."""
    return x.permute(0, 2, 3, 1).view(-1, x.shape[1])


def _pad_with_mean(x: Tensor, padding: Tensor) -> float:
    """Set the padded cells to the real cells' mean, in place; give the share of real cells."""
    rows = _rows(x)
    share = 1 - len(padding) / len(rows)
    if len(padding):
        rows.index_fill_(0, padding, 0)
        rows[padding] = rows.mean(0) / share
    return share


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
