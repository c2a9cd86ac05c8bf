"""Hard constraints: which bases must pair, with which, and which must not."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from stemfold.core.alphabet import CANONICAL, normalise
from stemfold.core.structure import Pairs, Structure
from stemfold.errors import StemfoldError

ConstraintStyle = Literal["rnafold", "centroidfold"]

SYMBOLS = ".()x?|<>[]{}"
_KNOT_SYMBOLS = "[]{}"


@dataclass(frozen=True)
class Constraint:
    """One symbol a base, as RNAfold has them, and all of them enforced.

    ``.`` is free, ``x`` unpaired, ``()`` a pair, ``|`` paired, ``<`` paired with a later base
    and ``>`` with an earlier one. ``[]`` and ``{}`` are ``knots``: pairs that others may cross.
    """

    text: str
    pairs: Pairs
    knots: Pairs = ()

    @classmethod
    def parse(cls, line: str, style: ConstraintStyle | None = None) -> Constraint:
        """Read either tool's line. In CentroidFold's, ``.`` is unpaired and ``?`` is free.

        >>> Constraint.parse("(?.?)").text, Constraint.parse("(.x.)").text
        ('(.x.)', '(.x.)')
        """
        if foreign := set(line).difference(SYMBOLS):
            raise StemfoldError(f"{min(foreign)!r} is no constraint symbol: use {SYMBOLS}")
        if style not in (None, "rnafold", "centroidfold"):
            raise StemfoldError(f"no constraint style is called {style!r}")
        shown = {name for name, mark in (("rnafold", "x"), ("centroidfold", "?")) if mark in line}
        styles = shown | {style} if style else shown
        if len(styles) > 1:
            raise StemfoldError("the constraint mixes RNAfold's style (x) with CentroidFold's (?)")
        if not styles and "." in line:
            raise StemfoldError(
                "in this constraint '.' could mean free or unpaired: give --constraint-style "
                "rnafold (free) or centroidfold (unpaired)"
            )
        if "centroidfold" in styles:
            line = line.translate(str.maketrans(".?", "x."))
        brackets = line.translate(str.maketrans("x|<>", "...."))
        pairs = Structure.from_dot_bracket(brackets).pairs
        return cls(line, pairs, tuple((i, j) for i, j in pairs if line[i] in _KNOT_SYMBOLS))

    @classmethod
    def with_knots(cls, given: Constraint | None, length: int, knots: Pairs) -> Constraint:
        """A constraint that also asks for these knots, whose bases ``given`` must leave free.

        >>> Constraint.with_knots(None, 6, ((0, 5),)).text
        '[....]'
        """
        given = given or cls("." * length, ())
        symbols = list(given.text)
        for i, j in knots:
            symbols[i], symbols[j] = "[]"
        return cls("".join(symbols), given.pairs + knots, given.knots + knots)

    def without_knots(self) -> Constraint:
        """What a model of nested structures must obey: there, the knots' bases are unpaired.

        >>> Constraint.parse("(x[x)x]").without_knots().text
        '(xxx)xx'
        """
        if not self.knots:
            return self
        text = self.text.translate(str.maketrans(_KNOT_SYMBOLS, "xxxx"))
        return Constraint(text, tuple(pair for pair in self.pairs if text[pair[0]] == "("))

    @cached_property
    def must_pair(self) -> NDArray[np.bool_]:
        """Which bases may not stay unpaired; shape (L,)."""
        return self._among("()|<>" + _KNOT_SYMBOLS)

    def labels(self) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """``opens`` and ``closes``: i may pair with a later j only if opens[i] == closes[j].

        Pairs that would cross a given pair need no ban, since its bases must pair.
        """
        opens, closes = np.where(self._among("x)>"), -1, 0), np.where(self._among("x(<"), -2, 0)
        for label, (i, j) in enumerate(self.pairs, 1):
            opens[i] = closes[j] = label
        return opens, closes

    def check(self, sequence: str, min_span: int, max_span: int) -> None:
        """Refuse a constraint that no structure of a model with these spans can meet."""
        if len(self.text) != len(sequence):
            raise StemfoldError(
                f"the constraint has {len(self.text)} positions and the sequence {len(sequence)}"
            )
        bases = normalise(sequence)
        for i, j in self.pairs:
            if bases[i] + bases[j] not in CANONICAL:
                cause = f"is {sequence[i]}-{sequence[j]}, and the model forms only AU, GC and GU"
            elif j - i < min_span:
                cause = f"closes a hairpin of under {min_span - 1} bases"
            elif j - i > max_span:
                cause = f"spans more than the limit of {max_span}"
            else:
                continue
            raise StemfoldError(f"the constraint's pair {i + 1}-{j + 1} {cause}")

    def verify(self, pairs: Pairs) -> None:
        """Refuse a decoded structure that leaves a base unpaired which must pair."""
        left = self.must_pair.copy()
        left[np.array(pairs, np.int64)] = False
        if left.any():
            raise StemfoldError(
                f"this decoder leaves base {left.argmax() + 1} unpaired against the constraint: "
                f"use --decoder {'layered or best' if self.knots else 'best'}"
            )

    def _among(self, symbols: str) -> NDArray[np.bool_]:
        return np.isin(np.frombuffer(self.text.encode(), np.uint8), list(symbols.encode()))
