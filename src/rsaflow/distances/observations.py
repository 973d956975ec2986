"""Measured patterns, their labels and their noise. Leading axes hold separate sets of channels."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from rsaflow.arrays import Bools, Floats, Ints, codes, ranks, repeat_numbers
from rsaflow.errors import InputError, listing
from rsaflow.rdm import complete_channels
from rsaflow.study.distance import NoiseName

FEWEST_DOF = {"diagonal": 2, "shrinkage": 10}
# Of channels and residual rows, the fewer. A matrix of this side takes 0.5 GB.
LARGEST_SHRINKAGE = 8_000
# Keeps the covariance invertible when channels are copies of each other.
LEAST_SHRINKAGE = 1e-6


@dataclass(frozen=True, eq=False)
class Observations:
    """Any number of patterns of each condition, in any order. Folds may be unbalanced.

    A channel with a NaN is dropped for all conditions. For squared distances, the patterns may
    have leading axes, such as windows of time.
    """

    patterns: Floats  # (observations, channels)
    ids: Sequence[str]  # the conditions, in the order of the result
    conditions: Sequence[str]  # the id of each observation
    folds: Sequence[Hashable] | None = None  # the run of each; noise must be independent between
    residuals: Floats | None = None  # (volumes, channels) of the patterns' fits, one after another
    dof: float | None = None  # the residuals' degrees of freedom, summed over the fits
    # For patterns that are means already: (sets, conditions, channels) samples of their noise,
    # whose outer products sum to its covariance. A design may give that covariance's shape.
    deviations: Floats | None = None
    covariance: Floats | None = None
    # For each fold, the inverse of the noise covariance in all others, if more data than these
    # patterns can give it. It then stands for any `noise` but none, and all channels must be used.
    precisions: Mapping[Hashable, Floats] | None = None
    label: str = ""  # what messages call these channels, if a source has several sets of them

    def __post_init__(self) -> None:
        shape = self.patterns.shape
        for labels in (self.conditions, self.folds):
            if labels is not None and shape[-2:-1] != (len(labels),):
                raise InputError(
                    f"{len(labels)} labels need patterns of shape ({len(labels)}, channels), "
                    f"not {shape}."
                )
        if unmatched := set(self.ids) ^ set(self.conditions):
            raise InputError(
                f"condition {listing(sorted(unmatched))} has no pattern, or is not among the ids."
            )
        if len(set(self.ids)) != len(self.ids) or len(self.ids) < 2:
            raise InputError(f"an RDM needs 2 or more distinct ids, not {listing(self.ids)}.")
        if self.residuals is not None and (
            self.dof is None or self.residuals.shape[1:] != shape[1:]
        ):
            raise InputError("residuals need `dof`, and the same channels as the patterns.")

    @cached_property
    def condition_numbers(self) -> Ints:
        position = {name: index for index, name in enumerate(self.ids)}
        return np.array([position[name] for name in self.conditions], dtype=np.intp)

    @cached_property
    def fold_numbers(self) -> Ints:
        if self.folds is None:
            raise InputError("a cross-validated distance needs the run of each pattern.")
        return codes(self.folds)

    @cached_property
    def has_folds(self) -> bool:
        """Whether every condition is in two folds or more."""
        cells = set(zip(self.conditions, self.folds or (), strict=False))
        return bool(cells) and min(Counter(name for name, _ in cells).values()) > 1

    @cached_property
    def present(self) -> Bools:
        """(folds, conditions): whether there is a pattern."""
        present = np.zeros((self.fold_numbers.max() + 1, len(self.ids)), dtype=bool)
        present[self.fold_numbers, self.condition_numbers] = True
        if (rare := np.flatnonzero(present.sum(axis=0) < 2)).size:
            raise InputError(
                f"condition {listing(self.ids[index] for index in rare.tolist())} occurs in only "
                "one run, and a cross-validated distance needs each in at least 2. Leave it out, "
                "or use a distance that is not cross-validated."
            )
        return present

    @cached_property
    def complete(self) -> Bools:
        """The channels without a NaN, which are those that distances use."""
        complete = np.ones(self.patterns.shape[-1], dtype=bool)
        for values in (self.patterns.reshape(-1, len(complete)), self.residuals):
            if values is not None:
                complete &= complete_channels(values)
        return complete

    def of_channels(self, channels: Ints | Bools | slice) -> Self:
        residuals = None if self.residuals is None else self.residuals[:, channels]
        deviations = None if self.deviations is None else self.deviations[..., channels]
        patterns = self.patterns[..., channels]
        return self.with_values(patterns, residuals, deviations)

    def with_values(
        self, patterns: Floats, residuals: Floats | None, deviations: Floats | None = None
    ) -> Self:
        """Of other channels. What follows from the labels is kept: an atlas has many parcels."""
        other = copy(self)
        for name in ("complete", "means"):
            vars(other).pop(name, None)
        vars(other).update(patterns=patterns, residuals=residuals, deviations=deviations)
        return other

    def spread(self, values: Floats) -> Residuals:
        """What the channels' noise is estimated from: the fits, or else these repeats."""
        if self.residuals is None:
            return residuals_of_repeats(values, self.condition_numbers)
        return Residuals(self.residuals, self.dof or 0)

    @cached_property
    def means(self) -> Floats:
        """(conditions, channels)."""
        return group_means(np.asarray(self.patterns, float), self.condition_numbers, len(self.ids))

    def half(self, number: int) -> Observations | None:
        """The odd (0) or even (1) runs; within a single run, the odd or even repeats."""
        runs = [str(run) for run in self.folds or ()]
        turns = ranks(runs) if len(set(runs)) > 1 else repeat_numbers(self.condition_numbers)
        if not turns.any():  # the first half would only be the whole again
            return None
        rows = np.flatnonzero(turns % 2 == number).tolist()
        return Observations(
            self.patterns[rows].compress(self.complete, axis=1),
            [self.ids[index] for index in np.unique(self.condition_numbers[rows]).tolist()],
            [self.conditions[row] for row in rows],
            None if self.folds is None else [self.folds[row] for row in rows],
            precisions=self.precisions,
        )


