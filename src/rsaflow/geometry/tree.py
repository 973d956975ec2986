"""Average-linkage trees."""

import numpy as np
from scipy.cluster.hierarchy import linkage

from rsaflow.arrays import Floats, Ints
from rsaflow.rdm import RDM


def average_linkage(rdm: RDM) -> tuple[Ints, Floats]:
    """The conditions in leaf order, and the height at which each leaf joins the next.

    Those two fix the whole tree. A missing pair counts as the mean dissimilarity.
    """
    pairs = rdm.pairs
    pairs = np.nan_to_num(pairs, nan=float(np.nanmean(pairs)) if np.isfinite(pairs).any() else 0)
    lowest = min(pairs.min(), 0)  # SciPy takes no negative distances; a shift keeps the tree
    branches: dict[int, tuple[list[int], list[float]]] = {i: ([i], []) for i in range(len(rdm))}
    for node, (a, b, height, _) in enumerate(linkage(pairs - lowest, "average"), start=len(rdm)):
        first, second = sorted(
            (branches.pop(int(a)), branches.pop(int(b))),
            key=lambda branch: sum(branch[0]) / len(branch[0]),
        )
        branches[node] = (first[0] + second[0], [*first[1], height + lowest, *second[1]])
    ((leaves, heights),) = branches.values()
    return np.array(leaves), np.array(heights)
