"""Simulated RDMs and exact solvers, for the D-MST tests and benchmarks."""

import csv
import itertools

import numpy as np
from scipy.io import loadmat
from scipy.optimize import Bounds, LinearConstraint, milp
from scipy.sparse import coo_array
from scipy.spatial.distance import pdist, squareform
from sklearn.cluster import AffinityPropagation

from rsaflow.clustering.screen import screen
from rsaflow.clustering.stability import candidates, ranked
from rsaflow.clustering.sweep import sweep
from rsaflow.rdm import RDM

SUPPLEMENT = "kriegeskorte2008/Kriegeskorte_Neuron2008_supplementalData.mat"
OPTIMA = "../expected/dmst_optima.tsv"


def authors_rdms(path):
    pairs = loadmat(path, squeeze_me=True)["RDMs_mIT_hIT_fig1"]["RDM"]
    return {
        name: RDM(squareform(own), range(92))
        for name, own in zip(("monkeyIT", "humanIT"), pairs, strict=True)
    }


def reference_optima(path):
    """(RDM's name, λ, d_max, cost, whether it is proved) for each row."""
    with path.open() as file:
        return [
            (
                r["rdm"],
                float(r["lambda"]),
                int(r["d_max"]),
                float(r["cost"]),
                r["status"] == "proved",
            )
            for r in csv.DictReader(file, delimiter="\t")
        ]


def rdm_of(points, metric="euclidean"):
    return RDM(squareform(pdist(points, metric)), range(len(points)))


def clustered(rng, size, clusters, channels, separation, metric="euclidean"):
    centres = separation * rng.normal(size=(clusters, channels))
    return rdm_of(centres[np.arange(size) % clusters] + rng.normal(size=(size, channels)), metric)


def twin_codes(rng, size):
    """Groups of 1 to 4 objects."""
    return np.repeat(np.arange(size), rng.choice([1, 2, 2, 3, 4], size))[:size]


def planted(rng, size, clusters, channels=94, separation=1.0, metric="correlation"):
    """An RDM of twin groups within clusters, its cluster labels and its twin codes."""
    twins = twin_codes(rng, size)
    labels = twins % clusters
    points = (
        separation * rng.normal(size=(clusters, channels))[labels]
        + rng.normal(size=(size, channels))[twins]
        + 0.5 * rng.normal(size=(size, channels))
    )
    return rdm_of(points, metric), labels, twins


def structureless(kind, rng, size, twinned=False):
    """An RDM of one of the STRUCTURELESS kinds, and its twin codes."""
    draw, metric = STRUCTURELESS[kind]
    points, twins = draw(rng, size), twin_codes(rng, size) if twinned else None
    if twinned:
        points = points[twins] + 0.15 * points.std(axis=0) * rng.normal(size=points.shape)
    return rdm_of(points, metric), twins


def _curve(shape):
    """Points spread evenly along a curve of t from 0 to 1, and a little off it."""

    def draw(rng, size):
        points = np.column_stack(shape(rng.random(size)))
        return points + 0.05 * points.std() * rng.normal(size=points.shape)

    return draw


def _tuned(rng, size):
    """Poisson counts of 60 units that are tuned to a place on a sheet."""
    places, preferred = rng.random((size, 1, 2)), rng.random((60, 2))
    return rng.poisson(2 + 30 * np.exp(-((places - preferred) ** 2).sum(axis=2) / 0.2))


# None of these was used in choosing the statistic for gaps.
STRUCTURELESS = {
    "skewed: gamma, 4-D": (lambda rng, n: rng.gamma(0.7, size=(n, 4)), "euclidean"),
    "skewed: a simplex, 6-D": (lambda rng, n: rng.dirichlet(np.ones(7), n), "euclidean"),
    "skewed: Weibull, 1 − r": (lambda rng, n: rng.weibull(0.8, (n, 80)), "correlation"),
    "heavy-tailed: Laplace, 3-D": (lambda rng, n: rng.laplace(size=(n, 3)), "euclidean"),
    "heavy-tailed: Cauchy, 5-D": (lambda rng, n: rng.standard_cauchy((n, 5)), "euclidean"),
    "heavy-tailed: Pareto, 20-D": (lambda rng, n: rng.pareto(2.5, (n, 20)), "euclidean"),
    "curved: a parabola": (_curve(lambda t: (2 * t, (2 * t - 1) ** 2)), "euclidean"),
    "curved: a helix": (_curve(lambda t: (np.cos(8 * t), np.sin(8 * t), 4 * t)), "euclidean"),
    "curved: an S": (_curve(lambda t: (3 * t, np.sin(6.3 * t))), "euclidean"),
    "curved: a tuned sheet, 1 − r": (_tuned, "correlation"),
}


