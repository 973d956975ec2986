"""The cheapest forest of bounded depth: a link costs its distance, and a root λ."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral

import numba
import numpy as np
from numpy.typing import ArrayLike

from rsaflow.arrays import Bools, Floats, Ints
from rsaflow.clustering import local_search
from rsaflow.clustering.local_search import Neighbours, crossed, depths_of, improve, paid
from rsaflow.clustering.max_sum import LANES, Graph, settle
from rsaflow.clustering.pruning import promising_links, star_bound
from rsaflow.errors import InputError
from rsaflow.rdm import RDM

EFFORT = 15e6  # a run's attempts, times the cube of the number of objects
BLIND_UP_TO = 50  # objects; for more, a deep forest from shuffled levels is seldom any good
RATE = 0.025  # the reinforcement g
CLOSE = 5e-4  # relative difference between costs
PROVED = 1e-4  # relative distance from a lower bound
SHAKE = 8.0  # the most by which late attempts multiply the noise on links
LINK_NOISE = 0.5  # in typical gaps between an object's nearest links
ROOT_NOISE = 0.8  # relative
BARRED = 1000.0  # gaps, added to a choice that max-sum should not make
MESSAGE_BYTES = 2**30


@dataclass(frozen=True, eq=False)
class Forest:
    """`parents` has -1 for a root. The forest is valid even if max-sum never `converged`."""

    parents: Ints
    cost: float
    converged: bool


def dmst(rdm: RDM, lam: ArrayLike, d_max: int, runs: int = 50, seed: int = 0) -> list[Forest]:
    """One forest from each independent run, with at most d_max − 1 links to any root.

    `lam` is the cost of a root: one number, or one per object. A missing pair is never linked.
    """
    for name, value, least in (("d_max", d_max, 1), ("runs", runs, 1), ("seed", seed, 0)):
        if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
            raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}.")
    try:
        root_costs = np.array(lam, dtype=float)
    except TypeError, ValueError:
        raise InputError(f"lam must be a number, or one per object, not {lam!r}.") from None
    if root_costs.shape not in ((), (len(rdm),)):
        raise InputError(
            f"lam must be one number, or one for each of the {len(rdm)} objects, "
            f"but has shape {root_costs.shape}."
        )
    if not np.isfinite(root_costs).all():
        raise InputError("lam must be finite.")
    return Solver(rdm.matrix, d_max).solve(np.broadcast_to(root_costs, (runs, len(rdm))), [seed])


class Solver:
    """Holds what all runs on one matrix at one d_max have in common."""

    def __init__(self, matrix: Floats, d_max: int) -> None:
        self.costs = np.ascontiguousarray(np.where(np.isnan(matrix), np.inf, matrix))
        np.fill_diagonal(self.costs, np.inf)
        self.d_max = min(int(d_max), len(matrix))
        known = self.costs[np.isfinite(self.costs)]
        self.magnitude = float(np.abs(known).max(initial=0)) or 1.0

    def solve(self, lams: Floats, seed: Sequence[int], attempts: int | None = None) -> list[Forest]:
        """A run for each row of the (runs, objects) or (runs, 1) `lams`.

        A run takes its own row of every random draw, so no other run affects it.
        """
        runs, size = len(lams), len(self.costs)
        lam = self._tamed(np.broadcast_to(lams, (runs, size)))
        parents, converged = np.full((runs, size), -1), np.ones(runs, dtype=bool)
        if self.d_max > 1:
            unsolved = self._span(lam, parents, np.random.default_rng([0, *seed]))
            if unsolved.size:
                attempts = attempts or _most_attempts(size, self.d_max)
                searched, settled = self._search(lam, unsolved, seed, attempts)
                parents[unsolved], converged[unsolved] = searched[unsolved], settled[unsolved]
        costs = paid(self.costs, lams, parents).sum(axis=1)
        return list(map(Forest, parents, costs.tolist(), converged.tolist(), strict=True))

    def _tamed(self, lam: Floats) -> Floats:
        """A λ beyond any sum of links decides nothing more, and would drown them in rounding."""
        ceiling = 2 * len(self.costs) * self.magnitude
        lam = np.maximum(lam, -ceiling)
        least = lam.min(axis=1, keepdims=True)
        lam = np.where(least > ceiling, lam - least + ceiling, lam)
        return np.ascontiguousarray(np.minimum(lam, 3 * ceiling))

    def _span(self, lam: Floats, parents: Ints, stream: np.random.Generator) -> Ints:
        """Fill in the runs whose spanning forest is shallow enough, and return the others."""
        runs, size = lam.shape
        if (lam == lam[0]).all() and not self._spans(lam[0], parents[0], np.arange(size)):
            return np.arange(runs)
        precedence = np.argsort(stream.random((runs, size)), axis=1)
        spanned = list(map(self._spans, lam, parents, precedence, strict=True))
        return np.flatnonzero(np.logical_not(spanned))

    def _spans(self, lam: Floats, parents: Ints, precedence: Ints) -> bool:
        parents[:], depth = spanning_forest(self.costs, lam, precedence)
        return depth < self.d_max

    def _search(
        self, lam: Floats, active: Ints, seed: Sequence[int], attempts: int
    ) -> tuple[Ints, Bools]:
        """Join each active run's attempts, until they agree or reach the lower bound."""
        runs, size = lam.shape
        tolerance = 1e-12 * max(self.magnitude, np.abs(lam).max())
        graph, barred, lower = self._narrowed(lam, tolerance)
        parents, converged = np.full((runs, size), -1), np.zeros(runs, dtype=bool)
        history = np.full((runs, attempts), np.inf)
        for attempt in range(attempts):
            active_lam, best = lam[active], parents[active]
            stream = np.random.default_rng([attempt + 1, *seed])
            if attempt % 3 == 1 and (self.d_max == 2 or size <= BLIND_UP_TO):
                # Max-sum can make the same mistake every time, which shuffled levels do not share.
                shuffles = np.argsort(_rows(stream, active, size), axis=1)
                levels = np.take_along_axis(depths_of(best), shuffles, axis=1)
            else:
                links, roots, leanings = self._perturbed(
                    graph, active_lam, best, active, attempt, stream
                )
                levels, settled = settle(graph, links, roots + barred, leanings, RATE)
                converged[active] |= settled
            forests = improve(self._near, active_lam, levels, self.d_max, tolerance)
            prices = paid(self.costs, active_lam, forests)
            history[active, attempt] = prices.sum(axis=1)
            if attempt:
                forests = crossed(best, forests, paid(self.costs, active_lam, best) - prices)
                new = (forests != best).any(axis=1)
                depths = depths_of(forests[new])
                forests[new] = improve(self._near, active_lam[new], depths, self.d_max, tolerance)
            parents[active] = forests
            costs = paid(self.costs, active_lam, forests).sum(axis=1)
            done = _finished(costs, history[active], lower, size * tolerance)
            active = active[~done]
            if not active.size:
                break
        return parents, converged

    def _perturbed(
        self,
        graph: Graph,
        lam: Floats,
        best: Ints,
        runs: Ints,
        attempt: int,
        stream: np.random.Generator,
    ) -> tuple[Floats, Floats, Floats]:
        """Link costs, root costs and leanings. Max-sum errs most in roots, so retries vary them."""
        size, count = len(self.costs), len(graph.targets)
        depths = min(self.d_max, max(2, MESSAGE_BYTES // (16 * LANES * (count + 1))))
        ends = np.cumsum([1, 1, size, size, size, size * depths, count])
        drawn = _rows(stream, runs, ends[-1])
        shake, swing, jitter, sway, lots, leanings, noise = np.split(drawn, ends[:-1], axis=1)
        roots = (lam - self._floor) / self._gap + LINK_NOISE * jitter
        if attempt:
            roots *= 1 + ROOT_NOISE * swing * sway
            if self.d_max > 2:
                roots[np.arange(len(runs)), _new_roots(best, lots)] = -BARRED
        links = graph.costs + LINK_NOISE * (SHAKE**shake if attempt > 1 else 1) * noise
        return links, roots, leanings.reshape(-1, depths, size)

    def _narrowed(self, lam: Floats, tolerance: float) -> tuple[Graph, Floats, float]:
        """The links for max-sum, what it must add to each root's cost, and a lower bound."""
        highest = lam.max(axis=0)
        allowed = self._promising & (self.costs < highest[:, None])
        roots, lower = np.isfinite(highest), -np.inf
        if self.d_max == 2 and (lam == highest).all():
            bound = star_bound(self._near, highest, tolerance)
            allowed &= bound.links
            roots, lower = bound.roots, bound.lower
        sources, targets = np.nonzero(allowed | allowed.T)
        costs = (self.costs[sources, targets] - self._floor[sources]) / self._gap
        graph = Graph(
            starts=np.searchsorted(sources, np.arange(len(highest) + 1)),
            targets=np.ascontiguousarray(targets),
            reverse=np.argsort(targets, kind="stable"),
            costs=(costs + BARRED * ~allowed[sources, targets]).astype(np.float32),
        )
        return graph, BARRED * ~roots, lower

    @cached_property
    def _near(self) -> Neighbours:
        return local_search.neighbours(self.costs)

    @cached_property
    def _floor(self) -> Floats:
        """Each object pays for one choice, so its shortest link can be taken off them all."""
        return np.minimum(self._near.lengths[:, 0], self.magnitude)

    @cached_property
    def _promising(self) -> Bools:
        return promising_links(self.costs, self.d_max)

    @cached_property
    def _gap(self) -> float:
        """How far an object's nearest few links typically lie beyond its very nearest."""
        nearest = self._near.lengths[:, :6]
        nearest = nearest[np.isfinite(nearest[:, 0])]
        gaps = np.diff(np.where(np.isfinite(nearest), nearest, nearest[:, :1]), axis=1)
        gaps = gaps[gaps > 1e-9 * self.magnitude]
        return float(np.median(gaps)) if gaps.size else self.magnitude / 100


def _rows(stream: np.random.Generator, runs: Ints, count: int) -> Floats:
    """Uniform numbers. A run's are the same whichever others are asked for."""
    return stream.random((runs[-1] + 1, count), np.float32)[runs]


def _new_roots(parents: Ints, lots: Floats) -> Ints:
    """One object of each forest, drawn by the size of its subtree, and seldom a root already."""
    weights = local_search.descendants(parents) * np.where(parents < 0, 0.2, 1)
    return np.argmin(-np.log1p(-lots) / (weights + 1e-9), axis=1)


def _finished(best: Floats, history: Floats, lower: float, rounding: float) -> Bools:
    """Whether each run's best attempts agree: exactly, or closely once it has made enough."""
    costs, most = np.sort(history, axis=1), history.shape[1]
    agreeing = min(most, max(3, most // 6, most // 2 - 30))
    proved = best - lower <= PROVED * np.abs(best) + rounding
    close = CLOSE * np.abs(best) * (np.isfinite(costs).sum(axis=1) >= 2 * agreeing)
    return proved | (costs[:, agreeing - 1] - best <= close + rounding)


def _most_attempts(size: int, d_max: int) -> int:
    """Small problems can afford more, and so can d_max 2, where the bound leaves few links."""
    return int(np.clip(EFFORT / size**3, 30 if d_max == 2 else 4, 300))


def spanning_forest(costs: Floats, lam: Floats, precedence: Ints) -> tuple[Ints, int]:
    """The cheapest forest of unbounded depth, and its most links to a root.

    `precedence`, a permutation, breaks ties.
    """
    parents = np.full(len(costs), -1)
    _grow(costs, lam.copy(), precedence.copy(), parents)
    return parents, _centre(parents, lam, *np.zeros((4, len(costs)), dtype=np.intp))


@numba.njit(cache=True)
def _grow(costs: Floats, price: Floats, waiting: Ints, parents: Ints) -> None:
    """Prim's algorithm, with being a root as one more link."""
    last = -1
    for left in range(len(costs), 0, -1):
        lowest, place = np.inf, 0
        for index in range(left):
            i = waiting[index]
            if last >= 0 and costs[last, i] < price[i]:
                price[i], parents[i] = costs[last, i], last
            if price[i] < lowest:
                lowest, place = price[i], index
        last, waiting[place] = waiting[place], waiting[left - 1]


@numba.njit(cache=True)
def _centre(
    parents: Ints, lam: Floats, height: Ints, runner_up: Ints, tallest: Ints, depth: Ints
) -> int:
    """Move each root towards its tree's centre, for as long as that costs nothing."""
    size = len(parents)
    for i in range(size):
        child, steps = i, 1
        while parents[child] >= 0:
            parent = parents[child]
            if steps > height[parent]:
                if tallest[parent] != child:
                    runner_up[parent] = height[parent]
                height[parent], tallest[parent] = steps, child
            elif tallest[parent] != child:
                runner_up[parent] = max(runner_up[parent], steps)
            child, steps = parent, steps + 1
        depth[i] = steps - 1
    deepest = 0
    for i in range(size):
        if depth[i] == 0:
            root, behind = i, runner_up[i]
            while height[root] > behind + 1 and lam[tallest[root]] == lam[root]:
                heir = tallest[root]
                parents[root], parents[heir] = heir, -1
                root, behind = heir, max(behind + 1, runner_up[heir])
            deepest = max(deepest, height[root], behind)
    return deepest
