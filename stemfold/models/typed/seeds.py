"""The quick search, whose cost hardly grows with the library: where may a query match a type?

It works as BLAST does. A seed is a short word that the query shares with a type's consensus. One
whose surroundings also agree is extended, without gaps, into a segment. A type's segments are then
chained, and a chain that scores well is worth a full alignment.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from stemfold._runtime.compiling import helper, kernel, stage
from stemfold._runtime.simd import shared_bits
from stemfold.core.alphabet import UNKNOWN
from stemfold.models.profiles.library import Float32s, Indices, Library

Bytes = NDArray[np.uint8]

TYPE, FIRST, STOP, COLUMN, COLUMN_STOP, LOW, HIGH, SCORE = range(8)
"""A chain's row: its type, the bases and the type's columns that it spans, the least and the
greatest of base less column along it, and its score."""
UNIT = 8
"""Scores are integers, so many to a bit."""

_SEED = (0, 1, 2, 4, 6, 7, 9)  # the letters that count; a spaced seed finds more than a solid one
_WORDS, _SEED_SPAN = UNKNOWN ** len(_SEED), _SEED[-1] + 1
_WINDOW, _BEFORE = 32, 11  # the surroundings of a seed
_TOLERATED, _FAVOURED = -1 * UNIT, UNIT * 3 // 4
_LEAST_AGREEMENT = 10  # in a window: favoured letters, less those that are not tolerated
_DROP, _LEAST_SEGMENT = 8 * UNIT, 13 * UNIT
_JOIN, _LOOK_BACK, _WIDEST_GAP = 3 * UNIT, 24, 1500
_SLOTS = 256
# A piece as short as an siRNA, cut from a long RNA, does not fold as it did there. So it is
# compared only with short types and the user's own.
_SHORT_QUERY, _SHORT_TYPE = 25, 50


class SeedIndex(NamedTuple):
    """A library, laid out for the search. Columns are numbered through all its types.

    Word w starts at columns[first_seed[2w] : first_seed[2w + 2]]. Those before first_seed[2w + 1]
    are for short queries too.
    """

    scores: NDArray[np.int8]  # (columns, 4): the log odds of each letter
    signatures: Bytes  # after _WINDOW zeros: a bit for each letter tolerated, and each favoured
    first_seed: NDArray[np.int32]
    columns: NDArray[np.int32]
    starts: Indices  # each type's first column, and the last one's stop
    most_seeds: int  # of one word


def index_of(types: Library, users_own: NDArray[np.bool_]) -> SeedIndex:
    """The index of a library, of whose types some are the user's."""
    starts = types.starts[:, 0].copy()
    long_only = (np.diff(starts) > _SHORT_TYPE) & ~users_own
    scores, signatures, first_seed, columns = _lay_out(np.log2(types.odds), starts, long_only)
    most = int(np.diff(first_seed[::2]).max())
    return SeedIndex(scores, signatures, first_seed, columns, starts, most + 1)


@kernel
def _lay_out(
    bits: Float32s, starts: Indices, long_only: NDArray[np.bool_]
) -> tuple[NDArray[np.int8], Bytes, NDArray[np.int32], NDArray[np.int32]]:
    count = len(bits)
    scores, consensus = np.empty((count, UNKNOWN), np.int8), np.empty(count, np.uint8)
    signatures = np.zeros(count + 2 * _WINDOW, np.uint8)
    for a in range(count):
        best = signature = 0
        for letter in range(UNKNOWN):
            score = scores[a, letter] = max(np.rint(UNIT * bits[a, letter]), -127)
            signature |= ((score > _TOLERATED) + 16 * (score > _FAVOURED)) << letter
            best = letter if bits[a, letter] > bits[a, best] else best
        consensus[a], signatures[_WINDOW + a] = best, signature
    first_seed, columns = np.zeros(2 * _WORDS + 2, np.int32), np.empty(count, np.int32)
    for placing in range(2):  # a counting sort
        for k in range(len(starts) - 1):
            for a in range(starts[k], starts[k + 1] - _SEED_SPAN + 1):
                slot = 2 * _word(consensus, a) + long_only[k] + 2 - placing
                if placing:
                    columns[first_seed[slot]] = a
                first_seed[slot] += 1
        for word in range(1, 0 if placing else len(first_seed)):
            first_seed[word] += first_seed[word - 1]
    return scores, signatures, first_seed, columns


@helper
def _word(bases: NDArray[np.integer], first: int) -> int:
    """The seed that starts at ``first``, or -1 if it has an unknown base."""
    word = unknown = 0
    for offset in _SEED:
        word = word * UNKNOWN + int(bases[first + offset])
        unknown += bases[first + offset] == UNKNOWN
    return -1 if unknown else word


