"""The work of one d_max: the sweep over λ, and the same data's structureless surrogates.

Both results hold only numbers and arrays: `numpy.savez(path, **vars(result))` saves one, and
`Sweep(**numpy.load(path))` or `Surrogates(**numpy.load(path))` rebuilds it.
"""

import zlib
from dataclasses import dataclass
from itertools import count

import numpy as np
from numpy.typing import ArrayLike

from rsaflow.arrays import Array, Bools, Floats, Ints
from rsaflow.clustering.arguments import twin_groups
from rsaflow.clustering.clouds import SHAPES, fit_cloud
from rsaflow.clustering.plateaus import find_plateaus
from rsaflow.clustering.solver import Solver
from rsaflow.errors import InputError
from rsaflow.rdm import RDM

D_MAXES = tuple(range(2, 10))
MOST_STEPS = 400
_SETTINGS, _LAST_EDGE, _PLATEAUS, _CLOUDS = range(1, 5)  # keep the random streams apart


class _Saved:
    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if np.ndim(value) == 0:
                object.__setattr__(self, name, np.asarray(value).item())


@dataclass(frozen=True, eq=False)
class Sweep(_Saved):
    """`parents` is (settings, runs, objects), and `converged` is (settings, runs)."""

    d_max: int
    lambdas: Floats
    parents: Ints
    converged: Bools
    rdm_checksum: int

    @property
    def clusters(self) -> Ints:
        """(settings, runs) cluster counts."""
        return (self.parents < 0).sum(axis=2)


@dataclass(frozen=True, eq=False)
class Surrogates(_Saved):
    """Plateau widths by cluster count: the data's, and (shapes, surrogates, counts) `widths`."""

    d_max: int
    observed: Floats
    widths: Floats
    typical_range: float  # of λ, over the data and all surrogates
    geometry: str
    rdm_checksum: int
    draw_checksum: int


def sweep(rdm: RDM, d_max: int, runs: int = 50, coarseness: float = 1, seed: int = 0) -> Sweep:
    """Step λ up until every run gives one cluster, or the fewest that missing pairs allow.

    The paper's steps are in units of the mean distance, times `coarseness`.
    """
    distances = _known_distances(rdm)
    solver = Solver(rdm.matrix, d_max)
    # Fewer than `dmst` allows itself: a sweep makes tens of thousands of runs.
    attempts = int(np.clip(60_000 / len(rdm) ** 2, 2, 6))
    plateaus = find_plateaus(solver, [seed, _LAST_EDGE, d_max], attempts)
    origin = min(0.0, distances.min())
    reach = plateaus.last_edge - origin
    paper_step = (0.05 if d_max <= 4 else 0.01) * (np.abs(distances).mean() or 1)
    step = coarseness * max(paper_step, reach / MOST_STEPS)

    lambdas, settings = [], []
    for setting in count(1):
        lambdas.append(origin + setting * step)
        key = [seed, _SETTINGS, d_max, setting]
        settings.append(solver.solve(np.full((runs, 1), lambdas[-1]), key, attempts))
        most = max((forest.parents < 0).sum() for forest in settings[-1])
        if most <= plateaus.counts[-1] or setting * step > 1.5 * reach:
            break
    return Sweep(
        d_max=d_max,
        lambdas=np.array(lambdas),
        parents=np.array([[forest.parents for forest in row] for row in settings], np.int32),
        converged=np.array([[forest.converged for forest in row] for row in settings]),
        rdm_checksum=_checksum(rdm.matrix),
    )


def sweep_surrogates(
    rdm: RDM, d_max: int, twins: ArrayLike | None = None, surrogates: int = 39, seed: int = 0
) -> Surrogates:
    """The plateaus of `surrogates` clouds of each shape. The clouds do not depend on d_max.

    The data get the very same quick search, so the solver's noise favours neither side. With
    fewer than 19 surrogates, no p reaches 0.05.
    """
    _known_distances(rdm)
    groups = twin_groups(twins, len(rdm))
    cloud = fit_cloud(rdm.matrix, groups)
    widths, ranges = [], []

    def measure(matrix: Floats, *key: int) -> None:
        plateaus = find_plateaus(Solver(matrix, d_max), [seed, _PLATEAUS, d_max, *key], attempts=1)
        widths.append(plateaus.widths)
        ranges.append(plateaus.last_edge - min(0, plateaus.edges[0]))

    measure(rdm.matrix)
    for index, shape in enumerate(SHAPES):
        for number in range(1, surrogates + 1):
            stream = np.random.default_rng([seed, _CLOUDS, index, number])
            measure(cloud.draw(shape, stream), index, number)
    return Surrogates(
        d_max=d_max,
        observed=widths[0],
        widths=np.reshape(widths[1:], (len(SHAPES), surrogates, -1)),
        typical_range=float(np.mean(ranges)),
        geometry=cloud.geometry,
        rdm_checksum=_checksum(rdm.matrix),
        draw_checksum=_checksum(np.r_[seed, surrogates, groups]),
    )


def _known_distances(rdm: RDM) -> Floats:
    distances = rdm.pairs[~np.isnan(rdm.pairs)]
    if not distances.size:
        raise InputError("every pair of the RDM is missing, so there is nothing to cluster.")
    return distances


def _checksum(values: Array) -> int:
    return zlib.crc32(np.nan_to_num(values).tobytes())
