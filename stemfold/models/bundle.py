"""A trained model as a folder: ``manifest.json`` and the networks or weights that it names."""

import hashlib
import io
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from stemfold._runtime.files import read_json, replacing, write_json
from stemfold.core.probabilities import Cutoffs
from stemfold.errors import StemfoldError
from stemfold.models.base import Model, union_if_known
from stemfold.models.combined import ByLength, Mixture, interval_of
from stemfold.models.members import TYPED_BPRNA, Member, StoredMember
from stemfold.models.network import Network

FORMAT_VERSION = 3
MANIFEST = "manifest.json"
_SEQUENCES = "sequences.npy"

Tuner = Callable[["Bundle"], Cutoffs]


@dataclass(frozen=True)
class Route:
    """The members averaged for lengths up to ``up_to``. The last route has no upper limit."""

    up_to: int
    members: tuple[Member, ...]


@dataclass(frozen=True)
class Bundle:
    """A bundle's manifest. ``training_sets`` maps fingerprints to names, ancestors' included.

    ``sequences`` is the checksum of the list of their sequences' digests, if the bundle has one.
    """

    path: Path
    routes: tuple[Route, ...]
    cutoffs: Cutoffs
    training_sets: dict[str, str] = field(default_factory=dict)
    sequences: str | None = None

    @classmethod
    def open(cls, path: str | Path) -> Bundle:
        """Read a bundle's manifest; its networks are read and checked when they are used."""
        path = Path(path)
        if not (path / MANIFEST).is_file():
            raise StemfoldError(f"{path} is not a model bundle: it has no {MANIFEST}")
        try:
            manifest = read_json(path / MANIFEST)
            version = manifest["format_version"]
            if version in range(1, FORMAT_VERSION + 1):
                return cls._parse(path, _migrated(manifest))
        except (KeyError, TypeError, ValueError) as error:
            raise StemfoldError(f"{path / MANIFEST} is damaged: {error!r}") from None
        raise StemfoldError(f"{path} is in bundle format {version}: upgrade stemfold to open it")

    @classmethod
    def _parse(cls, path: Path, manifest: dict[str, Any]) -> Bundle:
        routes = tuple(
            Route(int(route["up_to"]), tuple(map(Member.parse, route["members"])))
            for route in manifest["routes"]
        )
        if not routes or not all(route.members for route in routes):
            raise ValueError("a route has no members")
        cutoffs = Cutoffs(**manifest["cutoffs"])
        if not (0 < cutoffs.nested < 1 and 0 < cutoffs.knots <= 1 and 0 <= cutoffs.f1_power <= 1):
            raise ValueError("a cutoff is not between 0 and 1")
        return cls(
            path, routes, cutoffs, dict(manifest["training_sets"]), manifest.get("sequences")
        )

    @property
    def members(self) -> list[Member]:
        """The members of all routes."""
        return [member for route in self.routes for member in route.members]

    @property
    def fingerprint(self) -> str:
        """A digest of all that decides the probabilities."""
        layout = [
            [route.up_to, [m.sha256 for each in route.members for m in each.with_bases]]
            for route in self.routes
        ]
        return hashlib.sha256(json.dumps(layout).encode()).hexdigest()[:32]

    def route_for(self, length: int) -> Route:
        """The route that folds sequences of this length."""
        return self.routes[interval_of(length, [route.up_to for route in self.routes])]

    def content(self, member: Member) -> bytes:
        """A member's file."""
        return self._checked(member.file, member.sha256)

    def stored(self, member: Member) -> StoredMember:
        """A member with its files, which are read and checked when they are used."""
        base = self.stored(member.base) if member.base else None
        return StoredMember(member, partial(self.content, member), base)

    def training_sequences(self) -> frozenset[int] | None:
        """The ``Record.digest`` of every sequence that it was trained on, if that was recorded."""
        if self.sequences is None:
            return None
        return frozenset(np.load(io.BytesIO(self._checked(_SEQUENCES, self.sequences))).tolist())

    def _checked(self, file: str, sha256: str) -> bytes:
        path = self.path / file
        if not path.is_file():
            raise DamagedBundleError(f"{path} is missing from the bundle")
        content = path.read_bytes()
        if hashlib.sha256(content).hexdigest() != sha256:
            raise DamagedBundleError(f"{path} is damaged: its checksum is not the manifest's")
        return content

    def model(self) -> Model:
        """The bundle, ready to fold."""
        models = {member.sha256: self.stored(member).model() for member in self.members}
        groups = [[models[member.sha256] for member in route.members] for route in self.routes]
        routed = [Mixture(group) if len(group) > 1 else group[0] for group in groups]
        model = ByLength([r.up_to for r in self.routes], routed) if len(routed) > 1 else routed[0]
        model.cutoffs, model.trained_on = self.cutoffs, self.training_sequences
        return model

    def _write(
        self,
        files: Mapping[str, bytes],
        sequences: frozenset[int] | None,
        tune: Tuner | None = None,
    ) -> Bundle:
        with replacing(self.path) as draft:
            draft.mkdir()
            for name in {m.file for member in self.members for m in member.with_bases}:
                (draft / name).write_bytes(files[name])
            bundle = self
            if sequences is not None:
                np.save(draft / _SEQUENCES, np.array(sorted(sequences), np.uint64))
                checksum = hashlib.sha256((draft / _SEQUENCES).read_bytes()).hexdigest()
                bundle = replace(bundle, sequences=checksum)
            if tune:
                bundle = replace(bundle, cutoffs=tune(replace(bundle, path=draft)))
            fields = {name: value for name, value in asdict(bundle).items() if name != "path"}
            fields["cutoffs"] = bundle.cutoffs._asdict()
            write_json(draft / MANIFEST, {"format_version": FORMAT_VERSION, **fields})
        return bundle


