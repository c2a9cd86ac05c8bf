"""One training run as a folder: its settings, its progress and, written last, its result."""

import hashlib
import json
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, Literal, cast

from omegaconf import OmegaConf

from datamodules.splits import is_named
from lightning_modules.config import RunConfig
from lightning_modules.fit import BUNDLE
from lightning_modules.kinds import KINDS
from lightning_modules.progress import Epoch, read_best, read_history
from stemfold import StemfoldError
from stemfold.models import MODELS, SHIPPED
from stemfold.models.bundle import Bundle
from sweeps import stored

Status = Literal["finished", "diverged", "raised", "killed"]

_SETTINGS, _RESULT = "settings.json", "result.json"
_ID_LENGTH = 12


@dataclass(frozen=True)
class Result:
    """How a trial's last attempt ended. ``seconds`` is that attempt's, start-up and export
    included, and ``device`` its ``CUDA_VISIBLE_DEVICES``."""

    status: Status
    cause: str = ""
    seconds: float = 0.0
    device: str = ""


@dataclass(frozen=True)
class Trial:
    """``name``, ``stage`` and ``group`` are labels. ``recipe`` alone says which trial this is."""

    folder: Path
    name: str
    stage: str
    group: str
    settings: dict[str, Any]
    recipe: dict[str, Any]

    @classmethod
    def plan(cls, config: RunConfig, parent: Path, name: str, stage: str, group: str) -> Trial:
        """A checked trial, in a folder under ``parent`` that is named by its recipe."""
        config = _with_absolute_paths(config).shaped_like_parent()
        config.check()
        recipe = config.recipe()
        return cls(_folder_for(recipe, parent), name, stage, group, asdict(config), recipe)

    @classmethod
    def open(cls, folder: Path) -> Trial:
        """The trial that was saved in a folder."""
        return cls(folder, **stored.load(folder / _SETTINGS))

    def save(self) -> None:
        """Claim the folder, unless it holds a run of another recipe."""
        fields = {key: value for key, value in asdict(self).items() if key != "folder"}
        if (self.folder / _SETTINGS).is_file():
            earlier = Trial.open(self.folder)
            if changed := differences(earlier.recipe, self.recipe):
                raise StemfoldError(
                    f"{self.folder} holds a run that differs in {', '.join(changed)}: "
                    "give another output_dir, or delete that one"
                )
            if earlier == self:
                return
        elif (self.folder / BUNDLE).exists():
            raise StemfoldError(f"{self.folder} already holds a bundle: give another output_dir")
        stored.store(self.folder / _SETTINGS, fields)

    @property
    def id(self) -> str:
        """The folder's name."""
        return self.folder.name

    @cached_property
    def config(self) -> RunConfig:
        """The settings, as dataclasses."""
        model = self.settings["model"]
        kind = KINDS[model["network"]["kind"]]
        return from_plain(RunConfig, self.settings | {"model": from_plain(kind, model)})

    @property
    def epochs(self) -> int:
        """The length of the whole schedule."""
        return self.recipe["trainer"]["max_epochs"]

    def history(self) -> list[Epoch]:
        """The finished epochs."""
        return read_history(self.folder)

    def best(self) -> Epoch:
        """The epoch whose weights the bundle holds; epoch 0 is the parent."""
        return read_best(self.folder)

    def bundle(self) -> Bundle:
        """A finished trial's network."""
        return Bundle.open(self.folder / BUNDLE)

    def result(self) -> Result | None:
        """None while the trial waits, runs or is paused."""
        path = self.folder / _RESULT
        return Result(**stored.load(path)) if path.is_file() else None

    def record(self, result: Result | None) -> None:
        """Write the result, or withdraw it for a new attempt."""
        if result is None:
            (self.folder / _RESULT).unlink(missing_ok=True)
        else:
            stored.store(self.folder / _RESULT, asdict(result))

    @property
    def finished(self) -> bool:
        """Whether it trained to the end and still has its bundle."""
        result = self.result()
        return bool(result and result.status == "finished" and (self.folder / BUNDLE).is_dir())

    def needs_work(self, stop_after: int | None = None) -> bool:
        """Whether to run it. One that was killed or raised is tried again; a diverged one not."""
        result = self.result()
        if self.finished or (result and result.status == "diverged"):
            return False
        return stop_after is None or stop_after >= self.epochs or len(self.history()) < stop_after


def from_plain[Schema](schema: type[Schema], values: Any) -> Schema:
    """Plain values as an instance of a config dataclass."""
    return cast(Schema, OmegaConf.to_object(OmegaConf.merge(OmegaConf.structured(schema), values)))


def flat(settings: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """Nested settings under dotted keys.

    >>> flat({"data": {"batch_size": 8}, "seed": 0})
    {'data.batch_size': 8, 'seed': 0}
    """
    leaves: dict[str, Any] = {}
    for key, value in settings.items():
        leaves |= (
            flat(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: value}
        )
    return leaves


def differences(one: dict[str, Any], other: dict[str, Any]) -> list[str]:
    """The dotted keys in which two nested settings differ."""
    a, b = flat(one), flat(other)
    return [key for key in a | b if a.get(key) != b.get(key)]


def absolute(source: str) -> str:
    """A set's name as it is, and a path so that it holds from any folder."""
    return source if is_named(source) else str(Path(source).expanduser().absolute())


def _folder_for(recipe: dict[str, Any], parent: Path) -> Path:
    """The folder that holds a trial of this recipe, whatever it was named by; else a new one."""
    named = parent / _digest(recipe)
    if named.is_dir() or not parent.is_dir():
        return named
    return parent / _stored_trials(parent.resolve(), parent.stat().st_mtime_ns).get(
        named.name, named.name
    )


@lru_cache(maxsize=4)
def _stored_trials(parent: Path, version: int) -> dict[str, str]:
    """The trials' folders by the digests of their recipes, which a migration may have changed."""
    folders = {}
    for path in sorted(parent.glob(f"{'[0-9a-f]' * _ID_LENGTH}/{_SETTINGS}")):
        with suppress(StemfoldError):  # a damaged trial is reported when it is asked for
            folders[_digest(Trial.open(path.parent).recipe)] = path.parent.name
    return folders


def _digest(recipe: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(recipe, sort_keys=True).encode()).hexdigest()[:_ID_LENGTH]


def _bundle_path(source: str) -> str:
    shipped = source in MODELS and (SHIPPED / source).is_dir()
    return str(SHIPPED / source) if shipped else absolute(source)


def _with_absolute_paths(config: RunConfig) -> RunConfig:
    data = config.data
    data = replace(
        data,
        train=absolute(data.train),
        val=data.val and absolute(data.val),
        test=data.test and absolute(data.test),
    )
    return replace(config, data=data, init_from=config.init_from and _bundle_path(config.init_from))
