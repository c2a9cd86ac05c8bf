"""A bundle's members: one trained model each, and how each kind is stored and loaded."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from stemfold.models.base import Model
from stemfold.models.network import Graph, Network

TWO_DRNA, LOGLINEAR, TYPED, TYPED_BPRNA = "2drna", "loglinear", "typed", "typed-bprna"


@dataclass(frozen=True)
class Member:
    """A manifest's entry for one trained model.

    Parameters
    ----------
    sha256
        The digest of its file.
    network
        The settings that built it, with its ``kind``.
    recipe
        The settings that last trained it.
    lineage
        The set, records and epochs of each training that it has been through.
    base
        The model that it builds on, if its kind has one. That has a file of its own.
    """

    sha256: str
    network: dict[str, Any]
    recipe: dict[str, Any]
    lineage: list[dict[str, Any]]
    base: Member | None = None

    @classmethod
    def parse(cls, entry: dict[str, Any]) -> Member:
        """From its entry in a manifest."""
        base = cls.parse(entry["base"]) if entry.get("base") else None
        member = cls(entry["sha256"], entry["network"], entry["recipe"], entry["lineage"], base)
        if member.kind not in KINDS:
            raise ValueError(f"a member is of the unknown kind {member.kind}")
        return member

    @property
    def kind(self) -> str:
        """Its key in ``KINDS``."""
        return self.network["kind"]

    @property
    def file(self) -> str:
        """Its file's name in the bundle."""
        return self.sha256[:16] + KINDS[self.kind].ending

    @property
    def with_bases(self) -> list[Member]:
        """Itself, its base, that one's base, and so on."""
        return [self, *(self.base.with_bases if self.base else [])]


@dataclass(frozen=True)
class StoredMember:
    """A member with its file, which ``read`` gives, and its base's."""

    member: Member
    read: Callable[[], bytes]
    base: StoredMember | None = None

    @classmethod
    def of(
        cls,
        content: bytes,
        network: dict[str, Any],
        recipe: dict[str, Any] | None = None,
        lineage: list[dict[str, Any]] | None = None,
        base: StoredMember | None = None,
    ) -> StoredMember:
        """A new member whose file holds ``content``. The other parameters are ``Member``'s."""
        sha256 = hashlib.sha256(content).hexdigest()
        member = Member(sha256, network, recipe or {}, lineage or [], base.member if base else None)
        return cls(member, lambda: content, base)

    def files(self) -> dict[str, bytes]:
        """Its file and its bases', by name."""
        return {self.member.file: self.read(), **(self.base.files() if self.base else {})}

    def model(self) -> Model:
        """The member, ready to fold."""
        return KINDS[self.member.kind].load(self)


class Kind(NamedTuple):
    """How the names of a kind's files end, and what makes a model of one."""

    ending: str
    load: Callable[[StoredMember], Model]


def _two_drna(stored: StoredMember) -> Model:
    return Network(Graph(stored.read))


def _loglinear(stored: StoredMember) -> Model:
    from stemfold.models.loglinear import LogLinear, weights  # numba is slow to import

    lines = stored.read().decode().splitlines()
    return LogLinear(weights.parse(enumerate(lines, 1), stored.member.file))


def _typed(stored: StoredMember) -> Model:
    from stemfold.models.typed.storage import load

    return load(stored)


def _typed_bprna(stored: StoredMember) -> Model:
    from stemfold.models.typed_bprna.storage import load

    return load(stored)


KINDS = {
    TWO_DRNA: Kind(".onnx", _two_drna),
    LOGLINEAR: Kind(".params", _loglinear),
    TYPED: Kind(".npz", _typed),
    TYPED_BPRNA: Kind(".npz", _typed_bprna),
}
