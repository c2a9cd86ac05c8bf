"""Run trials through the Hydra launcher of a config, and outlive the launcher's own failures."""

import logging
import os
from collections.abc import Sequence
from copy import deepcopy
from pathlib import Path
from textwrap import shorten
from typing import Protocol

from hydra._internal.callbacks import Callbacks
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.core.plugins import Plugins
from hydra.types import HydraContext
from joblib.externals.loky.process_executor import BrokenProcessPool
from omegaconf import DictConfig, read_write
from submitit.core.utils import UncompletedJobError

from stemfold import StemfoldError
from stemfold._runtime.parallel import available_cores
from sweeps.command.settings import TRUSTED_TARGETS
from sweeps.launching.cost import training_bytes
from sweeps.launching.slots import Slots, SlotsConfig
from sweeps.launching.slurm import await_jobs
from sweeps.launching.worker import Job
from sweeps.trial import Result, Trial, from_plain

_ROUNDS_WITHOUT_PROGRESS = 3

log = logging.getLogger(__name__)


class Launch(Protocol):
    """Runs those of the trials that need it, each up to an epoch or to its end."""

    def __call__(self, trials: Sequence[Trial], stop_after: int | None = None) -> None: ...


class HydraLaunch:
    """A ``Launch`` through joblib or submitit, as the ``launcher`` group says."""

    def __init__(self, config: DictConfig) -> None:
        self.config = config
        self.on_slurm = config.hydra.launcher._target_.endswith("SlurmLauncher")
        self.slots = from_plain(SlotsConfig, config.slots)
        if config.hydra.launcher.get("n_jobs", -1) != -1:
            raise StemfoldError(
                "hydra.launcher.n_jobs follows the slots: set slots.cpu_jobs or per_gpu"
            )
        if not self.on_slurm:
            Slots.here(self.slots, config.trainer.accelerator)  # refuses what cannot apply
        elif self.slots != SlotsConfig():
            raise StemfoldError("slots cannot apply under Slurm: set hydra.launcher's resources")

    def __call__(self, trials: Sequence[Trial], stop_after: int | None = None) -> None:
        self._await_queue()
        waiting = list({t.id: t for t in trials if t.needs_work(stop_after)}.values())
        for trial in waiting:
            trial.save()
            trial.record(None)
        fruitless = 0
        while waiting:
            before = _progress(waiting)
            try:
                self._round(waiting, stop_after)
                return
            except (BrokenProcessPool, UncompletedJobError) as error:
                cause = f"its job was lost: {shorten(str(error), 2000)}"
            self._await_queue()
            fruitless += _progress(waiting) == before
            waiting = [t for t in waiting if t.result() is None and t.needs_work(stop_after)]
            if self.on_slurm or fruitless == _ROUNDS_WITHOUT_PROGRESS:
                # Slurm ran the other jobs regardless, and cancelled these on purpose.
                for trial in waiting:
                    trial.record(Result("killed", cause))
                return
            log.warning("A worker was lost; %d trials go on from their checkpoints", len(waiting))

    def _round(self, trials: Sequence[Trial], stop_after: int | None) -> None:
        config = deepcopy(self.config)
        # A job composes its config anew, and Hydra wants its launcher and sweeper to be these.
        choices = config.hydra.runtime.choices
        shared = [f"{group}={choices[group]}" for group in ("launcher", "sweep")]
        job = Job(stop_after, None, None, None)
        if not self.on_slurm:
            first, largest = trials[0].config, max(training_bytes(t.config) for t in trials)
            slots = Slots.here(self.slots, first.trainer.accelerator, largest)
            threads = max(1, available_cores() // min(slots.jobs, len(trials)))
            job = Job(stop_after, slots, threads, os.getpid())
            if "n_jobs" in config.hydra.launcher:
                with read_write(config.hydra):
                    config.hydra.launcher.n_jobs = slots.jobs
                shared.append(f"hydra.launcher.n_jobs={slots.jobs}")
        loader = GlobalHydra.instance().config_loader()
        context = HydraContext(loader, Callbacks(), TRUSTED_TARGETS)
        launcher = Plugins.instance().instantiate_launcher(context, job, config)
        folders = (QuotedString(str(trial.folder.resolve()), Quote.single) for trial in trials)
        overrides = [[*shared, f"hydra.sweep.subdir={folder.with_quotes()}"] for folder in folders]
        for returned in launcher.launch(overrides, initial_job_idx=0):
            returned.return_value  # noqa: B018 (raises what the job itself raised)

    def _await_queue(self) -> None:
        """Wait for the Slurm jobs that this sweep has submitted, in this process or an earlier."""
        if self.on_slurm:
            await_jobs(Path(self.config.hydra.launcher.submitit_folder).parent)


def _progress(trials: Sequence[Trial]) -> int:
    return sum(len(trial.history()) + (trial.result() is not None) for trial in trials)
