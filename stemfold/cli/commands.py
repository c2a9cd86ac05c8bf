"""``fold``, ``evaluate`` and ``convert``. Each returns the number of records that failed."""

import json
import sys
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from stemfold import evaluation, formats
from stemfold.cli.output import write_all
from stemfold.datasets import load_records
from stemfold.decoders import DEFAULT_DECODER
from stemfold.errors import StemfoldError
from stemfold.formats import OutputFormat
from stemfold.formats.sources import STDIN
from stemfold.prediction import Prediction, Predictor
from stemfold.records import within
from stemfold.scoring import convention_named

Output = Annotated[Path | None, Parameter(alias="-o")]


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class Folding:
    """The options that decide a prediction.

    Parameters
    ----------
    model
        A bundle's folder.
    decoder
        layered (the default; keeps pseudoknots), centroid (nested), or cutoff (every pair above
        the cutoff, so a base may get several partners).
    gamma
        The weight of sensitivity: a larger one gives more pairs.
    cutoff
        The least probability of a pair, 1 / (gamma + 1). By default the model's own.
    jobs
        Threads. By default one a core.
    """

    model: str | None = None
    decoder: str | None = None
    gamma: Annotated[float | None, Parameter(alias="-g")] = None
    cutoff: Annotated[float | None, Parameter(alias="-t")] = None
    jobs: Annotated[int | None, Parameter(alias="-j")] = None

    def predictor(self) -> Predictor:
        """The predictor that these options describe."""
        decoder = DEFAULT_DECODER if self.decoder is None else self.decoder
        return Predictor(self.model, decoder=decoder, gamma=self.gamma, cutoff=self.cutoff)


_DEFAULT = Folding()


def fold(
    *files: str,
    sequence: list[str] | None = None,
    folding: Folding = _DEFAULT,
    format: OutputFormat = "dbn",
    output: Output = None,
) -> int:
    """Predict structures.

    Parameters
    ----------
    files
        FASTA or structure files, folders or archives. Standard input is "-", and the default.
    sequence
        A sequence to fold. May be repeated.
    format
        What to write.
    output
        A file to write in place of standard output.
    """
    if folding.decoder == "cutoff" and format != "json":
        raise StemfoldError(
            "--decoder cutoff can give a base several partners, which only --format json can hold"
        )
    if not files and not sequence:
        if sys.stdin.isatty():
            raise StemfoldError("there is nothing to fold: give a file or --sequence")
        files = (STDIN,)
    rnas = chain(sequence or [], *map(formats.scan, files))
    predictions = folding.predictor().fold_all(rnas, folding.jobs)
    return write_all(predictions, partial(Prediction.render, format=format), output, files)


def evaluate(
    references: str,
    /,
    *,
    folding: Folding = _DEFAULT,
    predictions: str | None = None,
    convention: str = "headline",
    min_length: int = 1,
    max_length: int | None = None,
    format: Literal["table", "json"] = "table",
) -> int:
    """Score a model, or stored predictions, against known structures.

    Parameters
    ----------
    references
        A data set's name, or a file, folder or archive of structures.
    predictions
        Structures to score in place of a model's, matched to the references by sequence.
    convention
        headline, 2drna, centroidfold or slip.
    min_length
        Score only references of at least this length.
    max_length
        Score only references of at most this length.
    format
        What to write.
    """
    convention_named(convention)
    if predictions is not None and folding != _DEFAULT:
        raise StemfoldError("--predictions are scored as they are: drop the options for folding")
    predictor = folding.predictor() if predictions is None else None
    records = within(load_records(references), min_length, max_length)
    if not records:
        raise StemfoldError(f"{references} has no record of such a length")
    if predictor:
        result = evaluation.evaluate(records, predictor, folding.jobs)
        method = {"model": folding.model, "decoder": predictor.decoder, "cutoff": predictor.cutoff}
    else:
        result = evaluation.match_predictions(records, formats.read(str(predictions)))
        method = {"predictions": predictions}
    summary = {"set": references, **method, "convention": convention, **result.summary(convention)}
    if format == "json":
        print(json.dumps(summary))
    else:
        for name, value in summary.items():
            print(f"{name:18}{value:.4f}" if isinstance(value, float) else f"{name:18}{value}")
    return 0


def convert(*files: str, format: OutputFormat = "dbn", output: Output = None) -> int:
    """Write structures in another format.

    Parameters
    ----------
    files
        Structure files, folders or archives. Standard input is "-".
    format
        What to write.
    output
        A file to write in place of standard output.
    """
    if not files:
        raise StemfoldError('there is nothing to convert: give a file, or "-" for standard input')
    records = chain(*map(formats.scan, files))
    return write_all(records, partial(formats.render, format=format), output, files)
