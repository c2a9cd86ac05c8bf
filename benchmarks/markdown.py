"""Tables as Markdown."""

from collections.abc import Iterable, Sequence


def table(title: str, heading: Sequence[object], rows: Iterable[Sequence[object]]) -> str:
    """A titled table. Fractions get three decimals, and short rows are filled.

    >>> print(table("Scores", ["model", "MCC"], [["a|b", 0.5]]))
    Scores
    <BLANKLINE>
    | model | MCC |
    |---|---|
    | a\\|b | 0.500 |
    <BLANKLINE>
    """

    def line(cells: Sequence[object]) -> str:
        texts = [f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells]
        texts += [""] * (len(heading) - len(texts))
        return "| " + " | ".join(text.replace("|", "\\|") for text in texts) + " |"

    return "\n".join([title, "", line(heading), "|---" * len(heading) + "|", *map(line, rows), ""])
