"""Are two RDMs related? Pearson's r, tested by permuting condition labels."""

from dataclasses import dataclass

import numpy as np

from rsaflow.errors import InputError
from rsaflow.inference.permutation import permute
from rsaflow.rdm import RDM, in_common


@dataclass(frozen=True)
class Relatedness:
    r: float
    p: float  # one-sided
    conditions: int
    pairs: int
    relabellings: int  # the observed one included
    exact: bool


def relatedness_test(a: RDM, b: RDM, permutations: int = 10_000, seed: int = 0) -> Relatedness:
    """Correlate two RDMs on the conditions and pairs that both have, joined by id."""
    a, b = in_common(a, b)
    null = permute([(a.matrix[None], b.matrix)], "pearson", permutations, seed)
    (r,), (p,) = null.scores.tolist(), null.p.tolist()
    require_defined(r, null.pairs)
    return Relatedness(r, p, len(a), null.pairs, len(null.values), null.exact)


def require_defined(r: float, pairs: int) -> None:
    if np.isnan(r):
        raise InputError(
            f"the correlation is undefined: over the {pairs} pairs that both RDMs have, "
            "one of them does not vary, or there are fewer than 3."
        )
