"""The steps that give the RDMs of supplied patterns."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from typing import ClassVar

import numpy as np
from tqdm import tqdm

from rsaflow.arrays import Ints
from rsaflow.distances import Observations
from rsaflow.errors import InputError, about, listing
from rsaflow.io.paths import Member
from rsaflow.io.results import Note, absent_conditions, exclusion, mostly_lost, note
from rsaflow.sources.parcels import estimate_parcels, note_coverage, parcel_voxels
from rsaflow.sources.patterns.betas import find_betas
from rsaflow.sources.patterns.reading import read_betas, read_patterns
from rsaflow.sources.patterns.screening import PatternRows
from rsaflow.sources.patterns.settings import Patterns
from rsaflow.sources.supplied.source import ReadFiles
from rsaflow.stacks.estimation import Measured, by_first_choice, estimate
from rsaflow.stacks.stack import EVERYONE, Stack
from rsaflow.study.distance import Distance
from rsaflow.workflow.resources import Size
from rsaflow.workflow.runtime import Running
from rsaflow.workflow.step import CAUTIONS, NOTES


class MeasurePatterns(ReadFiles):
    tables: ClassVar = NOTES | CAUTIONS
    specs: list[Patterns]  # for each member

    def read(self, job: Running) -> Iterator[Stack]:
        for stack, notes, lost in by_first_choice(self.specs[0], partial(self._under, job)):
            job.note(notes, self.key, stack.members[0].label)
            job.cautions += mostly_lost(stack.members[0].name(self.key), lost, "channels")
            yield stack

    def _under(self, job: Running, how: Patterns) -> list[tuple[Stack, list[Note], float]]:
        """All members get one distance. Each comes with the share of channels that it lost."""
        measured = []
        for member, spec in zip(self.members, self.specs, strict=True):
            with about(f"source '{self.key}' {member.label}".strip()):
                rows = read_patterns(spec, order := job.conditions.ids)
                with about(spec.file):
                    data = observations_of(rows, order)
                    stack, on_halves = stack_of(data, how, self.key, member)
            lost = 1 - (1 - rows.outside) * float(data.complete.mean())
            measured.append((stack, [*pattern_notes(rows, data, order), *on_halves], lost))
        return measured


class MeasureParcels(ReadFiles):
    tables: ClassVar = NOTES | CAUTIONS
    specs: list[Patterns]
    how: Distance
    named: list[str]  # the parcels that the study names one by one

    def needs(self, size: Size) -> tuple[float, float]:
        megabytes, seconds = super().needs(size)
        return megabytes, seconds + 3 * size.pairs * len(self.members) * len(self.places)

    def read(self, job: Running) -> Iterator[Stack]:
        for member, spec in zip(self.members, tqdm(self.specs, "Subjects", delay=3), strict=True):
            with about(f"source '{self.key}' {member.label}".strip()):
                yield from self._parcels(job, member, spec)

    def _parcels(self, job: Running, member: Member, spec: Patterns) -> Iterator[Stack]:
        betas, atlas_file = find_betas(spec, order := job.conditions.ids), spec.atlas_file()
        assert betas.atlas and atlas_file
        data = observations_of(rows := read_betas(betas, spec), order)
        require_runs(data, self.how)
        live = (inside := betas.atlas.numbers > 0).copy()
        live[inside], position = data.complete, np.cumsum(inside) - 1
        note_coverage(job, self.key, member.label, atlas_file, betas.atlas, live)
        job.note(pattern_notes(rows, data, order), self.key, member.label)
        voxels = parcel_voxels(self.key, self.places, betas.atlas.within(live))

        def measured(own: Ints) -> Measured:
            return Measured.of_repeats(data.of_channels(position[own]))

        return estimate_parcels(job, self.key, member, voxels, measured, self.how, self.named)


def require_runs(data: Observations, how: Distance) -> None:
    if how.cross_validated and data.folds is None:
        raise InputError(
            f"`distance: {how.distance}` needs each pattern's run. Add a `run` column or "
            "variable, or name yours in `run_from`."
        )


def observations_of(rows: PatternRows, order: Sequence[str]) -> Observations:
    present = set(rows.conditions)
    ids = [name for name in order if name in present]
    return Observations(rows.values, ids, rows.conditions, rows.runs)


def stack_of(
    data: Observations, spec: Patterns, place: str = "", member: Member = EVERYONE
) -> tuple[Stack, list[Note]]:
    require_runs(data, spec)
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
        notes = [
            exclusion("channel", rows.channels[gap], "a value is missing, or 0 for a run")
            for gap in gaps
        ]
    else:
        share = f"{len(gaps)} of {data.complete.size}"
        notes = [exclusion("voxels", share, "NaN in some image, or 0 for a run")] if gaps else []
    if rows.outside >= 0.005:
        notes.append(exclusion("voxels", f"{rows.outside:.0%}", "the mask reaches past the images"))
    if max((repeats := Counter(data.conditions)).values()) > 1:
        notes += [note("condition", name, f"patterns: {repeats[name]}") for name in data.ids]
    return [*rows.notes, *notes, *absent_conditions(order, data.ids)]
