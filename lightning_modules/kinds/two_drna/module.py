"""The LightningModule that couples CGDBP and FGDPP by their joint loss."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from datamodules.batches import PADDING_STATE, Batch
from lightning_modules.kinds.two_drna.network import Logits
from lightning_modules.module import OptimizerConfig, PairModule
from lightning_modules.replay import ReplayedGradients
from stemfold import PairProbabilities
from stemfold.evaluation import CANDIDATE_CUTOFFS


def joint_loss(
    logits: Logits, batch: Batch, dot_bracket_weight: float, pair_weight: float = 1.0
) -> Tensor:
    """Cross-entropy of every cell i < j plus, weighted, of every base's state; per base.

    Over cells it is Σ softplus(x) less the true pairs' x, so no target matrix is needed. A true
    pair's term counts ``pair_weight`` times.
    """
    true, label = batch.labelled(logits.pairs)
    missed = (pair_weight - 1) * functional.softplus(-true) - true
    pairs = functional.softplus(logits.pairs).sum() + (label * missed).sum()
    states = functional.cross_entropy(
        logits.states.transpose(1, 2), batch.states, ignore_index=PADDING_STATE, reduction="sum"
    )
    return (pairs + dot_bracket_weight * states) / batch.lengths.sum()


class CoupledModule(PairModule):
    """Trains both stages at once: CGDBP's dot-bracket states and FGDPP's pairs share one loss.

    ``network`` is a ``CoupledNetwork``, or any other from a batch's inputs to ``Logits``.
    """

    def __init__(
        self,
        network: nn.Module,
        optimizer: OptimizerConfig,
        steps: int,
        dot_bracket_weight: float,
        pair_weight: float,
    ) -> None:
        super().__init__(network, optimizer, steps)
        self.loss_weights = dot_bracket_weight, pair_weight

    def loss(self, batch: Batch) -> Tensor:
        return joint_loss(self.network(*batch.inputs()), batch, *self.loss_weights)

    def assess(self, batch: Batch) -> tuple[Tensor, list[PairProbabilities]]:
        with torch.autocast(batch.bases.device.type, enabled=False):  # as the bundle will compute
            logits = self.network(*batch.inputs())
        loss = self._finite(joint_loss(logits, batch, *self.loss_weights))
        return loss, batch.probabilities(logits.pairs, min(CANDIDATE_CUTOFFS))


class TwoDRNAModule(CoupledModule):
    """Trains a ``CoupledNetwork``. On one GPU its steps are replayed from CUDA graphs."""

    replayed: ReplayedGradients | None = None

    def loss(self, batch: Batch) -> Tensor:
        return joint_loss(self.network(*batch.inputs(), batch.shortest), batch, *self.loss_weights)

    def on_train_start(self) -> None:
        # Loss scaling and DDP both act within an ordinary backward pass.
        ordinary = self.trainer.precision == "16-mixed" or self.trainer.world_size > 1
        if self.device.type == "cuda" and not ordinary:
            self.replayed = ReplayedGradients(self.loss, self.network.parameters())

    def on_train_end(self) -> None:
        self.replayed = None

    def training_step(self, batch: Batch, batch_idx: int) -> Tensor:
        return self._logged("train/loss", (self.replayed or self.loss)(batch), batch)

    def backward(self, loss: Tensor, *args: Any, **kwargs: Any) -> None:
        if self.replayed:
            self.replayed.hand_over()
        else:
            super().backward(loss, *args, **kwargs)
