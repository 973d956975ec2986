"""Stable regions meet the paper's criteria and have gaps. One region is chosen to go on with."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from sklearn.metrics import adjusted_rand_score

from rsaflow.clustering.consensus import Consensus, consensus
from rsaflow.clustering.gaps import Cloud, gap_test
from rsaflow.clustering.screen import Region, Screened
from rsaflow.rdm import RDM

ALPHA = 0.05
AGREEMENT = 0.9  # the adjusted Rand index above which two partitions count as one
TIE = 0.25  # of evidence, about half its sampling error


@dataclass(frozen=True, eq=False)
class Candidate:
    """A region, its consensus, and the test for gaps between that forest's trees."""

    region: Region
    forest: Consensus
    evidence: float  # beyond that of a typical single cloud; −∞ if there is none to measure
    p: float  # allows for the search over cluster counts

    @property
    def has_gaps(self) -> bool:
        return self.p <= ALPHA

    @property
    def stable(self) -> bool:
        return self.region.passes_screen and self.has_gaps

    def agrees_with(self, other: Candidate) -> bool:
        return self._answers_as(other) and (
            adjusted_rand_score(self.forest.labels, other.forest.labels) > AGREEMENT
        )

    def ties_with(self, other: Candidate) -> bool:
        """Whether the data give no reason to prefer one."""
        close = self._answers_as(other) and math.isclose(self.evidence, other.evidence, abs_tol=TIE)
        return close or self.agrees_with(other)

    def _answers_as(self, other: Candidate) -> bool:
        return self.region.clusters == other.region.clusters and self.has_gaps == other.has_gaps


def candidates(
    rdm: RDM,
    depths: Sequence[Screened],
    twins: ArrayLike | None = None,
    surrogates: int = 199,
    seed: int = 0,
) -> list[Candidate]:
    """The regions that meet the paper's criteria or, if none does, each depth's nearest miss."""

    def standing(region: Region) -> tuple[bool, int]:
        return not region.trivial, region.criteria_met

    best = max(standing(region) for depth in depths for region in depth.regions)
    cloud, found = Cloud.of(rdm, twins), []
    for depth in depths:
        regions = [region for region in depth.regions if standing(region) == best]
        regions.sort(key=lambda region: -region.relative_width)
        for region in regions if best == (True, 3) else regions[:1]:
            parents = depth.sweep.parents[region.first : region.last + 1]
            forest = consensus(rdm, np.concatenate(parents))
            evidence = -np.inf if region.trivial else cloud.evidence(forest.labels)
            found.append((region, forest, evidence))
    counts = {region.clusters for region, _, evidence in found if np.isfinite(evidence)}
    chance = cloud.chance(counts, surrogates, seed)
    return [
        Candidate(region, forest, *gap_test(evidence, chance[region.clusters]))
        if np.isfinite(evidence)
        else Candidate(region, forest, evidence, 1.0)
        for region, forest, evidence in found
    ]


def ranked(found: Iterable[Candidate]) -> list[Candidate]:
    """By falling evidence, but first the deepest region that ties with the best."""
    order = sorted(found, key=lambda own: (not own.has_gaps, -own.evidence))
    chosen = max(filter(order[0].ties_with, order), key=lambda own: own.region.d_max)
    return [chosen, *(own for own in order if own is not chosen)]
