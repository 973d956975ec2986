"""Checks of the arguments that several clustering functions take."""

import numpy as np
from numpy.typing import ArrayLike

from rsaflow.arrays import Ints, codes
from rsaflow.errors import InputError


def twin_groups(twins: ArrayLike | None, size: int) -> Ints:
    """Each object's group, numbered from 0. Without codes, each object is its own."""
    if twins is None:
        return np.arange(size)
    if np.shape(twins) != (size,):
        raise InputError(f"{size} objects need as many twin codes, not {np.shape(twins)}.")
    return codes(np.asarray(twins).tolist())
