"""The models that a table is asked about, and their predictions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from lightning_modules.metrics import PAPER_INTERVALS, interval_names
from stemfold import Evaluation, Record, StemfoldError, Structure, load_records
from stemfold.core.alphabet import normalise
from stemfold.core.scoring import Counts
from stemfold.datasets.families import family_of
from stemfold.decoders import Rules
from stemfold.evaluation import decode_all
from stemfold.models import MODELS, SHIPPED
from stemfold.models.bundle import MANIFEST, Bundle
from stemfold.models.combined import interval_of
from sweeps.plan import Sweep
from sweeps.scores import ALL, CACHE, cached_probabilities
from sweeps.trial.folders import RUNS


@dataclass(frozen=True)
class Subject:
    """A bundle under the name that tables give it. Its probabilities are kept in ``cache``."""

    name: str
    bundle: Bundle
    cache: Path

    def evaluation(self, data: str, cutoff: float) -> Evaluation:
        """Its pairs for a named set, by the paper's plain cutoff."""
        return self.on(load_records(data), cutoff)

    def on(self, records: Sequence[Record], cutoff: float) -> Evaluation:
        """Its pairs for some records, by the paper's plain cutoff."""
        found = cached_probabilities(self.bundle, records, self.cache)
        return decode_all(records, found, Rules.at(cutoff), "cutoff")

    def members(self) -> list[Subject]:
        """Each model of the ensemble alone, with its own fine-tunings."""
        routes, alone = self.bundle.routes, []
        for k in range(min(len(route.members) for route in routes)):
            own = tuple(replace(route, members=route.members[k : k + 1]) for route in routes)
            alone.append(Subject(f"{self.name} #{k}", replace(self.bundle, routes=own), self.cache))
        return alone

    @property
    def transferred(self) -> bool:
        """Whether it was trained on PDB structures."""
        return any(name.startswith("TR1") for name in self.bundle.training_sets.values())

    def budget(self) -> str:
        """The training behind it, as its manifest tells it."""
        first, *later = self.bundle.members[0].lineage
        stages = [f"{first['epochs']} epochs on {first['set']}"]
        stages += [f"{s['epochs']} on {s['records']:,} records of {s['set']}" for s in later]
        routes = self.bundle.routes
        split = f" (the first of {len(routes)} length intervals)" if len(routes) > 1 else ""
        return f"{self.name}: {len(routes[0].members)} model(s); {', then '.join(stages)}{split}."


def subjects(sources: Sequence[str]) -> list[Subject]:
    """Bundles: each given by its folder or shipped name, or all those of a sweep's folder."""
    found = []
    for source in sources:
        path = SHIPPED / source if source in MODELS else Path(source)
        if (path / MANIFEST).is_file():
            name = path.parent.name if path.name == "bundle" else path.name
            found.append(Subject(name, Bundle.open(path), RUNS / CACHE))
        elif path.is_dir():
            bundles = Sweep.open(path).bundles()
            found += [Subject(name, bundle, path / CACHE) for name, bundle in bundles.items()]
        else:
            raise StemfoldError(f"{source} is neither a bundle nor a sweep")
    return found


@cache
def rnafold(data: str) -> Evaluation:
    """ViennaRNA's minimum free energy structures, with its defaults."""
    import RNA

    records = load_records(data)
    folded = (RNA.fold(normalise(record.sequence))[0] for record in records)
    return Evaluation(records, [Structure.from_dot_bracket(text).pairs for text in folded])


def grouped(
    result: Evaluation, keys: Sequence[str], convention: str = "2drna"
) -> dict[str, list[Counts]]:
    """Each record's counts, under its key."""
    groups: dict[str, list[Counts]] = {}
    for key, counts in zip(keys, result.counts(convention), strict=True):
        groups.setdefault(key, []).append(counts)
    return groups


def by_length(
    result: Evaluation, bounds: Sequence[int] = PAPER_INTERVALS
) -> dict[str, list[Counts]]:
    """The counts in each length interval that has records, and then all."""
    names = interval_names(bounds)
    groups = grouped(result, [names[interval_of(len(r), bounds)] for r in result.references])
    return {name: groups[name] for name in names if name in groups} | {ALL: result.counts("2drna")}


def type_of(record: Record) -> str:
    """A bpRNA record's Rfam family, else the database that it came from."""
    return family_of(record.name).name or f"other {record.name.split('_')[1]}"
