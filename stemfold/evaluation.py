"""Scores of a model, or of stored predictions, on labelled records."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from stemfold.alphabet import normalise
from stemfold.cleaning import neat
from stemfold.decoders import DEFAULT_DECODER, decoder_named
from stemfold.models import Model
from stemfold.prediction import Predictor, map_in_order
from stemfold.probabilities import PairProbabilities
from stemfold.records import Record
from stemfold.scoring import Counts, Scores, compare, pool, summarise
from stemfold.structure import Pairs

CANDIDATE_CUTOFFS = (0.5, 0.4, 0.3, 0.25, 0.2, 0.15, 0.1, 0.05)


@dataclass(frozen=True)
class Evaluation:
    """Labelled records, each with the pairs predicted for it."""

    references: Sequence[Record]
    predictions: Sequence[Pairs]

    def counts(self, convention: str = "headline") -> list[Counts]:
        """One comparison a record."""
        both = zip(self.references, self.predictions, strict=True)
        return [compare(reference, pairs, convention) for reference, pairs in both]

    def scores(self, convention: str = "headline") -> Scores:
        """The set's scores."""
        return summarise(self.counts(convention), convention)

    def pseudoknot_counts(self) -> list[Counts]:
        """For each knotted reference, its pseudoknot pairs against all the predicted pairs.

        This is Mao et al.'s Table 4, whose false positives include right, unknotted pairs.
        """
        counts = []
        for reference, pairs in zip(self.references, self.predictions, strict=True):
            clean = neat(reference) if reference.has_multiplets else reference
            if knots := clean.pseudoknot_pairs:
                counts.append(compare(Record(clean.name, clean.sequence, knots), pairs))
        return counts

    def summary(self, convention: str = "headline") -> dict[str, float]:
        """What ``stemfold evaluate`` prints."""
        knots = self.pseudoknot_counts()
        return {
            "records": len(self.references),
            **self.scores(convention)._asdict(),
            "knotted_records": len(knots),
            "knot_pairs": pool(knots).reference,
            "knot_pairs_found": pool(knots).found,
        }


def evaluate(
    references: Sequence[Record], predictor: Predictor, jobs: int | None = None
) -> Evaluation:
    """Fold every reference. One that cannot be scored or folded stops it before it starts."""
    for reference in references:
        reference.known_pairs  # noqa: B018 (raises for a bare sequence)
        predictor.check(reference)
    folded = map_in_order(lambda record: predictor.fold(record).pairs, references, jobs)
    return Evaluation(references, list(folded))


def match_predictions(references: Sequence[Record], predictions: Iterable[Record]) -> Evaluation:
    """Give each reference the prediction of its sequence; among several, the one of its name."""
    by_sequence = defaultdict(list)
    for prediction in predictions:
        by_sequence[normalise(prediction.sequence)].append(prediction)
    matched = []
    for reference in references:
        candidates = by_sequence[normalise(reference.sequence)]
        named = [each for each in candidates if each.name == reference.name]
        distinct = {each.known_pairs for each in named or candidates}
        if not distinct:
            raise reference.error("the predictions do not hold its sequence")
        if len(distinct) > 1:
            raise reference.error(f"it has {len(distinct)} different predictions: keep one")
        matched.append(distinct.pop())
    return Evaluation(references, matched)


def probabilities_of(
    model: Model, records: Sequence[Record], floor: float, jobs: int | None = None
) -> list[PairProbabilities]:
    """Run a model once, for decoding at any cutoff from ``floor`` up."""
    return list(
        map_in_order(lambda r: model.probabilities(r.sequence).pruned(floor), records, jobs)
    )


def decode_all(
    references: Sequence[Record],
    probabilities: Sequence[PairProbabilities],
    cutoff: float,
    decoder: str = DEFAULT_DECODER,
) -> Evaluation:
    """Decode each reference's probabilities."""
    decode = decoder_named(decoder)
    return Evaluation(references, [decode(each, cutoff) for each in probabilities])


def tune_cutoff(references: Sequence[Record], probabilities: Sequence[PairProbabilities]) -> float:
    """The cutoff at which the default decoder has the best headline F1 on validation records."""
    return max(
        CANDIDATE_CUTOFFS, key=lambda t: decode_all(references, probabilities, t).scores().f1
    )
