"""Models: whatever turns a sequence into pair probabilities."""

from functools import lru_cache
from pathlib import Path

from stemfold.errors import StemfoldError
from stemfold.models.base import Model
from stemfold.models.bundle import Bundle

__all__ = ["Bundle", "Model", "ModelSource", "load_model"]

ModelSource = Model | str | Path | None


def load_model(source: ModelSource) -> Model:
    """The model that a bundle's path stands for. The last few stay loaded."""
    if isinstance(source, Model):
        return source
    if source is None:
        raise StemfoldError(
            "name a model: --model BUNDLE, such as pretrained/2drna-ld in stemfold's repository"
        )
    bundle = Bundle.open(source)
    return _load(bundle.path.resolve(), bundle.fingerprint, bundle.cutoff)


@lru_cache(maxsize=4)
def _load(path: Path, *version: object) -> Model:
    return Bundle.open(path).model()
