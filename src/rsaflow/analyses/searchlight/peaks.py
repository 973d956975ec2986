"""The rows that describe a map: its peak, and its significant clusters."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import scipy

from rsaflow.analyses.searchlight.layout import Layout
from rsaflow.analyses.searchlight.spheres import grouped
from rsaflow.arrays import Bools, Floats, Ints
from rsaflow.errors import InputError
from rsaflow.io.atlases import Parcellation
from rsaflow.io.results import Row

MOST_REGIONS = 5


def peak_row(scores: Floats, layout: Layout, by: Floats | None = None) -> Row:
    """A map's extent and mean, and the voxel that is highest in it, or in `by`."""
    require_scores(scored := np.isfinite(scores))
    peak = int(np.nanargmax(scores if by is None else by))
    extent = {"voxels": int(scored.sum()), "mean_score": float(np.nanmean(scores))}
    return {**extent, "peak_score": scores[peak], **layout.place(peak)}


def require_scores(scored: Bools) -> None:
    if not scored.any():
        raise InputError(
            "no voxel has a score in every session. Check that the masks overlap, that a sphere "
            "holds several voxels of its mask, and that the conditions share runs."
        )


def cluster_rows(
    stats: Mapping[str, Floats], layout: Layout, alpha: float, atlas: Parcellation | None
) -> Iterator[Row]:
    """Voxels that are significant after enhancement, touch, and have one sign."""
    t, significant = stats["t"], stats["ptfce"] <= alpha
    for side in filter(np.any, (significant & (t > 0), significant & (t < 0))):
        _, labels = scipy.sparse.csgraph.connected_components(layout.neighbours(side))
        for voxels in map(np.flatnonzero(side).take, grouped(labels)):
            peak = int(voxels[np.abs(t[voxels]).argmax()])
            yield {
                **layout.place(peak),
                "voxels": len(voxels),
                "p_corrected": stats["ptfce"][peak],
                **{stat: stats[stat][peak] for stat in ("score", "t", "tfce")},
                **(_regions(atlas, peak, voxels) if atlas else {}),
            }


def _regions(atlas: Parcellation, peak: int, voxels: Ints) -> dict[str, Any]:
    titles = [None, *atlas.titles.values()]
    counts = Counter(filter(None, atlas.numbers[voxels].tolist())).most_common(MOST_REGIONS)
    shares = "; ".join(f"{titles[number]} ({count})" for number, count in counts)
    return {"peak_region": titles[atlas.numbers[peak]], "regions": shares or None}
