"""One RDM minus another, on a common scale, and the verdict on any contrast of that difference."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from rsaflow.arrays import Floats
from rsaflow.engine.judge import Verdict, judge_contrast
from rsaflow.inference.contrasts import on_one_scale
from rsaflow.rdm import RDM, reordered, upper
from rsaflow.stacks.stack import Stack

# From a square of weights, and whether the test is two-sided.
Judging = Callable[[Floats, bool], Verdict]


class ScaledDifference:
    """`rdms` are the two stacks' means over the same ids, and `named` some of those ids' sets."""

    def __init__(
        self,
        stacks: Sequence[Stack],
        rdms: Sequence[RDM],
        scaling: str,
        named: Mapping[str, str],
    ) -> None:
        self._stacks, self._named, self._ids = stacks, named, rdms[0].ids
        scaled = on_one_scale(rdms[0].matrix, rdms[1].matrix, scaling)
        self.scaled = [reordered(matrix, self._ids, list(named)) for matrix in scaled]
        self.matrix = self.scaled[0] - self.scaled[1]
        self._shared = ~np.isnan(scaled[0])
        spreads = (
            [np.std(matrix[self._shared]) if self._shared.any() else 0 for matrix in matrices]
            for matrices in (scaled, [rdm.matrix for rdm in rdms])
        )
        self._factors = [
            sign * after / before if before else 0
            for sign, after, before in zip((1, -1), *spreads, strict=True)
        ]

    def judge(self, weights: Floats, two_sided: bool) -> Verdict:
        """For the sum over pairs of the difference times these weights."""
        everywhere = np.nan_to_num(reordered(weights, list(self._named), self._ids))
        contrast = np.where(self._shared, everywhere, np.where(np.eye(len(self._ids)), 0, np.nan))
        # A slope on the weights is their sum of products over their sum of squares.
        pairs = upper(contrast)[upper(self._shared)]
        squares = pairs @ pairs - pairs.sum() ** 2 / max(len(pairs), 1)
        factors = [factor * squares for factor in self._factors]
        estimate = float(np.nansum(upper(weights * self.matrix)))
        return judge_contrast(
            self._stacks, self._named, factors, RDM(contrast, self._ids), estimate, two_sided
        )
