"""Train one network in a folder, from where it last stopped, and bundle its best epoch."""

import logging
import sys
import warnings
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import torch
from pytorch_lightning import Callback, Trainer
from pytorch_lightning.plugins.environments import LightningEnvironment

from datamodules.rna import RNADataModule
from lightning_modules import hardware
from lightning_modules.config import RunConfig
from lightning_modules.loglinear import LogLinearConfig, LogLinearModule
from lightning_modules.module import CoupledModule, PairModule
from lightning_modules.progress import CHECKPOINT, Epoch, Progress, WholeCheckpoints
from stemfold import PairProbabilities, Record
from stemfold.evaluation import tune_cutoffs
from stemfold.models.bundle import Bundle, write_network

BUNDLE = "bundle"


@dataclass(frozen=True)
class Fitted:
    """A finished run, with its best epoch's probabilities for the validation records."""

    bundle: Bundle
    history: list[Epoch]
    records: Sequence[Record]
    probabilities: Sequence[PairProbabilities]


def build_module(config: RunConfig, data: RNADataModule) -> PairModule:
    """A seeded module, with the weights of ``init_from`` if that is set."""
    torch.manual_seed(config.seed)
    model, architecture = config.model, config.model.network
    steps = config.trainer.max_epochs * len(data.sampler(0, config.trainer.devices))
    common = {"optimizer": model.optimizer.build, "steps": steps}
    module: PairModule
    if isinstance(architecture, LogLinearConfig):
        module = LogLinearModule(architecture, data.train.records, **common)
    else:
        weights = model.dot_bracket_weight or 0, model.pair_weight
        module = CoupledModule(architecture.build(), *weights, model.mutation_rate, **common)
    if parent := config.parent():
        architecture.load(module.network, parent[0].content(parent[1]))
    return module


def fit(
    config: RunConfig,
    folder: Path,
    name: str,
    stop_after: int | None = None,
    callbacks: Sequence[Callback] = (),
) -> Fitted | None:
    """Train up to epoch ``stop_after``, or to the end.

    The bundle is written, and returned, only at the end and only by the first rank.
    """
    _quieten_lightning()
    hardware.tune_process()
    data = RNADataModule(config.data, config.seed)
    module = build_module(config, data)
    progress = Progress(folder, config.seed, name)
    trainer = Trainer(
        **hardware.trainer_arguments(config.trainer),
        max_epochs=stop_after or config.trainer.max_epochs,
        gradient_clip_val=config.trainer.gradient_clip_val,
        callbacks=[progress, *callbacks],
        # Under Slurm, requeueing is the launcher's job and not Lightning's.
        plugins=[WholeCheckpoints(), LightningEnvironment()],
        use_distributed_sampler=False,
        num_sanity_val_steps=0,
        logger=False,
        enable_checkpointing=False,
        enable_model_summary=False,
        enable_progress_bar=sys.stderr.isatty(),
        default_root_dir=folder,
    )
    checkpoint = folder / CHECKPOINT
    resume = checkpoint if checkpoint.is_file() else None
    trainer.fit(module, datamodule=data, ckpt_path=resume, weights_only=True)
    if not trainer.is_global_zero:
        return None
    progress.write_history()
    if len(progress.history) < config.trainer.max_epochs:
        return None
    module.load_state_dict(progress.best_weights)
    probabilities = _predict(module, data, trainer.strategy.root_device)
    parent = config.parent()
    stage = {"set": data.train.name, "records": len(data.train), "epochs": len(progress.history)}
    lineage = [*(parent[1].lineage if parent else []), stage]
    bundle = write_network(
        folder / BUNDLE,
        config.model.network.export(module.network),
        network=asdict(config.model.network),
        recipe=config.recipe(),
        lineage=lineage,
        cutoffs=tune_cutoffs(data.val.records, probabilities),
        training_sets=(parent[0].training_sets if parent else {})
        | {data.train.fingerprint: data.train.name},
    )
    return Fitted(bundle, progress.history, data.val.records, probabilities)


@torch.no_grad()
def _predict(
    module: PairModule, data: RNADataModule, device: torch.device
) -> list[PairProbabilities]:
    module.to(device).eval()
    return [p for batch in data.validation_batches() for p in module.assess(batch.to(device))[1]]


def _quieten_lightning() -> None:
    """Its banners and advice would be repeated for every trial."""
    for package in ("pytorch_lightning", "lightning_fabric"):
        logging.getLogger(package).setLevel(logging.WARNING)
    warnings.filterwarnings("ignore", message=".*(does not have many workers|LeafSpec|`srun`).*")
