"""One forest from the links that many forests use most."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.cluster.hierarchy import DisjointSet

from rsaflow.arrays import Floats, Ints, codes
from rsaflow.clustering.links import link_table
from rsaflow.clustering.screen import rounded_count
from rsaflow.rdm import RDM


@dataclass(frozen=True, eq=False)
class Consensus:
    """(links, 2) object numbers by falling frequency, and clusters numbered from 0."""

    links: Ints
    frequencies: Floats
    labels: Ints


def consensus(rdm: RDM, parents: ArrayLike) -> Consensus:
    """Add the links of (forests, objects) parents until their mean cluster count is reached.

    Of equally frequent links the shorter comes first. The result may be deeper than d_max.
    """
    forests, size = np.asarray(parents), len(rdm)
    clusters = rounded_count((forests < 0).sum(axis=1).mean())
    pairs, table = link_table(forests)
    frequencies = table.sum(axis=0) / len(forests)
    trees, taken = DisjointSet(range(size)), []
    for link in np.lexsort((rdm.matrix[pairs[:, 0], pairs[:, 1]], -frequencies)):
        if trees.n_subsets > clusters and trees.merge(*pairs[link].tolist()):
            taken.append(link)
    return Consensus(pairs[taken], frequencies[taken], codes(trees[i] for i in range(size)))
