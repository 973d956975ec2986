"""Supplied patterns as observations, and their stack."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from rsaflow.distances import Observations
from rsaflow.errors import InputError, about, listing
from rsaflow.io.paths import Member
from rsaflow.io.results import Note, absent_conditions, exclusion, note
from rsaflow.sources.patterns.reading import PatternRows, read_patterns
from rsaflow.sources.patterns.settings import Patterns
from rsaflow.stacks.estimation import Measured, estimate
from rsaflow.stacks.stack import EVERYONE, Stack
from rsaflow.workflow.runtime import Running
from rsaflow.workflow.source import Measure


class MeasurePatterns(Measure):
    specs: list[Patterns]  # for each member

    def stacks(self, job: Running) -> Iterator[Stack]:
        return map(partial(self._stack, job), self.members, self.specs)

    def _stack(self, job: Running, member: Member, spec: Patterns) -> Stack:
        with about(f"source '{self.key}' {member.label}".strip()):
            rows = read_patterns(spec, order := job.conditions.ids)
            with about(spec.file):
                data = observations_of(rows, order)
                stack, on_halves = stack_of(data, spec, self.key, member)
        job.note([*pattern_notes(rows, data, order), *on_halves], self.key, member.label)
        return stack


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
