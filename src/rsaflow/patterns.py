"""The RDMs of supplied patterns: of all of them, of a half, and across the halves."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from rsaflow.arrays import Floats, Ints, codes, ranks, repeat_numbers
from rsaflow.distances import Observations, distance_matrix
from rsaflow.distances.observations import group_means
from rsaflow.errors import InputError, listing
from rsaflow.io.notes import REPEATS, UNEVEN, Note, absent_conditions, exclusion, note
from rsaflow.rdm import pattern_dissimilarities
from rsaflow.sources.patterns.reading import PatternRows
from rsaflow.study.distance import Distance


def observations_of(rows: PatternRows, order: Sequence[str]) -> Observations:
    present = set(rows.conditions)
    ids = [name for name in order if name in present]
    return Observations(rows.values, ids, rows.conditions, rows.runs)


def whole_rdm(data: Observations, how: Distance) -> Floats:
    if how.cross_validated and data.folds is None:
        raise InputError(
            f"`distance: {how.distance}` needs each pattern's run. Add a `run` column or "
            "variable, or name yours in `run_from`."
        )
    return distance_matrix(data, how.distance, how.noise)


def half_rdm(data: Observations, how: Distance, half: int) -> Floats:
    """The RDM of alternate runs or repeats, with NaN for the pairs that they cannot give."""
    rows = np.flatnonzero(_halves(data) == half)
    matrix = np.where(np.eye(len(data.ids)), 0, np.nan)
    # Without a second half, the first would only be the whole again.
    if len(rows) < len(data.conditions):
        present = np.unique(data.condition_numbers[rows])
        with suppress(InputError):
            own = Observations(
                data.patterns[np.ix_(rows, data.complete)],
                [data.ids[number] for number in present.tolist()],
                [data.conditions[row] for row in rows.tolist()],
                None if data.folds is None else data.fold_numbers[rows].tolist(),
            )
            matrix[np.ix_(present, present)] = whole_rdm(own, how)
    return matrix


def two_sets_matrix(data: Observations) -> Floats:
    """1 − r between the first half's patterns, in rows, and the second's."""
    count = len(data.ids)
    groups = _halves(data) * count + data.condition_numbers
    if lacking := sorted({group % count for group in set(range(2 * count)) - set(groups.tolist())}):
        raise InputError(
            "`two_sets` needs each condition in both odd and even runs or trials, "
            f"and {listing(data.ids[number] for number in lacking)} is not."
        )
    means = group_means(data.patterns, groups, 2 * count)
    return pattern_dissimilarities([means[:count], means[count:]], data.ids)


def pattern_notes(
    rows: PatternRows, data: Observations, order: Sequence[str], cross_validated: bool = False
) -> list[Note]:
    gaps = np.flatnonzero(~data.complete).tolist()
    if rows.channels is not None:
        notes = [exclusion("channel", rows.channels[gap], "a value is missing") for gap in gaps]
    else:
        share = f"{len(gaps)} of {data.complete.size}"
        notes = [exclusion("voxels", share, "NaN in some image, or 0 in all")] if gaps else []
    if max((repeats := Counter(data.conditions)).values()) > 1:
        notes += [note("condition", name, f"{REPEATS}{repeats[name]}") for name in data.ids]
    fewest, most = min(repeats.values()), max(repeats.values())
    if most > UNEVEN * fewest and not cross_validated:
        text = (
            f"conditions have from {fewest} to {most} patterns. If that goes with a category or "
            "model, its test is too liberal: use `distance: crossnobis`"
        )
        notes.append(note("trials", "unequal", text))
    return notes + absent_conditions(order, data.ids)


def _halves(data: Observations) -> Ints:
    """0 for the odd runs and 1 for the even; within a single run, for odd and even repeats."""
    runs = [str(run) for run in data.folds or ()]
    return (ranks(runs) if len(set(runs)) > 1 else repeat_numbers(codes(data.conditions))) % 2
