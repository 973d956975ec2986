"""What spike times show of their recording's clock: its unit, a restart, and pauses."""

from collections.abc import Iterable

import numpy as np

from rsaflow.arrays import Bools, Floats, Ints
from rsaflow.errors import InputError

# A silence in which the population should have fired this often is no chance.
TELLING_SPIKES = 30
# Stimuli can silence a few units. A pause also lacks this many spikes that its trials would have.
MISSED_SPIKES = 10
SHORTEST_PAUSE_S, FINEST_S, MOST_STEPS = 1.0, 0.01, 10_000_000
# Files that store spikes trial by trial step back a little wherever two trials overlap.
LARGE_STEP, RISING = 0.1, 0.9


def require_one_clock(train: Floats, last_onset: float) -> None:
    """For a unit's times as they are stored. Only stretches that overlap in time are in doubt."""
    steps = np.diff(train)
    if not len(steps) or steps.min() >= 0 or np.mean(steps >= 0) < RISING:
        return
    span = np.nanmax(train) - np.nanmin(train)
    large = np.flatnonzero(steps < -LARGE_STEP * span)
    ends_early = (last_onset - np.nanmax(train)) * len(train) > TELLING_SPIKES * span
    if not len(large) or not (len(large) <= 2 or ends_early):
        return
    before, after = np.split(train, [large[0] + 1])
    if min(np.nanmax(before), np.nanmax(after)) - max(before.min(), after.min()) > span / 50:
        raise InputError(
            f"its spike times go back from {train[large[0]]:,.6g} to {train[large[0] + 1]:,.6g} s, "
            "as when a clock restarts. Put them all on the clock of the trials. If they are only "
            "out of order, as those of merged clusters are, set `unsorted: true` on this source."
        )


def paused(
    trains: Iterable[Floats], starts: Floats, ends: Floats, counts: Ints, conditions: Ints
) -> Bools:
    """The windows that a silence of all units cuts into. `counts` are their spikes in each."""
    cut = np.zeros(len(starts), bool)
    if counts.all():
        return cut
    first, last = starts[0] - SHORTEST_PAUSE_S, ends[-1] + SHORTEST_PAUSE_S
    step = max(FINEST_S, (last - first) / MOST_STEPS)
    fired, spikes = np.zeros(int((last - first) / step) + 1, bool), 0
    for train in trains:
        during = train[(train >= first) & (train < last)]
        fired[((during - first) / step).astype(np.intp)] = True
        spikes += len(during)
    if not spikes:
        return cut
    telling_s = TELLING_SPIKES * (last - first) / spikes
    edges = first + step * np.r_[-1, np.flatnonzero(fired), len(fired)]
    usual = (np.bincount(conditions, counts) / np.maximum(np.bincount(conditions), 1))[conditions]
    for at in np.flatnonzero(np.diff(edges) >= max(telling_s, SHORTEST_PAUSE_S)):
        overlaps = np.minimum(ends, edges[at + 1]) - np.maximum(starts, edges[at] + step)
        if usual[(overlaps > 0) & (counts == 0)].sum() >= MISSED_SPIKES:
            cut |= overlaps > np.minimum(telling_s, ends - starts) / 3
    return cut
