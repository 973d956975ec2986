"""The search over λ at one d_max: a sweep of it, or the forest with a given number of trees."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from operator import attrgetter

import numpy as np

from rsaflow.arrays import Bools, Floats, Ints, codes
from rsaflow.clustering.max_sum import LANES
from rsaflow.clustering.solver import Forest, Solver, spanning_forest
from rsaflow.errors import InputError
from rsaflow.rdm import RDM

MOST_STEPS = 400
REFINEMENTS = 2
_SETTINGS, _LAST_EDGE, _PARTITION = range(1, 4)  # keep the random streams apart


@dataclass(frozen=True, eq=False)
class Sweep:
    """`parents` is (settings, runs, objects), and `converged` is (settings, runs).

    `numpy.savez(path, **vars(sweep))` saves it, and `Sweep(**numpy.load(path))` rebuilds it.
    """

    d_max: int
    lambdas: Floats
    parents: Ints
    converged: Bools

    def __post_init__(self) -> None:
        object.__setattr__(self, "d_max", int(self.d_max))

    @property
    def clusters(self) -> Ints:
        """(settings, runs) cluster counts."""
        return (self.parents < 0).sum(axis=2)


def sweep(rdm: RDM, d_max: int, runs: int = 50, coarseness: float = 1, seed: int = 0) -> Sweep:
    """Step λ up until one cluster is cheapest, or the fewest that missing pairs allow.

    The paper's steps are in units of the mean distance, times `coarseness`.
    """
    distances = rdm.pairs[~np.isnan(rdm.pairs)]
    if not distances.size:
        raise InputError("every pair of the RDM is missing, so there is nothing to cluster.")
    solver = Solver(rdm.matrix, d_max)
    # Fewer than `dmst` allows itself: a sweep makes tens of thousands of runs.
    attempts = int(np.clip(60_000 / len(rdm) ** 2, 2, 6))
    lengths, _ = shortest_forests(solver, 1, [seed, _LAST_EDGE, d_max], attempts)
    fewest, origin = int(np.isfinite(lengths).argmax()), min(0.0, float(distances.min()))
    reach = cheapest_between(lengths, fewest)[0] - origin
    paper_step = (0.05 if d_max <= 4 else 0.01) * float(np.abs(distances).mean() or 1)
    step = coarseness * max(paper_step, reach / MOST_STEPS)

    settings = list[list[Forest]]()
    for setting in itertools.count(1):
        lams = np.full((runs, 1), origin + setting * step)
        settings.append(solver.solve(lams, [seed, _SETTINGS, d_max, setting], attempts))
        # Runs that then still give more are the solver's misses, and would stretch the range.
        cheapest = min(settings[-1], key=attrgetter("cost"))
        if (cheapest.parents < 0).sum() <= fewest or setting * step > 1.5 * reach:
            break
    return Sweep(
        d_max=d_max,
        lambdas=origin + step * np.arange(1, setting + 1),
        parents=np.array([[forest.parents for forest in row] for row in settings], np.int32),
        converged=np.array([[forest.converged for forest in row] for row in settings]),
    )


def partition(rdm: RDM, d_max: int, count: int, seed: int = 0) -> Ints:
    """The clusters of the shortest forest with so many trees, or as few as missing pairs allow."""
    lengths, forests = shortest_forests(Solver(rdm.matrix, d_max), count, [seed, _PARTITION])
    roots = forests[np.clip(count, np.isfinite(lengths).argmax(), len(rdm))]
    roots = np.where(roots < 0, np.arange(len(rdm)), roots)
    for _ in range(d_max):
        roots = roots[roots]
    return codes(roots.tolist())


def shortest_forests(
    solver: Solver, count: int, seed: Sequence[int], attempts: int | None = None
) -> tuple[Floats, Ints]:
    """By number of trees, the length and parents of the shortest forest that was found.

    The first runs span every λ, and later ones the range in which `count` trees are cheapest.
    """
    size = len(solver.costs)
    lengths, forests = np.r_[np.full(size, np.inf), 0], np.full((size + 1, size), -1)
    lams = _first_lambdas(solver)
    for refinement in range(REFINEMENTS + 1):
        for forest in solver.solve(lams[:, None], [*seed, refinement], attempts):
            # Cutting a forest's longest links gives one for each higher count.
            children, links = _links(solver, forest.parents)
            for kept, length in enumerate(np.cumsum(links), start=1):
                if length < lengths[size - kept]:
                    lengths[size - kept], forests[size - kept] = length, -1
                    forests[size - kept, children[:kept]] = forest.parents[children[:kept]]
        count = int(np.clip(count, np.isfinite(lengths).argmax(), size))
        low, high = cheapest_between(lengths, count)
        lams = np.linspace(low, high if np.isfinite(high) else low + abs(low) / 10, LANES)
    return lengths, forests


def cheapest_between(lengths: Floats, count: int) -> tuple[float, float]:
    """The range of λ in which so many trees are cheapest: a forest's cost is a line in λ."""
    crossings = (lengths[count] - lengths) / (np.arange(len(lengths)) - count + 1e-300)
    high = crossings[:count].min()
    return max(crossings[count + 1 :], default=min(high, 0)), high


def _links(solver: Solver, parents: Ints) -> tuple[Ints, Floats]:
    """The children and their links' lengths, from the shortest on."""
    children = np.flatnonzero(parents >= 0)
    lengths = solver.costs[children, parents[children]]
    return children[np.argsort(lengths, kind="stable")], np.sort(lengths)


def _first_lambdas(solver: Solver) -> Floats:
    size = len(solver.costs)
    tree, _ = spanning_forest(solver.costs, np.full(size, 2 * solver.magnitude), np.arange(size))
    _, links = _links(solver, tree)
    if not links.size:
        return np.ones(1)
    span = np.ptp(solver.costs[np.isfinite(solver.costs)]) or solver.magnitude
    among_links = np.quantile(links, [0.3, 0.6, 0.8, 0.9, 0.96, 1])
    beyond = span * np.geomspace(0.02, size, LANES - len(among_links))
    return np.r_[among_links, links.max() + beyond]
