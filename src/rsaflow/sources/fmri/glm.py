"""Least squares on concatenated runs, one run in memory at a time.

Each run's nuisance predictors are projected out of its data and of the condition predictors
(Frisch–Waugh–Lovell), which gives the same estimates as the full block design. What is left of
the fit is a sum over runs.
"""

from collections.abc import Iterable, Sequence

import numpy as np

from rsaflow.arrays import Array, Floats
from rsaflow.errors import InputError, listing
from rsaflow.sources.fmri.cleaning import Cleaner, blocks, sums_of_squares
from rsaflow.sources.fmri.design import RunDesign

Series = tuple[Array, float]  # a run's (volumes, voxels), and a factor that scales it

COLLINEAR = 1e-9
SILENT = 1e-6  # a predictor shorter than this has no response
# Single precision cannot resolve a residual that is a smaller share of the variance.
SMALLEST_RESIDUAL = 1e-7


class SessionModel:
    """The design of several runs, ready to be fitted to any number of voxels."""

    def __init__(
        self, designs: Sequence[RunDesign], ids: Sequence[str], autocorrelation: float = 0.0
    ) -> None:
        self.cleaners = [Cleaner(design.nuisance, autocorrelation) for design in designs]
        cleaned = [
            cleaner.predictors(design.conditions)
            for cleaner, design in zip(self.cleaners, designs, strict=True)
        ]
        self.dof = sum(cleaner.dof for cleaner in self.cleaners) - len(ids)
        if self.dof < 1:
            volumes = sum(map(len, cleaned))
            raise InputError(
                f"{volumes} volumes are too few for {volumes - self.dof} predictors. "
                "Add runs, or merge conditions."
            )
        lengths = np.sqrt(sum(np.sum(design.conditions**2, axis=0) for design in designs))
        # Maps coordinates in an orthonormal basis of the predictors to betas.
        self.to_betas = _whitener(np.vstack(cleaned), lengths, ids)
        self.projectors = [(x @ self.to_betas).T.astype(np.float32, order="C") for x in cleaned]

    @property
    def covariance(self) -> Floats:
        """Of the betas, under white noise of variance 1."""
        return self.to_betas @ self.to_betas.T

    def fit(self, runs: Iterable[Array | Series]) -> "Fit":
        fit, remaining = Fit(self), iter(runs)
        for number in range(len(self.cleaners)):
            run = next(remaining)
            fit.add(number, *(run if isinstance(run, tuple) else (run, 1.0)))
            del run  # before the next one is read
        return fit

    def t_maps(self, runs: Iterable[Array | Series], contrasts: Floats | None = None) -> Floats:
        return self.fit(runs).t_maps(contrasts)


class Fit:
    """A model's fit to some voxels. One that is constant or not finite in any run gets NaN."""

    def __init__(self, model: SessionModel) -> None:
        self.model, self.dof = model, model.dof
        self._coordinates: Floats = np.empty((0, 0), np.float32)
        self._squares: Floats = np.empty(0)

    @np.errstate(invalid="ignore", over="ignore")
    def add(self, run: int, series: Array, scale: float) -> None:
        projector = self.model.projectors[run] * np.float32(scale)
        if not self._squares.size:
            self._coordinates = np.zeros((len(projector), series.shape[1]), np.float32)
            self._squares = np.zeros(series.shape[1])
        for block, y in self.model.cleaners[run].series(series):
            self._coordinates[:, block] += projector @ y
            self._squares[block] += sums_of_squares(y, scale)

    @np.errstate(invalid="ignore", over="ignore")
    def variances(self) -> Floats:
        """(voxels,): of the residuals."""
        residual = self._squares - np.einsum("ij,ij->j", self._coordinates, self._coordinates)
        return np.maximum(residual, SMALLEST_RESIDUAL * self._squares) / self.dof

    def t_maps(self, contrasts: Floats | None = None) -> Floats:
        """(contrasts, voxels); by default, each condition against the baseline."""
        weights = self.model.to_betas if contrasts is None else contrasts @ self.model.to_betas
        unit = weights / np.linalg.norm(weights, axis=1, keepdims=True)
        return self._mapped(unit, 1 / np.sqrt(self.variances()))

    def betas(self) -> Floats:
        """(conditions, voxels), in the runs' units."""
        return self._mapped(self.model.to_betas, np.where(np.isnan(self._squares), np.nan, 1))

    @np.errstate(invalid="ignore", over="ignore")
    def residuals(self, run: int, series: Array, scale: float) -> Floats:
        """(volumes, voxels) of one of the runs that were fitted."""
        residuals = np.empty(series.shape, np.float32)
        for block, y in self.model.cleaners[run].series(series):
            fitted = self.model.projectors[run].T @ self._coordinates[:, block]
            residuals[:, block] = np.float32(scale) * y - fitted
        return residuals

    @np.errstate(invalid="ignore", over="ignore")
    def _mapped(self, weights: Floats, factors: Floats) -> Floats:
        weights, factors = weights.astype(np.float32), factors.astype(np.float32)
        maps = np.empty((len(weights), len(factors)), np.float32)
        for block in blocks(len(factors)):
            np.multiply(weights @ self._coordinates[:, block], factors[block], out=maps[:, block])
        return maps


def _whitener(predictors: Floats, lengths: Floats, ids: Sequence[str]) -> Floats:
    """W such that predictors @ W is orthonormal."""
    if (silent := np.flatnonzero(lengths < SILENT)).size:
        raise InputError(
            f"condition {listing(np.array(ids)[silent])} has no response within the "
            "runs. Check its onsets and durations."
        )
    unit = predictors / lengths
    sizes, vectors = np.linalg.eigh(unit.T @ unit)
    if sizes[0] < COLLINEAR:
        involved = np.linalg.norm(vectors[:, sizes < COLLINEAR], axis=1) > 1e-3
        raise InputError(
            f"the responses to {listing(np.array(ids)[involved])} cannot be told apart from each "
            "other or from the nuisance predictors. Merge conditions that are always shown "
            "together, and check their onsets."
        )
    return vectors / np.sqrt(sizes) / lengths[:, None]
