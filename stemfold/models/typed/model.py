"""The typed model, put together."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from stemfold.core.alphabet import encode
from stemfold.core.constraints import Constraint
from stemfold.core.factors import Factors
from stemfold.core.molecule import Molecule
from stemfold.core.probabilities import Match, PairProbabilities
from stemfold.core.structure import Pairs
from stemfold.models.base import Model, Part, Template, records_of, union_if_known
from stemfold.models.loglinear import LogLinear, check_allowed
from stemfold.models.loglinear.partition import room_for
from stemfold.models.loglinear.strand import given_of
from stemfold.models.profiles.library import Float32s, Indices
from stemfold.models.typed.catalogue import Catalogue
from stemfold.models.typed.folding import Folded, Machinery, fold, fold_bare
from stemfold.models.typed.guide import Floats, Guide
from stemfold.models.typed.reliability import reliability


class Weights(NamedTuple):
    """All that is trained beside the types and the engine."""

    guide: Guide
    knots: Floats  # of ``knots.FEATURES``
    reliability: Floats  # of ``reliability.FEATURES``


class Typed(Model):
    """Recognised types guide a folding ensemble, and knots compete with its pairs.

    Its ensemble is a mixture of two at most: the nested structures, and those that have the
    likely knots and are nested elsewhere. So a base's probabilities never add up to more than 1.

    Parameters
    ----------
    engine
        The folding model.
    catalogue
        The types.
    weights
        The guide's, the knots' and the reliability's.
    """

    abilities = LogLinear.abilities | {"templates", "types"}
    max_length, full_span_up_to = LogLinear.max_length, LogLinear.full_span_up_to
    folds_together = True

    def __init__(self, engine: LogLinear, catalogue: Catalogue, weights: Weights) -> None:
        self.engine, self.catalogue, self.weights = engine, catalogue, weights

    def with_templates(self, templates: Sequence[Template]) -> Typed:
        if not templates:
            return self
        model = self._knowing(Catalogue.joined([self.catalogue, Catalogue.of_templates(templates)]))
        digests = frozenset(record.digest for record in records_of(templates))
        model.trained_on = lambda: union_if_known([self.trained_on(), digests])
        return model

    def without_types(self) -> Typed:
        return self._knowing(Catalogue.empty())

    def focused_on(self, matches: Sequence[Match]) -> Typed:
        names = self.catalogue.library.names
        return self._knowing(
            self.catalogue.where(np.isin(names, [match.name for match in matches]))
        )

    def parts(self, molecule: Molecule) -> list[Part]:
        folded = self._folded(molecule)
        own = folded.guided
        factors = Factors(own.log_g, own.i, own.j, own.log_f) if len(own.log_g) else None
        domains = tuple((first, stop) for first, stop in own.domains.tolist())
        nested = replace(molecule, factors=factors, domains=domains)
        if not folded.share:
            return [(self.engine, nested, 1.0)]
        knots = tuple((i, j) for i, j in enumerate(folded.knots.tolist()) if j)
        knotted = replace(
            nested, constraint=Constraint.with_knots(nested.constraint, len(nested), knots)
        )
        return [(self.engine, nested, 1 - folded.share), (self.engine, knotted, folded.share)]

    def probabilities_of(self, sequences: Sequence[str]) -> list[PairProbabilities]:
        lengths = list(map(len, sequences))
        self.engine.check_foldable(self.checked(max(sequences, key=len)))
        starts = np.array([0, *accumulate(lengths)])
        i, j, p, rows, ends = fold_bare(
            self._machinery(),
            encode("".join(sequences)),
            starts,
            room_for(max(lengths), max(lengths)),
        )
        check_allowed(len(ends) == len(starts), constrained=False)
        found = []
        for length, ((a, first), (b, stop)) in zip(lengths, pairwise(ends.tolist()), strict=True):
            matches = self.catalogue.matches(rows[first:stop]) if stop > first else ()
            found.append(self._result(length, i[a:b], j[a:b], p[a:b], matches))
        return found

    def _probabilities(self, molecule: Molecule) -> PairProbabilities:
        if molecule.is_bare:
            return self.probabilities_of([molecule.sequence])[0]
        folded = self._folded(molecule)
        i, j, p = folded.pairs.T
        arrays = i.astype(np.int64), j.astype(np.int64), p.astype(np.float32)
        found = self._result(len(molecule), *arrays, self.catalogue.matches(folded.matches))
        return found.with_certain(molecule.given_knots)

    def _best(self, molecule: Molecule) -> Pairs:
        engine, likelier, _ = max(self.parts(molecule), key=lambda part: part[2])
        return engine.best(likelier)

    def _folded(self, molecule: Molecule) -> Folded:
        self.engine.check_foldable(molecule)
        room = room_for(len(molecule), molecule.max_span or len(molecule))
        folded = fold(self._machinery(), given_of(molecule), molecule.span_is_automatic, room)
        check_allowed(folded.allowed, molecule.constraint is not None)
        return folded

    def _result(
        self, length: int, i: Indices, j: Indices, p: Float32s, matches: tuple[Match, ...]
    ) -> PairProbabilities:
        trust = reliability(length, matches, self.weights.reliability)
        return PairProbabilities(length, i, j, p, matches, trust)

    def _machinery(self) -> Machinery:
        return Machinery(self.engine.boltzmann, self.catalogue.searchable, *self.weights[:2])

    def _knowing(self, catalogue: Catalogue) -> Typed:
        model = copy(self)
        model.catalogue = catalogue
        return model
