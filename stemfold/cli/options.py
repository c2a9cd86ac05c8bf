"""The options that several commands share."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from stemfold import formats
from stemfold.decoders import DEFAULT_DECODER, PAPER_GAMMAS
from stemfold.errors import StemfoldError
from stemfold.models import ModelSource, vienna
from stemfold.models.stored import Stored
from stemfold.predictor import Predictor


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class Folding:
    """The options that decide a prediction.

    Parameters
    ----------
    model
        typed (the default), typed-pdb, loglinear, contrafold, eternafold, turner1999, turner2004,
        andronescu2007, alifold, a bundle's folder or a file of CONTRAfold weights. Repeat it for
        a mixture.
    templates
        Known structures for a typed model to draw on: a file, folder or archive, or a data set's
        name. May be repeated.
    weight
        A weight for each model of a mixture.
    aux
        A file written by --posteriors, to decode in place of a model.
    decoder
        layered (the default; keeps pseudoknots), centroid or mea (nested), matching, best (Viterbi
        or minimum free energy), or cutoff (a base may get several partners).
    mea
        The same as --decoder mea.
    gamma
        The weight of sensitivity: a larger one gives more pairs. May be repeated. -1 stands for
        2^-5 to 2^10 and 6, and auto chooses by expected F1. By default the model's own.
    cutoff
        The least probability of a pair, 1 / (gamma + 1). May be repeated.
    canonical
        Keep to AU, GC and GU pairs.
    max_dist
        The largest j - i of a pair.
    jobs
        Threads. By default one a core.
    """

    model: list[str] | None = None
    templates: list[str] | None = None
    weight: Annotated[list[float] | None, Parameter(alias="-w")] = None
    aux: str | None = None
    decoder: str | None = None
    mea: bool = False
    gamma: Annotated[list[str] | None, Parameter(alias="-g")] = None
    cutoff: Annotated[list[float] | None, Parameter(alias="-t")] = None
    canonical: bool = False
    max_dist: int | None = None
    jobs: Annotated[int | None, Parameter(alias="-j")] = None

    @property
    def inputs(self) -> list[str]:
        """What these options may read, and so must not be written over."""
        return [*(self.model or ()), *(self.templates or ()), *filter(None, [self.aux])]

    def predictor(self, **more: Any) -> Predictor:
        """The predictor that these options describe."""
        if self.mea and self.decoder not in (None, "mea"):
            raise StemfoldError(f"--mea contradicts --decoder {self.decoder}")
        if self.aux and self.model:
            raise StemfoldError("--aux stands in place of a model: drop --model")
        model: ModelSource = Stored(formats.read_posteriors(self.aux)) if self.aux else self.model
        gamma: Any = self.gamma and [
            g for t in self.gamma for g in (PAPER_GAMMAS if t == "-1" else [t])
        ]
        return Predictor(
            model,
            templates=self.templates,
            weights=self.weight,
            decoder=self.decoder or ("mea" if self.mea else DEFAULT_DECODER),
            gamma="auto" if self.gamma == ["auto"] else gamma,
            cutoff=self.cutoff,
            canonical=self.canonical,
            max_span=self.max_dist,
            **more,
        )


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class Writing:
    """The options that decide what is written of a prediction.

    Parameters
    ----------
    output
        A file to write in place of standard output, or a folder (ending in "/") of a file each.
    report
        Also write one self-contained HTML page, with pictures.
    energy
        Add the Turner 2004 free energy, in kcal/mol. It needs ViennaRNA.
    posteriors
        Write the pair probabilities above this value in place of the structure, or in json
        beside it.
    """

    output: Annotated[str | None, Parameter(alias="-o")] = None
    report: str | None = None
    energy: bool = False
    posteriors: float | None = None

    def check(self, folding: Folding, format: str) -> None:
        """Refuse what the format cannot hold."""
        if self.energy:
            vienna.library()
        if self.posteriors is not None and not 0 <= self.posteriors < 1:
            raise StemfoldError("--posteriors must be at least 0 and below 1")
        if self.report is not None:
            if (
                Path(self.report).suffix.lower() not in (".html", ".htm")
                or self.report == self.output
            ):
                raise StemfoldError("--report needs a name of its own that ends in .html")
            if folding.decoder == "cutoff":
                raise StemfoldError("--decoder cutoff gives no structure for --report to draw")
        if format == "json":
            return
        if format == "tsv" and (
            self.energy or len(folding.gamma or folding.cutoff or ()) > 1 or folding.gamma == ["-1"]
        ):
            raise StemfoldError("--format tsv has no column for an energy or a gamma: use json")
        decoding = folding.decoder, folding.mea, folding.gamma, folding.cutoff, folding.canonical
        if self.posteriors is not None and (
            format not in ("dbn", "tsv") or self.energy or any(decoding)
        ):
            raise StemfoldError("--posteriors writes no structure: for both, use --format json")
        if folding.decoder == "cutoff":
            raise StemfoldError(
                "--decoder cutoff can give a base several partners: only --format json holds that"
            )


FOLDING, WRITING = Folding(), Writing()
