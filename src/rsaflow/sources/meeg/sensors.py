"""A session's trials as observations, at any of its times."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from rsaflow.arrays import Array, Floats, Ints, repeat_numbers
from rsaflow.distances import Observations, distance_matrix
from rsaflow.distances.autocorrelation import BLOCKED, separation
from rsaflow.distances.matrix import pooled_distances
from rsaflow.distances.whitening import fold_precisions
from rsaflow.errors import InputError, about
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
IN_CACHE, VALUES_AT_ONCE = 2**17, 2**19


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
        squares = np.einsum("tnc,tnc->nc", values, values, dtype=float)  # NaN if any sample is
        if (lost := ~(squares > 0).any(axis=1)).all():
            raise InputError("no trial has values.")
        flat = np.ptp(squares[~lost], axis=0) == 0
        if (dead := flat | ~np.isfinite(squares[~lost]).all(axis=0)).all():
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
        first, last = windows[0].start, windows[-1].stop
        if last - first == len(windows) == sum(own.stop - own.start for own in windows):
            means = self.values[first:last]
        else:
            means = np.array([self.values[own].mean(axis=0, dtype=float) for own in windows])
        vars(data := self._labelled.with_values(means, None))["complete"] = self._labelled.complete
        return data

    def measured(self, window: slice) -> Measured:
        repeats = Measured.of_repeats(self.at(window))

        def ordered(observed: Observed) -> Observed:
            known = replace(observed.provenance, separation=self._separation)
            same = list(known.conditions) == self.trials.ids
            return replace(observed, provenance=known) if same else observed

        return Measured(ordered(repeats.whole), lambda number: map(ordered, repeats.half(number)))

    def half(self, number: int) -> Self:
        """The odd or even runs; or else the earlier or later trials, which share no drift."""
        trials, rows = self.trials, np.arange(len(self.trials.rows))
        turns = trials.folds if trials.runs else repeat_numbers(trials.conditions)
        sides = rows >= len(rows) / 2 if trials.in_order and not trials.runs else turns % 2
        with about(f"half {number + 1} of the trials, for `generalisation`"):
            if len(np.intersect1d(*(trials.conditions[sides == side] for side in (0, 1)))) < 3:
                raise InputError(
                    "fewer than 3 conditions have trials in both halves. Give single trials, "
                    "with the conditions mixed over time, or leave `generalisation` out."
                )
            half, how = trials.where(sides == number).under(self.how), self.how
            try:
                half.require_noise(how)
            except InputError:
                if how.distance != "crossnobis":  # which can do without
                    raise
                how = how.model_copy(update={"noise": "none"})
        return type(self)(self.values[:, np.isin(trials.rows, half.rows)], half, how, [])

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
        step = max(1, VALUES_AT_ONCE // max(self.values[0].size, size**2))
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
    step = max(1, (READ_AT_ONCE if recording.on_disk else IN_CACHE) // (shape[0] * shape[2]))
    for start in range(0, len(trials), step):
        some = slice(start, start + step)
        values[:, some] = recording.read(trials[some], channels).transpose(2, 0, 1)
    return values


def _sampled(values: Array) -> Array:
    return values[:: -(-len(values) // SAMPLED_TIMES)]


def _to_one_scale(values: Array, types: Array, must_know: bool) -> None:
    """In place, each of several types in units of its own variation between trials."""
    if len(set(types)) == 1 and types[0]:
        return
    spreads = np.sqrt(
        np.mean([np.var(own, axis=0, dtype=float) for own in _sampled(values)], axis=0)
    )
    if not (must_know or all(types)):  # under normalised noise, each channel may be its own type
        values /= np.where(spreads > 0, spreads, 1).astype(values.dtype)
        return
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
