"""What forests have in common: how far their links overlap, and one forest of the commonest."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.cluster.hierarchy import DisjointSet
from scipy.sparse import csr_array

from rsaflow.arrays import Floats, Ints, codes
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


def rounded_count(mean: Floats | float) -> Ints:
    return np.floor(mean + 0.5).astype(np.intp)


def link_table(parents: Ints) -> tuple[Ints, csr_array]:
    """The (links, 2) pairs that occur in (forests, objects) parents, and which forest has which."""
    size = parents.shape[1]
    forests, children = np.nonzero(parents >= 0)
    ends = parents[forests, children].astype(np.intp)
    keys = np.minimum(children, ends) * size + np.maximum(children, ends)
    known, columns = np.unique(keys, return_inverse=True)
    table = csr_array((np.ones(len(keys)), (forests, columns)), (len(parents), len(known)))
    return np.column_stack(np.divmod(known, size)), table


def overlap_sums(parents: Ints) -> Floats:
    """(settings, settings) sums of 2|A∩B| / (|A| + |B|) over ordered pairs of distinct runs.

    `parents` is (settings, runs, objects). Two forests without links overlap fully.
    """
    settings, runs, size = parents.shape
    forests = parents.reshape(-1, size)
    # Forests of one setting with as many links share a denominator, so they can be pooled.
    keys = np.repeat(np.arange(settings), runs) * size + (forests >= 0).sum(axis=1)
    pools, pool_of, members = np.unique(keys, return_inverse=True, return_counts=True)
    setting_of, links = np.divmod(pools, size)
    pooled = _adder(pool_of) @ link_table(forests)[1]
    totals = links[:, None] + links
    shared = 2 * (pooled @ pooled.T).toarray() / np.maximum(totals, 1)
    sums = np.where(totals > 0, shared, np.outer(members, members))
    by_setting = _adder(setting_of)
    return by_setting @ (by_setting @ sums).T - runs * np.eye(settings)


def _adder(labels: Ints) -> csr_array:
    return csr_array((np.ones(len(labels)), (labels, np.arange(len(labels)))))
