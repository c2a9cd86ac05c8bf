"""The types that were recognised in a sequence, as BED's six columns and three more."""

from collections.abc import Iterable

from stemfold.core.probabilities import Match
from stemfold.formats.tables import safe_cell

_HIGHEST_SCORE = 1000


def render(name: str, matches: Iterable[Match]) -> str:
    """A line for each match, in order of place; a dot stands for what is not known.

    The columns are the name's first word, start (from 0), end, family, score, strand, accession,
    E-value and bits. The score is the bits, within BED's range.

    >>> render("chrM human", [Match("tRNA", 9, 576, 647, 41.26, "RF00005", 3e-9)]).split()
    ['chrM', '576', '647', 'tRNA', '41', '+', 'RF00005', '3e-09', '41.3']
    """
    chromosome = _word(next(iter(name.split()), ""))
    return "".join(
        f"{chromosome}\t{m.first}\t{m.stop}\t{_word(m.name)}\t"
        f"{min(max(round(m.score), 0), _HIGHEST_SCORE)}\t+\t{_word(m.accession)}\t"
        f"{'.' if m.e_value is None else format(m.e_value, '.2g')}\t{m.score:.1f}\n"
        for m in sorted(matches, key=lambda m: (m.first, m.stop))
    )


def _word(text: str) -> str:
    return safe_cell("_".join(text.split())) or "."
