"""Spike times and trials on one clock, and their counts in bins around each onset."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from scipy import sparse
from tqdm import trange

from rsaflow.arrays import Bools, Floats, Ints
from rsaflow.errors import InputError, Problems, about
from rsaflow.io.results import Note, exclusion, note
from rsaflow.io.tables import Table
from rsaflow.sources.spikes.readers import columns
from rsaflow.sources.spikes.readers.clocks import TELLING_SPIKES, paused, require_one_clock
from rsaflow.sources.spikes.readers.trials import Trials, require_room
from rsaflow.sources.spikes.settings import Clock, Spikes

TICKS = {"s": 1.0, "ms": 1e3, "us": 1e6}
# Spikes that outlast the trials by more than this factor are on another scale.
LONGEST_OVERRUN = 200
# Trials this far apart, with units this slow, are milliseconds read as seconds.
SLOW_TRIALS_S, SLOW_UNITS_HZ = 50, 0.5

# Far below a sampling step. It keeps a spike that is on an edge from being rounded across it.
SLACK_S = 1e-6
MOST_CHECKED_SPIKES = 5_000_000  # that are read before any job runs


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
        if origin := spec.onsets_from or _counted_from(table, onsets * ticks(spec.onsets_in)):
            onsets += table.numbers([origin])[:, 0] / ticks(spec.onsets_in)
            notes.append(note("trials", table.path, f"'{onset}' counts from '{origin}'"))
        order = np.argsort(onsets, kind="stable")
        if (same := np.flatnonzero(np.diff(onsets[order]) == 0)).size:
            raise table.error(
                order[same[0] + 1],
                f"an earlier trial has the same '{onset}'. List each trial once, with its onset "
                "on the clock of the spikes. If it counts from another column, name that in "
                "`onsets_from`.",
            )
    with problems.noted():
        conditions = columns.condition_codes(table, spec, ids)
    with problems.noted():
        runs = columns.run_codes(table, spec)
    problems.raise_any()
    return Presentations(onsets[order], conditions[order], runs[order], notes)


def _counted_from(table: Table, onsets: Floats) -> str:
    """NWB's `start_time`, if the onsets are too early and too alike to be on its clock."""
    if not table.has("start_time") or len(table) < 3:
        return ""
    starts = np.sort(table.numbers(["start_time"], missing=True)[:, 0])
    gap, (low, high) = np.median(np.diff(starts)), np.quantile(onsets, [0.1, 0.9])
    delays = -gap < low and high < 3 * gap and high - low < (starts[-1] - starts[0]) / 4
    return "start_time" * bool(delays)


def _check_clocks(session: Session, spec: Spikes) -> None:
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


def count_spikes(session: Session, spec: Spikes, edges_ms: Floats, dry: bool) -> Trials:
    """With `dry`, the spikes of a large session are not read, and count as none."""
    _check_clocks(session, spec)
    shown, units = session.shown, len(session.unit_names)
    with about(session.where):
        require_room(units * len(shown.onsets))
    edges, extent = edges_ms / 1000, list(session.extent)
    counts = np.zeros((units, len(shown.onsets)), dtype=np.int32)
    bins: list[Ints] = [np.empty(0, np.int32)]
    unread = dry and session.spikes > MOST_CHECKED_SPIKES
    for unit in trange(0 if unread else units, desc="Counting spikes", unit="unit", delay=3):
        train = session.train(unit)
        if not spec.unsorted:
            with about(f"{session.where}, unit {session.unit_names[unit]}"):
                require_one_clock(train, shown.onsets[-1])
        train = np.sort(train)
        extent += [*train[:1], *train[-1:]]  # that of the session takes the trains to be sorted
        counts[unit], unit_bins = _binned(train, shown.onsets, edges - SLACK_S)
        bins.append(unit_bins)
    spikes = sparse.csr_array(
        (np.ones(counts.sum()), np.concatenate(bins), np.append(0, np.cumsum(counts))),
        shape=(counts.size, len(edges) - 1),
    )
    spikes.sum_duplicates()
    session = replace(session, extent=(np.nanmin(extent), np.nanmax(extent)))
    starts, ends = shown.onsets + edges[0], shown.onsets + edges[-1]
    recorded, notes = _recorded(session, starts, ends), [*session.notes, *shown.notes]
    if spec.zeros == "missing" and not unread and (seen := recorded.any(axis=0)).any():
        trains, totals = map(session.train, range(units)), (counts * recorded).sum(axis=0)
        cut = paused(trains, starts[seen], ends[seen], totals[seen], shown.conditions[seen])
        recorded[:, np.flatnonzero(seen)[cut]] = False
        reason = f"{cut.sum()} of {len(starts)} trials, in a pause with no spike from any unit"
        notes += [exclusion("trials", session.where, reason)] * bool(cut.any())
    if not recorded.any():
        raise InputError(
            f"{session.where}: no unit was observed from {edges_ms[0]:g} to {edges_ms[-1]:g} ms "
            "in any trial. Check the onsets, the observation intervals and the window."
        )
    if missing := np.sum(~recorded):
        text = f"{missing:,} of {recorded.size:,} unit-trials were not observed, and are missing"
        notes.append(note("trials", session.where, text))
    return Trials(
        session.unit_names,
        np.repeat(np.arange(units, dtype=np.int32), len(shown.onsets)),
        np.tile(shown.conditions, units),
        np.tile(shown.runs, units),
        np.tile(np.arange(len(shown.onsets), dtype=np.int32), units),
        recorded.ravel(),
        edges_ms,
        spikes,
        notes,
    )


def _binned(train: Floats, onsets: Floats, edges: Floats) -> tuple[Ints, Ints]:
    """The number of spikes in each trial, and the bin of each of them. Trials may overlap."""
    firsts, ends = (np.searchsorted(train, onsets + edge) for edge in edges[[0, -1]])
    counts = ends - firsts
    places = np.arange(counts.sum()) + np.repeat(ends - np.cumsum(counts), counts)
    delays = train[places] - np.repeat(onsets, counts)
    return counts, np.searchsorted(edges[1:-1], delays, side="right").astype(np.int32)


def _recorded(session: Session, starts: Floats, ends: Floats) -> Bools:
    """(units, trials): whether the unit was observed from each start to its end."""
    observed = session.observed
    if observed is None:
        first, last = session.extent
        margin = max(1, TELLING_SPIKES * (last - first) / session.spikes)
        during = (starts > first - margin) & (ends < last + margin)
        recorded = np.tile(during, (len(session.unit_names), 1))
    else:
        recorded = np.array([_covered(intervals, starts, ends) for intervals in observed])
    for start, stop in session.invalid:
        recorded[:, (starts < stop - SLACK_S) & (ends > start + SLACK_S)] = False
    return recorded


def _covered(intervals: Floats, starts: Floats, ends: Floats) -> Bools:
    """Intervals that touch or overlap count as one."""
    if not len(intervals):
        return np.zeros(len(starts), dtype=bool)
    opens, closes = intervals[np.argsort(intervals[:, 0])].T
    closes = np.maximum.accumulate(closes)
    gaps = opens[1:] > closes[:-1] + SLACK_S
    opens, closes = opens[np.append(True, gaps)], closes[np.append(gaps, True)]
    latest = np.searchsorted(opens, starts + SLACK_S, side="right") - 1
    return (latest >= 0) & (ends - SLACK_S <= closes[latest])
