"""The better parts of two forests, joined into one. A run's attempts err in different places."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from rsaflow.arrays import Floats, Ints


def crossed(first: Ints, second: Ints, savings: Floats) -> Ints:
    """Parents from two (runs, objects) arrays, never dearer nor deeper than both.

    `savings` is what each object pays less in the second. An object must follow the same forest as
    either parent whose depth differs between the two, and is otherwise free to choose.
    """
    forests = np.stack([first, second])
    depths = depths_of(forests)
    shifted = (depths[0] != depths[1]).ravel()
    _, runs, children = np.nonzero(forests >= 0)
    offsets = runs * first.shape[1]
    children, parents = offsets + children, offsets + forests[forests >= 0]
    tied = shifted[parents]
    ties = coo_array((np.ones(tied.sum()), (children[tied], parents[tied])), (first.size,) * 2)
    parts = connected_components(ties, directed=False)[1]
    cheaper = np.bincount(parts, savings.ravel()) > 0
    return np.where(cheaper[parts].reshape(first.shape), second, first)


def depths_of(parents: Ints) -> Ints:
    """The links from each object to its root, in (..., objects) parents."""
    depths, ancestors = np.zeros_like(parents), parents
    while (linked := ancestors >= 0).any():
        depths += linked
        ancestors = np.where(linked, np.take_along_axis(parents, ancestors, axis=-1), -1)
    return depths
