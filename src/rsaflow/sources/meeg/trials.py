"""The trials and channels of a recording that count, with their conditions and folds."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from rsaflow.arrays import Array, Bools, Ints, codes, repeat_numbers
from rsaflow.distances.whitening import require_dof
from rsaflow.errors import InputError, about, listing, refuse, suggestion
from rsaflow.io.matrices import IGNORE_ADVICE
from rsaflow.io.results import Note, exclusion, note
from rsaflow.io.tables import MISSING, unknown_id
from rsaflow.io.variables import holds_arrays
from rsaflow.sources.meeg.arrays import read_array
from rsaflow.sources.meeg.epochs import read_epochs
from rsaflow.sources.meeg.recording import BRAIN_TYPES, NOT_BRAIN, Recording
from rsaflow.sources.meeg.settings import Meeg
from rsaflow.sources.supplied.labels import Known
from rsaflow.sources.supplied.source import split_part
from rsaflow.study.distance import Distance

MOST_FOLDS = 10  # more would lower the variance by a tenth at most


def open_recording(spec: Meeg) -> Recording:
    if spec.needs_mne:
        return read_epochs(spec.file)
    if not holds_arrays(split_part(spec.file)[0]):
        raise InputError(
            f"{spec.file}: epochs are a .fif, .set or .mat file, or an array in a .npy, .npz or "
            ".h5 file. Cut a continuous recording into epochs with MNE first."
        )
    return read_array(spec)


@dataclass(frozen=True)
class Trials:
    """In the order in which they were recorded."""

    rows: Ints  # their numbers in the file
    ids: list[str]
    conditions: Ints  # their positions among the ids
    runs: list[str] | None
    in_order: bool  # whether that order is known
    notes: list[Note]

    @classmethod
    def of(cls, recording: Recording, spec: Meeg, known: Known) -> Self:
        columns = [
            recording.column(name) for name in spec.label if recording.columns or spec.needs_mne
        ]
        labels = [
            _label(parts, known) for parts in zip(*columns or [recording.events], strict=True)
        ]
        names = [name for name in dict.fromkeys(labels) if name and name not in spec.ignore]
        allowed = set(known or names)
        refuse(
            [name for name in names if name not in allowed],
            lambda name: f"{recording.file}: {unknown_id(name, allowed, IGNORE_ADVICE)}",
        )
        runs = recording.runs
        if spec.run_from and runs is None:
            runs = recording.column(spec.run_from)
        onsets = recording.onsets
        if onsets is None or _clock_restarts(onsets, labels):
            onsets = np.arange(len(labels))
        shown = set(names)
        position = {name: at for at, name in enumerate(n for n in known or names if n in shown)}
        rows = [
            row for row in np.argsort(onsets, kind="stable").tolist() if labels[row] in position
        ]
        conditions = np.array([position[labels[row]] for row in rows], dtype=np.intp)
        notes = [exclusion("trials", labels.count(""), "they have no label")] * ("" in labels)
        grouped = len(rows) > len(position) == 1 + np.count_nonzero(np.diff(conditions))
        if unordered := recording.onsets is None and grouped:
            notes.append(note("trials", "order", "grouped by condition, so taken as sorted"))
        own_runs = [runs[row] for row in rows] if runs else None
        trials = cls(np.array(rows), list(position), conditions, own_runs, not unordered, notes)
        with about(recording.file):
            return trials.where(np.ones(len(rows), dtype=bool))

    def where(self, keep: Bools, notes: Sequence[Note] = ()) -> Self:
        kept = np.flatnonzero(keep)
        present, conditions = np.unique(self.conditions[kept], return_inverse=True)
        if len(present) < 2:
            raise InputError(f"{len(present)} conditions have trials. Check `label` and `ignore`.")
        ids, runs = [self.ids[at] for at in present], self.runs and [self.runs[at] for at in kept]
        return type(self)(
            self.rows[kept], ids, conditions, runs, self.in_order, [*self.notes, *notes]
        )

    @property
    def counts(self) -> dict[str, int]:
        return dict(zip(self.ids, np.bincount(self.conditions).tolist(), strict=True))

    @property
    def folds(self) -> Ints:
        """The runs; or else each condition's trials dealt out, so that all folds have it."""
        if self.runs:
            return codes(self.runs)
        return repeat_numbers(self.conditions) % min(*self.counts.values(), MOST_FOLDS)

    def under(self, how: Distance) -> Self:
        """Those that the distance can use: it may need conditions to be in two folds."""
        if not how.cross_validated:
            return self
        cells = set(zip(self.conditions.tolist(), self.runs or range(len(self.rows)), strict=True))
        folds = Counter(condition for condition, _ in cells)
        rare = [at for at in range(len(self.ids)) if folds[at] < 2]
        unit = "run" if self.runs else "trial"
        if len(rare) > len(self.ids) / 2:
            raise InputError(
                f"condition {listing(self.ids[at] for at in rare)} has one {unit}, and `distance: "
                f"{how.distance}` needs two. Use `distance: correlation`."
            )
        notes = [exclusion("condition", self.ids[at], f"it has only one {unit}") for at in rare]
        return self.where(~np.isin(self.conditions, rare), notes)

    def require_noise(self, how: Distance) -> None:
        if how.noise != "none":
            require_dof(self.conditions, self.folds, how.noise)


