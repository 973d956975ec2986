"""Supplied patterns: a stack for each source."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from rsaflow.discover.found import Choices, Found
from rsaflow.errors import InputError, about
from rsaflow.io.paths import Member
from rsaflow.sources.patterns.betas import find_betas, holds_images, listed_images
from rsaflow.sources.patterns.observing import MeasurePatterns, observations_of, stack_of
from rsaflow.sources.patterns.reading import read_patterns
from rsaflow.sources.patterns.settings import Keys, Patterns
from rsaflow.sources.supplied.source import Supplied, quick_to_read
from rsaflow.stacks.stack import Recording
from rsaflow.workflow.source import Place, Source


class PatternSources(Supplied[Patterns]):
    keys: Keys
    example = (
        "patterns:\n  network: {file: activations.tsv}      # id, then a column for each channel"
    )

    @classmethod
    def discover(cls, folders: Sequence[Path], choices: Choices) -> Iterable[Found]:
        """Supplied RDMs too, since only reading a file tells which of the two it holds."""
        from rsaflow.sources.supplied.discover import discover

        return (found for folder in folders for found in discover(folder))

    @property
    def specs(self) -> Mapping[str, Patterns]:
        return self.keys.patterns

    def filled(self, spec: Patterns, member: Member) -> dict[str, Any]:
        mask = spec.mask and spec.mask.at(member.fill(self.plan.path(spec.mask.file)))
        return super().filled(spec, member) | {"mask": mask}

    def sources(self) -> Iterator[Source]:
        for key, members in self.members.items():
            images = {member: _images(spec) for member, spec in members.items()}
            files = [file for m, spec in members.items() for file in (*spec.files, *images[m])]
            step, spec = MeasurePatterns(specs=[*members.values()], files=files), self.specs[key]
            places = {key: Place(key, key, spec.distance, spec.two_sets)}
            shares = partial(self._shares, key, images)
            yield Source(key, places, [step], list(members), shares=shares, has_halves=True)

    def halves(self) -> Iterable[str]:
        return self.specs

    def check(self, spec: Patterns, known: Sequence[str] | None, name: str) -> None:
        if holds_images(spec):
            find_betas(spec, known)
        elif quick_to_read(spec):
            rows = read_patterns(spec, known)
            # The covariance is slow to estimate, so only the variances are tried.
            quick = spec.model_copy(
                update={"noise": "diagonal"} if spec.noise == "shrinkage" else {}
            )
            with about(f"{name}: {spec.file}"):
                stack_of(
                    observations_of(rows, known or list(dict.fromkeys(rows.conditions))), quick
                )

    def _shares(
        self, key: str, images: Mapping[Member, list[str]], member: Member
    ) -> list[Recording]:
        """Two masks of the same images share their noise."""
        spec = self.members[key][member]
        files = (images[member] or [spec.file]) if spec.mask else []
        return [*self.same_runs(key, member), *map(self.plan.recording, files)]


def _images(spec: Patterns) -> list[str]:
    with suppress(InputError):  # `problems` reports a faulty table, beside all else
        return listed_images(spec)
    return []
