"""A run's events."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from rsaflow.arrays import Bools, Floats
from rsaflow.errors import InputError
from rsaflow.io.files import FilePath
from rsaflow.io.tables import Table, read_table

Chosen = Mapping[str, Sequence[str]]  # column → the values that choose an event
LATEST_RESPONSE_S = 60
SHORTEST_MS = 16  # one frame of a screen


@dataclass(frozen=True)
class Events:
    onsets: Floats  # seconds from the start of the first volume
    durations: Floats
    names: list[str]

    def where(self, keep: Bools) -> Events:
        names = [name for name, kept in zip(self.names, keep, strict=True) if kept]
        return Events(self.onsets[keep], self.durations[keep], names)


def read_events(
    path: FilePath,
    run_seconds: float,
    column: str,
    known: Collection[str] | None,
    nuisance: Chosen | None = None,
    ignored: Chosen | None = None,
    durations_in: str | None = None,
) -> tuple[Events, Events]:
    """The conditions' events, which must be `known` unless that is None, and the nuisance ones."""
    table = read_table(path, ["onset", "duration", column])
    # A catch trial is modelled even if its empty picture cell is among the ignored.
    roles = zip(_kinds(table, nuisance or {}), _kinds(table, ignored or {}), strict=True)
    table = table.where(np.array([bool(modelled) or not left for modelled, left in roles]))
    if not len(table):
        raise InputError(f"{path}: every event is ignored. Drop the run from the runs table.")
    kinds = _kinds(table, nuisance or {})
    analysed = np.array([not kind for kind in kinds])
    names = [kind or name for kind, name in zip(kinds, table.labels(column), strict=True)]
    if known is not None:
        advice = "If it is no condition, list it under `nuisance_events` or `ignored_events`."
        trials = table.where(analysed)
        trials.require_known(trials.labels(column), known, advice)
    table.where(analysed).numbers(["onset", "duration"])  # only other events may lack them
    onsets, durations = table.numbers(["onset", "duration"], missing=True).T
    durations = np.nan_to_num(durations) / (1000 if durations_in == "ms" else 1)
    table.refuse(np.flatnonzero(durations < 0), lambda _: "the duration is negative.")
    # A response may come after the last volume, where it has no effect.
    after = ~analysed & (onsets > run_seconds) & (onsets < run_seconds + LATEST_RESPONSE_S)
    # One line is enough: the wrong unit would fill a page.
    for row in np.flatnonzero(~after & (np.abs(onsets) > run_seconds))[:1]:
        raise table.error(
            row,
            f"the onset {onsets[row]:g} is beyond the run's {run_seconds:g} s. Events "
            "must be in seconds, not milliseconds; if they are, check the repetition time.",
        )
    for row in np.flatnonzero(durations > run_seconds)[:1]:
        raise table.error(
            row,
            f"the duration {durations[row]:g} is beyond the run's {run_seconds:g} s. If durations "
            "are in milliseconds, set `fmri.durations_in: ms`; if not, check the repetition time.",
        )
    events, timed = Events(onsets, durations, names), ~after & ~np.isnan(onsets)
    both = events.where(analysed), events.where(~analysed & timed)
    for some in both if durations_in is None else ():
        _require_seconds(path, some)
    return both


def _require_seconds(path: FilePath, events: Events) -> None:
    """Long events that each outlast the next two are short ones in milliseconds."""
    starts, ends = np.unique(events.onsets), events.onsets + events.durations
    later = np.searchsorted(starts, ends - 1e-6) - np.searchsorted(starts, events.onsets, "right")
    overlong = (events.durations >= SHORTEST_MS) & (later >= 2)
    if 2 * overlong.sum() > len(overlong):
        raise InputError(
            f"{path}: with durations of {np.median(events.durations):g} s, an event outlasts the "
            f"next {np.median(later):.0f}. If they are milliseconds, set `fmri.durations_in: ms`; "
            "if the events do overlap, `fmri.durations_in: s`."
        )


def _kinds(table: Table, chosen: Chosen) -> list[str]:
    """For each event, the first value that chooses it, or ''."""
    kinds = [""] * len(table)
    for column, values in chosen.items():
        for row, name in enumerate(table.labels(column)):
            if not kinds[row] and name in values:
                kinds[row] = name
    return kinds
