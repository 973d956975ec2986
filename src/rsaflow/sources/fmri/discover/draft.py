"""The `fmri` section and the runs table, from BIDS folders."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from rsaflow.arrays import natural_key
from rsaflow.discover.found import Choices, Found, candidates, quoted, written
from rsaflow.errors import InputError, listing
from rsaflow.io.paths import Member, entities
from rsaflow.io.tables import NO_LABEL, Table, read_table
from rsaflow.sources.fmri.discover import bids
from rsaflow.sources.fmri.discover.bids import File
from rsaflow.sources.fmri.rois import split_runs

Rows = list[dict[str, str]]
MOST_ROIS = 12
OPTIONS = """\
# response: spm               # boynton (default), spm or glover
# drift: cosine               # fourier (default) or cosine
# noise_model: ar1            # ols (default) or ar1
# max_displacement_mm: 0.9    # leave out volumes that moved more"""

KIND = "trial_type"
NUISANCE = {"catch", "target", "oddball", "response", "button", "cue", "instruction", "feedback"}
BASELINE = {"rest", "fixation", "baseline", "null", "blank", "iti", NO_LABEL}
MEASURES = {"onset", "duration", "response_time", "rt", "sample"}
FEWEST_CONDITIONS = 4


@dataclass(frozen=True)
class Roles:
    """Which column of the events files names the conditions, and which events are none."""

    column: str
    other_columns: list[str]
    nuisance: dict[str, list[str]]
    ignored: dict[str, list[str]]
    by_run: list[set[str]]  # the conditions of each file
    stimuli: dict[str, str]  # the `stim_file` of each condition that has just one

    @property
    def ids(self) -> list[str]:
        return sorted(set().union(*self.by_run), key=natural_key)


def discover(folders: Sequence[Path], choices: Choices) -> list[Found]:
    files = bids.index(folders)
    runs, preprocessed = bids.bold_runs(files)
    if not runs:
        return []
    tasks = bids.tasks(runs, files)
    task = bids.choose("task", tasks, choices.task)
    spaces = bids.spaces(run for run in runs if run.entities.get("task", "") == task)
    space = bids.choose("space", spaces, choices.space)

    def of_task(name: str) -> list[File]:
        chosen = (r for r in runs if (r.entities.get("task", ""), r.space) == (name, space))
        return sorted(chosen, key=lambda run: natural_key(run.path.name))

    rows = _rows(of_task(task), files, preprocessed)
    roles = event_roles([row["events"] for row in rows], choices.condition_column)
    tables = {"runs.tsv": rows}
    lines = [
        *_others("task", task, tasks),
        *_others("space", space, spaces if preprocessed else []),
        "runs: runs.tsv",
    ]
    for name in (name for name in tasks if name != task and bids.is_localizer(name)):
        with suppress(InputError):  # one without events is of no use
            if "localizer.tsv" not in tables and of_task(name):
                tables["localizer.tsv"] = _rows(of_task(name), files, preprocessed)
                lines.append("# localizer: localizer.tsv    # for an ROI's `contrast: [a, b]`")
    if not preprocessed:
        lines.append("realign: true                 # remove if these runs are realigned already")
    lines += [*_event_lines(roles), *OPTIONS.splitlines()]
    if "motion" in rows[0]:
        lines.append('# confounds: ["trans_?", "rot_?", csf]    # default: the six of motion')
    lines += _roi_lines(folders, files, of_task(task), rows, roles)
    subjects = len({row["subject"] for row in rows})
    summary = (
        f"{len(rows)} {'preprocessed' if preprocessed else 'raw'} runs of task '{task}'"
        f"{f' in space {space}' * preprocessed} from {subjects} subject{'s' * (subjects > 1)}, "
        f"with {len(roles.ids)} conditions in column '{roles.column}'"
    )
    used = [run.acquisition for run in of_task(task)]
    recorded = (
        f
        for f in files
        if f.entities.get("suffix") == "bold" and f.entities.get("task", "") == task
    )
    lost = {str(f.acquisition): f.path.name for f in recorded if f.acquisition not in used}
    if lost:
        summary += f". Left out, for want of output in that space: {listing(sorted(lost.values()))}"
    if preprocessed and space == bids.NATIVE:
        summary += ". fMRIPrep does not align runs to each other in that space: prefer T1w"
    return [Found("fmri", lines, roles.ids, summary, tables, roles.stimuli)]


def _others(what: str, chosen: str, offered: Sequence[str]) -> list[str]:
    others = [name for name in offered if name != chosen]
    return [
        f"# The {what} is {quoted(chosen)}. `rsaflow init --{what}` offers {quoted(others)}."
    ] * bool(others)


