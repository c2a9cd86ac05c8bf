"""Folding relatives together, against folding each alone and against aligning them first."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache
from itertools import product
from statistics import fmean

from benchmarks.evidence.families import families
from benchmarks.hamada.aligners import realigned
from benchmarks.markdown import table
from stemfold import Alignment, Predictor, Record
from stemfold.core.scoring import compare
from stemfold.evidence.alignments import identity
from stemfold.formats import checked

_DIVERGENT = 0.55

Method = Callable[[Alignment], Sequence[Record]]


def gains() -> str:
    """Mean F1 over the families of the half that nothing was chosen on."""
    drawn = families("reporting")
    alone, together = Predictor(types=False), Predictor(types=False, homologs=True)
    typed, aligned = Predictor(homologs=True), cache(lambda family: realigned(family, "mafft"))
    methods: dict[str, Method] = {
        "each alone": lambda family: _folded(alone, family.records()),
        "`--homologs`": lambda family: _folded(together, family.records()),
        "MAFFT, `consensus --rows`": lambda family: _rows(alone, aligned(family)),
        "MAFFT, RNAalifold": lambda f: _rows(Predictor("alifold", decoder="best"), aligned(f)),
        "Rfam's alignment, `consensus --rows`": lambda family: _rows(alone, family),
        "with types: each alone": lambda family: _folded(Predictor(), family.records()),
        "with types: `--homologs`": lambda family: _folded(typed, family.records()),
    }
    divergent = [k for k, family in enumerate(drawn) if identity(family) < _DIVERGENT]
    rows = []
    for name, method in methods.items():
        scores = [_f1(family.records(), method(family)) for family in drawn]
        rows.append([name, fmean(scores), fmean(scores[k] for k in divergent)])
    heading = ["", f"{len(drawn)} families", f"{len(divergent)} under {_DIVERGENT:.0%} identity"]
    return table("F1 on eight rows of each family, without types unless said", heading, rows)


def strangers() -> str:
    """Each family with one row of the family that is next in length and in another clan."""
    drawn = sorted(families("reporting"), key=lambda family: len(family.records()[0]))
    alone, together = Predictor(types=False), Predictor(types=False, homologs=True)
    scores = []
    for k, family in enumerate(drawn):
        other = next(f for f in drawn[k:] + drawn[k::-1] if _clan(f) != _clan(family))
        own, stranger = family.records(), other.records()[:1]
        mixed, apart = _folded(together, own + stranger), _folded(alone, stranger)
        family_scores = _f1(own, _folded(together, own)), _f1(own, mixed[:-1])
        scores.append([*family_scores, _f1(stranger, apart), _f1(stranger, mixed[-1:])])
    means = [fmean(column) for column in zip(*scores, strict=True)]
    rows = [["the family", *means[:2]], ["the stranger", *means[2:]]]
    return table("F1 with an unrelated sequence in the batch", ["", "apart", "mixed"], rows)


def poor_alignments() -> str:
    """How often ``consensus`` calls an alignment poor, and what its rows' own structures gain."""
    drawn, rows = families("reporting"), []
    sources = {"MAFFT's": [realigned(family, "mafft") for family in drawn], "Rfam's": drawn}
    for (name, alignments), types in product(sources.items(), (True, False)):
        predictor, scores = Predictor(types=types), []
        for family, alignment in zip(drawn, alignments, strict=True):
            if (folded := predictor.fold(alignment).alignment) and folded.row_pairs:
                both = replace(folded, row_pairs={}), folded
                scores.append([_f1(family.records(), each.records()) for each in both])
        means = map(fmean, zip(*scores, strict=True))
        rows.append([name, "yes" if types else "no", str(len(scores)), *means])
    heading = ["alignment", "types", f"called poor, of {len(drawn)}", "F1: consensus", "own"]
    return table("Alignments that are called poor", heading, rows)


def _clan(family: Alignment) -> str:
    return family.annotations.get("CL", family.name)


def _folded(predictor: Predictor, records: Sequence[Record]) -> list[Record]:
    return [checked(each).record for each in predictor.fold_all(records, jobs=1)]


def _rows(predictor: Predictor, alignment: Alignment) -> list[Record]:
    folded = predictor.fold(alignment).alignment
    assert folded is not None
    return folded.records()


def _f1(known: Iterable[Record], predicted: Iterable[Record]) -> float:
    both = zip(known, predicted, strict=True)
    return fmean(compare(true, made.known_pairs, "solved").scores().f1 for true, made in both)
