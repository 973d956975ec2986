"""Taking one run's nuisance predictors, and its autocorrelation, out of its time series."""

from collections.abc import Iterator

import numpy as np

from rsaflow.arrays import Array, Floats

BLOCK_VOXELS = 512  # keeps a block of a run in the processor's cache


class Cleaner:
    """Whitens for a lag-1 autocorrelation, then projects out the predictors and a mean."""

    def __init__(self, nuisance: Floats, autocorrelation: float = 0.0) -> None:
        self._autocorrelation = autocorrelation
        columns = self._whitened(np.column_stack([np.ones(len(nuisance)), nuisance]))
        lengths = np.linalg.norm(columns, axis=0)
        vectors, sizes, _ = np.linalg.svd(columns[:, lengths > 0] / lengths[lengths > 0], False)
        self._basis = vectors[:, sizes > 1e-10 * sizes[0]]  # repeated predictors add nothing
        self.dof = len(nuisance) - self._basis.shape[1]

    def predictors(self, columns: Floats) -> Floats:
        whitened = self._whitened(columns.copy())
        return whitened - self._basis @ (self._basis.T @ whitened)

    def series(self, series: Array) -> Iterator[tuple[slice, Floats]]:
        """A (volumes, voxels) run, cleaned block by block, in single precision."""
        exact = np.result_type(series.dtype, np.float32)
        basis = self._basis.astype(exact)
        for block in blocks(series.shape[1]):
            # The baseline goes first: it would swamp the signal in single precision.
            y = self._whitened(np.subtract(series[:, block], series[0, block], dtype=exact))
            y -= basis @ (basis.T @ y)
            yield block, y.astype(np.float32, copy=False)

    def _whitened(self, values: Floats) -> Floats:
        if self._autocorrelation:
            values[1:] -= self._autocorrelation * values[:-1]
        return values


def blocks(voxels: int) -> Iterator[slice]:
    return (slice(start, start + BLOCK_VOXELS) for start in range(0, voxels, BLOCK_VOXELS))


def sums_of_squares(y: Floats, scale: float) -> Floats:
    """Each voxel's; NaN for one that is constant or not finite, and so has no signal."""
    sums = np.einsum("ij,ij->j", y, y)
    return np.where((sums > 0) & (sums < np.inf), sums * scale**2, np.nan)
