"""From a raw pair list, as read off a 3D structure, to one partner a base."""

from stemfold.alphabet import CANONICAL, normalise
from stemfold.records import Record
from stemfold.structure import MIN_SPAN, Pair


def neat(record: Record) -> Record:
    """Drop pairs with j - i < 4, then settle every base that has several partners.

    Pairs are taken greedily: canonical ones first, then those with more stacked neighbours
    (0 to 2), then those in a longer helix, then from the 5' end.

    >>> neat(Record("triple", "GGAAAAACC", ((0, 8), (1, 7), (1, 6), (3, 5)))).pairs
    ((0, 8), (1, 7))
    """
    bases = normalise(record.sequence)
    candidates = {(i, j) for i, j in record.known_pairs if j - i >= MIN_SPAN}

    def stacked(i: int, j: int, step: int) -> int:
        run = 0
        while (i + (run + 1) * step, j - (run + 1) * step) in candidates:
            run += 1
        return run

    def priority(pair: Pair) -> tuple[bool, int, int, Pair]:
        i, j = pair
        inward, outward = stacked(i, j, 1), stacked(i, j, -1)
        neighbours = (inward > 0) + (outward > 0)
        return bases[i] + bases[j] not in CANONICAL, -neighbours, -inward - outward, pair

    kept: list[Pair] = []
    taken: set[int] = set()
    for pair in sorted(candidates, key=priority):
        if taken.isdisjoint(pair):
            kept.append(pair)
            taken.update(pair)
    return Record(record.name, record.sequence, tuple(kept), record.origin)
