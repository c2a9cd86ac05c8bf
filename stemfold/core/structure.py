"""A secondary structure: base pairs with at most one partner a base, crossings allowed."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from operator import index
from string import ascii_lowercase, ascii_uppercase

import numpy as np

from stemfold.errors import StemfoldError

Pair = tuple[int, int]
Pairs = tuple[Pair, ...]

MIN_SPAN = 4
"""The least j - i of a pair that closes a hairpin of three bases."""

OPENING = "([{<" + ascii_uppercase
CLOSING = ")]}>" + ascii_lowercase
_OPENER_OF = dict(zip(CLOSING, OPENING, strict=True))


class BracketError(StemfoldError):
    """A fault at one (0-based) position of a dot-bracket string."""

    def __init__(self, text: str, position: int, cause: str) -> None:
        super().__init__(text, position, cause)
        self.text, self.position, self.cause = text, position, cause

    def __str__(self) -> str:
        return f"{self.text[self.position]!r} at position {self.position + 1} {self.cause}"


def pair_list(length: int, pairs: Iterable[Pair]) -> Pairs:
    """Distinct 0-based pairs i < j in order. A base may be in several of them."""
    if isinstance(pairs, tuple) and _is_pair_list(length, pairs):
        return pairs
    ordered = sorted({(index(i), index(j)) if i < j else (index(j), index(i)) for i, j in pairs})
    for i, j in ordered:
        if i == j:
            raise StemfoldError(f"base {i + 1} pairs with itself")
        if i < 0 or j >= length:
            raise StemfoldError(f"the pair {i + 1}-{j + 1} is outside the {length} bases")
    return tuple(ordered)


def _is_pair_list(length: int, pairs: Pairs) -> bool:
    """Most come from a decoder or a record, and need no sorting."""
    last = (0, 0)
    for pair in pairs:
        i, j = pair
        if not (
            type(pair) is tuple and type(i) is type(j) is int and i < j < length and last < pair
        ):
            return False
        last = pair
    return True


@dataclass(frozen=True, init=False)
class Structure:
    """0-based pairs i < j over ``length`` bases. Messages count bases from 1, as files do.

    It is measured, indexed and sliced as its dot-bracket is.

    >>> knot = Structure.from_dot_bracket("((..[..))..]")
    >>> knot.pairs
    ((0, 8), (1, 7), (4, 11))
    >>> knot.pseudoknot_pairs()
    ((4, 11),)
    >>> len(knot), knot[4], knot[-5:]
    (12, '[', '))..]')
    >>> print(Structure(6, [(5, 0)]))
    (....)
    """

    length: int
    pairs: Pairs

    def __init__(self, length: int, pairs: Iterable[Pair] = ()) -> None:
        if length < 0:
            raise StemfoldError(f"a structure cannot have {length} bases")
        object.__setattr__(self, "length", length)
        object.__setattr__(self, "pairs", pair_list(length, pairs))
        ends = [base for pair in self.pairs for base in pair]
        if len(set(ends)) < len(ends):
            base = next(base for base, count in Counter(ends).items() if count > 1)
            raise StemfoldError(f"base {base + 1} has several partners")

    @classmethod
    def from_dot_bracket(cls, text: str) -> Structure:
        """Read dots and the brackets ``()``, ``[]``, ``{}``, ``<>`` and ``Aa`` to ``Zz``."""
        waiting: dict[str, list[int]] = {}
        pairs = []
        for position, symbol in enumerate(text):
            if symbol == ".":
                continue
            if symbol in OPENING:
                waiting.setdefault(symbol, []).append(position)
            elif symbol not in _OPENER_OF:
                raise BracketError(text, position, "is neither a dot nor a bracket")
            elif stack := waiting.get(_OPENER_OF[symbol]):
                pairs.append((stack.pop(), position))
            else:
                raise BracketError(text, position, "closes nothing: unbalanced brackets")
        if unclosed := [stack[0] for stack in waiting.values() if stack]:
            raise BracketError(text, min(unclosed), "is never closed: unbalanced brackets")
        return cls(len(text), pairs)

    def dot_bracket(self) -> str:
        """The structure with one kind of bracket for each of its ``layers``."""
        return self._symbols

    @cached_property
    def _symbols(self) -> str:
        layers = self.layers()
        if len(layers) > len(OPENING):
            raise StemfoldError(
                f"the pseudoknots need {len(layers)} kinds of bracket and there are "
                f"{len(OPENING)}: write ct, bpseq or json"
            )
        return brackets(self.length, layers)

    def partners(self) -> list[int]:
        """Each base's partner, or -1."""
        partners = [-1] * self.length
        for i, j in self.pairs:
            partners[i], partners[j] = j, i
        return partners

    def layers(self) -> list[Pairs]:
        """The largest nested subset of the pairs, then the largest of the rest, and so on."""
        layers, rest = [], self.pairs
        while not is_nested(rest):
            from stemfold.core.nesting import heaviest_nested  # numba is slow to import

            i, j = np.array(rest).T.copy()
            layer = tuple(rest[k] for k in heaviest_nested(i, j, np.ones(len(rest))))
            layers.append(layer)
            rest = tuple(sorted(set(rest).difference(layer)))
        return [*layers, rest] if rest else layers

    def pseudoknot_pairs(self) -> Pairs:
        """The fewest pairs whose removal leaves a nested structure."""
        return tuple(sorted(pair for layer in self.layers()[1:] for pair in layer))

    def __str__(self) -> str:
        return self.dot_bracket()

    def __len__(self) -> int:
        return self.length

    def __getitem__(self, where: int | slice) -> str:
        return self.dot_bracket()[where]


def brackets(length: int, layers: Iterable[Pairs]) -> str:
    """Dots, with one kind of bracket for each layer of nested pairs."""
    symbols = ["."] * length
    for layer, opening, closing in zip(layers, OPENING, CLOSING, strict=False):
        for i, j in layer:
            symbols[i], symbols[j] = opening, closing
    return "".join(symbols)


def is_nested(pairs: Pairs) -> bool:
    """Whether sorted pairs neither cross nor share a base."""
    enclosing: list[int] = []
    previous = -1
    for i, j in pairs:
        while enclosing and enclosing[-1] < i:
            enclosing.pop()
        if i == previous or (enclosing and enclosing[-1] <= j):
            return False
        enclosing.append(j)
        previous = i
    return True
