"""Supplied patterns: a stack for each source."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, partial
from itertools import zip_longest
from typing import Any

import numpy as np

from rsaflow.distances import Observations, distance_matrix
from rsaflow.errors import InputError, about
from rsaflow.io.paths import Member, each_hemisphere
from rsaflow.sources.imaging import (
    Imaging,
    named_in_study,
    parcel_places,
)
from rsaflow.sources.patterns.betas import beta_labels, find_betas, listed_images
from rsaflow.sources.patterns.glmsingle import is_glmsingle
from rsaflow.sources.patterns.measuring import (
    MeasureParcels,
    MeasurePatterns,
    observations_of,
    stack_of,
)
from rsaflow.sources.patterns.reading import read_patterns
from rsaflow.sources.patterns.settings import Keys, Patterns
from rsaflow.sources.supplied.source import Supplied, quick_to_read
from rsaflow.stacks.estimation import by_first_choice
from rsaflow.stacks.stack import Recording, Stack
from rsaflow.study.distance import Distance
from rsaflow.workflow.rehearsal import MOST_CONDITIONS
from rsaflow.workflow.source import Measure, Place, Source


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
        def located(written: str) -> str:
            return member.fill(self.plan.path(written))

        paths = {"reference": spec.reference, "atlas": spec.atlas, "names": spec.names}
        return (
            super().filled(spec, member)
            | {key: path and located(path) for key, path in paths.items()}
            | spec.anatomy(located).model_dump()
            | {"mask": spec.mask and spec.mask.at(located(spec.mask.file))}
            | {"run_from": spec.run_from and member.fill(spec.run_from)}
        )

    @cached_property
    def images(self) -> dict[str, dict[Member, list[str]]]:
        """Those that tables list."""
        return {
            key: {member: _images(spec) for member, spec in members.items()}
            for key, members in self.members.items()
        }

    @cached_property
    def imaging(self) -> dict[str, Imaging]:
        """Of the sources whose channels have positions."""
        found = {}
        for key, members in self.members.items():
            spec = self.specs[key]
            if spec.holds_images and (spec.reference or not is_glmsingle(spec.file)):
                listed = self.images[key]
                images = {m: s.reference or [*listed[m], s.file][0] for m, s in members.items()}
                atlases = {m: atlas for m, s in members.items() if (atlas := s.atlas_file())}
                anatomy = {member: own.anatomy() for member, own in members.items()}
                found[key] = Imaging(images, anatomy, {key: atlases} if atlases else {})
        return found

    def files_of(self, key: str, member: Member) -> list[str]:
        return [*self.members[key][member].files, *self.images[key][member]]

    def with_distance[D: Distance](self, key: str, spec: D) -> D:
        """For images: the first of its choices that every member's runs and repeats allow."""
        designs: set[tuple[tuple[str, str | None], ...]] = set()
        for own in self.members[key].values() if spec.choices[1:] else ():
            with suppress(InputError):  # `problems` reports it
                labels = beta_labels(own, None)
                rows = zip_longest(labels.ids, labels.runs or ())
                designs.add(tuple(row for row in rows if row[0] not in own.ignore))

        def tried(how: D) -> D:
            for ids, runs in (zip(*design, strict=True) for design in designs if design):
                values = np.random.default_rng(0).random((len(ids), 3))
                data = Observations(values, list(set(ids)), ids, runs if runs[0] else None)
                distance_matrix(data, how.distance, how.noise)
            return how

        with suppress(InputError):
            return by_first_choice(spec, tried)
        return spec.choices[-1]

    def sources(self) -> Iterator[Source]:
        for key, members in self.members.items():
            files = [file for member in members for file in self.files_of(key, member)]
            fields: dict[str, Any] = {"files": files, "lacking": self.lacking(key)}
            step: Measure = MeasurePatterns(specs=[*members.values()], **fields)
            places = {key: Place(key, key, self.specs[key].two_sets)}
            if self.specs[key].atlas:
                places = parcel_places(self.plan, key, self.imaging[key].atlases[key].values())
                how = self.with_distance(key, self.specs[key])
                how_alone = Distance(distance=how.distance, noise=how.noise)
                step = MeasureParcels(
                    specs=[*members.values()],
                    how=how_alone,
                    named=named_in_study(self.plan, places),
                    **fields,
                )
            shares, outline = partial(self._shares, key), partial(self.outline, key)
            yield Source(
                key, places, [step], list(members), shares=shares, has_halves=True, outline=outline
            )

    def inputs(self) -> Mapping[str, Sequence[str]]:
        specs = (spec for members in self.members.values() for spec in members.values())
        return {"": each_hemisphere(file for spec in specs for file in spec.drawn_files)}

    def problems(self) -> Iterator[str]:
        yield from super().problems()
        for key, imaging in self.imaging.items():
            yield from imaging.problems(self.plan, f"patterns.{key}")

    def facts(self) -> Mapping[str, Any]:
        return {"parcels": {key: len(self.plan.sources[key].places) for key in self.specs}}

    def halves(self) -> Iterable[str]:
        return self.specs

    def check(self, spec: Patterns, known: Sequence[str] | None, name: str) -> Stack | None:
        if spec.holds_images:
            named = set(find_betas(spec, known).labels.ids).difference(spec.ignore)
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

    def _shares(self, key: str, member: Member) -> list[Recording]:
        """Two masks of the same images share their noise, as do two readings of one table."""
        spec = self.members[key][member]
        files = self.images[key][member] or [spec.file]
        return [*self.same_runs(key, member), *map(self.plan.recording, files)]


def _images(spec: Patterns) -> list[str]:
    with suppress(InputError):  # `problems` reports a faulty table, beside all else
        return listed_images(spec)
    return []
