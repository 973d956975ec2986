"""Supplied patterns: a stack for each source."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, ClassVar

import numpy as np

from rsaflow.distances import Observations
from rsaflow.errors import InputError, about, listing
from rsaflow.io.paths import Member
from rsaflow.io.results import Note, absent_conditions, exclusion, mostly_lost, note
from rsaflow.sources.patterns import reading
from rsaflow.sources.patterns.reading import Keys, Patterns, read_patterns
from rsaflow.sources.patterns.screening import PatternRows
from rsaflow.sources.supplied.source import ReadFiles, Supplied, quick_to_read
from rsaflow.stacks.estimation import Measured, by_first_choice, estimate
from rsaflow.stacks.stack import EVERYONE, Recording, Stack
from rsaflow.workflow.rehearsal import MOST_CONDITIONS
from rsaflow.workflow.runtime import Running
from rsaflow.workflow.source import Place, Source
from rsaflow.workflow.step import CAUTIONS, NOTES


class PatternSources(Supplied[Patterns]):
    keys: Keys
    # Supplied RDMs too, since only reading a file tells which of the two it holds.
    discover = "rsaflow.sources.supplied.discover:discover"
    example = """patterns:
  network: {file: activations.tsv}      # id, then a column for each channel"""

    @property
    def specs(self) -> Mapping[str, Patterns]:
        return self.keys.patterns

    def filled(self, spec: Patterns, member: Member) -> dict[str, Any]:
        mask = spec.mask and spec.mask.at(member.fill(self.plan.path(spec.mask.file)))
        runs = spec.run_from and member.fill(spec.run_from)
        reference = spec.reference and member.fill(self.plan.path(spec.reference))
        return super().filled(spec, member) | {
            "mask": mask,
            "run_from": runs,
            "reference": reference,
        }

    def sources(self) -> Iterator[Source]:
        for key, members in self.members.items():
            images = {member: _images(spec) for member, spec in members.items()}
            files = [file for m, spec in members.items() for file in (*spec.files, *images[m])]
            step = MeasurePatterns(
                specs=[*members.values()], files=files, lacking=self.lacking(key)
            )
            places = {key: Place(key, key, self.specs[key].two_sets)}
            shares, outline = partial(self._shares, key, images), partial(self.outline, key)
            yield Source(
                key, places, [step], list(members), shares=shares, has_halves=True, outline=outline
            )

    def halves(self) -> Iterable[str]:
        return self.specs

    def check(self, spec: Patterns, known: Sequence[str] | None, name: str) -> Stack | None:
        if reading.holds_images(spec):
            named = set(reading.find_betas(spec, known).labels.ids).difference(spec.ignore)
            with about(f"{name}: {spec.file}"):
                return Stack.standing_in(sorted(named)[: MOST_CONDITIONS + 1], name)
        if quick_to_read(spec):
            rows = read_patterns(spec, known)
            # The covariance is slow to estimate, so only the variances are tried.
            quick = {"noise": "diagonal"} if spec.noise == "shrinkage" else {}
            order = known or list(dict.fromkeys(rows.conditions))
            with about(f"{name}: {spec.file}"):
                data = observations_of(rows, order)
                return by_first_choice(spec.model_copy(update=quick), partial(stack_of, data))[0]
        return None

    def _shares(
        self, key: str, images: Mapping[Member, list[str]], member: Member
    ) -> list[Recording]:
        """Two masks of the same images share their noise, as do two readings of one table."""
        spec = self.members[key][member]
        files = images[member] or [spec.file]
        return [*self.same_runs(key, member), *map(self.plan.recording, files)]


def _images(spec: Patterns) -> list[str]:
    with suppress(InputError):  # `problems` reports a faulty table, beside all else
        return reading.listed_images(spec)
    return []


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
