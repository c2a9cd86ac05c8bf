"""The settings of one training run. Their values and meanings are in ``conf/``."""

import hashlib
from dataclasses import asdict, dataclass, replace
from math import inf, isfinite
from typing import Any

from datamodules.splits import DataConfig, check_trainable, training_split, validation_split
from lightning_modules.architecture import Architecture
from lightning_modules.coupled import CoupledConfig
from lightning_modules.loglinear import LogLinearConfig
from lightning_modules.module import OptimizerConfig
from lightning_modules.typed import TypedConfig
from stemfold import StemfoldError
from stemfold.models.bundle import LOGLINEAR, TYPED, Bundle, Member

KINDS: dict[str, type[Architecture]] = {
    "2drna": CoupledConfig,
    LOGLINEAR: LogLinearConfig,
    TYPED: TypedConfig,
}

_CHOICES = {
    "trainer.accelerator": ("auto", "cpu", "gpu"),
    "trainer.precision": ("auto", "32-true", "bf16-mixed", "16-mixed"),
    "logger.mode": ("auto", "online", "offline", "disabled"),
}


@dataclass
class ModelConfig:
    """The ``model`` group."""

    network: Architecture
    optimizer: OptimizerConfig
    dot_bracket_weight: float | None
    mutation_rate: float
    pair_weight: float = 1.0


@dataclass
class TrainerConfig:
    """The ``trainer`` group."""

    max_epochs: int
    accelerator: str
    devices: int
    precision: str
    gradient_clip_val: float


@dataclass
class LoggerConfig:
    """The ``logger`` group."""

    mode: str
    project: str
    entity: str | None


@dataclass
class RunConfig:
    """All that one network's training needs."""

    seed: int
    init_from: str | None
    init_member: int | None
    model: ModelConfig
    data: DataConfig
    trainer: TrainerConfig
    logger: LoggerConfig

    def check(self) -> None:
        """Refuse settings that cannot be trained with."""
        for key, choices in _CHOICES.items():
            group, name = key.split(".")
            if getattr(getattr(self, group), name) not in choices:
                raise StemfoldError(f"{key} must be one of {', '.join(choices)}")
        optimizer, trainer = self.model.optimizer, self.trainer
        if min(trainer.max_epochs, trainer.devices) < 1:
            raise StemfoldError("trainer.max_epochs and trainer.devices must be 1 or more")
        if not 0 <= self.seed < 2**32:
            raise StemfoldError("seed must be between 0 and 2^32 - 1")
        if not (isfinite(optimizer.lr) and optimizer.lr > 0):
            raise StemfoldError("model.optimizer.lr must be above 0")
        if (
            min(
                optimizer.weight_decay,
                self.model.dot_bracket_weight or 0,
                trainer.gradient_clip_val,
            )
            < 0
        ):
            raise StemfoldError("weight decay, loss weight and gradient clip cannot be negative")
        if self.init_member is not None and self.init_from is None:
            raise StemfoldError("init_member needs init_from")
        network = self.model.network
        if KINDS.get(vars(network)["kind"]) is not type(network):
            raise StemfoldError(f"choose the kind of model with model={' or '.join(KINDS)}")
        if isinstance(network, LogLinearConfig) != (self.model.dot_bracket_weight is None):
            raise StemfoldError("model.dot_bracket_weight is for coupled networks, which need it")
        if not 0 <= self.model.mutation_rate <= isinstance(network, CoupledConfig):
            raise StemfoldError("model.mutation_rate is from 0 to 1, and for 2dRNA only")
        weight = self.model.pair_weight
        if not 0 < weight < inf or (weight != 1 and isinstance(network, LogLinearConfig)):
            raise StemfoldError("model.pair_weight must be above 0, and is for coupled networks")
        network.check()
        check_trainable(self.data)

    def parent(self) -> tuple[Bundle, Member] | None:
        """The network to start from: in ``init_from``, the one that folds the median length."""
        if self.init_from is None:
            return None
        bundle, records = Bundle.open(self.init_from), training_split(self.data).records
        members = bundle.route_for(len(records[len(records) // 2])).members
        index = self.init_member or 0
        if not 0 <= index < len(members):
            raise StemfoldError(f"init_member must be 0 to {len(members) - 1} for {bundle.path}")
        return bundle, members[index]

    def shaped_like_parent(self) -> "RunConfig":
        """These settings, with the sizes of the network that they start from."""
        parent = self.parent()
        if parent is None:
            return self
        kind = parent[1].network["kind"]
        if KINDS[kind] is not type(self.model.network):
            raise StemfoldError(f"{self.init_from} is another kind of model: add model={kind}")
        network = self.model.network.shaped_like(parent[1].network)
        return replace(self, model=replace(self.model, network=network))

    def recipe(self) -> dict[str, Any]:
        """Whatever decides the result, and nothing else; files stand as their fingerprints."""
        parent = self.parent()
        trainer = asdict(self.trainer)
        del trainer["accelerator"]
        model = asdict(self.model)
        if model["pair_weight"] == 1:  # no weighting; stored trials are named by such recipes
            del model["pair_weight"]
        if isinstance(self.model.network, TypedConfig):
            base = None if parent else self.model.network.base_weights().tobytes()
            model["network"]["base"] = base and hashlib.sha256(base).hexdigest()
        return {
            "seed": self.seed,
            "init_from": parent[1].sha256 if parent else None,
            "model": model,
            "data": {
                "train": training_split(self.data).fingerprint,
                "val": validation_split(self.data).fingerprint,
                "batch_size": self.data.batch_size,
            },
            "trainer": trainer,
        }
