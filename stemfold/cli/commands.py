"""The commands that read RNAs. Each returns the number of records that failed."""

import json
import sys
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from stemfold import evaluation, formats
from stemfold.cli.options import Folding, Writing
from stemfold.cli.output import write_all
from stemfold.constraints import ConstraintStyle
from stemfold.datasets import load_records
from stemfold.decoders import BEST
from stemfold.errors import StemfoldError
from stemfold.formats import OutputFormat
from stemfold.formats.sources import STDIN
from stemfold.models.stored import Stored
from stemfold.prediction import Prediction
from stemfold.records import Record, within
from stemfold.scoring import convention_named

_FOLDING, _WRITING = Folding(), Writing()


def fold(
    *files: str,
    sequence: list[str] | None = None,
    constraints: Annotated[bool, Parameter(alias="-C")] = False,
    constraint_style: ConstraintStyle | None = None,
    folding: Folding = _FOLDING,
    format: OutputFormat = "dbn",
    writing: Writing = _WRITING,
) -> int:
    """Predict structures.

    Parameters
    ----------
    files
        FASTA or structure files, folders or archives. Standard input is "-", and the default.
    sequence
        A sequence to fold. May be repeated.
    constraints
        Obey the constraint line under each sequence of a FASTA file.
    constraint_style
        Whose constraint lines they are: in RNAfold's a dot is free, in CentroidFold's unpaired.
    format
        What to write.
    """
    writing.check(folding, format)
    if constraint_style and not constraints:
        raise StemfoldError("--constraint-style needs -C")
    if constraints and sequence:
        raise StemfoldError("-C reads constraint lines from FASTA, so it cannot take --sequence")
    predictor = folding.predictor(constraint_style=constraint_style)
    if constraints:
        predictor.model.require("constraints")
    given: list[str] | list[Record] = sequence or []
    if not files and not given:
        if isinstance(predictor.model, Stored):
            given = predictor.model.records
        elif sys.stdin.isatty():
            raise StemfoldError("there is nothing to fold: give a file or --sequence")
        else:
            files = (STDIN,)
    rnas = chain(given, *(formats.scan(file, constraints=constraints) for file in files))
    render = partial(
        Prediction.render, format=format, energy=writing.energy, posteriors=writing.posteriors
    )
    inputs = [*files, *filter(None, [folding.aux])]
    return write_all(predictor.fold_all(rnas, folding.jobs), render, writing.output, inputs)


def consensus(
    *alignments: str,
    rows: bool = False,
    covariation: Annotated[bool, Parameter(negative="--no-covariation")] = True,
    folding: Folding = _FOLDING,
    format: OutputFormat | Literal["stockholm"] = "dbn",
    writing: Writing = _WRITING,
) -> int:
    """Predict the common structure of aligned sequences.

    Parameters
    ----------
    alignments
        Stockholm, Clustal or aligned FASTA. Standard input is "-".
    rows
        Write the structure as it falls on each row, without gaps.
    covariation
        Rescore the mean over rows by how columns vary together. Without it, this is
        CentroidFold's averaged estimator.
    format
        What to write.
    """
    writing.check(folding, format)
    if not alignments:
        raise StemfoldError('give an alignment, or "-" for standard input')
    if rows and (format == "stockholm" or writing.posteriors is not None):
        raise StemfoldError("--rows cannot apply to Stockholm or to --posteriors")
    if writing.energy and not rows:
        raise StemfoldError("a consensus has no energy of its own: add --rows")
    predictor = folding.predictor(covariation=covariation)
    if not covariation and predictor.model.uses_covariation:
        raise StemfoldError("alifold always uses covariation")

    def render(prediction: Prediction) -> str:
        if format == "stockholm":
            return prediction.render_stockholm()
        if rows:
            return prediction.render_rows(format, energy=writing.energy)
        return prediction.render(format, posteriors=writing.posteriors)

    found = predictor.fold_all(chain(*map(formats.scan_alignments, alignments)), folding.jobs)
    return write_all(found, render, writing.output, alignments)


def evaluate(
    references: str,
    /,
    *,
    folding: Folding = _FOLDING,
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
    if predictions is not None and folding != _FOLDING:
        raise StemfoldError("--predictions are scored as they are: drop the options for folding")
    predictor = folding.predictor() if predictions is None else None
    records = within(load_records(references), min_length, max_length)
    if not records:
        raise StemfoldError(f"{references} has no record of such a length")
    method: dict[str, object] = {"predictions": predictions}
    if predictor:
        result = evaluation.evaluate(records, predictor, folding.jobs)
        method = {"model": predictor.model.name, "decoder": predictor.decoder}
        if predictor.decoder != BEST:
            cutoffs = predictor.cutoffs or predictor.model.cutoffs
            method["cutoff"] = "auto" if predictor.auto else cutoffs[0]
    else:
        result = evaluation.match_predictions(records, formats.read(str(predictions)))
    summary = {"set": references, **method, "convention": convention, **result.summary(convention)}
    if format == "json":
        print(json.dumps(summary))
    else:
        for name, value in summary.items():
            print(f"{name:18}{value:.4f}" if isinstance(value, float) else f"{name:18}{value}")
    return 0


def convert(
    *files: str,
    format: OutputFormat = "dbn",
    output: Annotated[Path | None, Parameter(alias="-o")] = None,
) -> int:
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
