"""The hypotheses' categories, how well each matches a subtree, and whether chance would too."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array
from scipy.sparse.csgraph import breadth_first_order, connected_components

from rsaflow.arrays import Array, Bools, Floats, Ints, codes
from rsaflow.clustering.partitions import kmeans_of_points
from rsaflow.clustering.points import twin_groups
from rsaflow.errors import InputError
from rsaflow.inference.corrections import holm

BLOCK = 1000  # draws

Tree = tuple[int, list[tuple[int, int]]]  # its root, and (child, parent) pairs from the leaves up

SHAPE_CLUSTERS = EXTREMES = 15
OBJECTS_FOR_EACH = 6  # a small set has one cluster, or one extreme object, for so many


@dataclass(frozen=True)
class CategoryScore:
    name: str
    size: int
    cluster: int  # of the best tree, numbered as in the consensus
    inside: int  # members in that tree
    score: float
    chance: float  # the mean score of the random sets
    p: float
    p_holm: float


def category_tests(
    links: ArrayLike,
    categories: Mapping[str, ArrayLike],
    twins: ArrayLike | None = None,
    draws: int = 1_000_000,
    seed: int = 0,
) -> list[CategoryScore]:
    """Score each boolean membership array on the forest of (links, 2) object numbers.

    A draw swaps whole twin groups of equal size and shuffles within each, so a random set takes
    twins together just as far as its category does. Holm's correction covers all the categories.
    """
    members = _memberships(categories)
    size = len(members)
    trees, classes = _trees(links, size), _size_classes(twin_groups(twins, size))
    members = members.astype(np.min_scalar_type(size))
    sizes = members.sum(axis=0, dtype=members.dtype)

    counts = members.copy()
    by_tree = np.array([_scores(tree, counts, sizes) for tree in trees])
    observed, best = by_tree.max(axis=0), by_tree.argmax(axis=0)

    stream = np.random.default_rng(seed)
    reached, total = np.zeros((2, len(categories)))
    for done in range(0, draws, BLOCK):
        block = min(BLOCK, draws - done)
        drawn = members.take(_shuffles(classes, size, block, stream), axis=0)
        block_sizes = np.tile(sizes, (block, 1))
        scores = np.zeros(block_sizes.shape, np.float32)
        for tree in trees:
            np.maximum(scores, _scores(tree, drawn, block_sizes), out=scores)
        # Division rounds equal fractions of whole numbers alike, so ties are exact.
        reached += (scores >= observed).sum(axis=0)
        total += scores.sum(axis=0, dtype=float)
    p = (reached + 1) / (draws + 1)
    corrected = holm(p)
    results = []
    for k, name in enumerate(categories):
        inside = int(counts[trees[best[k]][0], k])
        union = round(inside / float(observed[k]))  # to give the score in double precision
        numbers = inside / union, float(total[k] / draws), float(p[k]), float(corrected[k])
        results.append(CategoryScore(name, int(sizes[k]), int(best[k]), inside, *numbers))
    return results


def _scores(tree: Tree, counts: Array, sizes: Array) -> Floats:
    """The tree's scores for (objects, ...) memberships, which become counts by subtree."""
    root, links = tree
    for child, parent in links:
        counts[parent] += counts[child]
    inside = counts[root]
    joining = np.ones_like(inside)
    for child, _ in links:
        # A link is in s if it has members on both sides.
        joining += ((counts[child] > 0) & (counts[child] < inside)).view(np.uint8)
    return inside.astype(np.float32) / (np.float32(1) * (sizes - inside) + joining)


def _shuffles(classes: list[Ints], size: int, count: int, stream: np.random.Generator) -> Ints:
    """(objects, count) permutations that keep twins together."""
    orders = np.empty((size, count), dtype=np.intp)
    for groups in classes:
        picks = stream.permuted(np.tile(np.arange(len(groups))[:, None], count), axis=0)
        moved = groups.T[:, picks]
        for place in range(1, len(moved)):
            partners = stream.integers(place + 1, size=(1, *picks.shape))
            swapped = np.take_along_axis(moved, partners, axis=0)
            np.put_along_axis(moved, partners, moved[place].copy(), axis=0)
            moved[place] = swapped[0]
        orders[groups.T] = moved
    return orders


def _size_classes(groups: Ints) -> list[Ints]:
    """For each size of twin group, the (groups, size) objects."""
    order = np.argsort(groups, kind="stable")
    sizes = np.bincount(groups)[groups[order]]
    return [order[sizes == size].reshape(-1, size) for size in np.unique(sizes)]


def _memberships(categories: Mapping[str, ArrayLike]) -> Bools:
    columns = [np.asarray(members) for members in categories.values()]
    for name, column in zip(categories, columns, strict=True):
        if column.dtype != bool or column.shape != (columns[0].size,):
            raise InputError(f"category '{name}' must give True or False for every object.")
        if not column.any():
            raise InputError(f"category '{name}' has no member.")
    return np.column_stack(columns)


def _trees(links: ArrayLike, size: int) -> list[Tree]:
    pairs = np.asarray(links) if np.size(links) else np.empty((0, 2), dtype=np.intp)
    if (
        pairs.shape[1:] != (2,)
        or pairs.dtype.kind not in "iu"
        or ((pairs < 0) | (pairs >= size)).any()
    ):
        raise InputError(f"links must be pairs of object numbers below {size}.")
    graph = csr_array((np.ones(len(pairs)), tuple(pairs.T)), (size, size))
    count, labels = connected_components(graph, directed=False)
    if count != size - len(pairs):
        raise InputError("the links close a loop, so they are not a forest.")
    trees = []
    for root in np.unique(codes(labels.tolist()), return_index=True)[1].tolist():
        order, parents = breadth_first_order(graph, root, directed=False)
        trees.append((root, [(child, int(parents[child])) for child in order[:0:-1].tolist()]))
    return trees


def shape_categories(features: ArrayLike, seed: int = 0) -> dict[str, Bools]:
    """The k-means clusters of (objects, features), named 'shape 1' onwards."""
    points = np.asarray(features, dtype=float)
    labels = kmeans_of_points(points, _affordable(SHAPE_CLUSTERS, len(points)), seed)
    return {f"shape {label + 1}": labels == label for label in range(labels.max() + 1)}


def low_level_categories(properties: Mapping[str, ArrayLike]) -> dict[str, Bools]:
    """The objects highest and lowest in each property, as 'high area' and 'low area'.

    Objects that tie with one outside stay outside, lest their order decide, and so do those with
    NaN. A category left empty is dropped.
    """
    categories = {}
    for name, given in properties.items():
        values = np.asarray(given, dtype=float)
        known = int((~np.isnan(values)).sum())
        count = min(_affordable(EXTREMES, known), known // 2)
        for end, signed in (("high", -values), ("low", values)):
            if count and (members := signed < np.sort(signed)[count]).any():
                categories[f"{end} {name}"] = members
    return categories


def _affordable(wanted: int, objects: int) -> int:
    return min(wanted, max(2, objects // OBJECTS_FOR_EACH))