def _migrated(manifest: dict[str, Any]) -> dict[str, Any]:
    """A manifest of any released format, as the present one has it."""
    if manifest["format_version"] < 3:
        cutoffs = dict(manifest["cutoffs"])
        cutoffs["f1_power"] = cutoffs.pop("follow", 0.0)
        manifest = manifest | {"cutoffs": cutoffs}
        for route in manifest["routes"]:
            for member in route["members"]:
                member["network"] = migrated_network(member["network"])
    return manifest


def migrated_network(network: dict[str, Any]) -> dict[str, Any]:
    """A member's ``network`` of format 1 or 2, where "typed" meant typed-bprna."""
    return network | {"kind": TYPED_BPRNA, "features": 1} if network["kind"] == "typed" else network


class DamagedBundleError(OSError):
    """A network's file is missing or altered. No sequence is to blame, so a batch stops."""


def write_member(
    path: Path,
    stored: StoredMember,
    *,
    cutoffs: Cutoffs,
    training_sets: dict[str, str],
    sequences: frozenset[int] | None,
) -> Bundle:
    """Write a bundle of one member at ``path``.

    ``training_sets`` maps fingerprints to names, and ``sequences`` has the ``Record.digest`` of
    every training sequence, or is None if they are not all known.
    """
    routes = (Route(Network.max_length, (stored.member,)),)
    return Bundle(path, routes, cutoffs, training_sets)._write(stored.files(), sequences)


def write_combined(
    path: Path, parts: Mapping[int, Sequence[Bundle]], tune: Tuner | None = None
) -> Bundle:
    """Write a bundle that averages the networks of ``parts[n]`` for lengths up to n.

    Its cutoffs are those that ``tune`` finds for it, else the first part's.
    """
    routes = tuple(
        Route(up_to, tuple(m for part in group for m in part.route_for(up_to).members))
        for up_to, group in sorted(parts.items())
    )
    sources = [part for group in parts.values() for part in group]
    files = {
        name: content
        for part in sources
        for member in part.members
        for name, content in part.stored(member).files().items()
    }
    training_sets = {key: name for part in sources for key, name in part.training_sets.items()}
    sequences = union_if_known([part.training_sequences() for part in sources])
    return Bundle(path, routes, sources[0].cutoffs, training_sets)._write(files, sequences, tune)
