"""Least squares separate (Mumford et al. 2012): each trial against all others of its run.

A trial's model spans the run's summed predictor and what is left of the trial's own beside that.
The sum is the same for all trials, so one product with the data fits all their models.
"""

from collections.abc import Sequence

import numpy as np
import scipy

from rsaflow.arrays import Array, Floats
from rsaflow.sources.fmri.design import RunDesign
from rsaflow.sources.fmri.glm import (
    COLLINEAR,
    SMALLEST_RESIDUAL,
    Cleaner,
    Fit,
    SessionModel,
    inseparable,
    require_responses,
    sums_of_squares,
)


class SeparateModel(SessionModel):
    """For conditions that are each shown once. A run's projector has the sum, then its trials."""

    def __init__(
        self, designs: Sequence[RunDesign], ids: Sequence[str], autocorrelation: float = 0.0
    ) -> None:
        lengths = np.sqrt(sum(np.sum(design.conditions**2, axis=0) for design in designs))
        require_responses(lengths, ids)
        self.cleaners = [Cleaner(design.nuisance, autocorrelation) for design in designs]
        self.dof = sum(cleaner.dof - 1 for cleaner in self.cleaners)
        self.trials = [np.flatnonzero(design.conditions.any(axis=0)) for design in designs]
        self.projectors, self.weights = [], list[Floats]()
        for cleaner, design, trials in zip(self.cleaners, designs, self.trials, strict=True):
            own = cleaner.predictors(design.conditions[:, trials])
            size = np.linalg.norm(total := own.sum(axis=1)) or 1
            along = total / size @ own
            rest = np.linalg.norm(own := own - np.outer(total / size, along), axis=0)
            alone = np.full(len(trials), len(trials) == 1)
            if (lost := (np.where(alone, along, rest) / lengths[trials]) ** 2 < COLLINEAR).any():
                raise inseparable(np.array(ids)[trials[lost]])
            inverse = 1 / np.where(alone, np.inf, rest)
            self.projectors.append(np.vstack([total / size, (own * inverse).T]).astype(np.float32))
            # (2, trials): a beta's weights on the sum's coordinate, and on its own.
            self.weights.append(np.array([1 / size + 0 * along, (1 - along / size) * inverse]))
        blocks = [np.column_stack([summed, np.diag(own)]) for summed, own in self.weights]
        self.to_betas = scipy.linalg.block_diag(*blocks)[np.argsort(np.concatenate(self.trials))]

    @property
    def covariance(self) -> Floats:
        return (estimator := self.estimator) @ estimator.T

    @property
    def estimator(self) -> Floats:
        return self.to_betas @ scipy.linalg.block_diag(*self.projectors)

    @property
    def predictors(self) -> Floats:
        return scipy.linalg.block_diag(*(projector[:1] for projector in self.projectors)).T

    @property
    def runs_show_noise(self) -> bool:
        return False

    def start(self, by_run: bool = False) -> Fit:
        return SeparateFit(self)


class SeparateFit(Fit):
    """Its residuals are those of each run's summed predictor, but a trial's t has its own."""

    model: SeparateModel

    def __init__(self, model: SeparateModel) -> None:
        super().__init__(model)
        self._by_run: list[tuple[Floats, Floats]] = []  # coordinates, and residual squares

    @np.errstate(invalid="ignore", over="ignore")
    def add(self, run: int, series: Array, scale: float) -> None:
        projector = self.model.projectors[run] * np.float32(scale)
        coordinates = np.empty((len(projector), series.shape[1]), np.float32)
        squares = np.empty(series.shape[1])
        for block, y in self.model.cleaners[run].series(series):
            coordinates[:, block], squares[block] = projector @ y, sums_of_squares(y, scale)
        left = np.maximum(squares - coordinates[0] ** 2, SMALLEST_RESIDUAL * squares)
        self._by_run.append((coordinates, left))

    def variances(self) -> Floats:
        return np.sum([left for _, left in self._by_run], axis=0) / self.dof

    def betas(self) -> Floats:
        return self._maps(t=False)

    def t_maps(self, contrasts: Floats | None = None) -> Floats:
        if contrasts is None:
            return self._maps(t=True)
        lengths = np.linalg.norm(contrasts @ self.model.estimator, axis=1)
        return contrasts @ self.betas() / np.outer(lengths, np.sqrt(self.variances()))

    @np.errstate(invalid="ignore", over="ignore")
    def residuals(self, run: int, series: Array, scale: float) -> Floats:
        residuals = np.empty(series.shape, np.float32)
        summed, response = self.model.projectors[run][0], self._by_run[run][0][0]
        for block, y in self.model.cleaners[run].series(series):
            residuals[:, block] = np.float32(scale) * y - np.outer(summed, response[block])
        return residuals

    @np.errstate(invalid="ignore", over="ignore")
    def _maps(self, t: bool) -> Floats:
        model, dead = self.model, np.isnan(self.variances())
        maps = np.empty((len(model.to_betas), len(dead)), np.float32)
        for run, (coordinates, left) in enumerate(self._by_run):
            summed, own = model.weights[run].astype(np.float32)[..., None]
            values = summed * coordinates[0] + own * coordinates[1:]
            if t:
                left, dof = left.astype(np.float32), model.cleaners[run].dof - 1 - (len(own) > 1)
                rest = np.maximum(left - coordinates[1:] ** 2, np.float32(SMALLEST_RESIDUAL) * left)
                values /= np.sqrt(rest * ((summed**2 + own**2) / dof))
            maps[model.trials[run]] = values
        maps[:, dead] = np.nan
        return maps
