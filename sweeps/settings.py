"""The schema of ``conf/``, and from a composed config to a trial."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields, is_dataclass
from pathlib import Path
from typing import Any

from hydra.core.config_store import ConfigStore
from omegaconf import DictConfig, OmegaConf

from lightning_modules.config import RunConfig
from stemfold import StemfoldError
from sweeps.folders import sweep_folder
from sweeps.plan import ChainConfig
from sweeps.slots import SlotsConfig
from sweeps.trial import Trial, differences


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
    ConfigStore.instance().store("schema", Config)
    ConfigStore.instance().store("resuming", SweeperConfig, group="hydra/sweeper")
    OmegaConf.register_new_resolver("sweep_folder", sweep_folder, replace=True)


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
    if added := [key for key in overridden(overrides) if not _in_schema(key)]:
        raise StemfoldError(f"there is no setting called {added[0]}")
    parts = {each.name: config[each.name] for each in fields(RunConfig)}
    values: dict[str, Any] = {
        key: OmegaConf.to_object(part) if OmegaConf.is_config(part) else part
        for key, part in parts.items()
    }
    run = RunConfig(**values)
    trial = Trial.plan(run, parent, name, stage, group)
    inherited = differences(vars(run.model.network), trial.settings["model"]["network"])
    if clash := [key for key in inherited if f"model.network.{key}" in overridden(overrides)]:
        raise StemfoldError(
            f"model.network.{clash[0]} cannot apply: init_from fixes it at "
            f"{trial.settings['model']['network'][clash[0]]}"
        )
    return trial


def _in_schema(key: str) -> bool:
    """Hydra lets ``+key=value`` add what no code reads."""
    if key in ("experiment", "sweep", "launcher") or key.startswith("hydra"):
        return True
    schema: Any = Config
    for part in key.split("."):
        known = {each.name: each.type for each in fields(schema)} if is_dataclass(schema) else None
        if known is None:
            return True
        if part not in known:
            return False
        schema = known[part]
    return True
