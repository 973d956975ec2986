"""Which column of the events files names the conditions, and which events are none."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rsaflow.arrays import natural_key
from rsaflow.errors import InputError
from rsaflow.io.tables import NO_LABEL, Table, read_table
from rsaflow.sources.fmri.discover import bids

KIND = "trial_type"
NUISANCE = {"catch", "target", "oddball", "response", "button", "cue", "instruction", "feedback"}
NUISANCE |= {"junk", "error", "miss", "missed", "no_response", "instructions", "filler", "dummy"}
BASELINE = {"rest", "fixation", "baseline", "null", "blank", "iti", NO_LABEL}
MEASURES = {"onset", "duration", "response_time", "rt", "sample"}
FEWEST_CONDITIONS = 4


@dataclass(frozen=True)
class Roles:
    column: str
    other_columns: list[str]
    nuisance: dict[str, list[str]]
    ignored: dict[str, list[str]]
    by_run: list[set[str]]  # the conditions of each file
    stimuli: dict[str, str]  # the `stim_file` of each condition that has just one

    @property
    def ids(self) -> list[str]:
        return sorted(set().union(*self.by_run), key=natural_key)


def event_roles(files: Sequence[str], wanted: str | None) -> Roles:
    tables = [read_table(file, ["onset", "duration"]) for file in files]
    columns_of = [Counter(map(str.lower, table.header)) for table in tables]
    values = {
        name: {value for table in tables for value in table.labels(name)}
        for name in tables[0].header
        if name and name.lower() not in MEASURES and all(n[name.lower()] == 1 for n in columns_of)
    }
    if not values:
        raise InputError(f"{files[0]}: no column of all events files could name the conditions.")
    kind = next((name for name in values if name.lower() == KIND), "")
    offered = sorted(values, key=lambda name: _likelihood(name == kind, values[name]), reverse=True)
    column = bids.choose("condition-column", offered, wanted)
    columns = list(dict.fromkeys(filter(None, [kind, column])))
    nuisance, kept = _set_aside(tables, columns, NUISANCE)
    ignored, kept = _set_aside(kept, columns, BASELINE)
    shown: dict[str, set[str]] = {}
    for table in kept:
        for name, file in zip(table.labels(column), table.optional_text("stim_file"), strict=True):
            shown.setdefault(name, set()).add(file)
    stimuli = {name: min(paths) for name, paths in shown.items() if len(paths) == 1 and min(paths)}
    others = [name for name in offered if name != column]
    by_run = [set(table.labels(column)) for table in kept]
    return Roles(column, others, nuisance, ignored, by_run, stimuli)


def _likelihood(is_kind: bool, values: set[str]) -> tuple[bool, bool, bool, int]:
    """`trial_type` if it tells enough conditions apart; else the text that tells the most."""
    names = [value for value in values if value.lower() not in NUISANCE | BASELINE]
    enough = len(names) >= FEWEST_CONDITIONS
    text = any(letter.isalpha() for name in names for letter in name)
    return is_kind and enough, text and enough, is_kind, len(names)


def _set_aside(
    tables: list[Table], columns: Sequence[str], words: set[str]
) -> tuple[dict[str, list[str]], list[Table]]:
    """Each column's values that are among the words, and the tables without those events."""
    chosen, kept = {}, tables
    for column in columns:
        values = {value for table in tables for value in table.labels(column)}
        if matches := sorted(value for value in values if value.lower() in words):
            chosen[column] = matches
            kept = [table.where(~np.isin(table.labels(column), matches)) for table in kept]
    return chosen, kept
