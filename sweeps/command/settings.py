"""The schema of ``conf/``, and from a composed config to a trial."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields, is_dataclass
from functools import partial
from pathlib import Path
from typing import Any

from hydra.core.config_store import ConfigStore
from omegaconf import DictConfig, OmegaConf

from datamodules.splits import validation_source
from lightning_modules.config import RunConfig
from lightning_modules.kinds import KINDS
from stemfold import StemfoldError
from sweeps.launching.slots import SlotsConfig
from sweeps.plan import ChainConfig
from sweeps.trial import Trial, differences
from sweeps.trial.folders import sweep_folder

TRUSTED_TARGETS = ("sweeps.command.multirun.*", "hydra_plugins.*")
"""The classes that a config may name. Hydra refuses to build any other."""


@dataclass
class Config(RunConfig):
    """All of ``conf/config.yaml``, so that a misspelt key or a wrong type fails at once."""

    output_dir: str | None
    dry_run: bool
    steps: list[str]
    chain: ChainConfig
    slots: SlotsConfig = field(default_factory=SlotsConfig)


@dataclass
class SweeperConfig:
    """The ``sweep`` group: every named point is crossed with the grid in ``params``."""

    _target_: str = "hydra_plugins.stemfold_sweeper.ResumingSweeper"
    params: dict[str, Any] = field(default_factory=dict)
    points: dict[str, Any] = field(default_factory=dict)


def register_schemas() -> None:
    """Make the schemas known to Hydra."""
    store = partial(ConfigStore.instance().store, replace=True)
    store("schema", Config)
    for kind, schema in KINDS.items():
        store(f"{kind}-schema", schema, group="model")
    store("resuming", SweeperConfig, group="hydra/sweeper")
    OmegaConf.register_resolver("sweep_folder", sweep_folder, replace=True)


def overridden(overrides: Sequence[str]) -> list[str]:
    """The keys that overrides set.

    >>> overridden(["+a.b=1", "~c"])
    ['a.b', 'c']
    """
    return [override.split("=")[0].lstrip("+~") for override in overrides]


def trial_of(
    config: DictConfig, overrides: Sequence[str], parent: Path, name: str, stage: str, group: str
) -> Trial:
    """The trial that a composed config describes; ``overrides`` are those that it was made with."""
    for override, key in zip(overrides, overridden(overrides), strict=True):
        # Hydra lets +key=value add what no code reads.
        if override.startswith("+") and key != "experiment" and not _in_schema(config, key):
            raise StemfoldError(f"there is no setting called {key}")
    parts = {each.name: config[each.name] for each in fields(RunConfig)}
    values: dict[str, Any] = {
        key: OmegaConf.to_object(part) if OmegaConf.is_config(part) else part
        for key, part in parts.items()
    }
    run = RunConfig(**values)
    if "data.hold_out" in overridden(overrides) and validation_source(run.data):
        raise StemfoldError("data.hold_out cannot apply: the run has a validation set of its own")
    trial = Trial.plan(run, parent, name, stage, group)
    inherited = differences(vars(run.model.network), trial.settings["model"]["network"])
    if clash := [key for key in inherited if f"model.network.{key}" in overridden(overrides)]:
        raise StemfoldError(
            f"model.network.{clash[0]} cannot apply: init_from fixes it at "
            f"{trial.settings['model']['network'][clash[0]]}"
        )
    return trial


def _in_schema(config: DictConfig, key: str) -> bool:
    parent, _, name = key.rpartition(".")
    schema = OmegaConf.get_type(OmegaConf.select(config, parent)) if parent else Config
    return is_dataclass(schema) and name in {each.name for each in fields(schema)}
