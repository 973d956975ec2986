"""What `init` finds of spikes, and which columns name their trials' conditions and onsets."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from rsaflow.arrays import natural_key
from rsaflow.discover.found import Choices, Found, candidates, quoted, written
from rsaflow.errors import InputError, listing
from rsaflow.io.tables import NO_LABEL, Table, read_table
from rsaflow.sources.spikes.readers.columns import SESSION_COLUMNS
from rsaflow.sources.spikes.readers.source import open_raster
from rsaflow.sources.spikes.readers.trials import raster_files

WINDOW = "window_ms: [71, 211]  # after onset; this default suits monkey IT"
TABLES = (".tsv", ".csv", ".txt", ".xlsx")
MOST_UNIT_KINDS = 12

FEWEST_CONDITIONS = 4
# As in stim_on and stimOn_times, but not in stimulus_position.
_ONSET = re.compile(r"onset|([_ ]|stim|(?-i:(?=[OS])))(on|start)([_ ]?times?)?$", re.IGNORECASE)
_TIME = re.compile(rf"time|offset|latency|duration|{_ONSET.pattern}", re.IGNORECASE)
_NUMBER = re.compile(rf"-?[\d.,]+(e[-+]?\d+)?|{NO_LABEL}", re.IGNORECASE)
_STIMULUS = re.compile(r"cond|stim|image|picture|object|label|orientation|frame", re.IGNORECASE)
_BOOKKEEPING = re.compile(
    r"^(id|rt|trial(_?(id|n\w*|index))?)$|run|block|repe|session|subject|animal|correct|choice"
    r"|response|reward|outcome",
    re.IGNORECASE,
)


def discover(folders: Sequence[Path], _: Choices) -> Iterator[Found]:
    for folder in folders:
        texts = candidates(folder, *TABLES)
        yield from (*_nwb(folder), *_rasters(folder), *_counts(texts), *_times(texts))


def _found(key: str, lines: Sequence[str], ids: list[str], summary: str) -> Found:
    return Found("spikes", [f"{key}:", *(f"  {line}" for line in lines)], ids, summary)


def _paths(key: str, paths: Sequence[Path]) -> list[str]:
    if len(paths) == 1:
        return [f"{key}: {quoted(written(paths[0]))}"]
    pooled = "" if key == "trials" else "  # their units are pooled"
    return [f"{key}:{pooled}", *(f"  - {quoted(written(path))}" for path in paths)]


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _nwb(folder: Path) -> Iterator[Found]:
    if not (paths := candidates(folder, ".nwb")):
        return
    from rsaflow.sources.spikes.readers import nwb  # slow to import

    trials: dict[Path, dict[str, Table]] = {}
    units: dict[Path, Table] = {}
    faults: dict[Path, str] = {}
    for path in paths:
        try:
            with nwb.open_nwb(path) as content:
                units[path] = nwb.unit_table(content, path)
                labelled = {}
                for name in nwb.interval_names(content):
                    table = nwb.trial_table(content, path, name)
                    if label_columns([table]):
                        labelled[name] = table
                trials[path] = labelled or {"trials": nwb.trial_table(content, path, "trials")}
        except InputError as error:
            faults[path] = str(error)
    names = list(dict.fromkeys(name for by_name in trials.values() for name in by_name))
    if not names:
        lines = [*_paths("nwb", paths), *(f"# {quoted(text)}" for text in faults.values())]
        yield _found("neurons", lines, [], f"NWB that cannot be used: {faults[paths[0]][:-1]}")
        return
    rows = {name: sum(len(by_name.get(name, ())) for by_name in trials.values()) for name in names}
    chosen = "trials" if "trials" in names else max(names, key=rows.__getitem__)
    faults |= {
        path: f"{path}: no '{chosen}' table." for path in trials if chosen not in trials[path]
    }
    usable = [path for path in paths if path not in faults]
    tables = [trials[path][chosen] for path in usable]
    label, ids = label_lines(tables)
    lines = [*_paths("nwb", usable), *(f"# Left out: {quoted(text)}" for text in faults.values())]
    if names != ["trials"]:
        lines += [f"# The table of trials, of {quoted(names)}.", f"intervals: {quoted(chosen)}"]
    lines += [*label, *onset_lines(tables, "start_time"), WINDOW]
    lines += _selection_lines([units[path] for path in usable])
    count = sum(len(units[path]) for path in usable)
    summary = f"{_counted(len(usable), 'NWB file')} with {count:,} units and {len(ids)} conditions"
    if faults:
        summary += f", and left out {listing(path.name for path in faults)}"
    yield _found("neurons", lines, ids, summary)


def _selection_lines(units: Sequence[Table]) -> Iterator[str]:
    lines = [
        f"#   {quoted(name)}: {quoted(kinds)}"
        for name in dict.fromkeys(shared_columns(units))
        if name != "id" and 1 < len(kinds := levels(units, name)) <= MOST_UNIT_KINDS
    ]
    if lines:
        yield "# All units are used. To keep only some, list the values wanted:"
        yield "# select_units:"
        yield from lines


def _rasters(folder: Path) -> Iterator[Found]:
    by_folder = {}
    for parent in dict.fromkeys(path.parent for path in candidates(folder, ".mat")):
        with suppress(InputError):
            by_folder[parent] = [open_raster(file)[1:] for file in raster_files(parent)]
    if rasters := [raster for files in by_folder.values() for raster in files]:
        label, ids = label_lines([table for table, _ in rasters])
        lines = [*_paths("rasters", list(by_folder)), *label]
        lines += [WINDOW, "bin_ms: 1  # a raster's bins"]
        if any(onset is None for _, onset in rasters):
            lines.append("# onset_ms: 500  # needed: from a raster's start to the stimulus")
        summary = f"rasters of {_counted(len(rasters), 'unit')} with {len(ids)} conditions"
        yield _found("rasters", lines, ids, summary)


def _with_columns(paths: Sequence[Path], *required: str) -> dict[Path, Table]:
    tables = {}
    for path in paths:
        with suppress(InputError):
            tables[path] = read_table(path, required)
    return tables


def _unit_lines(table: Table, *read: str) -> Iterator[str]:
    known = (*SESSION_COLUMNS, "unit", *read)
    if unread := [name for name in table.header if name and name.casefold() not in known]:
        naming = [*filter(table.has, SESSION_COLUMNS), "unit"]
        yield f"# Needed: the columns that together name a unit. Add any of {quoted(unread)} that"
        yield "# tells two units of one name apart."
        yield f"# unit_columns: {quoted(naming)}"


def _counts(paths: Sequence[Path]) -> Iterator[Found]:
    if by_path := _with_columns(paths, "unit", "condition", "count"):
        tables = list(by_path.values())
        ids = levels(tables, "condition")
        lines = [*_paths("file", list(by_path)), "window_ms: [71, 211]  # set to what was counted"]
        lines += _unit_lines(tables[0], "condition", "count", "trial", "run", "repeat")
        summary = f"{_counted(len(by_path), 'table')} of spike counts with {len(ids)} conditions"
        yield _found("counts", lines, ids, summary)


def _times(paths: Sequence[Path]) -> Iterator[Found]:
    if spikes := _with_columns(paths, "unit", "time"):
        trials = _with_columns(paths, "onset")
        lines, summary = _paths("spike_times", list(spikes)), _counted(len(spikes), "table")
        ids: list[str] = []
        if len(trials) == len(spikes):
            label, ids = label_lines(list(trials.values()))
            lines += ["# A table of trials for each, in the same order."]
            lines += [*_paths("trials", list(trials)), *label]
        else:
            lines.append("# trials: trials.tsv  # needed: onset and condition, a table for each")
        if observed := _with_columns(paths, "unit", "start", "stop"):
            paired = "" if len(observed) == len(spikes) else "# "
            lines.append(f"{paired}observed: {quoted(list(map(written, observed)))}")
        lines += [WINDOW, *_unit_lines(next(iter(spikes.values())), "time")]
        yield _found("spike_times", lines, ids, f"{summary} of spike times")


def shared_columns(tables: Sequence[Table]) -> list[str]:
    return [name for name in tables[0].header if name and all(table.has(name) for table in tables)]


def levels(tables: Sequence[Table], column: str) -> list[str]:
    return sorted({value for table in tables for value in table.labels(column)}, key=natural_key)


def _time_columns(tables: Sequence[Table]) -> list[str]:
    named = filter(_TIME.search, shared_columns(tables))
    return [name for name in named if all(map(_NUMBER.fullmatch, levels(tables, name)))]


def label_columns(tables: Sequence[Table]) -> list[str]:
    """The columns that could name the condition, the likeliest first."""
    values = {name: levels(tables, name) for name in shared_columns(tables)}
    rows = sum(map(len, tables))

    def likelihood(name: str) -> tuple[bool, bool, bool, bool, bool, int]:
        count = len(values[name])
        words = any(value[0].isalpha() for value in values[name] if value != NO_LABEL)
        return (
            name.casefold() == "condition",
            not _BOOKKEEPING.search(name),
            count >= FEWEST_CONDITIONS,
            words or bool(_STIMULUS.search(name)),
            2 * count <= rows,
            count,
        )

    not_labels = ("id", *_time_columns(tables))
    usable = [name for name in values if len(values[name]) > 1 and name not in not_labels]
    return sorted(usable, key=likelihood, reverse=True)


def label_lines(tables: Sequence[Table]) -> tuple[list[str], list[str]]:
    """The study file's lines on the condition, and the ids."""
    if not (offered := label_columns(tables)):
        return ["# No column tells conditions apart. Add one, and name it in `label`."], []
    label, *others = offered
    ids = levels(tables, label)
    lines = [f"# The column that names the condition: {len(ids)} values."]
    if others:
        counted = (f"{quoted(name)} ({len(levels(tables, name))})" for name in others[:12])
        lines.append(f"# A guess. Others: {', '.join(counted)}.")
    lines.append(f"label: {quoted(label)}")
    if NO_LABEL in ids:
        lines.append(f"ignore: {quoted([NO_LABEL])}  # trials that have no value there")
    return lines, [name for name in ids if name != NO_LABEL]


def onset_lines(tables: Sequence[Table], default: str) -> Iterator[str]:
    times = _time_columns(tables)
    named = [name for name in times if _ONSET.search(name)]
    shown = [name for name in named if _STIMULUS.search(name) or name.casefold() == "onset"]
    onset = next(iter(shown), default)
    others = [name for name in times if name not in (onset, "stop_time")]
    hint = f" A guess. Others: {listing(others)}." if others else ""
    yield f"# The column of stimulus onsets, from which `window_ms` counts.{hint}"
    yield f"onset_column: {quoted(onset)}"