def _rows(runs: Sequence[File], files: Sequence[File], preprocessed: bool) -> Rows:
    events = [file for file in files if file.is_a("events")]
    confounds = [
        f for f in files if any(f.is_a(s, "confounds") for s in ("timeseries", "regressors"))
    ]
    rows = []
    for run, name in zip(runs, bids.run_names(runs), strict=True):
        timing, motion = bids.companion(run, events), bids.companion(run, confounds)
        if not timing:
            raise InputError(
                f"{run.path}: found no events.tsv for this run. They are in the raw BIDS data set: "
                "name its folder too, as in `rsaflow init RAW FMRIPREP`, or choose another --task."
            )
        row = {"subject": run.entities["subject"], "session": run.entities.get("session", "")}
        row |= {"run": name, "bold": written(run.path), "events": written(timing.path)}
        rows.append(row | {"motion": written(motion.path) if motion and preprocessed else ""})
    return [{key: row[key] for key in row if any(other[key] for other in rows)} for row in rows]


def _event_lines(roles: Roles) -> Iterator[str]:
    yield from _others("condition-column", roles.column, roles.other_columns)
    yield f"condition_column: {quoted(roles.column)}"
    for key, chosen, meaning in (
        ("nuisance_events", roles.nuisance, "modelled, but not analysed"),
        ("ignored_events", roles.ignored, "left to the baseline"),
    ):
        value = quoted(chosen.get(roles.column, []) if set(chosen) <= {roles.column} else chosen)
        yield f"{f'{key}: {value}':28}  # {meaning}"


def _roi_lines(
    folders: Sequence[Path], files: Sequence[File], runs: Sequence[File], rows: Rows, roles: Roles
) -> Iterator[str]:
    members = [Member(row["subject"], row.get("session", "")) for row in rows]
    sessions = (
        split_runs([ids for ids, who in zip(roles.by_run, members, strict=True) if who == member])
        for member in set(members)
    )
    repeated = all(set().union(*s["selection"]) <= set().union(*s["analysed"]) for s in sessions)
    yield "rois:"
    yield "  # `sizes` takes that many of the most responsive voxels; without it, the whole mask."
    if not repeated:
        yield "  # Some conditions are in too few runs to spare any for choosing voxels."
    masks = _own_masks(folders, members, runs[0].entities.get("space"))
    if not masks:
        brains = (f for f in files if f.is_a("mask", "brain") and f.space == runs[0].space)
        brain = bids.companion(runs[0], brains)
        masks = {"brain": _template(brain.path, members) if brain else ""}
    for name, mask in masks.items():
        keys = [f"mask: {quoted(mask)}"] * bool(mask) + ["sizes: [100]"] * repeated
        yield f"  {quoted(name)}: {{{', '.join(keys)}}}"
    atlases = (f for f in files if f.is_a("dseg", "aparcaseg") and f.space == runs[0].space)
    if (atlas := bids.companion(runs[0], atlases)) and (mask := _template(atlas.path, members)):
        yield f"  # fusiform: {{mask: {{file: {quoted(mask)}, labels: [1007, 2007]}}}}"
    else:
        yield "  # IT: {mask: {file: atlas.nii.gz, labels: [7, 8]}, sizes: [100, 316]}"


def _own_masks(
    folders: Sequence[Path], members: Sequence[Member], space: str | None
) -> dict[str, str]:
    """Images that a lab has called masks or ROIs, and that every subject has."""
    masks = {}
    for folder in folders:
        for path in (
            p for up in (folder, folder / "derivatives") for p in candidates(up, ".nii", ".nii.gz")
        ):
            fits = entities(path).get("space", space) == space
            if fits and re.search("mask|roi", str(path.relative_to(folder)), re.IGNORECASE):
                stem = re.sub(r"(sub|ses|space|res)-[^_]+|\.nii(\.gz)?$", "", path.name)
                words = re.findall("[A-Za-z0-9]+", stem)
                name = "_".join(
                    w for w in words if w.lower() not in ("mask", "roi", "desc", "label")
                )
                if template := _template(path, members):
                    masks[name[:60] or "roi"] = template
    return dict(list(masks.items())[:MOST_ROIS])


def _template(path: Path, members: Sequence[Member]) -> str:
    """The path with its subject and session as placeholders; '' if a member lacks that file."""
    template = re.sub("sub-[A-Za-z0-9]+", "sub-{subject}", written(path))
    if members[0].session:
        template = re.sub("ses-[A-Za-z0-9]+", "ses-{session}", template)
    return template if all(Path(member.fill(template)).is_file() for member in members) else ""


def event_roles(files: Sequence[str], wanted: str | None) -> Roles:
    tables = [read_table(file, ["onset", "duration"]) for file in files]
    values = {
        name: {value for table in tables for value in table.labels(name)}
        for name in tables[0].header
        if name and name.lower() not in MEASURES and all(table.has(name) for table in tables)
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
