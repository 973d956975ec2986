"""Epochs among the files of a folder, and in MNE-BIDS-Pipeline's derivatives."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from statistics import median

from rsaflow.discover.found import Choices, Found, candidates, quoted, template_of
from rsaflow.errors import InputError, suggestion
from rsaflow.io.paths import entities
from rsaflow.sources.meeg.epochs import read_epochs, require_mne
from rsaflow.sources.meeg.recording import Recording

SUFFIXES = ("epo.fif", "epo.fif.gz", ".set")
DERIVED = ("derivatives/*", "*/derivatives/*")
# The pipeline saves the epochs after each step. These come first, in this order.
CLEANEST = ("clean", "ica", "ssp")
FEWEST_CONDITIONS = 3


def discover(folders: Sequence[Path], choices: Choices) -> list[Found]:
    """A source for each set of files that differ in subject and session."""
    sets: dict[str, dict[str, list[Path]]] = {}
    for folder in folders:
        roots = [folder, *(root for pattern in DERIVED for root in sorted(folder.glob(pattern)))]
        for path in dict.fromkeys(
            p for root in roots if root.is_dir() for p in candidates(root, *SUFFIXES)
        ):
            named = entities(path)
            if named.get("split", "01") == "01" and choices.task in (None, named.get("task")):
                template = template_of(path, folder).replace("_split-01_epo", "_epo")
                versions = sets.setdefault(re.sub(r"_proc-[^_]+", "", template), {})
                versions.setdefault(template, []).append(path)
    if sets:
        require_mne()
    found, keys = [], Counter[str]()
    for versions in sets.values():
        template = min(versions, key=_cleanliness)
        with suppress(_Continuous):
            found.append(_source(template, versions[template], choices.condition_column, keys))
    return found


class _Continuous(Exception):
    pass


def _cleanliness(template: str) -> int:
    step = entities(template).get("proc")
    return CLEANEST.index(step) if step in CLEANEST else len(CLEANEST)


def _source(template: str, paths: Sequence[Path], wanted: str | None, keys: Counter[str]) -> Found:
    try:
        first = read_epochs(str(paths[0]))
    except InputError:
        if template.lower().endswith(".set"):  # EEGLAB names raw recordings alike
            raise _Continuous from None
        raise
    column, ids = _column(first, wanted), dict[str, None]()
    categories: dict[str, dict[str, str]] = {}
    for recording in (first, *(read_epochs(str(path)) for path in paths[1:])):
        labels = recording.column(column) if column else recording.events
        ids |= dict.fromkeys(filter(None, labels))
        for name, values in _categories(recording, labels):
            categories[name] = {**categories.get(name, {}), **values}
    kind = "meg" if {"mag", "grad"} & set(first.types) else "eeg"
    keys[kind] += 1
    key = kind + f"_{keys[kind]}" * (keys[kind] > 1)
    lines = [
        f"{key}:",
        f"  epochs: {quoted(template)}",
        *[f"  label: {quoted(column)}"] * bool(column),
    ]
    lines.append(
        "  # window_ms: [100, 300]    # for its one RDM; by default, all from the onset on"
    )
    where = f"column '{column}'" if column else "the events' names"
    summary = f"epochs in {template} ({len(paths)} files), with {len(ids)} conditions in {where}"
    complete = {name: values for name, values in categories.items() if len(values) == len(ids)}
    return Found("meeg", lines, list(ids), summary, categories=complete, timed=key)


def _column(recording: Recording, wanted: str | None) -> str:
    """The events' names, unless they are too few. Then the column with most values that repeat."""
    if wanted and wanted not in recording.columns:
        hint = suggestion(wanted, recording.columns)
        raise InputError(f"--condition-column: {recording.file} has no column '{wanted}'. {hint}")
    if wanted or len(set(recording.events)) >= FEWEST_CONDITIONS:
        return wanted or ""
    counts = {name: Counter(filter(None, values)) for name, values in recording.columns.items()}
    repeated = {
        name: len(own)
        for name, own in counts.items()
        if len(set(recording.events)) < len(own)
        and median(own.values()) >= 2
        and not any(re.fullmatch(r"-?\d*\.\d{3,}", value) for value in own)  # a measurement
        and not re.search(r"(?i)run|block|trial|time|rt$|resp", name)
    }
    return max(repeated, key=repeated.__getitem__, default="")


def _categories(
    recording: Recording, labels: Sequence[str]
) -> Iterator[tuple[str, Mapping[str, str]]]:
    """The columns that sort the conditions into kinds, and the first part of names like face/1."""
    tags = [label.partition("/")[0] for label in labels]
    for name, values in {**recording.columns, "event": recording.events, "tag": tags}.items():
        cells = {both for both in zip(labels, values, strict=True) if both[0]}
        kinds = dict(cells)
        reserved = name.casefold() in ("id", "image", "label", "twin")
        if not reserved and 1 < len(set(kinds.values())) < len(kinds) == len(cells):
            yield name, kinds
