"""NWB files, folders of rasters, and tables of spike counts or spike times."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from rsaflow.discover.found import Found, candidates, quoted, written
from rsaflow.errors import InputError, listing
from rsaflow.io.tables import Table, read_table
from rsaflow.sources.spikes import trial_columns
from rsaflow.sources.spikes.readers.columns import SESSION_COLUMNS
from rsaflow.sources.spikes.readers.folders import raster_files
from rsaflow.sources.spikes.readers.rasters import open_raster

WINDOW = "window_ms: [71, 211]  # after onset; this default suits monkey IT"
TABLES = (".tsv", ".csv", ".txt", ".xlsx")
MOST_UNIT_KINDS = 12


def discover(folder: Path) -> list[Found]:
    texts = candidates(folder, *TABLES)
    return [*_nwb(folder), *_rasters(folder), *_counts(texts), *_times(texts)]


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
                    if trial_columns.label_columns([table]):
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
    label, ids = trial_columns.label_lines(tables)
    lines = [*_paths("nwb", usable), *(f"# Left out: {quoted(text)}" for text in faults.values())]
    if names != ["trials"]:
        lines += [f"# The table of trials, of {quoted(names)}.", f"intervals: {quoted(chosen)}"]
    lines += [*label, *trial_columns.onset_lines(tables, "start_time"), WINDOW]
    lines += _selection_lines([units[path] for path in usable])
    count = sum(len(units[path]) for path in usable)
    summary = f"{_counted(len(usable), 'NWB file')} with {count:,} units and {len(ids)} conditions"
    if faults:
        summary += f", and left out {listing(path.name for path in faults)}"
    yield _found("neurons", lines, ids, summary)


def _selection_lines(units: Sequence[Table]) -> Iterator[str]:
    lines = [
        f"#   {quoted(name)}: {quoted(kinds)}"
        for name in dict.fromkeys(trial_columns.shared_columns(units))
        if name != "id" and 1 < len(kinds := trial_columns.levels(units, name)) <= MOST_UNIT_KINDS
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
        label, ids = trial_columns.label_lines([table for table, _ in rasters])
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
        ids = trial_columns.levels(tables, "condition")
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
            label, ids = trial_columns.label_lines(list(trials.values()))
            lines += ["# A table of trials for each, in the same order."]
            lines += [*_paths("trials", list(trials)), *label]
        else:
            lines.append("# trials: trials.tsv  # needed: onset and condition, a table for each")
        if observed := _with_columns(paths, "unit", "start", "stop"):
            paired = "" if len(observed) == len(spikes) else "# "
            lines.append(f"{paired}observed: {quoted(list(map(written, observed)))}")
        lines += [WINDOW, *_unit_lines(next(iter(spikes.values())), "time")]
        yield _found("spike_times", lines, ids, f"{summary} of spike times")
