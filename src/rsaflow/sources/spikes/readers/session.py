"""Spike times and trials on one clock."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from rsaflow.arrays import Floats, Ints
from rsaflow.errors import InputError, Problems
from rsaflow.io.notes import Note, exclusion
from rsaflow.io.tables import Table
from rsaflow.sources.spikes.readers import columns
from rsaflow.sources.spikes.settings import Clock, Spikes

TICKS = {"s": 1.0, "ms": 1e3, "us": 1e6}
# Spikes that outlast the trials by more than this factor are on another scale.
LONGEST_OVERRUN = 200
# Trials this far apart, with units this slow, are milliseconds read as seconds.
SLOW_TRIALS_S, SLOW_UNITS_HZ = 50, 0.5


def ticks(clock: Clock | None) -> float:
    """How many of a file's time units make a second."""
    return TICKS[clock] if isinstance(clock, str) else clock or 1.0


@dataclass(frozen=True)
class Presentations:
    onsets: Floats  # seconds, rising
    conditions: Ints
    runs: Ints
    notes: list[Note]


@dataclass(frozen=True)
class Session:
    """All times are in seconds."""

    where: str  # its files, for messages
    shown: Presentations
    unit_names: list[str]
    train: Callable[[int], Floats]  # a unit's spike times, read when asked for
    spikes: int  # of these units
    extent: tuple[float, float]  # the first and the last spike of any unit
    observed: list[Floats] | None  # each unit's (intervals, 2)
    invalid: Floats = field(default_factory=lambda: np.empty((0, 2)))
    notes: Sequence[Note] = ()


def presentations(table: Table, spec: Spikes, ids: Sequence[str], onset: str) -> Presentations:
    table, notes = columns.wanted_trials(table, spec), []
    problems = Problems()
    with problems.noted():
        onsets = table.numbers([onset], missing=True)[:, 0] / ticks(spec.onsets_in)
        if not (timed := ~np.isnan(onsets)).any():
            raise InputError(f"{table.path}: '{onset}' is missing in every trial.")
        if not timed.all():
            reason = f"{np.sum(~timed)} of {len(table)} trials, which have no '{onset}'"
            notes.append(exclusion("trials", table.path, reason))
        table, onsets = table.where(timed), onsets[timed]
        order = np.argsort(onsets, kind="stable")
        if (same := np.flatnonzero(np.diff(onsets[order]) == 0)).size:
            raise table.error(
                order[same[0] + 1],
                f"an earlier trial has the same '{onset}'. List each trial once, with its onset "
                "on the clock of the spikes, not from the trial's start.",
            )
    with problems.noted():
        conditions = columns.condition_codes(table, spec, ids)
    with problems.noted():
        runs = columns.run_codes(table, spec)
    problems.raise_any()
    return Presentations(onsets[order], conditions[order], runs[order], notes)


def check_clocks(session: Session, spec: Spikes) -> None:
    """Refuse spikes and trials that cannot be on the same clock, or not in seconds."""
    onsets, (first, last) = session.shown.onsets, session.extent
    # Spans, so that a clock which does not start at 0 hides nothing.
    spikes, trials = last - first, onsets[-1] - onsets[0]
    inside = np.mean((onsets >= first - 1) & (onsets <= last + 1))
    spans = (
        f"{session.where}: read as seconds, the spikes run from {first:,.6g} to {last:,.6g} "
        f"and the trials from {onsets[0]:,.6g} to {onsets[-1]:,.6g}."
    )
    if spec.spike_times_in is None and spikes > LONGEST_OVERRUN * max(trials, 1):
        unit = _likely_unit("spike_times_in", spikes / max(trials, 1))
        raise InputError(f"{spans} Are the spike times {unit}, or to s if they are right.")
    if spec.onsets_in is None and trials > LONGEST_OVERRUN * max(spikes, 1):
        unit = _likely_unit("onsets_in", trials / max(spikes, 1))
        raise InputError(f"{spans} Are the onsets {unit}, or to s if they are right.")
    if inside < 0.5 and session.observed is None:
        raise InputError(
            f"{spans} Most trials are outside the recording. Put both on one clock, and check "
            "`spike_times_in` and `onsets_in`. If it did end early, give observation intervals."
        )
    if (spec.spike_times_in, spec.onsets_in) == (None, None) and len(onsets) > 1:
        gap = np.median(np.diff(onsets))
        slow = session.spikes < SLOW_UNITS_HZ * spikes * len(session.unit_names)
        if gap >= SLOW_TRIALS_S and slow:
            raise InputError(
                f"{spans} The trials would be {gap:,.6g} s apart. Are both in milliseconds? Set "
                "`spike_times_in` and `onsets_in` to ms, us or a sampling rate, or to s if they "
                "are right."
            )


def _likely_unit(key: str, ratio: float) -> str:
    if ratio < 10_000:
        return f"in milliseconds? Then set `{key}` to ms"
    if ratio < 300_000:
        return f"in samples? Then set `{key}` to the sampling rate in Hz"
    return f"in microseconds? Then set `{key}` to us"
