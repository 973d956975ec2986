"""Stable regions: ranges of λ that pass the paper's screen and beat structureless surrogates."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rsaflow.arrays import Ints
from rsaflow.clustering.excess import plateau_excess
from rsaflow.clustering.links import overlap_sums
from rsaflow.clustering.screen import Stretch, best_stretches
from rsaflow.clustering.sweep import Surrogates, Sweep
from rsaflow.errors import InputError


@dataclass(frozen=True)
class Setting:
    d_max: int
    lam: float
    mean_clusters: float
    sd_clusters: float
    overlap: float
    converged: float  # the share of runs


@dataclass(frozen=True)
class Region(Stretch):
    """A stretch with the surrogates' verdict on the plateau of its cluster count."""

    plateau_width: float
    surrogate_width: float
    z: float
    threshold: float
    p: float  # allows for the search over d_max and cluster counts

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

    settings: tuple[Setting, ...]
    regions: tuple[Region, ...]
    parents: Ints

    @property
    def chosen(self) -> Region:
        return self.regions[0]


def stability(sweeps: Sequence[Sweep], surrogates: Sequence[Surrogates]) -> Stability:
    """Judge one RDM's sweeps, given the surrogates of the same d_max values, in any order."""
    sweeps = sorted(sweeps, key=lambda sweep: sweep.d_max)
    surrogates = sorted(surrogates, key=lambda draws: draws.d_max)
    _require_matching(sweeps, surrogates)
    test = plateau_excess(surrogates)
    settings, candidates = [], []
    for index, sweep in enumerate(sweeps):
        overlaps, clusters = overlap_sums(sweep.parents), sweep.clusters
        runs = clusters.shape[1]
        columns = (
            sweep.lambdas,
            clusters.mean(axis=1),
            clusters.std(axis=1, ddof=1),
            np.clip(np.diag(overlaps) / (runs * (runs - 1)), 0, 1),
            sweep.converged.mean(axis=1),
        )
        settings += [Setting(sweep.d_max, *row) for row in np.column_stack(columns).tolist()]
        for stretch in best_stretches(sweep, overlaps):
            cell = index, stretch.clusters
            region = Region(
                **vars(stretch),
                plateau_width=float(surrogates[index].observed[stretch.clusters]),
                surrogate_width=float(test.expected[cell]),
                z=float(test.z[cell]),
                threshold=float(test.threshold[cell]),
                p=float(test.p[cell]),
            )
            candidates.append(region)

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
