"""``stemfold draw``."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Annotated, NamedTuple

from cyclopts import Parameter

from stemfold import drawing, formats
from stemfold.cli.destinations import destination, is_folder
from stemfold.cli.options import FOLDING, Folding
from stemfold.cli.output import write_all
from stemfold.datasets import load_records
from stemfold.drawing import Colour, Kind, PictureFormat
from stemfold.errors import StemfoldError
from stemfold.evaluation import Counterparts
from stemfold.probabilities import PairProbabilities
from stemfold.records import Record


class _Subject(NamedTuple):
    record: Record
    probabilities: PairProbabilities | None

    @property
    def name(self) -> str:
        return self.record.name


def draw(
    file: str,
    /,
    *,
    output: Annotated[str, Parameter(alias="-o")],
    format: PictureFormat | None = None,
    kind: Kind | None = None,
    colour: Annotated[Colour | None, Parameter(alias="--color")] = None,
    name: str | None = None,
    predict: bool = False,
    reference: str | None = None,
    folding: Folding = FOLDING,
) -> int:
    """Draw structures. A bare sequence is folded first.

    Parameters
    ----------
    file
        Structures or sequences, in any format. Standard input is "-".
    output
        A .svg or .png file for one record, or a folder (ending in "/") for several.
    format
        The format of a folder's pictures; svg by default.
    kind
        The 2D diagram, an arc diagram or a dot plot. By default the diagram, or arcs without
        ViennaRNA.
    colour
        By default a prediction is coloured by confidence, and a given structure by element.
    name
        Draw only the record with this name, or with this first word in its name.
    predict
        Fold every sequence, even if the file gives its structure.
    reference
        Known structures to compare with, matched by sequence: a file or a data set's name.
    """
    if not is_folder(output):
        if output != "-" and format not in (None, drawing.format_of(output)):
            raise StemfoldError(f"--format {format} contradicts {output}")
        format = format if output == "-" else drawing.format_of(output)
    known = None if reference is None else Counterparts(load_records(reference), "references")
    items = _chosen(formats.scan(file), name, file)
    if not is_folder(output):
        items = iter(first := list(islice(items, 2)))
        if len(first) > 1:
            list(map(formats.checked, first))
            raise StemfoldError(f"{file} has several records: give --name, or -o FOLDER/")

    def subjects() -> Iterator[_Subject | StemfoldError]:
        predictor = None
        for item in items:
            if isinstance(item, StemfoldError):
                yield item
            elif item.pairs is None or predict:
                predictor = predictor or folding.predictor()
                for made in predictor.fold_all([item], 1):
                    failed = isinstance(made, StemfoldError)
                    yield made if failed else _Subject(made.record, made.probabilities)  # type: ignore[union-attr, misc]
            elif folding != FOLDING:
                yield item.error("it has a structure, so the options for folding need --predict")
            else:
                yield _Subject(item, None)

    def render(subject: _Subject) -> bytes:
        other = known.of(subject.record) if known else None
        return drawing.draw(*subject, kind=kind, colour=colour, reference=other).content(
            format or "svg"
        )

    inputs = [file, *folding.inputs, *filter(None, [reference])]
    return write_all(subjects(), render, destination(output, inputs, format or "svg"), output)


def _chosen(
    items: Iterable[Record | StemfoldError], name: str | None, file: str
) -> Iterator[Record | StemfoldError]:
    if name is None:
        return iter(items)
    fault = StemfoldError(f"{file} has no record called {name!r}")

    def named() -> Iterator[Record]:
        nonlocal fault
        for item in items:
            if isinstance(item, StemfoldError):
                fault = StemfoldError(f"no sound record is called {name!r}. {item}")
            elif name in (item.name, *item.name.split()[:1]):
                yield item

    found = named()
    first = next(found, None)
    if first is None:
        raise fault
    return chain([first], found)
