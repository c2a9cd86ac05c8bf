"""The chain's bundles, each as a table of trials: a row an interval, a column a selected model."""

from collections.abc import Callable
from dataclasses import dataclass

from sweeps.plan import Sweep
from sweeps.trial import Trial


@dataclass(frozen=True)
class Place:
    """One network of a bundle. The parent fills it if there is no child, or the child failed."""

    parent: Trial
    child: Trial | None = None

    @property
    def holder(self) -> Trial:
        """The trial whose network is used."""
        return self.child if self.child and self.child.finished else self.parent


Layout = list[list[Place]]


def lid(sweep: Sweep) -> Layout:
    """2dRNA-LID: the top trials, for all lengths."""
    return [[Place(trial) for trial in sweep.selected()]]


def ld(sweep: Sweep) -> Layout:
    """2dRNA-LD: each of them fine-tuned on each interval."""
    return _by_length(sweep, sweep.selected(), "ld", sweep.chain.finetune_epochs, None)


def control(sweep: Sweep) -> Layout:
    """Each of them trained as much further as LD's, without splitting by length."""
    if not sweep.chain.control:
        return []
    epochs = sweep.chain.finetune_epochs
    parents = sweep.selected()
    return [[Place(t, sweep.child(t, t.config, "control", "control", epochs)) for t in parents]]


def lid_pdb(sweep: Sweep) -> Layout:
    """2dRNA-LID-PDB: each of them trained further on the transfer set."""
    places = []
    for trial in sweep.selected():
        if config := sweep.transfer_config(trial.config):
            child = sweep.child(trial, config, "lid-pdb", "lid-pdb", sweep.chain.transfer_epochs)
            places.append(Place(trial, child))
    return [places] if places else []


def ld_pdb(sweep: Sweep) -> Layout:
    """2dRNA-LD-PDB: those again on the transfer set's first interval alone."""
    parents = [
        place.holder for row in lid_pdb(sweep) for place in row if place.holder is place.child
    ]
    return _by_length(sweep, parents, "ld-pdb", sweep.chain.transfer_epochs, 1) if parents else []


STAGES: dict[str, Callable[[Sweep], Layout]] = {
    "lid": lid,
    "ld": ld,
    "control": control,
    "lid-pdb": lid_pdb,
    "ld-pdb": ld_pdb,
}


def children(layout: Layout) -> list[Trial]:
    """The trials that a bundle adds to the sweep."""
    return [place.child for row in layout for place in row if place.child]


def _by_length(
    sweep: Sweep, parents: list[Trial], stage: str, epochs: int | None, first: int | None
) -> Layout:
    columns = [(parent, sweep.by_length(parent, stage, epochs)[:first]) for parent in parents]
    return [
        [Place(parent, tuned[k] if k < len(tuned) else None) for parent, tuned in columns]
        for k in range(len(sweep.chain.intervals))
    ]
