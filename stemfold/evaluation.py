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
from stemfold.probabilities import LEAST_TUNED, NO_KNOTS, Cutoffs, PairProbabilities
from stemfold.records import Record
from stemfold.scoring import Counts, Scores, compare, pool, summarise
from stemfold.structure import Pairs, is_nested

CANDIDATE_CUTOFFS = (0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0.25, 0.2, 0.15, 0.1, LEAST_TUNED)
_INVENTED_KNOTS = 0.02


@dataclass(frozen=True)
class Evaluation:
    """Labelled records, each with the pairs predicted for it.

    ``seen`` marks those whose very sequence the model was trained on or had as a template.
    """

    references: Sequence[Record]
    predictions: Sequence[Pairs]
    seen: Sequence[bool] | None = None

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
        knots, counts = self.pseudoknot_counts(), self.counts(convention)
        overlap: dict[str, float] = {}
        if self.seen is not None:
            overlap["overlapping_records"] = sum(self.seen)
            if rest := [each for each, seen in zip(counts, self.seen, strict=True) if not seen]:
                scores = summarise(rest, convention)._asdict()
                overlap |= {f"{name}_of_the_rest": value for name, value in scores.items()}
        return {
            "records": len(self.references),
            **summarise(counts, convention)._asdict(),
            "knotted_records": len(knots),
            "knot_pairs": pool(knots).reference,
            "knot_pairs_found": pool(knots).found,
            **overlap,
        }


def evaluate(
    references: Sequence[Record],
    predictor: Predictor,
    jobs: int | None = None,
    after_each: Callable[[], None] = lambda: None,
) -> Evaluation:
    """Fold every reference. One that cannot be scored or folded stops it before it starts."""
    for reference in references:
        reference.known_pairs  # noqa: B018 (raises for a bare sequence)
        try:
            predictor.model.check(len(reference))
        except StemfoldError as error:
            raise reference.error(error) from None
    folded, known = [], predictor.model.trained_on()
    for pairs in map_in_order(lambda record: predictor.fold(record).pairs, references, jobs):
        folded.append(pairs)
        after_each()
    seen = None if known is None else [reference.digest in known for reference in references]
    return Evaluation(references, folded, seen)


class Counterparts:
    """Finds the structure of a record's sequence among others; among several, that of its name."""

    def __init__(self, records: Iterable[Record], called: str) -> None:
        self.called, self._by_sequence = called, defaultdict[str, list[Record]](list)
        for record in records:
            self._by_sequence[normalise(record.sequence)].append(record)

    def of(self, record: Record) -> Record:
        """Its one counterpart."""
        candidates = self._by_sequence.get(normalise(record.sequence), [])
        named = [each for each in candidates if each.name == record.name] or candidates
        distinct = len({each.known_pairs for each in named})
        if not distinct:
            raise record.error(f"the {self.called} do not hold its sequence")
        if distinct > 1:
            raise record.error(f"it has {distinct} different {self.called}: keep one")
        return named[0]


def match_predictions(references: Sequence[Record], predictions: Iterable[Record]) -> Evaluation:
    """Give each reference the prediction of its sequence."""
    known = Counterparts(predictions, "predictions")
    return Evaluation(references, [known.of(reference).known_pairs for reference in references])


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
    own = (rules._replace(cutoffs=rules.cutoffs.fixed_for(each)) for each in probabilities)
    return Evaluation(references, list(map(decode, probabilities, own)))


def tune_cutoffs(
    references: Sequence[Record],
    found: Sequence[PairProbabilities],
    f1: Callable[[Evaluation], float] = lambda result: result.scores().f1,
    follow: float = 0.0,
) -> Cutoffs:
    """The default decoder's cutoffs with the best F1 on validation records.

    The nested layer's is chosen alone. The knots' is then chosen among those that give a knot to
    at most one, or 2%, of the references that have none: F1 hardly notices an invented knot, and
    users do.
    """

    def decoded(nested: float, knots: float) -> Evaluation:
        return decode_all(references, found, Rules(Cutoffs(nested, knots, follow)))

    nested = max(CANDIDATE_CUTOFFS, key=lambda t: f1(decoded(t, NO_KNOTS)))
    plain = [k for k, record in enumerate(references) if is_nested(neat(record).known_pairs)]
    allowed: dict[float, float] = {}
    for knots in (t for t in CANDIDATE_CUTOFFS if t >= nested * (1 - follow / 2)):
        result = decoded(nested, knots)
        invented = sum(not is_nested(result.predictions[k]) for k in plain)
        if allowed and invented > max(1, _INVENTED_KNOTS * len(plain)):
            break
        allowed[knots] = f1(result)
    return Cutoffs(nested, max(allowed, key=allowed.__getitem__), follow)
