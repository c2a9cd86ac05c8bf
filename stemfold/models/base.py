"""What a model is."""

from abc import ABC, abstractmethod

from stemfold.errors import StemfoldError
from stemfold.probabilities import PairProbabilities


class Model(ABC):
    """Sequence in, pair probabilities out. One instance may serve several threads.

    ``cutoff`` is the pairing cutoff to decode at when the user names none.
    """

    cutoff: float = 0.5
    max_length: int

    def probabilities(self, sequence: str) -> PairProbabilities:
        """The pair probabilities of a sequence of nucleotide letters."""
        self.check_length(len(sequence))
        return self._probabilities(sequence)

    def check_length(self, length: int) -> None:
        """Refuse a sequence that is past the model's limit."""
        if length > self.max_length:
            raise StemfoldError(
                f"it has {length:,} nt, and this model's limit is {self.max_length:,}"
            )

    @abstractmethod
    def _probabilities(self, sequence: str) -> PairProbabilities: ...
