"""Least squares on concatenated runs, one run in memory at a time.

Each run's nuisance predictors are projected out of its data and of the condition predictors
(Frisch–Waugh–Lovell), which gives the same estimates as the full block design. What is left of
the fit is a sum over runs.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property

import numpy as np

from rsaflow.arrays import Array, Floats
from rsaflow.errors import InputError, listing
from rsaflow.sources.fmri.design import RunDesign

BLOCK_VOXELS = 512  # keeps a block of a run in the processor's cache
Series = tuple[Array, float]  # a run's (volumes, voxels), and a factor that scales it

COLLINEAR = 1e-9
SILENT = 1e-6  # a predictor shorter than this has no response
# Single precision cannot resolve a residual that is a smaller share of the variance.
SMALLEST_RESIDUAL = 1e-7
STEPS = 100
MOST_LEVERAGE = 0.98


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
                "Add runs, or merge conditions. For single trials, set `least_squares: separate`."
            )
        lengths = np.sqrt(sum(np.sum(design.conditions**2, axis=0) for design in designs))
        # Maps coordinates in an orthonormal basis of the predictors to betas.
        self.to_betas = _whitener(np.vstack(cleaned), lengths, ids)
        self.projectors = [(x @ self.to_betas).T.astype(np.float32, order="C") for x in cleaned]

    @property
    def covariance(self) -> Floats:
        """Of the betas, under white noise of variance 1."""
        return self.to_betas @ self.to_betas.T

    @property
    def estimator(self) -> Floats:
        """(conditions, volumes of all runs): the weights that give the betas."""
        return self.to_betas @ np.hstack(self.projectors)

    @property
    def predictors(self) -> Floats:
        """(volumes of all runs, any): with the nuisance ones, they span all that is fitted."""
        return np.hstack(self.projectors).T

    @cached_property
    def leverages(self) -> Sequence[tuple[Floats, Floats]]:
        """For each run, the eigenvalues and eigenvectors of its share in the estimates."""
        return [np.linalg.eigh(np.matmul(x, x.T, dtype=float)) for x in self.projectors]

    @property
    def runs_show_noise(self) -> bool:
        """Whether every estimate rests on several runs, which can then disagree about it."""
        return len(self.projectors) > 1 and max(s[-1] for s, _ in self.leverages) < MOST_LEVERAGE

    def start(self, by_run: bool = False) -> Fit:
        """A fit to which each run is yet to be added."""
        return Fit(self, by_run)

    def fit(self, runs: Iterable[Array | Series], by_run: bool = False) -> Fit:
        fit, remaining = self.start(by_run), iter(runs)
        for number in range(len(self.cleaners)):
            run = next(remaining)
            fit.add(number, *(run if isinstance(run, tuple) else (run, 1.0)))
            del run  # before the next one is read
        return fit


class Fit:
    """A model's fit to some voxels. One that is constant or not finite in any run gets NaN."""

    def __init__(self, model: SessionModel, by_run: bool = False) -> None:
        self.model, self.dof = model, model.dof
        self._runs: list[Floats] | None = [] if by_run else None  # each one's coordinates
        self._coordinates: Floats = np.empty((0, 0), np.float32)
        self._squares: Floats = np.empty(0)

    @np.errstate(invalid="ignore", over="ignore")
    def add(self, run: int, series: Array, scale: float) -> None:
        projector = self.model.projectors[run] * np.float32(scale)
        if not self._squares.size:
            self._coordinates = np.zeros((len(projector), series.shape[1]), np.float32)
            self._squares = np.zeros(series.shape[1])
        if self._runs is not None:
            self._runs.append(np.empty_like(self._coordinates))
        for block, y in self.model.cleaners[run].series(series):
            self._coordinates[:, block] += (coordinates := projector @ y)
            if self._runs is not None:
                self._runs[-1][:, block] = coordinates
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
    def deviations(self) -> Floats:
        """(runs, conditions, voxels), of a fit `by_run`: how far each run pulls at the betas.

        Their outer products sum to the betas' covariance: the cluster-robust estimate, with Bell
        and McCaffrey's correction for a run's part in the fit that it is compared with.
        """
        runs, self._runs = self._runs or [], None
        for coordinates, (shares, vectors) in zip(runs, self.model.leverages, strict=True):
            coordinates -= (vectors * shares @ vectors.T).astype(np.float32) @ self._coordinates
            weights = (
                self.model.to_betas @ (vectors / np.sqrt(np.maximum(1 - shares, 1e-3))) @ vectors.T
            )
            coordinates[:] = weights.astype(np.float32) @ coordinates
        return np.array(runs)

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


def require_responses(lengths: Floats, ids: Sequence[str]) -> None:
    """Of the conditions' predictors."""
    if (silent := np.flatnonzero(lengths < SILENT)).size:
        raise InputError(
            f"condition {listing(np.array(ids)[silent])} has no response within the "
            "runs. Check its onsets and durations."
        )


def inseparable(ids: Iterable[str]) -> InputError:
    return InputError(
        f"the responses to {listing(ids)} cannot be told apart from each other or from the "
        "nuisance predictors. Merge conditions that are always shown together, and check their "
        "onsets."
    )


def _whitener(predictors: Floats, lengths: Floats, ids: Sequence[str]) -> Floats:
    """W such that predictors @ W is orthonormal."""
    require_responses(lengths, ids)
    unit = predictors / lengths
    sizes, vectors = np.linalg.eigh(unit.T @ unit)
    if sizes[0] < COLLINEAR:
        involved = np.linalg.norm(vectors[:, sizes < COLLINEAR], axis=1) > 1e-3
        raise inseparable(np.array(ids)[involved])
    return vectors / np.sqrt(sizes) / lengths[:, None]


class AutoregressiveFit:
    """Like `Fit`, with AR(1) noise. `read` gives the runs one by one, and is called three times.

    As in nilearn, each voxel's coefficient comes from its least-squares residuals and is cut to two
    decimals, so that voxels share whitened designs. Whitening starts anew in each run.
    """

    def __init__(
        self,
        designs: Sequence[RunDesign],
        ids: Sequence[str],
        read: Callable[[], Iterator[Series]],
        by_run: bool = False,
        kind: type[SessionModel] = SessionModel,
    ) -> None:
        steps = np.trunc(STEPS * _autocorrelations(kind(designs, ids), read))
        self._voxels = len(steps)
        self._groups = [
            (
                np.flatnonzero(steps == step),
                kind(designs, ids, float(step) / STEPS).start(by_run),
            )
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

    def deviations(self) -> Floats:
        return self._joined(lambda _, fit: fit.deviations())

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
