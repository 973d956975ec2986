"""How well the mean response is fitted when all onsets are moved in time."""

from collections.abc import Sequence

import numpy as np

from rsaflow.arrays import Array, Floats
from rsaflow.sources.fmri.cleaning import Cleaner, sums_of_squares
from rsaflow.sources.fmri.run import LoadedRun

SHIFTS_S = np.arange(-24, 25) / 2
BEST_SHARE, FEWEST_BEST = 0.01, 10


class ShiftedFits:
    """One predictor for all conditions' events, fitted at each shift, one run at a time."""

    def __init__(self, runs: Sequence[LoadedRun], voxels: int) -> None:
        self._cleaners = [Cleaner(run.nuisance()) for run in runs]
        self._predictors = [
            cleaner.predictors(np.column_stack([run.summed_response(shift) for shift in SHIFTS_S]))
            for cleaner, run in zip(self._cleaners, runs, strict=True)
        ]
        self._products = np.zeros((len(SHIFTS_S), voxels), np.float32)
        self._squares = np.zeros(voxels)

    @np.errstate(invalid="ignore", over="ignore")
    def add(self, run: int, series: Array, scale: float) -> None:
        projector = (scale * self._predictors[run].T).astype(np.float32)
        for block, y in self._cleaners[run].series(series):
            self._products[:, block] += projector @ y
            self._squares[block] += sums_of_squares(y, scale)

    @np.errstate(invalid="ignore", divide="ignore")
    def best_t(self) -> Floats:
        """At each shift, the mean t of the 1% of voxels that respond most at that shift."""
        live = np.isfinite(self._squares)
        lengths = np.linalg.norm(np.vstack(self._predictors), axis=0)
        dof = sum(cleaner.dof for cleaner in self._cleaners) - 1
        best = max(FEWEST_BEST, round(BEST_SHARE * live.sum()))
        means = np.full(len(SHIFTS_S), np.nan)
        for shift in np.flatnonzero((lengths > 1e-6) & live.any()):
            fitted = self._products[shift, live] / lengths[shift]
            means[shift] = np.sort(fitted / np.sqrt((self._squares[live] - fitted**2) / dof))[
                -best:
            ].mean()
        return means
