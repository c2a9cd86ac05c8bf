"""Decoding stored probabilities at many cutoffs, to choose the best."""

from collections.abc import Callable, Sequence

from stemfold._runtime.parallel import map_in_order
from stemfold.core.cleaning import one_partner_each
from stemfold.core.probabilities import LEAST_TUNED, NO_KNOTS, Cutoffs, PairProbabilities
from stemfold.core.records import Record
from stemfold.core.structure import is_nested
from stemfold.decoders import DEFAULT_DECODER, Rules, decoder_named
from stemfold.evaluation.results import Evaluation
from stemfold.models import Model

CANDIDATE_CUTOFFS = (0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0.25, 0.2, 0.15, 0.1, LEAST_TUNED)
_INVENTED_KNOTS = 0.02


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
    return Evaluation(references, list(map(decode, probabilities, own, strict=True)))


def tune_cutoffs(
    references: Sequence[Record],
    found: Sequence[PairProbabilities],
    f1: Callable[[Evaluation], float] = lambda result: result.scores().f1,
    f1_power: float = 0.0,
) -> Cutoffs:
    """The default decoder's cutoffs with the best F1 on validation records.

    The nested layer's is chosen alone. The knots' is then chosen among those that give a knot to
    at most one, or 2%, of the references that have none: F1 hardly notices an invented knot, and
    users do.
    """

    def decoded(nested: float, knots: float) -> Evaluation:
        return decode_all(references, found, Rules(Cutoffs(nested, knots, f1_power)))

    nested = max(CANDIDATE_CUTOFFS, key=lambda t: f1(decoded(t, NO_KNOTS)))
    plain = [
        k for k, record in enumerate(references) if is_nested(one_partner_each(record).known_pairs)
    ]
    allowed: dict[float, float] = {}
    for knots in (t for t in CANDIDATE_CUTOFFS if t >= nested * (1 - f1_power / 2)):
        result = decoded(nested, knots)
        invented = sum(not is_nested(result.predictions[k]) for k in plain)
        if allowed and invented > max(1, _INVENTED_KNOTS * len(plain)):
            break
        allowed[knots] = f1(result)
    return Cutoffs(nested, max(allowed, key=allowed.__getitem__), f1_power)
