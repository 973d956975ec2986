"""What sources share whose files have an axis of samples in time."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache, cached_property, partial

from rsaflow.arrays import Floats
from rsaflow.errors import InputError, Problems, about
from rsaflow.io.paths import Member, all_there
from rsaflow.sources.supplied.clocks import require_room
from rsaflow.sources.supplied.source import ReadFiles, ReadySource, Supplied
from rsaflow.study.timing import Timing, Windows, require_same_times
from rsaflow.workflow.runtime import Running
from rsaflow.workflow.source import OverTime, Timed

Axes = Sequence[tuple[str, Floats]]  # files, with the times of their samples in ms


class SamplesOverTime(OverTime, ReadFiles):
    source: str
    timing: Timing

    def times(self, job: Running) -> Floats:
        """Of the first member's samples."""
        raise NotImplementedError

    def windows(self, job: Running) -> Windows:
        with about(f"source '{self.source}' over time"):
            windows = self.timing.sampled(self.times(job)).windows_ms
            require_room(len(windows), len(job.conditions.ids))
        return windows


class SampledSources[Spec: ReadySource](Supplied[Spec]):
    def times(self, spec: Spec) -> Floats | None:
        """Of one member's samples, if it has any and they are quick to read."""
        raise NotImplementedError

    def timed(self, key: str, kind: type[SamplesOverTime], has_halves: bool = False) -> Timed:
        def step(timing: Timing, members: Sequence[Member]) -> OverTime:
            specs = [self.members[key][member] for member in members]
            files, lacking = [file for spec in specs for file in spec.files], self.lacking(key)
            return kind(source=key, timing=timing, specs=specs, files=files, lacking=lacking)

        return Timed(step, partial(self._window_problems, key), has_halves=has_halves)

    def problems(self) -> Iterator[str]:
        yield from super().problems()
        found = Problems()
        for axes in map(self._axes, self.specs):
            for file, times_ms in axes:
                with found.noted():
                    require_same_times(file, times_ms, *axes[0])
        yield from found

    @cached_property
    def _axes(self) -> Callable[[str], Axes]:
        def read(key: str) -> Iterator[tuple[str, Floats]]:
            for spec in self.members[key].values():
                if all_there(spec.files) and not any(map(self.plan.is_imported, spec.files)):
                    with suppress(InputError):  # the source's own check reports it
                        if (times_ms := self.times(spec)) is not None:
                            yield spec.file, times_ms

        return cache(lambda key: list(read(key)))

    def _window_problems(self, key: str, timing: Timing, where: str) -> list[str]:
        found, conditions = Problems(), self.plan.conditions
        for _, times_ms in self._axes(key)[:1]:
            with found.noted(), about(f"{self.plan.file}: {where}"):
                count = len(timing.sampled(times_ms).samples)
                require_room(count, len(conditions.ids) if conditions else 0)
        return found
