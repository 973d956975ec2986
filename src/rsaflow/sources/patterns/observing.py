"""Supplied patterns as observations, and their stack."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from rsaflow.distances import Observations
from rsaflow.errors import InputError, listing
from rsaflow.io.notes import Note, absent_conditions, exclusion, note
from rsaflow.io.paths import Member
from rsaflow.sources.patterns.reading import PatternRows
from rsaflow.sources.patterns.settings import Patterns
from rsaflow.stacks.estimation import Measured, estimate
from rsaflow.stacks.stack import EVERYONE, Stack


def observations_of(rows: PatternRows, order: Sequence[str]) -> Observations:
    present = set(rows.conditions)
    ids = [name for name in order if name in present]
    return Observations(rows.values, ids, rows.conditions, rows.runs)


def stack_of(
    data: Observations, spec: Patterns, place: str = "", member: Member = EVERYONE
) -> tuple[Stack, list[Note]]:
    if spec.cross_validated and data.folds is None:
        raise InputError(
            f"`distance: {spec.distance}` needs each pattern's run. Add a `run` column or "
            "variable, or name yours in `run_from`."
        )
    halves = [data.half(number) for number in (0, 1)] if spec.two_sets else []
    if lacking := [name for name in data.ids if not all(h and name in h.ids for h in halves)]:
        raise InputError(
            "`two_sets` needs each condition in both odd and even runs or trials, "
            f"and {listing(lacking)} is not."
        )
    return estimate(Measured.of_repeats(data), spec, place, member, spec.two_sets)


def pattern_notes(rows: PatternRows, data: Observations, order: Sequence[str]) -> list[Note]:
    gaps = np.flatnonzero(~data.complete).tolist()
    if rows.channels is not None:
        notes = [exclusion("channel", rows.channels[gap], "a value is missing") for gap in gaps]
    else:
        share = f"{len(gaps)} of {data.complete.size}"
        notes = [exclusion("voxels", share, "NaN in some image, or 0 in all")] if gaps else []
    if max((repeats := Counter(data.conditions)).values()) > 1:
        notes += [note("condition", name, f"patterns: {repeats[name]}") for name in data.ids]
    return notes + absent_conditions(order, data.ids)
