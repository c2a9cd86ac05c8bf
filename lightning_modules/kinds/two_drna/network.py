"""2dRNA's coupled network (Mao, Wang and Xiao 2022, section 3.2.1)."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.utils.checkpoint import checkpoint

from datamodules.batches import State
from lightning_modules.export import to_onnx
from lightning_modules.padding import BiLSTM, Cells, NormReLU
from stemfold.core.alphabet import BASES, UNKNOWN
from stemfold.models.members import TWO_DRNA
from stemfold.models.network import INPUT

POOLINGS = 3
_LARGE_MAP = 70_000_000  # values; past this, levels are computed twice and not kept in memory
NO_PAIR = -1e4
"""The logit of a cell that is no candidate: padding, the diagonal and the lower triangle."""


class Logits(NamedTuple):
    """What a coupled network gives for B sequences padded to L bases."""

    states: Tensor  # (B, L, len(State))
    pairs: Tensor  # (B, L, L), or (C,) where only candidates are scored


@dataclass
class CoupledSizes:
    """The network's part of the paper's grid. ``hidden`` is the width of each direction."""

    lstm_layers: int
    hidden: int
    base_channels: int
    dropout: float
    kind: str = TWO_DRNA


class PairwiseConv(nn.Conv2d):
    """A 3x3 convolution of the map h[i] + h[j], with h zero-padded, that never builds the map.

    By linearity it is a[i] + b[j], where a and b are 1-D convolutions of h with the kernel
    summed over its columns and over its rows.
    """

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(inputs, outputs, 3, bias=False)

    def forward(self, h: Tensor) -> Tensor:
        """(B, L, inputs) to (B, outputs, L, L), channels last."""
        kernels = torch.cat([self.weight.sum(3), self.weight.sum(2)])
        both = functional.conv1d(h.transpose(1, 2), kernels, padding=1).transpose(1, 2).contiguous()
        a, b = both[..., : self.out_channels], both[..., self.out_channels :]
        return (a[:, :, None] + b[:, None, :]).permute(0, 3, 1, 2)


class DoubleConv(nn.Module):
    """One level's two rounds of convolution, normalisation and ReLU."""

    def __init__(self, first: nn.Conv2d) -> None:
        super().__init__()
        channels = first.out_channels
        self.conv1, self.norm1 = first, NormReLU(channels)
        self.conv2, self.norm2 = _conv(channels, channels), NormReLU(channels)

    def forward(self, x: Tensor, cells: Cells) -> Tensor:
        return self.norm2(self.conv2(self.norm1(self.conv1(x), cells)), cells)


class CGDBP(nn.Module):
    """Coarse-grained dot-bracket prediction: a BiLSTM over one-hot bases, with a linear head."""

    def __init__(self, hidden: int, layers: int, dropout: float) -> None:
        super().__init__()
        self.lstm = BiLSTM(len(BASES), hidden, layers, dropout)
        self.norm = nn.LayerNorm(2 * hidden)
        self.dot_bracket = nn.Linear(2 * hidden, len(State))

    def forward(self, bases: Tensor, lengths: Tensor, real: Tensor) -> tuple[Tensor, Tensor]:
        """Base codes (B, L) to the states' logits (B, L, len(State)) and the hidden vectors
        (B, L, 2·hidden), which are zero where ``real`` (B, L) is false."""
        one_hot = bases[..., None] == torch.arange(len(BASES), device=bases.device)
        h = self.norm(self.lstm(one_hot.to(self.norm.weight.dtype), lengths)) * real[..., None]
        return self.dot_bracket(h).float(), h


