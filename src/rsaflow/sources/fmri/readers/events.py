"""A run's events."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from rsaflow.arrays import Bools, Floats
from rsaflow.errors import InputError
from rsaflow.io.files import FilePath
from rsaflow.io.tables import Table, read_table

Chosen = Mapping[str, Sequence[str]]  # column → the values that choose an event


@dataclass(frozen=True)
class Events:
    onsets: Floats  # seconds from the start of the first volume
    durations: Floats
    names: list[str]

    def where(self, keep: Bools) -> "Events":
        names = [name for name, kept in zip(self.names, keep, strict=True) if kept]
        return Events(self.onsets[keep], self.durations[keep], names)


def read_events(
    path: FilePath,
    run_seconds: float,
    column: str,
    known: Collection[str] | None,
    nuisance: Chosen | None = None,
    ignored: Chosen | None = None,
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
    onsets, durations = table.numbers(["onset", "duration"]).T
    table.refuse(np.flatnonzero(durations < 0), lambda _: "the duration is negative.")
    for name, values in (("onset", onsets), ("duration", durations)):
        # One line is enough: the wrong unit would fill a page.
        if (late := np.flatnonzero(np.abs(values) > run_seconds)).size:
            raise table.error(
                late[0],
                f"the {name} {values[late[0]]:g} is beyond the run's {run_seconds:g} s. Events "
                "must be in seconds, not milliseconds; if they are, check the repetition time.",
            )
    events = Events(onsets, durations, names)
    return events.where(analysed), events.where(~analysed)


def _kinds(table: Table, chosen: Chosen) -> list[str]:
    """For each event, the first value that chooses it, or ''."""
    kinds = [""] * len(table)
    for column, values in chosen.items():
        for row, name in enumerate(table.labels(column)):
            if not kinds[row] and name in values:
                kinds[row] = name
    return kinds
