"""How long homologs, accessibility, samples and mutations take, with the default model."""

from functools import partial

import stemfold
from benchmarks.evidence.families import families
from benchmarks.markdown import table
from benchmarks.speed import clock, inputs
from stemfold.models import vienna

_TRANSCRIPT, _WINDOW, _COMPARED_SPAN = 10_000, 20, 150


def timings() -> str:
    """Seconds in a process that has loaded the model, but for the rows that name a command."""
    stemfold.fold_homologs(inputs.alignment(50, 20).records())  # so that every kernel is loaded
    (transcript,), (short,) = inputs.sequences(_TRANSCRIPT, 1), inputs.sequences(200, 1)
    stemfold.accessibility(short, _WINDOW), stemfold.sample(short, 1)
    rows: list[list[object]] = []

    drawn = [f.records() for f in families("reporting") if 130 <= len(f.records()[0]) <= 170]
    spent = clock.seconds(lambda: [stemfold.fold_homologs(one, types=False) for one in drawn])
    rows.append(
        [f"8 homologs of 130 to 170 nt, no types (mean of {len(drawn)})", spent / len(drawn)]
    )
    for count in (16, 64, 256):
        relatives = inputs.alignment(150, count).records()
        work = partial(stemfold.fold_homologs, relatives, types=False)
        rows.append([f"{count} made-up homologs of 150 nt, no types", clock.seconds(work)])

    for span in (_COMPARED_SPAN, 600):
        ours = partial(stemfold.accessibility, transcript, _WINDOW, max_span=span)
        theirs = partial(vienna.library().pfl_fold_up, transcript, _WINDOW, span, span)
        job = f"windows of {_WINDOW} in {_TRANSCRIPT:,} nt, span {span}"
        compared = span == _COMPARED_SPAN  # ViennaRNA's time grows as the span squared
        rows.append([job, clock.seconds(ours), *([clock.seconds(theirs)] if compared else [])])

    rows.append(["1,000 samples of 200 nt", clock.seconds(lambda: stemfold.sample(short, 1000))])
    rows.append(["every substitution of 200 nt", clock.seconds(lambda: stemfold.mutate(short))])
    command = clock.command("mutate", "--sequence", short, "--all", repeats=3)
    rows.append(["the same as `stemfold mutate --all`", command.seconds])
    return table("Seconds", ["", "stemfold", "ViennaRNA"], rows)
