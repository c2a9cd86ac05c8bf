"""The settings of one training run. Their values and meanings are in ``conf/``."""

from dataclasses import asdict, dataclass, replace
from math import isfinite
from typing import Any

from datamodules.splits import DataConfig, check_trainable, training_split, validation_split
from lightning_modules.kind import ModelConfig
from lightning_modules.kinds import KINDS
from stemfold import StemfoldError
from stemfold.models.bundle import Bundle
from stemfold.models.members import StoredMember

_CHOICES = {
    "trainer.accelerator": ("auto", "cpu", "gpu"),
    "trainer.precision": ("auto", "32-true", "bf16-mixed", "16-mixed"),
    "logger.mode": ("auto", "online", "offline", "disabled"),
}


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
        if min(optimizer.weight_decay, trainer.gradient_clip_val) < 0:
            raise StemfoldError("weight decay and gradient clip cannot be negative")
        if self.init_member is not None and self.init_from is None:
            raise StemfoldError("init_member needs init_from")
        if KINDS.get(self.model.network.kind) is not type(self.model):
            raise StemfoldError(f"choose the kind of model with model={' or '.join(KINDS)}")
        self.model.check()
        check_trainable(self.data, self.model.longest)

    def parent_bundle(self) -> Bundle | None:
        """The bundle that ``init_from`` names."""
        return None if self.init_from is None else Bundle.open(self.init_from)

    def parent(self) -> StoredMember | None:
        """The member to start from: in ``init_from``, the one that folds the median length."""
        if (bundle := self.parent_bundle()) is None:
            return None
        records = training_split(self.data).records
        members = bundle.route_for(len(records[len(records) // 2]) if records else 1).members
        index = self.init_member or 0
        if not 0 <= index < len(members):
            raise StemfoldError(f"init_member must be 0 to {len(members) - 1} for {bundle.path}")
        return bundle.stored(members[index])

    def shaped_like_parent(self) -> RunConfig:
        """These settings, with the sizes of the network that they start from."""
        parent = self.parent()
        if parent is None:
            return self
        if (kind := parent.member.kind) != self.model.network.kind:
            raise StemfoldError(f"{self.init_from} is another kind of model: add model={kind}")
        return replace(self, model=self.model.shaped_like(parent))

    def recipe(self) -> dict[str, Any]:
        """Whatever decides the result, and nothing else; files stand as their fingerprints."""
        parent = self.parent()
        trainer = asdict(self.trainer)
        del trainer["accelerator"]
        return {
            "seed": self.seed,
            "init_from": parent.member.sha256 if parent else None,
            "model": self.model.recipe(parent),
            "data": {
                "train": training_split(self.data).fingerprint,
                "val": validation_split(self.data).fingerprint,
                "batch_size": self.data.batch_size,
            },
            "trainer": trainer,
        }
