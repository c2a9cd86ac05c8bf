"""Train one network, or with ``-m`` a sweep and its chain. See docs/training.md."""

import os

# Before torch loads. Threads that spin while they wait starve each other once a core is taken.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")

import hydra
from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig

from sweeps.command.multirun import exiting_on_errors
from sweeps.command.settings import TRUSTED_TARGETS, register_schemas
from sweeps.command.single import train_one


@hydra.main(config_path="conf", config_name="config", execution_whitelist=TRUSTED_TARGETS)
def main(config: DictConfig) -> None:
    """A single run. Under ``-m`` the sweeper launches jobs of its own instead."""
    with exiting_on_errors():
        train_one(config, HydraConfig.get().overrides.task)


if __name__ == "__main__":
    register_schemas()
    main()
