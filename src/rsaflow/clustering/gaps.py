"""Whether clusters have gaps between them: valleys of density that one cloud would not show."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.cluster.hierarchy import fcluster, linkage

from rsaflow.arrays import Floats, Ints
from rsaflow.clustering.points import as_points, twin_groups
from rsaflow.clustering.solver import spanning_forest
from rsaflow.distances.observations import group_means
from rsaflow.rdm import RDM

# A box splits more cleanly than a Gaussian, which has more stragglers; a ring has a hollow middle.
SHAPES = ("gaussian", "box", "ring")
COUNTS, GROUPS_FOR_EACH = (2, 3, 4, 6, 8), 5  # of clusters that a surrogate is cut into
# Along the line from one centroid, at 0, to the other, at 1.
PLACES, BETWEEN, BANDWIDTH = np.linspace(-0.3, 1.3, 17), slice(4, 13), 0.2
# About the valley beside a lone point, so that setting an outlier apart is no evidence.
SHALLOW = 0.6


@dataclass(frozen=True, eq=False)
class Cloud:
    """The centres of an RDM's twin groups, which are its independent points."""

    centres: Floats  # (groups, principal axes), the longest axis first
    groups: Ints  # of each object

    @classmethod
    def of(cls, rdm: RDM, twins: ArrayLike | None = None) -> Self:
        groups = twin_groups(twins, len(rdm))
        centres = group_means(as_points(rdm.matrix), groups, groups.max() + 1)
        scores, spreads, _ = np.linalg.svd(centres - centres.mean(axis=0), full_matrices=False)
        return cls((scores * spreads)[:, : len(centres) - 1], groups)

    def evidence(self, labels: Ints) -> float:
        """For gaps between these clusters of the objects. A twin group goes with its majority."""
        if not 1 < labels.max() + 1 <= max(2, len(self.centres) // 2):
            return -np.inf  # between single points there is no density to compare
        votes = np.zeros((len(self.centres), labels.max() + 1))
        np.add.at(votes, (self.groups, labels), 1)
        return valleys(self.centres, np.unique(votes.argmax(axis=1), return_inverse=True)[1])

    def chance(self, counts: Collection[int], surrogates: int, seed: int) -> dict[int, Floats]:
        """For each number of clusters, (shapes, surrogates): the most evidence that Ward's method
        finds in a cloud of this spread, at that number or at any of the usual ones."""
        size = len(self.centres)
        usual = [count for count in COUNTS if count <= max(2, size // GROUPS_FOR_EACH)]
        found = {count: np.empty((len(SHAPES), surrogates)) for count in {*usual, *counts}}
        spreads = np.linalg.norm(self.centres, axis=0)[: max(found)]
        for shape, number in np.ndindex(len(SHAPES), surrogates) if counts else ():
            stream = np.random.default_rng([seed, shape, number])
            points = _drawn(SHAPES[shape], size, len(spreads), stream) * spreads
            for count, evidence in found.items():
                evidence[shape, number] = valleys(points, _ward(points, count))
        return {own: np.stack([found[k] for k in (own, *usual)]).max(axis=0) for own in counts}


def gap_test(evidence: float, chance: Floats) -> tuple[float, float]:
    """The excess over the median surrogate, and p, for the shape that is hardest to beat."""
    reached = (chance >= evidence - 1e-9).sum(axis=1).max()
    excess = evidence - np.median(chance, axis=1).max()
    return float(excess), float(1 + reached) / (1 + chance.shape[1])


def valleys(points: Floats, labels: Ints) -> float:
    """The summed depths of the valleys between neighbouring clusters, each less `SHALLOW`.

    k clusters are seen on the k − 1 leading axes, since further ones would separate any sets. A
    depth is a difference of square roots of counts, which all have much the same sampling error.
    """
    count = labels.max() + 1
    points = points[:, : count - 1]
    if not points.any():
        return -np.inf
    centroids = group_means(points, labels, count)
    lengths = ((centroids[:, None] - centroids) ** 2).sum(axis=2)
    parents, _ = spanning_forest(lengths, np.full(count, 1 + 2 * lengths.max()), np.arange(count))
    near = np.flatnonzero(parents >= 0)
    lines = centroids[parents[near]] - centroids[near]
    pair, point = np.nonzero((labels == near[:, None]) | (labels == parents[near, None]))
    along = np.vecdot(points[point] - centroids[near[pair]], lines[pair])
    along /= lengths[near, parents[near]][pair].clip(1e-300)
    kernels = np.exp(-0.5 * ((along[:, None] - PLACES) / BANDWIDTH) ** 2)
    heights = np.sqrt(np.add.reduceat(kernels, np.searchsorted(pair, range(count - 1))))
    left, right = (np.maximum.accumulate(heights[:, ::way], axis=1)[:, ::way] for way in (1, -1))
    return float(((np.minimum(left, right) - heights)[:, BETWEEN].max(axis=1) - SHALLOW).sum())


def _ward(points: Floats, count: int) -> Ints:
    return fcluster(linkage(points[:, : count - 1], "ward"), count, "maxclust") - 1


def _drawn(shape: str, size: int, axes: int, stream: np.random.Generator) -> Floats:
    """(size, axes) points whose axes are centred, uncorrelated and of length 1."""
    draw = stream.uniform if shape == "box" else stream.normal
    scores = draw(size=(max(axes, 2), size)).T
    if shape == "ring":
        scores[:, :2] /= np.linalg.norm(scores[:, :2], axis=1, keepdims=True)
    return np.linalg.qr(scores - scores.mean(axis=0)).Q[:, :axes]
