"""The work of one d_max: the sweep over λ, and the same data's structureless surrogates.

Both results hold only numbers and arrays: `numpy.savez(path, **vars(result))` saves one, and
`Sweep(**numpy.load(path))` or `Surrogates(**numpy.load(path))` rebuilds it.
"""

import itertools
import zlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from rsaflow.arrays import Array, Bools, Floats, Ints
from rsaflow.clustering.clouds import SHAPES, fit_cloud, twin_groups
from rsaflow.clustering.max_sum import LANES
from rsaflow.clustering.solver import Solver, spanning_forest
from rsaflow.errors import InputError
from rsaflow.rdm import RDM

MOST_STEPS = 400
_SETTINGS, _LAST_EDGE, _PLATEAUS, _CLOUDS = range(1, 5)  # keep the random streams apart

REFINEMENTS = 2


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


@dataclass(frozen=True, eq=False)
class Plateaus:
    """The range of λ in which each cluster count gives the cheapest forest.

    `counts` falls from one cluster per object; `edges[k]` is the λ that ends `counts[k]`.
    """

    counts: Ints
    edges: Floats

    @property
    def last_edge(self) -> float:
        return float(self.edges[-1]) if len(self.edges) else 0.0

    @property
    def widths(self) -> Floats:
        """By cluster count, from 0. The endless plateaus at both extremes count as 0."""
        widths = np.zeros(self.counts[0] + 1)
        widths[self.counts[1:-1]] = np.diff(self.edges)
        return widths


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
    for setting in itertools.count(1):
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


def find_plateaus(solver: Solver, seed: Sequence[int], attempts: int | None = None) -> Plateaus:
    """A forest's cost is a line in λ, so a few runs trace the lower envelope of them all.

    The first runs span every λ. Later ones go to the edges of the widest plateaus.
    """
    size = len(solver.costs)
    lengths = np.full(size + 1, np.inf)  # of the shortest forest with each cluster count
    lengths[size] = 0
    lams = _first_lambdas(solver)
    for refinement in range(REFINEMENTS + 1):
        for forest in solver.solve(lams[:, None], [*seed, refinement], attempts):
            # Cutting a forest's longest links gives one for each higher count.
            kept = np.cumsum(np.sort(_link_lengths(solver, forest.parents)))[::-1]
            place = slice(size - len(kept), size)
            lengths[place] = np.minimum(lengths[place], kept)
        plateaus = _envelope(lengths)
        widths = np.r_[0, np.diff(plateaus.edges), np.inf]
        order = np.argsort(-np.maximum(widths[:-1], widths[1:]), kind="stable")
        if len(plateaus.edges):
            lams = np.resize(plateaus.edges[order], LANES)
    return plateaus


def _link_lengths(solver: Solver, parents: Ints) -> Floats:
    children = np.flatnonzero(parents >= 0)
    return solver.costs[children, parents[children]]


def _first_lambdas(solver: Solver) -> Floats:
    size = len(solver.costs)
    tree, _ = spanning_forest(solver.costs, np.full(size, 2 * solver.magnitude), np.arange(size))
    links = _link_lengths(solver, tree)
    if not links.size:
        return np.ones(1)
    span = np.ptp(solver.costs[np.isfinite(solver.costs)]) or solver.magnitude
    among_links = np.quantile(links, [0.3, 0.6, 0.8, 0.9, 0.96, 1])
    beyond = span * np.geomspace(0.02, size, LANES - len(among_links))
    return np.r_[among_links, links.max() + beyond]


def _envelope(lengths: Floats) -> Plateaus:
    def edge(more: int, fewer: int) -> float:
        return (lengths[fewer] - lengths[more]) / (more - fewer)

    counts: list[int] = []
    for count in np.flatnonzero(np.isfinite(lengths))[::-1].tolist():
        while len(counts) > 1 and edge(counts[-1], count) <= edge(counts[-2], counts[-1]):
            counts.pop()
        counts.append(count)
    return Plateaus(
        np.array(counts), np.array([edge(*pair) for pair in itertools.pairwise(counts)])
    )
