"""``python train.py -m``: a Hydra sweeper trains the grid, and callbacks run the chain."""

import logging
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from hydra._internal.core_plugins.basic_sweeper import BasicSweeper
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.utils import configure_log
from hydra.experimental.callback import Callback
from hydra.plugins.sweeper import Sweeper
from hydra.types import HydraContext, TaskFunction
from omegaconf import DictConfig

from stemfold import StemfoldError
from sweeps.chain import STEPS
from sweeps.command.settings import overridden, trial_of
from sweeps.launching.cost import describe_sweep
from sweeps.launching.launch import HydraLaunch
from sweeps.plan import ChainConfig, Sweep
from sweeps.report.page import write_report
from sweeps.trial import Trial, from_plain
from sweeps.trial.folders import claim

_NOT_OF_TRIALS = ("output_dir", "dry_run", "steps", "chain", "slots", "launcher")

log = logging.getLogger(__name__)
_claims = ExitStack()  # the sweeper takes the folder, and the callbacks after it need it too
_ready: set[Path] = set()  # Hydra calls back even after a failure, an interrupt or a dry run


@contextmanager
def exiting_on_errors() -> Iterator[None]:
    """Leave with a message and status 1. Hydra would print a user's error as a traceback, and
    would turn any error of a callback into a warning."""
    try:
        yield
    except (StemfoldError, OSError) as error:
        sys.exit(f"train.py: error: {error}")
    except KeyboardInterrupt:
        sys.exit("train.py: interrupted; the same command goes on from here")


class ResumingSweeper(Sweeper):
    """Hydra's grid, but planned as trial folders, of which only the unfinished are launched."""

    def __init__(self, params: dict[str, Any], points: dict[str, Any]) -> None:
        self.params, self.points = params, points

    def setup(
        self, *, hydra_context: HydraContext, task_function: TaskFunction, config: DictConfig
    ) -> None:
        self.loader, self.master = hydra_context.config_loader, config

    def sweep(self, arguments: list[str]) -> None:
        config = self.master
        configure_log(config.hydra.hydra_logging, config.hydra.verbose)
        with exiting_on_errors():
            if unknown := [step for step in config.steps if step not in STEPS] or not config.steps:
                raise StemfoldError(f"steps must be among {', '.join(STEPS)}, not {unknown}")
            launch, folder = HydraLaunch(config), _folder(config)
            if "search" in config.steps:
                trials = self._trials(arguments, folder)
                sweep = Sweep(folder, from_plain(ChainConfig, config.chain), trials)
            else:
                sweep = self._stored(arguments, folder)
            sweep.check()
            log.info("%s\n%s", folder, describe_sweep(sweep, config.steps))
            if config.dry_run:
                sys.exit(0)
            _claims.enter_context(claim(folder))
            sweep.save()
            if "search" in config.steps:
                STEPS["search"](sweep, launch)
            _ready.add(folder)

    def _trials(self, arguments: Sequence[str], folder: Path) -> list[Trial]:
        """The grid at each point. The command line overrules both; equal trials count once."""
        parser = OverridesParser.create(self.loader)
        grid = [f"{key}={values}" for key, values in self.params.items()]
        for override in parser.parse_overrides(list(arguments)):
            key = override.key_or_group
            if override.is_sweep_override() and key.split(".")[0] in (*_NOT_OF_TRIALS, "sweep"):
                raise StemfoldError(f"{key} cannot be swept over")
        trials: dict[str, Trial] = {}
        for point, settings in (self.points or {"": {}}).items():
            fixed = [f"{key}={value}" for key, value in settings.items()]
            parsed = parser.parse_overrides([*grid, *fixed, *arguments])
            (jobs,) = BasicSweeper.split_arguments(parsed, None)
            for index, overrides in enumerate(jobs):
                name = f"{point}-{index}".strip("-") if len(jobs) > 1 or not point else str(point)
                job = self.loader.load_sweep_config(self.master, overrides)
                trial = trial_of(job, overrides, folder / "trials", name, "grid", folder.name)
                trials.setdefault(trial.id, trial)
        return list(trials.values())

    def _stored(self, arguments: Sequence[str], folder: Path) -> Sweep:
        """Without a search the plan is the folder's, and only its chain can be changed."""
        keys = overridden(arguments)
        if idle := [key for key in keys if key.split(".")[0] not in _NOT_OF_TRIALS]:
            raise StemfoldError(f"{idle[0]} cannot apply without the search step: give output_dir")
        sweep, asked = Sweep.open(folder), vars(from_plain(ChainConfig, self.master.chain))
        changes = {name: value for name, value in asked.items() if f"chain.{name}" in keys}
        return replace(sweep, chain=replace(sweep.chain, **changes))


class ChainStep(Callback):
    """Runs one step of the chain when the grid has ended, if ``steps`` names it."""

    def __init__(self, step: str) -> None:
        self.step = step

    def on_multirun_end(self, config: DictConfig, **kwargs: Any) -> None:
        if self.step not in config.steps or _folder(config) not in _ready:
            return
        with exiting_on_errors():
            sweep = Sweep.open(_folder(config))
            try:
                STEPS[self.step](sweep, HydraLaunch(config))
            except Exception as error:
                if not isinstance(error, StemfoldError | OSError):
                    log.exception("Unexpected fault")
                with suppress(Exception):  # the report lists the failed trials
                    write_report(sweep)
                raise StemfoldError(f"the {self.step} step failed: {error}") from None


class InOrder(Callback):
    """Runs callbacks in the order in which they are listed. Hydra would end from the last."""

    def __init__(self, callbacks: Sequence[Callback]) -> None:
        self.callbacks = callbacks

    def on_multirun_end(self, config: DictConfig, **kwargs: Any) -> None:
        for callback in self.callbacks:
            callback.on_multirun_end(config, **kwargs)


def _folder(config: DictConfig) -> Path:
    return Path(config.hydra.sweep.dir).absolute()