def _label(parts: Sequence[str], known: Known) -> str:
    """'' if a part is missing. The syllable na is not, nor anything that names a condition."""
    missing = any(part.lower() in MISSING and part != "na" for part in parts)
    return "" if missing and "_".join(parts) not in (known or ()) else "_".join(parts)


def _clock_restarts(onsets: Array, labels: Sequence[str]) -> bool:
    """Whether runs were appended, each on its own clock, rather than one run's trials rearranged.

    Sorting by onset would then interleave the runs, and bring trials closer than any really were.
    """
    steps = np.diff(onsets.astype(float))
    if not 0 < np.sum(steps <= 0) <= len(steps) / 4:
        return False
    shortest, usual = np.percentile(steps[steps > 0], [1, 50])
    grouped = len(set(labels)) == 1 + sum(a != b for a, b in pairwise(labels))
    if grouped and usual > 3 * shortest:  # one condition's trials, picked from among the others
        return False
    return bool(np.percentile(np.diff(np.sort(onsets)), 25) < 0.75 * shortest)


def chosen_channels(recording: Recording, spec: Meeg) -> tuple[Ints, list[Note]]:
    offered = [kind for kind in dict.fromkeys(recording.types) if kind in BRAIN_TYPES]
    for kind in (kind for kind in spec.channel_types if kind not in offered):
        raise InputError(
            f"{recording.file}: it has no '{kind}' channel. {suggestion(kind, offered)}"
        )
    for name in (name for name in spec.bad_channels if name not in recording.channels):
        hint = suggestion(name, recording.channels)
        raise InputError(f"{recording.file}: it has no channel '{name}'. {hint}")
    reasons: dict[str, list[str]] = {}
    for name, kind in zip(recording.channels, recording.types, strict=True):
        if kind not in ("", *BRAIN_TYPES) or NOT_BRAIN.match(name):
            reasons.setdefault("they do not record the brain", []).append(name)
        elif offered and not kind:
            reasons.setdefault("they have no type, as the others do", []).append(name)
        elif name in recording.bad or name in spec.bad_channels:
            reasons.setdefault("they are marked as bad", []).append(name)
        elif kind not in (spec.channel_types or [kind]):
            reasons.setdefault("`channel_types`", []).append(name)
    out = {name for names in reasons.values() for name in names}
    if not (kept := [at for at, name in enumerate(recording.channels) if name not in out]):
        raise InputError(f"{recording.file}: no good channel records the brain. Set their types.")
    notes = [exclusion("channels", " ".join(names), why) for why, names in reasons.items()]
    return np.array(kept), notes
