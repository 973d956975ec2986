"""Average-linkage trees, and drawings of forests."""

import numpy as np
from scipy.cluster.hierarchy import linkage
from scipy.sparse import csr_array
from scipy.sparse.csgraph import breadth_first_order, connected_components

from rsaflow.arrays import Floats, Ints
from rsaflow.rdm import RDM

LINK_LENGTH, GAP = 1.25, 1.5
ROOM = 0.54  # from a node to the edges of its wedge
FAN = 0.3  # the least depth of a fan of links, over its width


def average_linkage(rdm: RDM) -> tuple[Ints, Floats]:
    """The conditions in leaf order, and the height at which each leaf joins the next.

    Those two fix the whole tree. A missing pair counts as the mean dissimilarity.
    """
    pairs = rdm.pairs
    pairs = np.nan_to_num(pairs, nan=float(np.nanmean(pairs)) if np.isfinite(pairs).any() else 0)
    lowest = pairs.min(initial=0)  # SciPy takes no negative distances; a shift keeps the tree
    branches: dict[int, tuple[list[int], list[float]]] = {i: ([i], []) for i in range(len(rdm))}
    for node, (a, b, height, _) in enumerate(linkage(pairs - lowest, "average"), start=len(rdm)):
        first, second = sorted(
            (branches.pop(int(a)), branches.pop(int(b))),
            key=lambda branch: sum(branch[0]) / len(branch[0]),
        )
        branches[node] = (first[0] + second[0], [*first[1], height + lowest, *second[1]])
    ((leaves, heights),) = branches.values()
    return np.array(leaves), np.array(heights)


def forest_layout(size: int, links: Ints) -> Floats:
    """(size, 2) places of trees side by side, the largest first, no two nodes closer than 1."""
    graph = csr_array((np.ones(len(links)), tuple(links.reshape(-1, 2).T)), shape=(size, size))
    labels = connected_components(graph, directed=False)[1]
    trees = [np.flatnonzero(labels == label) for label in np.unique(labels)]
    trees.sort(key=len, reverse=True)
    graph = graph + graph.T
    shapes = [_tree_layout(graph[np.ix_(nodes, nodes)]) for nodes in trees]
    sizes = np.array([shape.max(axis=0) + GAP for shape in shapes])
    widths = np.linspace(sizes[:, 0].max(), sizes[:, 0].sum(), 60)
    packings = (_shelves(sizes, width) for width in widths)
    corners = min(packings, key=lambda packing: (packing + sizes).max())  # in the smallest square
    points = np.empty((size, 2))
    for nodes, shape, corner in zip(trees, shapes, corners, strict=True):
        points[nodes] = (shape + corner) * (1, -1)
    return points


def _tree_layout(tree: csr_array) -> Floats:
    """Each subtree has a wedge to itself, as wide as its share of the leaves: no links cross."""
    hub = int(np.diff(tree.indptr).argmax())
    order, _, leaves = _hung(tree, hub)
    # From the last node above half the leaves, no wedge is wider than a half circle.
    order, parents, leaves = _hung(tree, order[2 * leaves[order] > leaves[hub]][-1])
    wedges = 2 * np.pi * leaves / leaves[order[0]]
    starts, radii = np.zeros((2, len(order)))
    for parent in order:
        children = np.flatnonzero(parents == parent)
        if children.size:
            fan = wedges[children]
            starts[children] = starts[parent] + np.cumsum(fan) - fan
            radius = max(radii[parent] + LINK_LENGTH, ROOM / np.sin(min(fan.min(), np.pi) / 2))
            width = 2 * radius * np.sin(min(fan.sum() - fan.mean(), np.pi) / 2)
            radii[children] = max(radius, radii[parent] + FAN * width)
    angles = starts + wedges / 2
    points = radii[:, None] * np.column_stack([np.sin(angles), np.cos(angles)])
    if len(points) > 1:  # lay the long side flat
        points = points @ np.linalg.svd(points - points.mean(axis=0), full_matrices=False)[2].T
    return points - points.min(axis=0)


def _hung(tree: csr_array, root: int) -> tuple[Ints, Ints, Ints]:
    """The nodes from the root down, their parents, and the leaves at or below each."""
    order, parents = breadth_first_order(tree, root)
    leaves = np.isin(np.arange(len(order)), parents, invert=True).astype(np.intp)
    for node in order[:0:-1]:
        leaves[parents[node]] += leaves[node]
    return order, parents, leaves


def _shelves(sizes: Floats, width: float) -> Floats:
    """Top left corners that fill rows of this width."""
    corners, x, top, bottom = [], 0.0, 0.0, 0.0
    for tree_width, tree_height in sizes:
        if x + tree_width > width + 1e-9:
            x, top = 0.0, bottom
        corners.append((x, top))
        x, bottom = x + tree_width, max(bottom, top + tree_height)
    return np.array(corners)
