"""The noise covariance of sensors, pooled over time and never from the fold that it weighs."""

from collections.abc import Hashable

import numpy as np

from rsaflow.arrays import Floats, Ints
from rsaflow.distances.observations import FEWEST_DOF, group_means
from rsaflow.errors import InputError
from rsaflow.study.distance import NoiseName

# No direction weighs more than a hundred times what it would with independent channels. So those
# that a reference, ICA or a Maxwell filter has emptied stay as good as empty.
LEAST_SHRINKAGE = 0.01


def require_dof(conditions: Ints, folds: Ints, noise: NoiseName) -> list[int]:
    """For each fold, those of the repeats in all others; or with one fold, in that."""
    others = [folds != fold for fold in range(folds.max() + 1)] if folds.any() else [folds == 0]
    dofs = [int(rest.sum()) - len(np.unique(conditions[rest])) for rest in others]
    if min(dofs) < FEWEST_DOF[noise]:
        raise InputError(
            f"`noise: {noise}` needs {FEWEST_DOF[noise]} degrees of freedom to estimate the noise "
            f"from, and there are {min(dofs)}. Give more trials of each condition, or set `noise: "
            "none`."
        )
    return dofs


def fold_precisions(
    samples: Floats, conditions: Ints, folds: Ints, noise: NoiseName
) -> dict[Hashable, Floats]:
    """From (times, trials, channels). With one fold, its own repeats give the precision."""
    counts, size = np.bincount(conditions), samples.shape[2]
    own = [np.flatnonzero(folds == fold) for fold in range(folds.max() + 1)]
    left = [counts - np.bincount(conditions[rows], minlength=len(counts)) for rows in own]
    dofs = require_dof(conditions, folds, noise)
    whole, taken = np.zeros((size, size)), np.zeros((len(own), size, size))
    for values in samples:
        residuals = values - group_means(values.astype(float), conditions, len(counts))[conditions]
        whole += residuals.T @ residuals
        for fold, rows in enumerate(own if own[1:] else ()):
            # Without a fold go its residuals, and the others' means move by their sum.
            sums = group_means(residuals[rows], conditions[rows], len(counts))
            sums *= ((counts - left[fold]) / np.sqrt(np.maximum(left[fold], 1)))[:, None]
            both = np.vstack([residuals[rows], sums])
            taken[fold] += both.T @ both
    return {
        fold: _precision((whole - taken[fold]) / (dof * len(samples)), dof, noise)
        for fold, dof in enumerate(dofs)
    }


def _precision(covariance: Floats, dof: int, noise: NoiseName) -> Floats:
    """Shrunk as if each trial were one sample, since its times are far from independent."""
    variances = np.diag(covariance)
    scale = np.where(variances > 1e-14 * variances.max(), variances, np.inf) ** -0.5
    identity, correlations = np.eye(len(scale)), covariance * np.outer(scale, scale)
    squares = (correlations * (1 - identity)) ** 2
    doubt = np.sum((1 - identity) * (1 - squares) ** 2) / dof
    share = (
        1 if noise == "diagonal" else np.clip(doubt / (squares.sum() + 1e-300), LEAST_SHRINKAGE, 1)
    )
    return np.linalg.inv((1 - share) * correlations + share * identity) * np.outer(scale, scale)
