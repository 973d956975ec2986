"""Spikes: a stack of one RDM for each source, from all its units."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, partial
from pathlib import Path
from typing import ClassVar

from rsaflow.discover.found import Choices, Found
from rsaflow.errors import InputError, Problems, about
from rsaflow.io.paths import Member, identity
from rsaflow.sources.members import LARGEST_CHECKED_TABLE, member_files
from rsaflow.sources.spikes.readers.folders import raster_files
from rsaflow.sources.spikes.settings import Counting, Keys, TrialsPage
from rsaflow.stacks.provenance import Recording
from rsaflow.workflow.part import Part
from rsaflow.workflow.plan import Plan
from rsaflow.workflow.stacking import measure_task
from rsaflow.workflow.work import Figure, Job, Place, Source, Table, Timed, Windows

STEPS = "rsaflow.sources.spikes.measuring"


class SpikeSources(Part):
    keys: Keys
    tables: ClassVar = {
        "spike_conditions": Table("Trials of each condition that the units have"),
        "spike_units": Table("Trials and mean rate of each unit"),
    }
    example = "spikes:\n  monkeyIT: {file: counts.tsv}          # unit, condition, count"

    def __init__(self, plan: Plan) -> None:
        super().__init__(plan)
        self.recordings = cache(self._recordings)

    @classmethod
    def discover(cls, folders: Sequence[Path], choices: Choices) -> Iterable[Found]:
        from rsaflow.sources.spikes.discover import discover

        return (found for folder in folders for found in discover(folder))

    def sources(self) -> Iterator[Source]:
        for key, spec in self.keys.spikes.items():
            settings = Counting(source=key, spec=spec, recordings=self.recordings(key))
            yield Source(
                key,
                {key: Place(key, key, spec.distance, spec.two_sets)},
                {key: Job(f"{STEPS}:measure_spikes", settings, self._files(key))},
                shares=partial(self._shares, key),
                has_halves=True,
                tables=list(self.tables),
                outputs={"trials": self._trials_file(key)},
                timed=Timed(partial(self._over_time, key), partial(self._reading_problems, key)),
            )

    def halves(self) -> Iterable[str]:
        return self.keys.spikes

    def problems(self) -> Iterator[str]:
        for key, spec in self.keys.spikes.items():
            files = [paths[0] for _, paths in self.recordings(key)]
            if len(set(map(identity, files))) < len(files):
                yield f"{self.plan.file}: spikes.{key}: a file is listed twice. List it once."
            yield from self._reading_problems(key, [spec.window_ms], f"spikes.{key}")

    def figures(self) -> Mapping[str, Figure]:
        return {
            f"spike_trials_{key}": self.page(
                "spike_trials",
                TrialsPage(trials=self._trials_file(key), window_ms=spec.window_ms),
                tables={t: [self.plan.piece(measure_task(key), key, t)] for t in self.tables},
                labels={key: self.plan.label(key)},
                results=[self._trials_file(key)],
                quality=True,
            )
            for key, spec in self.keys.spikes.items()
        }

    def _recordings(self, key: str) -> list[tuple[str, list[str]]]:
        plan, spec = self.plan, self.keys.spikes[key]
        companions = [paths for paths in (spec.trials, spec.observed) if paths]
        listed = [
            (member, [path, *(member.fill(plan.path(paths[index])) for paths in companions)])
            for index, written in enumerate(getattr(spec, spec.kind))
            for member, path in member_files(plan, spec, written).items()
        ]
        choices = (
            [member.label for member, _ in listed],
            [Path(paths[0]).stem for _, paths in listed],
            [paths[0] for _, paths in listed],
        )
        names = next((names for names in choices if len(set(names)) == len(names)), choices[-1])
        return [
            (name and f"{name}/", files)
            for name, (_, paths) in zip(names, listed, strict=True)
            for files in (
                [[file] for file in raster_files(paths[0])]
                if spec.rasters and not plan.is_imported(paths[0])
                else [paths]
            )
        ]

    def _files(self, key: str) -> list[str]:
        return [file for _, paths in self.recordings(key) for file in paths]

    def _shares(self, key: str, _: Member) -> list[Recording]:
        return list(map(self.plan.recording, self._files(key)))

    def _trials_file(self, key: str) -> str:
        return f"{self.plan.folder}/stats/spike_trials/{key}.tsv"

    def _over_time(self, key: str, windows_ms: Windows, equal_trials: bool) -> Job:
        spec = self.keys.spikes[key]
        if spec.file:
            raise InputError(
                f"'{key}' holds counts, which have no times. Give its spikes as `nwb`, "
                "`spike_times` or `rasters`."
            )
        kept = spec.model_dump(exclude_unset=True, exclude={"window_ms", "two_sets"})
        settings = Counting(
            source=key,
            spec=spec.model_validate(kept | {"equal_trials": equal_trials}),
            recordings=self.recordings(key),
            windows_ms=windows_ms,
        )
        return Job(f"{STEPS}:measure_windows", settings, self._files(key))

    def _reading_problems(self, key: str, windows_ms: Windows, where: str) -> list[str]:
        """Read all but the spike times of NWB files. Absent files are listed with all others."""
        plan, spec, every = self.plan, self.keys.spikes[key], self.recordings(key)
        present = [
            (prefix, paths)
            for prefix, paths in every
            if all(Path(path).is_file() and not plan.is_imported(path) for path in paths)
            and (spec.nwb or Path(paths[0]).stat().st_size <= LARGEST_CHECKED_TABLE)
        ]
        if not present or not plan.conditions:
            return []
        # Slow to import, and shipped studies do not come this far.
        from rsaflow.sources.spikes.population import analysable
        from rsaflow.sources.spikes.readers.source import read_source

        problems, ids = Problems(), plan.conditions.ids
        with problems.noted():
            trials = read_source(spec, present, ids, windows_ms, dry=True)
            if present == every:
                with about(f"{plan.file}: {where}"):
                    analysable(trials, ids, spec.min_trials, spec.cross_validated)
        return [line for text in problems for line in text.splitlines()]
