"""Generated RNA families, for training where the real sets are absent."""

import random

from stemfold import Record, Structure

_SHAPES = (
    "..((((((....))))))..",
    ".((((..((((.....))))..)))).",
    "(((((....)))))...((((....))))..",
    "..(((((..[[[[..)))))......]]]]....",
    "((((..((((....))))..((((.....))))..))))...",
    "...((((((.(((((......)))))...))))))..((((....))))",
    "(((((..((((.....)))).((((....))))..((((.....))))))))).",
)
_PAIRS = ("GC", "CG", "GC", "CG", "AU", "UA", "GU")
_MUTATION_RATE = 0.15
_MEMBERS = {"train": 24, "val": 6, "test": 6}

TOY_SETS = tuple(f"{kind}-{split}" for kind in ("toy", "toy3d") for split in _MEMBERS)


def toy_set(name: str) -> list[Record]:
    """Mutants of seven ancestors that keep their pairs, with tails of random length.

    ``toy3d`` stands in for PDB: fewer records, labelled with one more pair in each hairpin.

    >>> len(toy_set("toy-train")), toy_set("toy-val") == toy_set("toy-val")
    (168, True)
    """
    kind, split = name.split("-")
    chance = random.Random(name)
    records = []
    for family, shape in enumerate(_SHAPES):
        if kind == "toy3d":
            shape = shape.replace("(.....)", "((...))")
        structure = Structure.from_dot_bracket(shape)
        ancestor = _mutant("A" * len(shape), structure, 1.0, random.Random(family))
        for member in range(_MEMBERS[split] // (2 if kind == "toy3d" else 1)):
            head, tail = ("".join(chance.choices("ACGU", k=chance.randrange(4))) for _ in "53")
            sequence = head + _mutant(ancestor, structure, _MUTATION_RATE, chance) + tail
            pairs = tuple((i + len(head), j + len(head)) for i, j in structure.pairs)
            records.append(Record(f"{name}-{family}-{member}", sequence, pairs))
    return records


def _mutant(sequence: str, structure: Structure, rate: float, chance: random.Random) -> str:
    bases = list(sequence)
    for i, j in enumerate(structure.partners()):
        if j < 0 and chance.random() < rate:
            bases[i] = chance.choice("AACGU")
        elif j > i and chance.random() < rate:
            pair = chance.choice(_PAIRS)
            bases[i], bases[j] = pair[0], pair[1]
    return "".join(bases)