def group_means(values: Floats, groups: Ints, count: int) -> Floats:
    """Means of the rows of (..., rows, channels) by group. A group with no row gets zeros."""
    if len(groups) and np.array_equal(groups, np.tile(np.arange(count), len(groups) // count)):
        shape = *values.shape[:-2], len(groups) // count, count, values.shape[-1]
        return values.reshape(shape).mean(axis=-3)
    sizes = np.bincount(groups, minlength=count)
    order, starts = np.argsort(groups, kind="stable"), np.cumsum(sizes) - sizes
    if sizes.min(initial=1) > 0:
        means, done = values.take(order[starts], axis=-2), 1
    else:
        means, done = np.zeros((*values.shape[:-2], count, values.shape[-1])), 0
    for repeat in range(done, sizes.max(initial=0)):
        having = slice(None) if repeat < sizes.min() else sizes > repeat
        means[..., having, :] += values.take(order[starts[having] + repeat], axis=-2)
    if sizes.max(initial=0) > 1:
        means *= 1 / np.maximum(sizes, 1)[:, None]
    return means


@dataclass(frozen=True)
class Residuals:
    rows: Floats  # (..., rows, channels)
    dof: float


def white_noise_rdm(covariance: Floats, squared: bool) -> Floats:
    """The squared distances, or the 1 − r, of pure noise with this covariance of conditions."""
    variances = np.diag(covariance)
    if squared:
        return variances[:, None] + variances - 2 * covariance
    correlations = covariance / np.sqrt(np.outer(variances, variances))
    return (1 - correlations) * (1 - np.eye(len(variances)))


def residuals_of_repeats(values: Floats, conditions: Ints) -> Residuals:
    """What is left of each pattern after its condition's mean."""
    repeats = np.bincount(conditions)
    repeated = repeats[conditions] > 1
    values, conditions = values[..., repeated, :], conditions[repeated]
    rows = values - group_means(values, conditions, len(repeats))[..., conditions, :]
    # The mean of equal values is rounded, and that is no noise to divide by.
    rows[np.abs(rows) <= 1e-13 * np.abs(values)] = 0
    return Residuals(rows, len(conditions) - int((repeats > 1).sum()))


def inverse_variances(residuals: Residuals, noise: NoiseName) -> Floats:
    """(..., 1, channels). A channel without any noise, such as a silent unit, gets no weight."""
    if residuals.dof < FEWEST_DOF[noise]:
        raise InputError(
            f"`noise: {noise}` needs {FEWEST_DOF[noise]} degrees of freedom to estimate the noise "
            f"from, and there are {residuals.dof:g}. Give more repeats of each condition "
            "(crossnobis takes them from all runs but one), or use `distance: euclidean`, or "
            "`distance: crossnobis` with `noise: none`."
        )
    rows = residuals.rows
    variance = np.einsum("...ij,...ij->...j", rows, rows, dtype=float)[..., None, :] / residuals.dof
    return np.divide(1, variance, out=np.zeros_like(variance), where=variance > 0)


def times_precision(patterns: Floats, residuals: Residuals, noise: NoiseName) -> Floats:
    """(..., patterns, channels) times the inverse of the noise covariance."""
    rows, weight = residuals.rows, inverse_variances(residuals, noise)
    if noise == "diagonal":
        return patterns * weight
    if min(rows.shape[-2:]) > LARGEST_SHRINKAGE:
        raise InputError(
            f"`noise: shrinkage` takes at most {LARGEST_SHRINKAGE:,} channels or at most that many "
            f"residual rows, and here are {rows.shape[-1]:,} and {rows.shape[-2]:,}. "
            "Use `noise: diagonal`, or fewer channels."
        )
    scale = np.sqrt(weight)
    return _over_shrunk_correlation(patterns * scale, rows * scale, residuals.dof) * scale


def _over_shrunk_correlation(patterns: Floats, scores: Floats, dof: float) -> Floats:
    """Solve with the correlations of the scores, shrunk towards 0.

    With fewer rows than channels, Woodbury's identity avoids any channels × channels matrix.
    """
    wide = scores.shape[-2] < scores.shape[-1]
    gram = scores @ scores.mT if wide else scores.mT @ scores
    shrinkage = _shrinkage(scores, gram, dof)[..., None, None]
    kept = (1 - shrinkage) / dof
    gram *= kept
    diagonal = np.arange(gram.shape[-1])
    gram[..., diagonal, diagonal] += shrinkage[..., 0]
    if not wide:
        return np.linalg.solve(gram, patterns.mT).mT
    return (patterns - kept * np.linalg.solve(gram, scores @ patterns.mT).mT @ scores) / shrinkage


def _shrinkage(scores: Floats, gram: Floats, dof: float) -> Floats:
    """Schäfer and Strimmer's intensity: the correlations' summed variance over their squares."""
    squares = scores**2

    def total_square(values: Floats) -> Floats:
        return np.einsum("...ij,...ij->...", values, values)

    correlations = (total_square(gram) - total_square(squares.sum(-2, keepdims=True))) / dof**2
    products = (total_square(squares.sum(-1, keepdims=True)) - total_square(squares)) / dof
    variances = scores.shape[-2] / dof**2 * (products - correlations)
    ratio = np.divide(
        variances, correlations, out=np.ones_like(products), where=correlations > 1e-9
    )
    return np.clip(ratio, LEAST_SHRINKAGE, 1)