class FGDPP(nn.Module):
    """Fine-grained dot-plot prediction: pairwise addition of the hidden vectors, then a U-net."""

    def __init__(self, inputs: int, base: int) -> None:
        super().__init__()
        widths = [base << level for level in range(POOLINGS)]
        self.entry = DoubleConv(PairwiseConv(inputs, base))
        self.down = nn.ModuleList(DoubleConv(_conv(c, 2 * c)) for c in widths)
        self.grow = nn.ModuleList(nn.ConvTranspose2d(2 * c, c, 2, 2, bias=False) for c in widths)
        self.up = nn.ModuleList(DoubleConv(_conv(2 * c, c)) for c in widths)
        self.exit = nn.Linear(base, 1)
        nn.init.constant_(self.exit.bias, -5.0)  # about one cell in 150 is a pair

    def forward(self, h: Tensor, real: Tensor, shortest: int) -> Tensor:
        """h (B, L, d), zero where ``real`` (B, L) is false, to logits (B, L, L); 8 divides L."""
        cells = [Cells(real[:, :: 1 << k], shortest >> k) for k in range(POOLINGS + 1)]
        large = self.training and cells[0].mask.numel() * self.exit.in_features > _LARGE_MAP

        def run(stage: Callable[..., Tensor], *inputs: object) -> Tensor:
            if large:
                return checkpoint(stage, *inputs, use_reentrant=False, preserve_rng_state=False)
            return stage(*inputs)

        skips = [run(self.entry, h, cells[0])]
        for level in range(POOLINGS):
            skips.append(run(self._descend, level, skips[-1], cells[level + 1]))
        x = skips.pop()
        for level in reversed(range(POOLINGS)):
            x = run(self._ascend, level, x, skips.pop(), cells[level])
        return self.exit(x.permute(0, 2, 3, 1))[..., 0].float()

    def _descend(self, level: int, x: Tensor, cells: Cells) -> Tensor:
        return self.down[level](functional.max_pool2d(x, 2), cells)

    def _ascend(self, level: int, x: Tensor, skip: Tensor, cells: Cells) -> Tensor:
        x = self.grow[level](x)
        x = torch.cat([skip, x * cells.mask.to(x.dtype)], dim=1)
        return self.up[level](x, cells)


class CoupledNetwork(nn.Module):
    """CGDBP, whose hidden vectors feed FGDPP.

    >>> network = CoupledNetwork(CoupledSizes(lstm_layers=1, hidden=4, base_channels=2, dropout=0))
    >>> states, pairs = network(torch.tensor([[2, 0, 0, 0, 1]]), torch.tensor([5]))
    >>> tuple(states.shape), tuple(pairs.shape)
    ((1, 5, 5), (1, 5, 5))
    """

    def __init__(self, sizes: CoupledSizes) -> None:
        super().__init__()
        self.cgdbp = CGDBP(sizes.hidden, sizes.lstm_layers, sizes.dropout)
        self.fgdpp = FGDPP(2 * sizes.hidden, sizes.base_channels)
        self.register_load_state_dict_pre_hook(_migrate_names)

    def forward(self, bases: Tensor, lengths: Tensor, shortest: int = 0) -> Logits:
        """Base codes (B, L) and true lengths (B,) to logits. Training is faster when told a
        length that no sequence is below."""
        size, step = bases.shape[1], 1 << POOLINGS
        bases = functional.pad(bases, (0, (size + step - 1) // step * step - size), value=UNKNOWN)
        position = torch.arange(bases.shape[1], device=bases.device)
        real = position < lengths[:, None]
        states, h = self.cgdbp(bases, lengths, real)
        scores = self.fgdpp(h, real, shortest)[:, :size, :size]
        candidate = (position[:size, None] < position[:size]) & real[:, None, :size]
        pairs = torch.where(candidate, (scores + scores.transpose(1, 2)) / 2, NO_PAIR)
        return Logits(states[:, :size], pairs)


def to_graph(network: nn.Module) -> bytes:
    """A ``CoupledNetwork`` as the ONNX graph that a bundle stores."""
    return to_onnx(network, {INPUT: torch.zeros(13, dtype=torch.int64)}, [INPUT])


def _migrate_names(_: nn.Module, state: dict[str, Tensor], prefix: str, *__: Any) -> None:
    """Bundles of formats 1 and 2, and their runs' checkpoints, name the layers without stages."""
    stages = {name: f"cgdbp.{name}" for name in ("lstm", "norm", "dot_bracket")} | {"unet": "fgdpp"}
    for key in list(state):
        layer, _dot, rest = key.removeprefix(prefix).partition(".")
        if key.startswith(prefix) and layer in stages:
            state[f"{prefix}{stages[layer]}.{rest}"] = state.pop(key)


def _conv(inputs: int, outputs: int) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, 3, padding=1, bias=False)
