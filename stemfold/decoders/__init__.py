"""From pair probabilities to pairs. Every decoder works with every model."""

from collections.abc import Callable
from math import inf

from stemfold.decoders.centroid import centroid, layered
from stemfold.errors import StemfoldError
from stemfold.probabilities import FLOOR, PairProbabilities
from stemfold.structure import Pairs

Decoder = Callable[[PairProbabilities, float], Pairs]

DEFAULT_DECODER = "layered"
DECODERS: dict[str, Decoder] = {
    "layered": layered,
    "centroid": centroid,
    "cutoff": PairProbabilities.above,
}


def decoder_named(name: str) -> Decoder:
    """Look a decoder up, or list those that exist."""
    if name not in DECODERS:
        raise StemfoldError(f"no decoder is called {name!r}: choose {', '.join(DECODERS)}")
    return DECODERS[name]


def cutoff_from(gamma: float | None, cutoff: float | None) -> float | None:
    """Mao et al.'s pairing cutoff t is Hamada et al.'s 1 / (γ + 1); at most one is given.

    >>> cutoff_from(gamma=4, cutoff=None)
    0.2
    """
    if gamma is not None:
        if cutoff is not None:
            raise StemfoldError("give gamma or a cutoff, not both: the cutoff is 1 / (gamma + 1)")
        if not 0 < gamma < inf:
            raise StemfoldError(f"gamma must be a number above 0, not {gamma}")
        cutoff = 1 / (gamma + 1)
    if cutoff is not None and not FLOOR <= cutoff < 1:
        raise StemfoldError(f"the cutoff must be at least {FLOOR} and below 1, not {cutoff:g}")
    return cutoff
