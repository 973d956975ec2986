"""Tables of counts by unit and trial, or of spike times with their trials and any intervals."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy import sparse

from rsaflow.arrays import Floats, codes
from rsaflow.errors import InputError, Problems, listing
from rsaflow.io.files import FilePath
from rsaflow.io.tables import Table, read_table
from rsaflow.sources.spikes.readers import columns
from rsaflow.sources.spikes.readers.session import Presentations, Session, presentations, ticks
from rsaflow.sources.spikes.readers.trials import Trials
from rsaflow.sources.spikes.settings import Spikes

Key = tuple[str, ...]


def read_counts(path: FilePath, spec: Spikes, ids: Sequence[str], prefix: str = "") -> Trials:
    table = read_table(path, [*spec.label, "count"])
    table = columns.wanted_trials(table.where(columns.selected(table, spec.select_units)), spec)
    read = ["count", "trial", "repeat", spec.run_column or "run", *spec.label, *spec.select_trials]
    problems = Problems()
    with problems.noted():
        keys = columns.row_keys(table, columns.unit_columns(table, spec, read))
    with problems.noted():
        conditions = columns.condition_codes(table, spec, ids)
    with problems.noted():
        runs = columns.run_codes(table, spec)
    with problems.noted():
        counts = table.numbers(["count"], missing=True)[:, 0]
        message = "a count is negative. Write n/a for a missing trial."
        table.refuse(np.flatnonzero(counts < 0), lambda _: message)
    problems.raise_any()
    return Trials(
        [prefix + "/".join(key) for key in dict.fromkeys(keys)],
        units := codes(keys),
        conditions,
        runs,
        columns.time_order(table, units, conditions),
        ~np.isnan(counts),
        np.array(spec.window_ms, dtype=float),
        sparse.csr_array(np.nan_to_num(counts)[:, None]),
    )


def read_sessions(
    paths: Sequence[str], spec: Spikes, ids: Sequence[str], prefix: str = ""
) -> Iterator[Session]:
    """`paths` are those of the spikes, the trials and any intervals.

    Columns for subject, animal or session split the tables into sessions, each with its own clock.
    """
    scale, problems = ticks(spec.spike_times_in), Problems()
    with problems.noted():
        spikes = read_table(paths[0], ["time"])
    if not problems:
        spikes = spikes.where(columns.selected(spikes, spec.select_units))
        with problems.noted():
            naming = columns.unit_columns(spikes, spec, ["time"])
            splitting = _session_columns(spikes)
            keys = columns.row_keys(spikes, [*splitting, *naming])
            trains = _grouped(keys, spikes.numbers(["time"])[:, 0] / scale)
    with problems.noted():
        trials = read_table(paths[1], [spec.onset_column or "onset"])
        shown = _presentations(trials, spec, ids)
    problems.raise_any()
    shown = _matched(shown, trials, spikes, splitting)
    observed = _observed(paths[2], [*splitting, *naming], trains, scale) if paths[2:] else None
    idle = set(shown) - {key[: len(splitting)] for key in trains}
    if idle and not spec.select_units:
        raise InputError(
            f"{paths[0]}: there is no spike of {listing(map('/'.join, sorted(idle)))}, which is "
            f"in {paths[1]}. Name sessions alike in both, or leave it out with `select_trials`."
        )
    for session in dict.fromkeys(key[: len(splitting)] for key in trains):
        if session not in shown:
            raise InputError(
                f"{paths[1]}: there is no trial of '{'/'.join(session)}', which is in {paths[0]}. "
                "Name sessions alike in both, or leave it out with `select_units`."
            )
        units = [key for key in trains if key[: len(session)] == session]
        unit_trains = [trains[key] for key in units]
        yield Session(
            " ".join([f"{paths[0]} with {paths[1]}", *(f"({name})" for name in session)]),
            shown[session],
            [prefix + "/".join(_unit_name(key, splitting, naming)) for key in units],
            unit_trains.__getitem__,
            sum(map(len, unit_trains)),
            (float(min(map(np.min, unit_trains))), float(max(map(np.max, unit_trains)))),
            None if observed is None else [observed[key] for key in units],
        )


def _unit_name(key: Key, splitting: Sequence[str], naming: Sequence[str]) -> list[str]:
    return list(dict(zip(map(str.casefold, [*splitting, *naming]), key, strict=True)).values())


def _grouped(keys: Sequence[Key], values: Floats) -> dict[Key, Floats]:
    numbers = codes(keys)
    groups = np.split(
        values[np.argsort(numbers, kind="stable")], np.cumsum(np.bincount(numbers))[:-1]
    )
    return dict(zip(dict.fromkeys(keys), groups, strict=True))


def _presentations(trials: Table, spec: Spikes, ids: Sequence[str]) -> dict[Key, Presentations]:
    trials = columns.wanted_trials(trials, spec)
    numbers = codes(keys := columns.row_keys(trials, _session_columns(trials)))
    return {
        key: presentations(trials.where(numbers == number), spec, ids, spec.onset_column or "onset")
        for number, key in enumerate(dict.fromkeys(keys))
    }


def _session_columns(table: Table) -> list[str]:
    return list(filter(table.has, columns.SESSION_COLUMNS))


def _matched(
    shown: dict[Key, Presentations], trials: Table, spikes: Table, splitting: Sequence[str]
) -> dict[Key, Presentations]:
    """The trials by the spikes' keys. A column that only one table has must not vary."""
    for table, counterpart in ((trials, spikes), (spikes, trials)):
        for name in _session_columns(table):
            if not counterpart.has(name) and len(set(table.text(name))) > 1:
                raise InputError(
                    f"{counterpart.path}: there is no column '{name}', as {table.path} has. Add "
                    "it, so that each unit is matched with its own trials."
                )
    fixed = {name: spikes.text(name)[0] for name in splitting if not trials.has(name)}
    named = [fixed | dict(zip(_session_columns(trials), key, strict=True)) for key in shown]
    keys = [tuple(values[name] for name in splitting) for values in named]
    return dict(zip(keys, shown.values(), strict=True))


def _observed(
    path: str, naming: Sequence[str], trains: dict[Key, Floats], scale: float
) -> dict[Key, Floats]:
    table = read_table(path, ["start", "stop"])
    intervals = table.numbers(["start", "stop"]) / scale
    table.refuse(np.flatnonzero(np.diff(intervals) < 0), lambda _: "'stop' is before 'start'.")
    observed = _grouped(columns.row_keys(table, naming), intervals)
    if lacking := [key[-1] for key in trains if key not in observed]:
        raise InputError(f"{path}: there is no row for unit {listing(lacking)}. Add one for each.")
    return observed
