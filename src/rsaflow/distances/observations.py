"""Measured patterns, with the labels that say what each one is."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from rsaflow.arrays import Bools, Floats, Ints, codes, ranks, repeat_numbers
from rsaflow.errors import InputError, listing


@dataclass(frozen=True, eq=False)
class Observations:
    """Any number of patterns of each condition, in any order. Folds may be unbalanced."""

    patterns: Floats
    """(observations, channels). A channel with a NaN is dropped for all conditions.

    Squared distances also take leading axes, such as windows of time.
    """
    ids: Sequence[str]
    """The conditions, in the order of the result."""
    conditions: Sequence[str]
    """The id of each observation."""
    folds: Sequence[Hashable] | None = None
    """The run of each observation. Noise must be independent between folds."""
    residuals: Floats | None = None
    """(volumes, channels), from the fits that gave the patterns, one after the other."""
    dof: float | None = None
    """The residuals' degrees of freedom, summed over the fits."""
    covariance: Floats | None = None
    """(conditions, conditions): of their mean patterns' noise, where a design gives it."""
    label: str = ""
    """What messages call these channels, if a source has several sets of them."""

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
                # A sum is finite only if all its terms are, and takes no copy of a whole brain.
                with np.errstate(invalid="ignore"):
                    finite = np.isfinite(values.sum(axis=0))
                if any(np.isinf(row[~finite]).any() for row in (() if finite.all() else values)):
                    raise InputError(
                        "a pattern holds an infinite value. Use NaN for a missing one."
                    )
                complete &= finite
        return complete

    def of_channels(self, channels: Ints | Bools) -> Self:
        residuals = None if self.residuals is None else self.residuals[:, channels]
        return replace(self, patterns=self.patterns[..., channels], residuals=residuals)

    @property
    def means(self) -> Floats:
        """(conditions, channels)."""
        return group_means(np.asarray(self.patterns, float), self.condition_numbers, len(self.ids))

    def half(self, number: int) -> "Observations | None":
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
        )


def group_means(values: Floats, groups: Ints, count: int) -> Floats:
    """Means of the rows of (..., rows, channels) by group. A group with no row gets zeros."""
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
