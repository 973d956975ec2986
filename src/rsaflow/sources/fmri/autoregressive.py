"""The general linear model with AR(1) noise.

As in nilearn, each voxel's coefficient comes from its least-squares residuals and is cut to two
decimals, so that voxels share whitened designs. Whitening starts anew in each run.
"""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from rsaflow.arrays import Array, Floats
from rsaflow.sources.fmri.design import RunDesign
from rsaflow.sources.fmri.glm import Fit, Series, SessionModel

STEPS = 100


class AutoregressiveFit:
    """Like `Fit`. `read` gives the runs one by one, and is called three times."""

    def __init__(
        self, designs: Sequence[RunDesign], ids: Sequence[str], read: Callable[[], Iterator[Series]]
    ) -> None:
        steps = np.trunc(STEPS * _autocorrelations(SessionModel(designs, ids), read))
        self._voxels = len(steps)
        self._groups = [
            (np.flatnonzero(steps == step), Fit(SessionModel(designs, ids, float(step) / STEPS)))
            for step in np.unique(steps)
        ]
        self.dof = self._groups[0][1].dof
        for run, (series, scale) in enumerate(read()):
            for voxels, fit in self._groups:
                fit.add(run, series[:, voxels], scale)

    def variances(self) -> Floats:
        return self._joined(lambda _, fit: fit.variances())

    def t_maps(self, contrasts: Floats | None = None) -> Floats:
        return self._joined(lambda _, fit: fit.t_maps(contrasts))

    def betas(self) -> Floats:
        return self._joined(lambda _, fit: fit.betas())

    def residuals(self, run: int, series: Array, scale: float) -> Floats:
        """Whitened."""
        return self._joined(lambda voxels, fit: fit.residuals(run, series[:, voxels], scale))

    def _joined(self, part: Callable[[Array, Fit], Floats]) -> Floats:
        joined = np.empty(0)
        for voxels, fit in self._groups:
            values = part(voxels, fit)
            if not joined.size:
                joined = np.empty((*values.shape[:-1], self._voxels), values.dtype)
            joined[..., voxels] = values
        return joined


@np.errstate(invalid="ignore", divide="ignore", over="ignore")
def _autocorrelations(model: SessionModel, read: Callable[[], Iterator[Series]]) -> Floats:
    fit = model.fit(read())
    products, squares, volumes = np.zeros(1), np.zeros(1), 0
    for run, (series, scale) in enumerate(read()):
        residuals = fit.residuals(run, series, scale)
        products = products + np.einsum("ij,ij->j", residuals[1:], residuals[:-1])
        squares = squares + np.einsum("ij,ij->j", residuals, residuals)
        volumes += len(residuals)
    coefficients = (products / (volumes - len(model.cleaners))) / (squares / volumes)
    return np.clip(np.nan_to_num(coefficients), -0.99, 0.99)
