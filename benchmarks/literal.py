"""2dRNA as its paper words it: the yardstick for the fast network's speed and for its results."""

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from lightning_modules.kinds.two_drna.network import (
    NO_PAIR,
    POOLINGS,
    CoupledNetwork,
    DoubleConv,
    Logits,
)
from stemfold.core.alphabet import BASES, UNKNOWN


class LiteralNetwork(nn.Module):
    """Runs a ``CoupledNetwork``'s weights through stock layers and the L x L x d tensor.

    With ``exact`` it keeps padding out by the plainest means (packed sequences, statistics of
    gathered cells), and so computes the fast network's function. Without, padding leaks as in a
    first implementation, at less cost: that is the form that is timed.
    """

    def __init__(self, weights: CoupledNetwork, exact: bool) -> None:
        super().__init__()
        self.weights, self.exact = weights, exact
        ours = weights.cgdbp.lstm
        self.lstm = nn.LSTM(
            len(BASES), ours.ahead[0].hidden_size, len(ours.ahead), bidirectional=True
        )
        for suffix, layers in (("", ours.ahead), ("_reverse", ours.back)):
            for k, layer in enumerate(layers):
                for name, parameter in layer.named_parameters():
                    setattr(self.lstm, name.replace("l0", f"l{k}") + suffix, parameter)

    def forward(self, bases: Tensor, lengths: Tensor) -> Logits:
        size, unet = bases.shape[1], self.weights.fgdpp
        bases = functional.pad(bases, (0, -size % 2**POOLINGS), value=UNKNOWN)
        real = torch.arange(bases.shape[1], device=bases.device) < lengths[:, None]
        h = self.weights.cgdbp.norm(self._encode(bases, lengths)) * real[..., None]

        rimmed = functional.pad(h.transpose(1, 2), (1, 1))
        x = rimmed.contiguous()[:, :, :, None] + rimmed.contiguous()[:, :, None, :]
        skips = [self._level(unet.entry, x, real, padding=0)]
        for level, down in enumerate(unet.down.children(), 1):
            skips.append(
                self._level(down, functional.max_pool2d(skips[-1], 2), real[:, :: 2**level])
            )
        x = skips.pop()
        for level in reversed(range(POOLINGS)):
            joined = torch.cat([skips.pop(), unet.grow[level](x)], dim=1)
            x = self._level(unet.up[level], joined, real[:, :: 2**level])

        scores = unet.exit(x.permute(0, 2, 3, 1))[:, :size, :size, 0].float()
        candidate = (real[:, :size, None] & real[:, None, :size]).triu(1)
        pairs = torch.where(candidate, (scores + scores.transpose(1, 2)) / 2, NO_PAIR)
        return Logits(self.weights.cgdbp.dot_bracket(h[:, :size]).float(), pairs)

    def _encode(self, bases: Tensor, lengths: Tensor) -> Tensor:
        x = functional.one_hot(bases.T, UNKNOWN + 1)[..., :UNKNOWN].to(
            self.weights.cgdbp.norm.weight
        )
        if not self.exact:
            return self.lstm(x)[0].transpose(0, 1)
        packed = self.lstm(pack_padded_sequence(x, lengths.cpu(), enforce_sorted=False))[0]
        return pad_packed_sequence(packed, batch_first=True, total_length=len(x))[0]

    def _level(self, block: nn.Module, x: Tensor, real: Tensor, padding: int = 1) -> Tensor:
        assert isinstance(block, DoubleConv)
        cells = real[:, :, None] & real[:, None, :]
        if self.exact and padding:
            x = x * cells[:, None]
        x = self._norm(
            block.norm1, functional.conv2d(x, block.conv1.weight, padding=padding), cells
        )
        return self._norm(block.norm2, block.conv2(x), cells)

    def _norm(self, norm: nn.BatchNorm2d, x: Tensor, cells: Tensor) -> Tensor:
        def normalised(values: Tensor) -> Tensor:
            kept = (None, None) if self.training else (norm.running_mean, norm.running_var)
            return functional.batch_norm(
                values, *kept, norm.weight, norm.bias, self.training, eps=norm.eps
            ).relu_()

        if not self.exact:
            return normalised(x)
        last = x.permute(0, 2, 3, 1)
        return (
            torch.zeros_like(last).index_put((cells,), normalised(last[cells])).permute(0, 3, 1, 2)
        )
