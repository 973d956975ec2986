"""Arrangements and trees, as tables with a row for each RDM and condition.

The geometry is imported where it is used, which spares other figures SciPy and numba.
"""

from collections.abc import Mapping

import numpy as np

from rsaflow.io.results import Row
from rsaflow.rdm import RDM


def arrangement_rows(rdms: Mapping[str, RDM], seed: int, by_spread: bool = False) -> list[Row]:
    """One arrangement is in the RDM's units. Several are scaled alike and aligned to the first."""
    from rsaflow.geometry.scaling import aligned, arrange, equal_areas, equal_spreads, stress

    scale = equal_spreads if by_spread else equal_areas
    fits = [arrange(rdm, seed) for rdm in rdms.values()]
    shown = scale(fits) if len(fits) > 1 else fits
    reference = dict(zip(next(iter(rdms.values())).ids, shown[0], strict=True))
    rows = []
    for (name, rdm), fit, points in zip(rdms.items(), fits, shown, strict=True):
        if points is not shown[0]:
            shared = [index for index, key in enumerate(rdm.ids) if key in reference]
            targets = np.array([reference[rdm.ids[index]] for index in shared])
            points = aligned(points, points[shared], targets)
        misfit = stress(rdm, fit)
        for key, (x, y) in zip(rdm.ids, points.tolist(), strict=True):
            rows.append({"rdm": name, "id": key, "x": x, "y": y, "stress": misfit})
    return rows


def tree_rows(rdms: Mapping[str, RDM]) -> list[Row]:
    """Each condition's place among the leaves, and the height at which it joins the next leaf."""
    from rsaflow.geometry.tree import average_linkage

    rows = []
    for name, rdm in rdms.items():
        leaves, joins = average_linkage(rdm)
        heights = [*joins.tolist(), np.nan]
        for key, leaf in zip(rdm.ids, np.argsort(leaves).tolist(), strict=True):
            rows.append({"rdm": name, "id": key, "leaf": leaf + 1, "joins_next": heights[leaf]})
    return rows


def triptych_rows(rdms: Mapping[str, RDM], seed: int) -> list[Row]:
    return [a | b for a, b in zip(arrangement_rows(rdms, seed), tree_rows(rdms), strict=True)]
