"""What a run or sweep will cost, said before it starts."""

from collections.abc import Sequence

from datamodules.splits import training_split
from lightning_modules.config import RunConfig
from sweeps import halving
from sweeps.plan import Sweep
from sweeps.trial import Trial

_PROCESS_BYTES = 1_200_000_000  # with a build of torch for CUDA


def epoch_seconds(config: RunConfig) -> float:
    """About the core-seconds of one epoch on a CPU."""
    lengths = [len(record) for record in training_split(config.data).records]
    return config.model.epoch_seconds(sum(lengths), sum(n * n for n in lengths))


def training_bytes(config: RunConfig) -> int:
    """About the most memory that a trial holds on a CPU."""
    records = training_split(config.data).records
    size = min(config.data.batch_size, len(records))
    return _PROCESS_BYTES + config.model.training_bytes(size, len(records[-1]))


def describe_run(trial: Trial) -> str:
    """The work that is left of one run."""
    left = trial.epochs - len(trial.history())
    return f"{left} of {trial.epochs} epochs to train: {_time(left * epoch_seconds(trial.config))}."


def describe_sweep(sweep: Sweep, steps: Sequence[str]) -> str:
    """The work of the chosen steps. That of the chain is an upper limit: it may be done already."""
    chain, trials = sweep.chain, sweep.trials
    epoch = {trial.id: epoch_seconds(trial.config) for trial in trials}
    mean, first = sum(epoch.values()) / len(epoch), trials[0]
    top = min(chain.top, len(trials))
    work = {}
    if "search" in steps:
        left = {t.id: t.epochs - len(t.history()) for t in trials if t.needs_work()}
        count, seconds = sum(left.values()), sum(n * epoch[name] for name, n in left.items())
        if rungs := sweep.rungs():
            count = max(0, halving.epochs_spent(rungs) - sum(len(t.history()) for t in trials))
            seconds = count * mean
        work[f"search: {len(trials)} trials, {count:,} epochs left"] = seconds
    if "finetune" in steps:
        passes = top * (chain.finetune_epochs or first.epochs) * (1 + chain.control)
        runs = top * (len(chain.intervals) + chain.control)
        work[f"finetune: up to {runs} trials"] = passes * mean
    if "transfer" in steps and (config := sweep.transfer_config(first.config)):
        passes = 2 * top * (chain.transfer_epochs or first.epochs)
        work[f"transfer: up to {2 * top} trials"] = passes * epoch_seconds(config)
    if not work:
        return f"Cost: {', '.join(steps)} trains nothing; a bundle folds each set once, at most."
    lines = [f"  {what}, {_time(seconds)}" for what, seconds in work.items()]
    return "\n".join([f"Cost: {_time(sum(work.values()))}; far less on GPUs.", *lines])


def _time(seconds: float) -> str:
    for unit, size in (("days", 86400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * size:
            return f"about {seconds / size:,.0f} core-{unit} on a CPU"
    return f"about {seconds:.0f} core-seconds on a CPU"
