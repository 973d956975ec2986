"""The usual clusterings, to set beside D-MST's. Labels count from 0 in order of appearance."""

import numpy as np
from scipy.cluster.hierarchy import cut_tree, linkage
from scipy.spatial.distance import squareform
from sklearn.cluster import KMeans

from rsaflow.arrays import Floats, Ints, codes
from rsaflow.clustering.points import completed, principal_coordinates
from rsaflow.rdm import RDM

STARTS = 50


def average_linkage_labels(rdm: RDM, clusters: int) -> Ints:
    pairs = squareform(completed(rdm.matrix), checks=False)
    # SciPy refuses negative heights, and a shift changes no merge.
    tree = linkage(pairs - min(0, pairs.min()), "average")
    return codes(cut_tree(tree, n_clusters=clusters).ravel().tolist())


def kmeans_labels(rdm: RDM, clusters: int, seed: int = 0) -> Ints:
    """k-means of points with these squared distances, as 1 − r is between standardised patterns."""
    points, signs = principal_coordinates(completed(rdm.matrix))
    return kmeans_of_points(points[:, signs > 0], clusters, seed)


def kmeans_of_points(points: Floats, clusters: int, seed: int) -> Ints:
    """Gives fewer clusters if there are fewer distinct points."""
    if not points.any():
        return np.zeros(len(points), dtype=np.intp)
    distinct = len(np.unique(np.round(points / np.abs(points).max(), 9), axis=0))
    if points.shape[1] > len(points):
        # The same distances, in no more dimensions than there are points.
        points = np.linalg.qr((points - points.mean(axis=0)).T).R.T
    model = KMeans(min(clusters, distinct), n_init=STARTS, random_state=seed)
    return codes(model.fit_predict(points).tolist())