def analyse(rdm, twins=None, d_maxes=range(2, 10), surrogates=199, seed=0, **options):
    """The regions, from the chosen one on."""
    depths = [screen(sweep(rdm, d_max, seed=seed, **options)) for d_max in d_maxes]
    return ranked(candidates(rdm, depths, twins, surrogates, seed))


def twin_built(rng, twins, size):
    """A random category as the paper draws it: whole groups, the excess dropped."""
    order = np.lexsort((rng.random(len(twins)), rng.random(twins.max() + 1)[twins]))
    return np.isin(np.arange(len(twins)), order[:size])


def forest_cost(matrix, lam, parents, d_max):
    """The cost, or infinity if the parents are no forest within the depth limit."""
    parents = ancestors = np.asarray(parents)
    for _ in range(min(d_max, len(parents)) - 1):
        ancestors = np.where(ancestors < 0, -1, parents[ancestors])
    cost = np.where(parents < 0, lam, matrix[np.arange(len(parents)), parents]).sum()
    return np.inf if (ancestors >= 0).any() or np.isnan(cost) else cost


def brute_force(matrix, lam, d_max):
    size = len(matrix)
    choices = [[j for j in range(-1, size) if j != i] for i in range(size)]
    return min(forest_cost(matrix, lam, own, d_max) for own in itertools.product(*choices))


def integer_programme(matrix, lam, d_max, seconds=60):
    """HiGHS's best cost, and whether it proved it.

    Variables: object i is at depth d, and i is at depth d with parent j.
    """
    size = len(matrix)
    child, parent = np.nonzero((matrix < lam) & ~np.eye(size, dtype=bool))
    reverse = np.argsort(parent, kind="stable")
    child, parent, depth = (
        np.tile(child, d_max - 1),
        np.tile(parent, d_max - 1),
        np.repeat(np.arange(1, d_max), len(child)),
    )
    places, arcs = np.arange(size * d_max), size * d_max + np.arange(len(child))

    def rows(*entries):
        row, column, value = (np.concatenate(own) for own in zip(*entries, strict=True))
        return coo_array((value, (row, column)), (row.max() + 1, len(places) + len(arcs)))

    ones, deeper = np.ones(len(arcs)), places[size:]
    one_depth = rows((places % size, places, np.ones(len(places))))
    one_parent = rows(
        ((depth - 1) * size + child, arcs, ones), (deeper - size, deeper, -np.ones(len(deeper)))
    )
    number = np.arange(len(arcs))
    # The parent is one higher, and not by a link back to this child, which tightens the bound.
    lower = number[len(reverse) :]
    back = arcs[(depth[lower] - 2) * len(reverse) + np.tile(reverse, d_max - 2)]
    parent_above = rows(
        (number, arcs, ones),
        (number, (depth - 1) * size + parent, -ones),
        (lower, back, ones[lower]),
    )
    result = milp(
        np.r_[np.full(size, lam), np.zeros(len(deeper)), matrix[child, parent]],
        constraints=[
            LinearConstraint(one_depth, 1, 1),
            LinearConstraint(one_parent, 0, 0),
            LinearConstraint(parent_above, ub=0),
        ],
        integrality=np.r_[np.ones(len(places)), np.zeros(len(arcs))],
        bounds=Bounds(0, 1),
        options={"time_limit": seconds, "mip_rel_gap": 0},
    )
    return np.inf if result.fun is None else result.fun, result.status == 0


def affinity_propagation_cost(matrix, lam):
    model = AffinityPropagation(
        damping=0.9,
        max_iter=2000,
        convergence_iter=50,
        preference=-lam,
        affinity="precomputed",
        random_state=0,
    ).fit(-matrix)
    exemplars = model.cluster_centers_indices_
    parents = exemplars[model.labels_]
    parents[exemplars] = -1
    return forest_cost(matrix, lam, parents, 2)
