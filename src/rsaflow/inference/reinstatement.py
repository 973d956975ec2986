"""Same-item minus different-item similarity, as weights on dissimilarities."""

from collections.abc import Sequence

import numpy as np
import scipy

from rsaflow.arrays import Bools, Floats, Ints


def same_item_weights(same: Bools, factors: Sequence[Ints]) -> Floats | None:
    """For pairs, of which some are of the `same` item. None if the factors explain which.

    The weighted sum is by how much those are closer than the others, beyond any effect of a level
    of a factor, such as a trial that is like all others, or two runs that are alike.
    """
    if not same.any():
        return None
    ones, rows = np.ones(len(same)), np.arange(len(same))
    design = scipy.sparse.hstack([scipy.sparse.csr_array((ones, (rows, f))) for f in factors])
    left = same - design @ scipy.sparse.linalg.lsqr(design, 1.0 * same, atol=1e-14, btol=1e-14)[0]
    return -left / (left @ left) if left @ left > 1e-9 else None
