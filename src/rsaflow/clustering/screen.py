"""The paper's criteria: a wide range of λ with a steady cluster count and a high overlap."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from rsaflow.arrays import Floats, Ints
from rsaflow.clustering.consensus import overlap_sums, rounded_count
from rsaflow.clustering.sweep import Sweep

LEAST_WIDTH = 0.05
MOST_FIT_ERROR = 0.01
LEAST_OVERLAP = 0.9


@dataclass(frozen=True)
class Region:
    """Settings `first` to `last` of one sweep, both included."""

    d_max: int
    first: int
    last: int
    lambda_from: float
    lambda_to: float
    forests: int
    clusters: int
    mean_clusters: float
    alone: float  # the mean number of objects without a link
    relative_width: float
    fit_error: float  # the fitted constant's standard error over its value; NaN for one setting
    rms_residual: float
    overlap: float
    trivial: bool
    criteria_met: int  # of the three: width, fit and overlap

    @property
    def passes_screen(self) -> bool:
        return self.criteria_met == 3 and not self.trivial


@dataclass(frozen=True, eq=False)
class Screened:
    sweep: Sweep
    settings: list[dict[str, float]]  # a row for each λ
    regions: list[Region]  # the best range for each cluster count


def screen(sweep: Sweep) -> Screened:
    overlaps, clusters = overlap_sums(sweep.parents), sweep.clusters
    runs = clusters.shape[1]
    columns = {
        "lam": sweep.lambdas,
        "mean_clusters": clusters.mean(axis=1),
        "sd_clusters": clusters.std(axis=1, ddof=1),
        "overlap": np.clip(np.diag(overlaps) / (runs * (runs - 1)), 0, 1),
        "converged": sweep.converged.mean(axis=1),  # the share of runs
    }
    settings = [
        {"d_max": sweep.d_max, **dict(zip(columns, row, strict=True))}
        for row in np.column_stack([*columns.values()]).tolist()
    ]
    return Screened(sweep, settings, list(_regions(sweep, overlaps)))


def _regions(sweep: Sweep, overlaps: Floats) -> Iterator[Region]:
    """For each cluster count, the range that meets most criteria, and then the widest.

    A range starts and ends at its own count. The standard error shrinks with the number of
    settings, so a long range could otherwise swallow the plateaus beside it.
    """
    _, runs, size = sweep.parents.shape
    means, alone = sweep.clusters.mean(axis=1), _mean_alone(sweep.parents)
    counts = rounded_count(means)
    # Negative distances move the start of the sweep below 0.
    full_range = sweep.lambdas[-1] - min(0, sweep.lambdas[0]) or 1
    cumulative = np.pad(overlaps.cumsum(axis=0).cumsum(axis=1), (1, 0))
    for count in np.unique(counts).tolist():
        ends = np.flatnonzero(counts == count)
        first, last = (ends[side] for side in np.triu_indices(len(ends)))
        stop, settings = last + 1, last + 1 - first
        shift = _range_means(means - count, first, stop)
        variance = np.maximum(_range_means((means - count) ** 2, first, stop) - shift**2, 0)
        error = np.sqrt(variance / np.where(settings > 1, settings - 1, np.nan)) / (count + shift)
        overlap = cumulative[stop, stop] - 2 * cumulative[first, stop] + cumulative[first, first]
        overlap = np.clip(overlap / (settings * runs * (settings * runs - 1)), 0, 1)
        width = (sweep.lambdas[last] - sweep.lambdas[first]) / full_range
        # Rounded, because a range can span exactly 5% of the settings.
        met = np.sum(
            [width.round(9) > LEAST_WIDTH, error < MOST_FIT_ERROR, overlap > LEAST_OVERLAP], axis=0
        )
        best = np.lexsort((overlap, settings, met, rounded_count(count + shift) == count))[-1]
        lone = float(alone[first[best] : stop[best]].mean())
        yield Region(
            d_max=sweep.d_max,
            first=int(first[best]),
            last=int(last[best]),
            lambda_from=float(sweep.lambdas[first[best]]),
            lambda_to=float(sweep.lambdas[last[best]]),
            forests=int(settings[best] * runs),
            clusters=count,
            mean_clusters=float(count + shift[best]),
            alone=lone,
            relative_width=float(width[best]),
            fit_error=float(error[best]),
            rms_residual=float(np.sqrt(variance[best])),
            overlap=float(overlap[best]),
            trivial=bool(count == 1 or lone > size / 2),
            criteria_met=int(met[best]),
        )


def _range_means(values: Floats, first: Ints, stop: Ints) -> Floats:
    sums = np.r_[0, np.cumsum(values)]
    return (sums[stop] - sums[first]) / (stop - first)


def _mean_alone(parents: Ints) -> Floats:
    settings, runs, children = np.nonzero(parents >= 0)
    linked = parents >= 0
    linked[settings, runs, parents[settings, runs, children]] = True
    return (~linked).sum(axis=2).mean(axis=1)
