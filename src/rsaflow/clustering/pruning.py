"""The links that max-sum considers. The local search that follows it sees them all.

At d_max 2 a lower bound rules out more. Give each object a price u in place of the rule that it
makes exactly one choice. Root j then nets λ_j − u_j − Σ max(0, u_i − c_ij), and the prices plus all
negative nets bound every forest's cost.
"""

from dataclasses import dataclass

import numba
import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from rsaflow.arrays import Bools, Floats, Ints
from rsaflow.clustering.local_search import Neighbours, improve, paid

# Objects up to which nothing is pruned. Shallow trees use long links, and are cheap to solve.
FEW_OBJECTS, FEW_OBJECTS_AT_DEPTH_2 = 20, 300
NEAREST = 8
HUBS = 2

STAGES, STEPS = 16, 80
SLOWING = 0.75  # of the steps, from stage to stage
MOMENTUM = 0.7


def promising_links(costs: Floats, d_max: int) -> Bools:
    """A symmetric mask: links to near objects, to central ones, and across gaps.

    Shallow trees and a large λ need the last two, at every scale of cluster.
    """
    size, known = len(costs), np.isfinite(costs)
    if size <= (FEW_OBJECTS_AT_DEPTH_2 if d_max == 2 else FEW_OBJECTS) or not known.any():
        return known
    lowest, highest = costs[known].min(), costs[known].max()
    filled = np.where(known, costs - lowest, 2 * (highest - lowest))
    rows = np.arange(size)[:, None]
    order = np.argsort(filled, axis=1, kind="stable")
    keep = np.zeros_like(known)
    keep[rows, order[:, :NEAREST]] = True

    np.fill_diagonal(filled, 0)
    summed = np.cumsum(filled[rows, order], axis=1)
    hubs = HUBS * (3 if d_max <= 3 else 1)
    reach = size
    while reach > NEAREST:
        around = order[:, :reach]
        central = np.argsort(summed[around, reach - 1], axis=1, kind="stable")[:, :hubs]
        keep[rows, around[rows, central]] = True
        reach //= 2

    pairs = squareform(filled, checks=False)
    for tree in (linkage(pairs, "average"), linkage(pairs, "single")):
        for count in (2, 4, 8, 16):
            labels = fcluster(tree, count, "maxclust")
            foreign = labels[order] != labels[:, None]
            keep[rows, order[rows, foreign.argmax(axis=1)[:, None]]] = True
    return (keep | keep.T) & known


@dataclass(frozen=True, eq=False)
class StarBound:
    """No forest costs less than `lower`. Every cheapest one uses only these roots and links."""

    lower: float
    roots: Bools
    links: Bools  # (children, parents)


def star_bound(near: Neighbours, lam: Floats, tolerance: float) -> StarBound:
    """Draws no random number, so runs that share it stay independent."""
    prices = np.minimum(near.lengths[:, 0], lam)
    nets, lower, upper = lam - prices, -np.inf, np.inf
    for stage in range(STAGES):
        levels = (nets > np.quantile(nets, 0.02).clip(0)).astype(np.intp)
        parents = improve(near, lam[None], levels[None], 2, tolerance)
        upper = min(upper, float(paid(near.costs, lam, parents).sum()))
        lower = _ascend(
            *(near.order, near.lengths, lam, prices, nets, upper, SLOWING**stage),
            *np.zeros((3, len(lam))),
        )
        if upper - lower <= 1e-6 * abs(upper):
            break
    spare = upper - lower + len(lam) * tolerance - np.maximum(nets, 0)
    links = np.maximum(near.costs - prices[:, None], 0) <= spare
    return StarBound(lower, spare >= 0, links)


@numba.njit(cache=True)
def _ascend(
    order: Ints,
    lengths: Floats,
    lam: Floats,
    best_prices: Floats,
    best_nets: Floats,
    upper: float,
    pace: float,
    prices: Floats,
    nets: Floats,
    heading: Floats,
) -> float:
    """Subgradient steps with momentum. Returns the highest bound, and keeps its prices and nets."""
    size, best = len(lam), -np.inf
    for i in range(size):
        prices[i] = best_prices[i]
    for _ in range(STEPS):
        for j in range(size):
            nets[j] = lam[j] - prices[j]
        for i in range(size):
            rank = 0
            while lengths[i, rank] < prices[i]:
                nets[order[i, rank]] -= prices[i] - lengths[i, rank]
                rank += 1
        bound, norm = 0.0, 0.0
        for i in range(size):
            bound += prices[i] + min(nets[i], 0)
            rank, choices = 0, int(nets[i] < 0)
            while lengths[i, rank] < prices[i]:
                choices += nets[order[i, rank]] < 0
                rank += 1
            heading[i] = MOMENTUM * heading[i] + 1 - choices
            norm += heading[i] ** 2
        if bound > best:
            best = bound
            for i in range(size):
                best_prices[i], best_nets[i] = prices[i], nets[i]
        for i in range(size):
            prices[i] += pace * (upper - bound) * heading[i] / max(norm, 1)
    return best