@kernel
def chains_of(index: SeedIndex, bases: Indices) -> Indices:
    """For each segment, the best chain that ends with it; a row each."""
    length = len(bases)
    letters = np.zeros(length + 2 * _WINDOW, np.uint8)
    for i in range(length):
        letters[_WINDOW + i] = 17 << bases[i] if bases[i] < UNKNOWN else 0
    chains, count = np.empty((64, SCORE + 2), np.int64), 0  # with a link to an earlier one
    latest, reached = np.full(_SLOTS, -1), np.full(_SLOTS, -1)
    hopeful = np.empty(index.most_seeds, np.int64)
    for i in range(length - _SEED_SPAN + 1):
        found = _hopeful(index, bases, letters, i, hopeful)
        while count + found > len(chains):
            chains = doubled(chains)
        count = _extend(index, bases, i, hopeful, found, chains, count, latest, reached)
    return chains[:count]


@helper
def _hopeful(index: SeedIndex, bases: Indices, letters: Bytes, i: int, out: Indices) -> int:
    """List the columns that share the seed at base i, and whose surroundings agree."""
    word, count, back = _word(bases, i), 0, _WINDOW - _BEFORE
    if word < 0:
        return 0
    least = min(i + back, len(bases)) - max(i - _BEFORE, 0) + _LEAST_AGREEMENT
    stop = index.first_seed[2 * word + 1 + (len(bases) > _SHORT_QUERY)]
    for seed in range(index.first_seed[2 * word], stop):
        a = out[np.uint64(count)] = int(index.columns[np.uint64(seed)])
        count += shared_bits(index.signatures, a + back, letters, i + back) >= least
    return count


@helper
def _extend(
    index: SeedIndex,
    bases: Indices,
    i: int,
    hopeful: Indices,
    found: int,
    chains: Indices,
    count: int,
    latest: Indices,
    reached: Indices,
) -> int:
    """Add the good segments through base i to the chains; give their new count."""
    for k in range(found):
        diagonal = hopeful[k] - i + len(bases)
        known = reached[diagonal % _SLOTS]  # a diagonal, and how far a segment of it has come
        if known >> 32 != diagonal or known & 0xFFFFFFFF <= i:
            stop = _segment(index, bases, i, hopeful[k], chains[count])
            reached[diagonal % _SLOTS] = diagonal << 32 | stop
            if chains[count, SCORE] >= _LEAST_SEGMENT:
                _link(chains, count, latest)
                count += 1
    return count


@stage
def doubled(rows: NDArray[Any]) -> NDArray[Any]:
    """The rows, with room for as many more."""
    more = np.empty((2 * len(rows), rows.shape[1]), rows.dtype)
    for n in range(len(rows)):
        for k in range(rows.shape[1]):
            more[n, k] = rows[n, k]
    return more


@helper
def _segment(index: SeedIndex, bases: Indices, i: int, a: int, row: Indices) -> int:
    """Fill a row with the best gapless alignment through base i in column a; give its stop."""
    low, high = 0, len(index.starts) - 1
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if index.starts[middle] <= a else (low, middle)
    column = a - index.starts[low]
    ahead = min(len(bases) - i, index.starts[high] - a)
    right, right_score = _extension(index, bases, i, a, 1, ahead)
    left, left_score = _extension(index, bases, i - 1, a - 1, -1, min(i, column))
    row[TYPE], row[SCORE] = low, left_score + right_score
    row[FIRST], row[STOP] = i - left, i + right
    row[COLUMN], row[COLUMN_STOP] = column - left, column + right
    row[LOW] = row[HIGH] = i - column
    return i + right


@helper
def _extension(
    index: SeedIndex, bases: Indices, i: int, a: int, step: int, most: int
) -> tuple[int, int]:
    score = best = steps = 0
    for n in range(most):
        letter = bases[np.uint64(i + step * n)]
        score += (
            index.scores[np.uint64(a + step * n), np.uint64(letter)] if letter < UNKNOWN else -2
        )
        steps, best = (n + 1, score) if score > best else (steps, best)
        if score < best - _DROP:
            break
    return steps, best


@helper
def _link(chains: Indices, n: int, latest: Indices) -> None:
    """Make segment n the end of a chain, with the earlier chain of its type that adds most."""
    new, slot = chains[n], chains[n, TYPE] % _SLOTS
    own, size, best, joined = new[SCORE], new[STOP] - new[FIRST], 0.0, -1
    earlier = new[SCORE + 1] = latest[slot]
    latest[slot] = n
    for _ in range(_LOOK_BACK):
        if earlier < 0 or new[FIRST] - chains[earlier, STOP] > _WIDEST_GAP:
            break
        old = chains[earlier]
        bases, columns = new[FIRST] - old[STOP], new[COLUMN] - old[COLUMN_STOP]
        overlap = max(0, -min(bases, columns))
        if old[TYPE] == new[TYPE] and 2 * overlap < size:
            ways = (1.0 + abs(bases - columns)) ** 2 * (1.0 + max(0, min(bases, columns)))
            gain = old[SCORE] - own * overlap / size - _JOIN - UNIT * np.log2(ways)
            if gain > best:
                best, joined = gain, earlier
        earlier = old[SCORE + 1]
    if joined >= 0:
        new[FIRST], new[COLUMN] = chains[joined, FIRST], chains[joined, COLUMN]
        new[LOW], new[HIGH] = (
            min(new[LOW], chains[joined, LOW]),
            max(new[HIGH], chains[joined, HIGH]),
        )
        new[SCORE] += int(best)
