"""From spike times to counts in bins around each onset."""

from dataclasses import replace

import numpy as np
from scipy import sparse
from tqdm import trange

from rsaflow.arrays import Bools, Floats, Ints
from rsaflow.errors import InputError, about
from rsaflow.io.notes import Note, note
from rsaflow.sources.spikes.readers.session import Session
from rsaflow.sources.spikes.readers.trials import Trials, require_room

# Far below a sampling step. It keeps a spike that is on an edge from being rounded across it.
SLACK_S = 1e-6
# A silence in which the population should have fired this often is no chance.
TELLING_SPIKES = 30


def count_spikes(session: Session, edges_ms: Floats, *, dry: bool = False) -> Trials:
    """With `dry`, all but the spikes, which are not read."""
    shown, units = session.shown, len(session.unit_names)
    with about(session.where):
        require_room(units * len(shown.onsets))
    edges, extent = edges_ms / 1000, list(session.extent)
    counts = np.zeros((units, len(shown.onsets)), dtype=np.int32)
    bins: list[Ints] = [np.empty(0, np.int32)]
    for unit in trange(0 if dry else units, desc="Counting spikes", unit="unit", delay=3):
        train = np.sort(session.train(unit))
        extent += [*train[:1], *train[-1:]]  # that of the session takes the trains to be sorted
        counts[unit], unit_bins = _binned(train, shown.onsets, edges - SLACK_S)
        bins.append(unit_bins)
    spikes = sparse.csr_array(
        (np.ones(counts.sum()), np.concatenate(bins), np.append(0, np.cumsum(counts))),
        shape=(counts.size, len(edges) - 1),
    )
    spikes.sum_duplicates()
    session = replace(session, extent=(np.nanmin(extent), np.nanmax(extent)))
    recorded = _recorded(session, shown.onsets + edges[0], shown.onsets + edges[-1])
    if not recorded.any():
        raise InputError(
            f"{session.where}: no unit was observed from {edges_ms[0]:g} to {edges_ms[-1]:g} ms "
            "in any trial. Check the onsets, the observation intervals and the window."
        )
    notes = [*session.notes, *shown.notes]
    if missing := np.sum(~recorded):
        text = f"{missing:,} of {recorded.size:,} unit-trials were not observed, and are missing"
        notes.append(note("trials", session.where, text))
    notes += _silences(session.where, counts, recorded)
    return Trials(
        session.unit_names,
        np.repeat(np.arange(units, dtype=np.int32), len(shown.onsets)),
        np.tile(shown.conditions, units),
        np.tile(shown.runs, units),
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


def _silences(where: str, counts: Ints, recorded: Bools) -> list[Note]:
    """Trials that look like a pause in the recording which the file does not declare."""
    means = (counts * recorded).sum(axis=1) / np.maximum(recorded.sum(axis=1), 1)
    silent = np.sum((means @ recorded >= TELLING_SPIKES) & ~(counts * recorded).any(axis=0))
    text = (
        f"no unit fired in {silent} of {counts.shape[1]} trials, which count as 0 Hz. "
        "If the recording was paused, give observation intervals"
    )
    return [note("trials", where, text)] if silent else []
