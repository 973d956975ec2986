"""The categories of the shape and low-level hypotheses."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from rsaflow.arrays import Bools
from rsaflow.clustering.partitions import kmeans_of_points

SHAPE_CLUSTERS = EXTREMES = 15
OBJECTS_FOR_EACH = 6  # a small set has one cluster, or one extreme object, for so many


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
