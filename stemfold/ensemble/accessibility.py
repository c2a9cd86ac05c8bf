"""How often each window of an RNA is free to pair with another strand."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from stemfold.formats.tables import safe_cell

HEADING = "name\tfrom\tto\tunpaired\n"


@dataclass(frozen=True, eq=False)
class Accessibility:
    """``unpaired[k]`` is the probability that none of the ``window`` bases from k on is paired."""

    name: str
    window: int
    unpaired: NDArray[np.float64]

    def render(self) -> str:
        """A row of HEADING for each window. Positions count from 1, and include both ends."""
        name, rows = safe_cell(self.name), enumerate(self.unpaired.tolist())
        return "".join(f"{name}\t{k + 1}\t{k + self.window}\t{p:.6g}\n" for k, p in rows)
