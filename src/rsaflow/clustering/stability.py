"""Stable regions: ranges of λ that pass the paper's screen and beat structureless surrogates."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from rsaflow.arrays import Floats, Ints
from rsaflow.clustering.consensus import overlap_sums, rounded_count
from rsaflow.clustering.sweep import Surrogates, Sweep
from rsaflow.errors import InputError

# The paper's screen: a wide range with a steady cluster count and a high overlap.
LEAST_WIDTH = 0.05
MOST_FIT_ERROR = 0.01
LEAST_OVERLAP = 0.9

ONE_IN = 20  # the 5% level
# Added to each spread, as a share of the range of λ, lest a sliver of a plateau at a count where
# the surrogates have none outweigh everything else.
LEAST_SPREAD = 0.01


@dataclass(frozen=True)
class Region:
    """Settings `first` to `last` of one sweep, both included, and the plateau of their count."""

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
    plateau_width: float
    surrogate_width: float
    z: float
    threshold: float
    p: float  # allows for the search over d_max and cluster counts

    @property
    def passes_screen(self) -> bool:
        return self.criteria_met == 3 and not self.trivial

    @property
    def excess(self) -> float:
        return self.z - self.threshold

    @property
    def beats_surrogates(self) -> bool:
        return self.excess > 0

    @property
    def stable(self) -> bool:
        return self.passes_screen and self.beats_surrogates

    def row(self) -> dict[str, float]:
        """Every number and verdict, by name."""
        derived = ("excess", "passes_screen", "beats_surrogates", "stable")
        return vars(self) | {name: getattr(self, name) for name in derived}


@dataclass(frozen=True, eq=False)
class Stability:
    """`regions` starts with the one to carry on with, whose (forests, objects) `parents` these are.

    That is the stable region of greatest excess or, failing one, the nearest miss. All others that
    pass the screen follow by falling excess.
    """

    settings: tuple[dict[str, float], ...]  # a row for each d_max and λ
    regions: tuple[Region, ...]
    parents: Ints

    @property
    def chosen(self) -> Region:
        return self.regions[0]


@dataclass(frozen=True, eq=False)
class Excess:
    """Each array is (d_max values, cluster counts), for the shape that is harder to beat there."""

    expected: Floats  # the surrogates' mean plateau width
    z: Floats
    threshold: Floats
    p: Floats


def stability(sweeps: Sequence[Sweep], surrogates: Sequence[Surrogates]) -> Stability:
    """Judge one RDM's sweeps, given the surrogates of the same d_max values, in any order."""
    sweeps = sorted(sweeps, key=lambda sweep: sweep.d_max)
    surrogates = sorted(surrogates, key=lambda draws: draws.d_max)
    _require_matching(sweeps, surrogates)
    test = plateau_excess(surrogates)
    settings, candidates = [], list[Region]()
    for index, sweep in enumerate(sweeps):
        overlaps, clusters = overlap_sums(sweep.parents), sweep.clusters
        runs = clusters.shape[1]
        columns = {
            "lam": sweep.lambdas,
            "mean_clusters": clusters.mean(axis=1),
            "sd_clusters": clusters.std(axis=1, ddof=1),
            "overlap": np.clip(np.diag(overlaps) / (runs * (runs - 1)), 0, 1),
            "converged": sweep.converged.mean(axis=1),  # the share of runs
        }
        for row in np.column_stack([*columns.values()]).tolist():
            settings.append({"d_max": sweep.d_max, **dict(zip(columns, row, strict=True))})
        candidates += _regions(sweep, overlaps, surrogates[index].observed, test, index)

    candidates.sort(key=lambda region: -region.excess)
    chosen = max(
        candidates,
        key=lambda region: (not region.trivial, region.criteria_met + region.beats_surrogates),
    )
    rest = [region for region in candidates if region.passes_screen and region is not chosen]
    sweep = next(sweep for sweep in sweeps if sweep.d_max == chosen.d_max)
    parents = np.concatenate(sweep.parents[chosen.first : chosen.last + 1])
    return Stability(tuple(settings), (chosen, *rest), parents)


def _require_matching(sweeps: Sequence[Sweep], surrogates: Sequence[Surrogates]) -> None:
    swept, drawn = [sweep.d_max for sweep in sweeps], [draws.d_max for draws in surrogates]
    if not swept or swept != drawn or len(set(swept)) < len(swept):
        raise InputError(
            f"each d_max needs one sweep and one set of surrogates, but the sweeps have {swept} "
            f"and the surrogates {drawn}."
        )
    checksums = {sweep.rdm_checksum for sweep in sweeps}
    if len(checksums | {draws.rdm_checksum for draws in surrogates}) > 1:
        raise InputError("the sweeps and surrogates do not all come from the same RDM.")
    if len({(draws.draw_checksum, draws.geometry) for draws in surrogates}) > 1:
        raise InputError("every d_max needs surrogates with the same seed, number and twins.")


def _regions(
    sweep: Sweep, overlaps: Floats, widths: Floats, test: Excess, row: int
) -> Iterator[Region]:
    """For each cluster count, the range that meets most criteria, and then the widest.

    A range starts and ends at its own count. The standard error shrinks with the number of
    settings, so a long range could otherwise swallow the plateaus beside it. `widths` are the
    data's plateaus by cluster count, and `row` is the sweep's place in `test`.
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
            plateau_width=float(widths[count]),
            surrogate_width=float(test.expected[row, count]),
            z=float(test.z[row, count]),
            threshold=float(test.threshold[row, count]),
            p=float(test.p[row, count]),
        )


def _range_means(values: Floats, first: Ints, stop: Ints) -> Floats:
    sums = np.r_[0, np.cumsum(values)]
    return (sums[stop] - sums[first]) / (stop - first)


def _mean_alone(parents: Ints) -> Floats:
    settings, runs, children = np.nonzero(parents >= 0)
    linked = parents >= 0
    linked[settings, runs, parents[settings, runs, children]] = True
    return (~linked).sum(axis=2).mean(axis=1)


def plateau_excess(depths: Sequence[Surrogates]) -> Excess:
    """Each data set's plateaus are standardised by those of all the others.

    A plateau of the data must beat the greatest z that a surrogate reaches at any d_max and count.
    """
    observed = np.array([draws.observed for draws in depths])
    least = LEAST_SPREAD * np.array([draws.typical_range or 1 for draws in depths])[:, None]
    by_shape = []
    for widths in np.stack([draws.widths for draws in depths], axis=2):
        surrogates = len(widths)
        sets = np.concatenate([observed[None], widths])
        deviations = sets - sets.mean(axis=0)
        gaps = deviations * (surrogates + 1) / surrogates
        variances = ((deviations**2).sum(axis=0) - deviations * gaps) / (surrogates - 1)
        z = np.round(gaps / (np.sqrt(np.maximum(variances, 0)) + least), 6)
        greatest = np.sort(z[1:].max(axis=(1, 2)))
        threshold = np.full_like(observed, greatest[-((surrogates + 1) // ONE_IN)])
        p = (1 + surrogates - np.searchsorted(greatest, z[0])) / (surrogates + 1)
        by_shape.append([widths.mean(axis=0), z[0], threshold, p])
    expected, z, threshold, p = np.swapaxes(by_shape, 0, 1)
    harder = np.argmin(z - threshold, axis=0)
    return Excess(
        np.choose(harder, expected), np.choose(harder, z), np.choose(harder, threshold), p.max(0)
    )
