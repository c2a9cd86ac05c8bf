"""Scores of a model, or of stored predictions, on labelled records."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from stemfold.alphabet import normalise
from stemfold.cleaning import neat
from stemfold.decoders import DEFAULT_DECODER, Rules, decoder_named
from stemfold.errors import StemfoldError
from stemfold.models import Model
from stemfold.parallel import map_in_order
from stemfold.predictor import Predictor
from stemfold.probabilities import NO_KNOTS, Cutoffs, PairProbabilities
from stemfold.records import Record
from stemfold.scoring import Counts, Scores, compare, pool, summarise
from stemfold.structure import Pairs, is_nested

CANDIDATE_CUTOFFS = (0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0.25, 0.2, 0.15, 0.1, 0.05)
_INVENTED_KNOTS = 0.02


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
        try:
            predictor.model.check(len(reference))
        except StemfoldError as error:
            raise reference.error(error) from None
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
    rules: Rules,
    decoder: str = DEFAULT_DECODER,
) -> Evaluation:
    """Decode each reference's probabilities."""
    decode = decoder_named(decoder)
    return Evaluation(references, [decode(each, rules) for each in probabilities])


def tune_cutoffs(
    references: Sequence[Record],
    found: Sequence[PairProbabilities],
    f1: Callable[[Evaluation], float] = lambda result: result.scores().f1,
) -> Cutoffs:
    """The default decoder's cutoffs with the best F1 on validation records.

    The nested layer's is chosen alone. The knots' is then chosen among those that give a knot to
    at most 2% of the references that have none: F1 hardly notices an invented knot, and users do.
    """

    def decoded(cutoffs: Cutoffs) -> Evaluation:
        return decode_all(references, found, Rules(cutoffs))

    nested = max(CANDIDATE_CUTOFFS, key=lambda t: f1(decoded(Cutoffs(t, NO_KNOTS))))
    plain = [k for k, record in enumerate(references) if is_nested(neat(record).known_pairs)]
    allowed: dict[float, float] = {}
    for knots in (t for t in CANDIDATE_CUTOFFS if t >= nested):
        result = decoded(Cutoffs(nested, knots))
        invented = sum(not is_nested(result.predictions[k]) for k in plain)
        if allowed and invented > _INVENTED_KNOTS * len(plain):
            break
        allowed[knots] = f1(result)
    return Cutoffs(nested, max(allowed, key=allowed.__getitem__))
