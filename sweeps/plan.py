"""A sweep as a folder, and which trials and bundles its results call for."""

import logging
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from datetime import datetime
from itertools import pairwise
from pathlib import Path

from datamodules.splits import check_trainable, testing_split, training_split, validation_split
from lightning_modules.config import RunConfig
from lightning_modules.metrics import interval_names
from lightning_modules.progress import merit
from stemfold import StemfoldError
from stemfold.models.bundle import Bundle
from sweeps import halving, stored
from sweeps.trial import Trial, absolute, from_plain

_PLAN = "sweep.json"
SELECTION, SCORES, REPORT, BUNDLES = "selection.json", "scores.json", "report.html", "bundles"
BUNDLE_NAMES = ("lid", "ld", "control", "lid-pdb", "ld-pdb")
_TRANSFERS = {"TR0": "TR1_neat", "toy-train": "toy3d-train"}

log = logging.getLogger(__name__)


@dataclass
class ChainConfig:
    """See ``conf/config.yaml``."""

    top: int
    halving: bool
    intervals: list[int]
    least_records: int
    finetune_epochs: int | None
    control: bool
    transfer: str | None
    transfer_epochs: int | None
    score_test: bool

    def check(self) -> None:
        """Refuse settings that describe no chain."""
        counts = [self.top, self.least_records, self.finetune_epochs, self.transfer_epochs]
        if any(count is not None and count < 1 for count in counts):
            raise StemfoldError("the chain's counts and epochs must be 1 or more")
        if not self.intervals or self.intervals != sorted({max(1, n) for n in self.intervals}):
            raise StemfoldError("chain.intervals must be rising lengths, such as [100,200,300]")


@dataclass(frozen=True)
class Sweep:
    """The grid's trials and the chain's settings. All else is worked out from result files."""

    folder: Path
    chain: ChainConfig
    trials: Sequence[Trial]

    @classmethod
    def open(cls, folder: str | Path) -> Sweep:
        """The sweep that was last planned in a folder."""
        folder = Path(folder)
        if not (folder / _PLAN).is_file():
            raise StemfoldError(f"{folder} holds no sweep: run its search step first")
        plan = stored.load(folder / _PLAN)
        trials = [Trial.open(folder / "trials" / name) for name in plan["trials"]]
        return cls(folder, from_plain(ChainConfig, plan["chain"]), trials)

    def check(self) -> None:
        """Find now what would stop the chain days later."""
        self.chain.check()
        if any(trial.recipe["trainer"]["devices"] > 1 for trial in self.trials):
            raise StemfoldError(
                "-m cannot use DDP (trainer.devices > 1): every rank would start a sweep of its "
                "own. A sweep already uses all GPUs, one trial on each"
            )
        if len({trial.recipe["data"]["val"] for trial in self.trials}) > 1:
            raise StemfoldError("the trials have different validation records, so no ranking")
        self.rungs()
        config = self.trials[0].config
        for each in filter(None, [config, self.transfer_config(config)]):
            check_trainable(each.data, each.model.longest)
            if self.chain.score_test:
                testing_split(each.data)

    def save(self) -> None:
        """Write the plan. The outputs of a different earlier plan are moved out of the way."""
        plan = {"chain": asdict(self.chain), "trials": [trial.id for trial in self.trials]}
        outputs = [self.folder / name for name in (SELECTION, SCORES, REPORT, BUNDLES)]
        outputs = [path for path in outputs if path.exists()]
        path = self.folder / _PLAN
        if outputs and (not path.is_file() or stored.load(path) != plan):
            aside = self.folder / "earlier" / datetime.now().strftime("%Y-%m-%d-%H%M%S-%f")
            aside.mkdir(parents=True)
            for output in outputs:
                output.rename(aside / output.name)
            log.info("The plan changed, so its earlier outputs are now in %s", aside)
        for trial in self.trials:
            trial.save()
        stored.store(path, plan)

    def bundles(self) -> dict[str, Bundle]:
        """The bundles that the chain has written so far, by name."""
        paths = (self.folder / BUNDLES / name for name in BUNDLE_NAMES)
        return {path.name: Bundle.open(path) for path in paths if path.is_dir()}

    def rungs(self) -> list[halving.Rung] | None:
        """The halving schedule, or None where every trial trains to its end."""
        if not self.chain.halving:
            return None
        if len({trial.epochs for trial in self.trials}) > 1:
            raise StemfoldError("halving needs one trainer.max_epochs for all trials")
        return halving.rungs(len(self.trials), self.trials[0].epochs, self.chain.top)

    def entrants(self, rung: int) -> list[Trial]:
        """The trials that train in a rung of halving; -1 is the last."""
        plan, trials = self.rungs() or [], list(self.trials)
        for passed, following in list(pairwise(plan))[: rung % (len(plan) or 1)]:
            trials = halving.promoted(trials, passed.epoch, following.trials)
        return trials

    def ranking(self) -> list[Trial]:
        """The finished trials, best first; ties keep the grid's order."""
        finished = [trial for trial in self.entrants(-1) if trial.finished]
        return sorted(finished, key=lambda trial: merit(trial.best()), reverse=True)

    def selected(self) -> list[Trial]:
        """The top trials, once none is still waiting."""
        stops: list[int | None] = [rung.epoch for rung in self.rungs() or []] or [None]
        for rung, stop in enumerate(stops):
            if any(t.result() is None and t.needs_work(stop) for t in self.entrants(rung)):
                raise StemfoldError("some trials have not ended: run the search step first")
        if ranking := self.ranking():
            return ranking[: self.chain.top]
        causes = (result.cause for trial in self.trials if (result := trial.result()))
        raise StemfoldError(f"no trial finished. {next(causes, '')}")

    def by_length(self, parent: Trial, stage: str, epochs: int | None) -> list[Trial | None]:
        """A parent's fine-tuning on each interval; None where there is too little data."""
        bounds, data = self.chain.intervals, parent.config.data
        children: list[Trial | None] = []
        for k, name in enumerate(interval_names(bounds)):
            limits = [data.max_length, bounds[k] if k + 1 < len(bounds) else None]
            interval = replace(
                data,
                min_length=max(data.min_length, bounds[k - 1] + 1 if k else 1),
                max_length=min(filter(None, limits), default=None),
            )
            train, val = training_split(interval), validation_split(interval)
            if len(train) >= self.chain.least_records and train.has_pairs and val.has_pairs:
                config = replace(parent.config, data=interval)
                children.append(self.child(parent, config, f"{stage} {name}", stage, epochs))
            else:
                children.append(None)
        return children

    def child(
        self, parent: Trial, config: RunConfig, name: str, stage: str, epochs: int | None
    ) -> Trial:
        """Further training of a parent's network: all layers, the same hyperparameters."""
        config = replace(
            config,
            init_from=str(parent.bundle().path),
            init_member=None,
            trainer=replace(config.trainer, max_epochs=epochs or config.trainer.max_epochs),
        )
        name = f"{parent.name.split()[0]} {name}"
        return Trial.plan(config, self.folder / "trials", name, stage, parent.group)

    def transfer_config(self, config: RunConfig) -> RunConfig | None:
        """A run's settings on the transfer set, if the chain has one."""
        source = self.chain.transfer
        if source == "auto":
            source = _TRANSFERS.get(config.data.train)
        if source is None:
            return None
        data = replace(config.data, train=absolute(source), val=None, test=None)
        return replace(config, data=replace(data, min_length=1, max_length=None))
