"""The settings of 2dRNA. Their values and meanings are in ``conf/model/2drna.yaml``."""

from dataclasses import dataclass, replace
from math import inf
from typing import Self

from datamodules.rna import RNADataModule
from lightning_modules.export import load_weights
from lightning_modules.kind import ModelConfig
from lightning_modules.kinds.two_drna.module import TwoDRNAModule
from lightning_modules.kinds.two_drna.network import CoupledNetwork, CoupledSizes, to_graph
from stemfold import StemfoldError
from stemfold.models.members import StoredMember

_MULTIPLY_ADDS_A_SECOND = 2e10  # of the forward pass, in training on a core of an AMD EPYC (Zen 5)


@dataclass
class JointLossConfig(ModelConfig):
    """The settings of any network that trains by the joint loss."""

    dot_bracket_weight: float
    pair_weight: float

    def check(self) -> None:
        if not 0 <= self.dot_bracket_weight < inf:
            raise StemfoldError("model.dot_bracket_weight cannot be negative")
        if not 0 < self.pair_weight < inf:
            raise StemfoldError("model.pair_weight must be above 0")


@dataclass
class TwoDRNAConfig(JointLossConfig):
    """``model=2drna``."""

    network: CoupledSizes

    def check(self) -> None:
        super().check()
        sizes = self.network
        if min(sizes.lstm_layers, sizes.hidden, sizes.base_channels) < 1:
            raise StemfoldError("a network's sizes must be 1 or more")
        if not 0 <= sizes.dropout < 1:
            raise StemfoldError("model.network.dropout must be 0 or more, and below 1")

    def shaped_like(self, parent: StoredMember) -> Self:
        sizes = CoupledSizes(**parent.member.network)
        return replace(self, network=replace(sizes, dropout=self.network.dropout))

    def module(self, data: RNADataModule, parent: StoredMember | None, steps: int) -> TwoDRNAModule:
        network = CoupledNetwork(self.network)
        if parent:
            load_weights(network, parent.read())
        return TwoDRNAModule(
            network, self.optimizer, steps, self.dot_bracket_weight, self.pair_weight
        )

    def export(self, module: TwoDRNAModule, data: RNADataModule) -> bytes:
        return to_graph(module.network)

    def epoch_seconds(self, bases: int, cells: int) -> float:
        sizes = self.network
        lstm = 8 * sizes.hidden**2 * (3 * sizes.lstm_layers - 2)
        return (bases * lstm + cells * 137 * sizes.base_channels**2) / _MULTIPLY_ADDS_A_SECOND

    def training_bytes(self, batch_size: int, length: int) -> int:
        return 100 * batch_size * length**2 * self.network.base_channels
