"""Patterns as they were read, and what among them is no measurement: gaps, zeros and copies."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from rsaflow.arrays import Bools, Floats, codes
from rsaflow.errors import InputError, refuse
from rsaflow.io.results import Note, exclusion
from rsaflow.stacks.sameness import is_telling

MOST_ZEROS, FEWEST_CHANNELS = 0.01, 8  # among estimates that are never 0 but by rounding
STRETCH = 3  # zeros in a row that stand for a run, where the runs are not known
SAMPLED_CHANNELS, SAME = 500, 1e-7


@dataclass(frozen=True)
class PatternRows:
    """Patterns, of which several may belong to one condition."""

    values: Floats  # (rows, channels)
    conditions: list[str]
    runs: list[str] | None
    channels: Sequence[str] | None  # None for voxels, which are too many to name
    names: Sequence[str] = ()  # what messages call each row
    notes: Sequence[Note] = ()
    outside: float = 0  # the share of a mask that its images do not reach

    def where(self, keep: Bools, notes: Sequence[Note] = ()) -> PatternRows:
        rows = np.flatnonzero(keep).tolist()
        return PatternRows(
            self.values if keep.all() else self.values[keep],
            [self.conditions[row] for row in rows],
            self.runs and [self.runs[row] for row in rows],
            self.channels,
            [self.names[row] for row in rows],
            [*self.notes, *notes],
        )


def without_gaps(rows: PatternRows, zeros: str | None) -> PatternRows:
    """Less the patterns that were not estimated. Such channels become NaN, in place."""
    absent = np.isnan(rows.values)
    blank, empty = absent | (rows.values == 0), np.all(absent, axis=1)
    unestimated = np.all(blank, axis=1)
    runs = rows.runs and list(compress(rows.runs, ~unestimated))
    outside = _zero_in_a_run(blank[~unestimated], runs)
    if zeros == "missing" or (zeros is None and _never_zero(rows, blank, unestimated, outside)):
        rows.values[:, outside] = np.nan
    else:
        unestimated = empty
    if unestimated.all():
        raise InputError("every value is missing or 0.")
    notes = [
        exclusion(
            "pattern",
            f"{rows.conditions[row]}, {rows.names[row]}",
            "every value is missing" if empty[row] else "every value is 0, as if not estimated",
        )
        for row in np.flatnonzero(unestimated).tolist()
    ]
    return rows.where(~unestimated, notes)


def _zero_in_a_run(blank: Bools, runs: Sequence[str] | None) -> Bools:
    """Channels, as of voxels outside one run's own mask."""
    outside = np.all(blank, axis=0)
    numbers = codes(runs or ())
    for run in np.flatnonzero(np.bincount(numbers) > 1):
        outside |= blank[numbers == run].all(axis=0)
    if not runs and len(blank) >= STRETCH:
        ends = len(blank) - STRETCH + 1
        outside |= np.logical_and.reduce([blank[at : ends + at] for at in range(STRETCH)]).any(0)
    return outside


def _never_zero(rows: PatternRows, blank: Bools, unestimated: Bools, outside: Bools) -> bool:
    """Counts, rates and rectified activations are often 0, and betas are not."""
    others = blank[~unestimated][:, ~outside]
    if others.shape[1] < FEWEST_CHANNELS or not others.size:
        return rows.channels is None
    some = np.flatnonzero(~unestimated)[:100], np.flatnonzero(~outside)[:SAMPLED_CHANNELS]
    sample = rows.values[np.ix_(*some)]
    estimates = rows.channels is None or not np.array_equal(sample, sample.round(), equal_nan=True)
    signed = rows.channels is None or bool((sample < 0).any())
    return estimates and bool(others.mean() <= MOST_ZEROS * (10 if signed else 1))


def require_no_copies(rows: PatternRows) -> None:
    refuse(
        list(_copies(rows)),
        lambda both: (
            f"{rows.names[both[1]]} is a copy of {rows.names[both[0]]}, and would count as a "
            f"second measurement of '{rows.conditions[both[0]]}'. Keep one. If repeats can be "
            "identical, set `allow_copies: true` on this source."
        ),
    )


def _copies(rows: PatternRows) -> Iterator[tuple[int, int]]:
    numbers = codes(rows.conditions)
    complete = np.flatnonzero(np.isfinite(rows.values.sum(axis=0)))
    if numbers.max() + 1 == len(numbers) or not len(complete):
        return
    sample = rows.values[:, complete[:: len(complete) // SAMPLED_CHANNELS + 1]].astype(float)
    centred = (sample - sample.mean(axis=0)) / (np.abs(sample).max() or 1)
    close = SAME * np.vdot(centred, centred) / len(centred)
    for own in np.split(np.argsort(numbers, kind="stable"), np.cumsum(np.bincount(numbers))[:-1]):
        products = centred[own] @ centred[own].T
        same = np.tril(np.add.outer(*[np.diag(products)] * 2) - 2 * products <= close, -1)
        for later in np.flatnonzero(same.any(axis=1)):
            if is_telling(sample[own[later]]):
                yield own[same[later].argmax()], own[later]
