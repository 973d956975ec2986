"""A session's trials as observations, at any of its times."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from rsaflow.arrays import Array, Floats, Ints
from rsaflow.distances import Observations, distance_matrix
from rsaflow.distances.autocorrelation import BLOCKED, separation
from rsaflow.distances.matrix import pooled_distances
from rsaflow.distances.whitening import fold_precisions
from rsaflow.errors import InputError
from rsaflow.io.results import Note, exclusion, note
from rsaflow.rdm import upper
from rsaflow.sources.meeg.recording import Recording
from rsaflow.sources.meeg.trials import Trials
from rsaflow.stacks.estimation import Measured, Observed
from rsaflow.study.distance import ANGULAR, Distance

READ_AT_ONCE, LARGEST_DOUBLE = 2**22, 2**26  # values
MOST_VALUES = 2**31
SAMPLED_TIMES = 16  # that the noise covariance is pooled over
UNLIKE = 1e4  # times as large: no two channels of one type are
IN_CACHE = 2**17


@dataclass(frozen=True)
class Sensors:
    values: Array  # (times, trials, channels)
    trials: Trials
    how: Distance
    notes: list[Note]

    @classmethod
    def read(cls, recording: Recording, trials: Trials, channels: Ints, how: Distance) -> Self:
        """Without the trials and channels that have no values, and with all types on one scale."""
        values = _read(recording, trials.rows, channels)
        ranges = values.max(axis=0) - values.min(axis=0)  # NaN wherever any sample is
        blank = ~np.isfinite(ranges) | ((ranges == 0) & (values[0] == 0))
        if (lost := blank.all(axis=1)).all():
            raise InputError("no trial has values.")
        flat = ~ranges[~lost].any(axis=0) & (np.ptp(values[0, ~lost], axis=0) == 0)
        if (dead := flat | ~np.isfinite(ranges[~lost]).all(axis=0)).all():
            raise InputError("no channel has a value at every time of every trial.")
        empty = [exclusion("trials", lost.sum(), "they have no values")] * bool(lost.any())
        used = trials.where(~lost, empty).under(how)
        if dead.any() or len(used.rows) < len(trials.rows):
            values = values[np.ix_(range(len(values)), np.isin(trials.rows, used.rows), ~dead)]
        names = " ".join(recording.channels[at] for at in channels[dead])
        notes = [exclusion("channels", names, "they are flat, or lack values")] * bool(names)
        types = np.array(recording.types)[channels[~dead]]
        _to_one_scale(values, types, must_know=how.noise == "none")
        counts = (f"{np.sum(types == kind)} {kind}".strip() for kind in dict.fromkeys(types))
        fewest, most = min(used.counts.values()), max(used.counts.values())
        notes += [
            note("channels", ", ".join(counts), "analysed"),
            note("trials", len(used.rows), f"analysed, {fewest} to {most} of each condition"),
        ]
        return cls(values, used, how, [*used.notes, *notes])

    @cached_property
    def _labelled(self) -> Observations:
        trials, how, precisions = self.trials, self.how, None
        folds = trials.folds
        if how.noise != "none":
            precisions = fold_precisions(_sampled(self.values), trials.conditions, folds, how.noise)
        conditions = [trials.ids[at] for at in trials.conditions]
        data = Observations(
            self.values[0], trials.ids, conditions, folds.tolist(), precisions=precisions
        )
        _ = how.cross_validated and data.present  # which all its copies then share
        return data

    def at(self, windows: Sequence[slice] | slice) -> Observations:
        """The means over one window's samples, or with a leading axis over each of several."""
        if isinstance(windows, slice):
            return self._labelled.with_values(self.values[windows].mean(axis=0, dtype=float), None)
        means = np.empty((len(windows), *self.values.shape[1:]))
        for mean, some in zip(means, windows, strict=True):
            samples = self.values[some]
            mean[:] = samples[0] if len(samples) == 1 else samples.mean(axis=0, dtype=float)
        return self._labelled.with_values(means, None)

    def measured(self, window: slice) -> Measured:
        repeats = Measured.of_repeats(self.at(window))

        def ordered(observed: Observed) -> Observed:
            known = replace(observed.provenance, separation=self._separation)
            same = list(known.conditions) == self.trials.ids
            return replace(observed, provenance=known) if same else observed

        return Measured(ordered(repeats.whole), lambda number: map(ordered, repeats.half(number)))

    def half(self, number: int) -> Self:
        """The odd or the even folds, which keep the whole's noise covariance."""
        keep = self.trials.folds % 2 == number
        trials = self.trials.where(keep)
        if (
            trials.ids != self.trials.ids
            or len(set(self.trials.folds[keep])) < 1 + self.how.cross_validated
        ):
            raise InputError(
                "`generalisation` needs each condition in two halves of the folds: 4 trials or "
                "runs for a cross-validated distance, and otherwise 2."
            )
        half = replace(self, values=self.values[:, keep], trials=trials)
        conditions, folds = [trials.ids[at] for at in trials.conditions], self.trials.folds[keep]
        data = Observations(half.values[0], trials.ids, conditions, folds.tolist())
        vars(half)["_labelled"] = replace(data, precisions=self._labelled.precisions)
        return half

    def rdms(self, windows: Sequence[slice]) -> Iterator[Floats]:
        """(some windows, pairs) in turn. One that has no correlations is NaN."""
        how, size = self.how, len(self.trials.ids)
        if how.distance in (*ANGULAR, "correlation_cv"):
            for window in windows:
                try:
                    yield upper(distance_matrix(self.at(window), how.distance))[None]
                except InputError:
                    yield np.full((1, size * (size - 1) // 2), np.nan)
            return
        step = max(1, IN_CACHE // max(self.values[0].size, size**2))
        for start in range(0, len(windows), step):
            data = self.at(windows[start : start + step])
            yield upper(pooled_distances([data], how.distance, how.noise))

    @cached_property
    def _separation(self) -> Floats | None:
        if not self.trials.in_order or len(self.trials.rows) == len(self.trials.ids):
            return None
        return apart if (apart := separation(self.trials.conditions)).mean() > BLOCKED else None


def _read(recording: Recording, trials: Ints, channels: Ints) -> Array:
    shape = len(recording.times_ms), len(trials), len(channels)
    if (size := int(np.prod(shape))) > MOST_VALUES:
        raise InputError(f"its {size:,} values are more than {MOST_VALUES:,}. Resample or crop it.")
    values = np.empty(shape, float if size <= LARGEST_DOUBLE else np.float32)
    step = max(1, (IN_CACHE if recording.onsets is None else READ_AT_ONCE) // (shape[0] * shape[2]))
    for start in range(0, len(trials), step):
        some = slice(start, start + step)
        values[:, some] = recording.read(trials[some], channels).transpose(2, 0, 1)
    return values


def _sampled(values: Array) -> Array:
    return values[:: -(-len(values) // SAMPLED_TIMES)]


def _to_one_scale(values: Array, types: Array, must_know: bool) -> None:
    """In place, each of several types in units of its own variation between trials."""
    if len(set(types)) == 1 and (types[0] or not must_know):
        return
    spreads = np.sqrt(
        np.mean([np.var(own, axis=0, dtype=float) for own in _sampled(values)], axis=0)
    )
    for kind in set(types):
        own = spreads[types == kind]
        if not kind and own.max() > UNLIKE * np.percentile(own, 10):
            raise InputError(
                "its channels differ so much in size that they seem to be of several types. Save "
                "each one's type, such as mag, grad or eeg, in a variable `ch_types`."
            )
        spreads[types == kind] = np.sqrt(np.mean(own**2)) or 1
    if len(set(types)) > 1:
        values /= spreads.astype(values.dtype)
