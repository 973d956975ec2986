"""Spikes: a stack of one RDM for each source, from all its units."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property, partial
from pathlib import Path

from rsaflow.errors import InputError, Problems, about
from rsaflow.io.paths import Member, identity, shared_names
from rsaflow.sources.spikes.measuring import TABLES, MeasureSpikes, MeasureWindows
from rsaflow.sources.spikes.population import analysable
from rsaflow.sources.spikes.readers.trials import raster_files
from rsaflow.sources.spikes.settings import Keys, TrialsPage
from rsaflow.sources.supplied.source import LARGEST_CHECKED_TABLE, lacking_members, member_files
from rsaflow.stacks.stack import Recording, Stack
from rsaflow.study.timing import Timing, Windows
from rsaflow.workflow.fingerprints import sampled_fingerprint
from rsaflow.workflow.part import Part
from rsaflow.workflow.source import Place, Source, Timed
from rsaflow.workflow.step import Figure

MOST_VALUES = 50_000_000  # of the RDMs of all windows: 0.4 GB


class SpikeSources(Part):
    keys: Keys
    discover = "rsaflow.sources.spikes.discover:discover"
    example = "spikes:\n  monkeyIT: {file: counts.tsv}          # unit, condition, count"

    @cached_property
    def measures(self) -> dict[str, MeasureSpikes]:
        steps = {}
        for key, spec in self.keys.spikes.items():
            owned = self._sessions(key)
            owners, sessions = [who for who, _ in owned], [session for _, session in owned]
            files = [file for _, paths in sessions for file in paths]
            written = getattr(spec, spec.kind)
            lacking = [m for path in written for m in lacking_members(self.plan, spec, path)]
            steps[key] = MeasureSpikes(
                source=key,
                spec=spec,
                sessions=sessions,
                owners=owners,
                files=files,
                lacking=lacking,
            )
        return steps

    def sources(self) -> Iterator[Source]:
        for key, step in self.measures.items():
            places = {key: Place(key, key, step.spec.two_sets)}
            over_time = partial(self._over_time, key), partial(self._problems_over_time, key)
            timed = Timed(*over_time, pooled=list(dict.fromkeys(step.owners)))
            shares, outline = partial(self._shares, key), partial(self._outline, key)
            yield Source(
                key, places, [step], shares=shares, has_halves=True, timed=timed, outline=outline
            )

    def halves(self) -> Iterable[str]:
        return self.keys.spikes

    def problems(self) -> Iterator[str]:
        for key, spec in self.keys.spikes.items():
            files = [paths[0] for _, paths in self.measures[key].sessions]
            if len(set(map(identity, files))) < len(files):
                yield f"{self.plan.file}: spikes.{key}: a file is listed twice. List it once."
            yield from self._read(key, (spec.window_ms,), f"spikes.{key}")[0]

    def figures(self) -> Mapping[str, Figure]:
        figures = {}
        for key, step in self.measures.items():
            page = TrialsPage(**step.outputs(self.plan.folder), window_ms=step.spec.window_ms)
            shown, labels = [(MeasureSpikes, [key], TABLES)], {key: self.plan.label(key)}
            figures[f"spike_trials_{key}"] = self.page(
                "spike_trials", page, shown, labels=labels, files=[page.trials], quality=True
            )
        return figures

    def _sessions(self, key: str) -> list[tuple[Member, tuple[str, list[str]]]]:
        plan, spec = self.plan, self.keys.spikes[key]
        companions = [paths for paths in (spec.trials, spec.observed) if paths]
        listed = [
            (member, [path, *(member.fill(plan.path(paths[index])) for paths in companions)])
            for index, written in enumerate(getattr(spec, spec.kind))
            for member, path in member_files(plan, spec, written).items()
        ]
        shown = shared_names((paths[0] for _, paths in listed), str(plan.file.parent))
        choices = (
            [member.label for member, _ in listed],
            [Path(paths[0]).stem for _, paths in listed],
            [shown[paths[0]] for _, paths in listed],
        )
        names = next((names for names in choices if len(set(names)) == len(names)), choices[-1])
        return [
            (Member(member.subject), (name and f"{name}/", files))
            for name, (member, paths) in zip(names, listed, strict=True)
            for files in (
                [[file] for file in raster_files(paths[0])]
                if spec.rasters and not plan.is_imported(paths[0])
                else [paths]
            )
        ]

    def _shares(self, key: str, _: Member) -> list[Recording]:
        """A copy of a recording is the same recording, in whichever window it is counted."""
        files = [paths[0] for _, paths in self.measures[key].sessions]
        return [
            (sampled_fingerprint(file),)
            if Path(file).is_file() and not self.plan.is_imported(file)
            else self.plan.recording(file)
            for file in files
        ]

    def _over_time(self, key: str, timing: Timing, _: Sequence[Member]) -> MeasureWindows:
        spec = self.keys.spikes[key]
        if spec.file:
            raise InputError(
                f"'{key}' holds counts, which have no times. Give its spikes as `nwb`, "
                "`spike_times` or `rasters`."
            )
        kept = spec.model_dump(exclude_unset=True, exclude={"window_ms", "two_sets"})
        fields = self.measures[key].model_dump(include={"source", "sessions", "files"})
        fields["owners"] = self.measures[key].owners
        if spec.two_sets:  # which decided the default
            kept["distance"] = spec.distance
        spec = spec.model_validate(kept | {"equal_trials": timing.equal_trials})
        return MeasureWindows(**fields, spec=spec, windows_ms=timing.sliding())

    def _outline(self, key: str) -> list[Stack]:
        ids = self._read(key, (self.keys.spikes[key].window_ms,), f"spikes.{key}")[1]
        return [Stack.standing_in(ids, key)] if ids else []

    def _problems_over_time(self, key: str, timing: Timing, where: str) -> list[str]:
        plan, windows_ms = self.plan, timing.sliding()
        if plan.conditions and len(windows_ms) * len(plan.conditions.ids) ** 2 > MOST_VALUES:
            limit = f"may be {MOST_VALUES:,} at most. Raise `step_ms`."
            return [f"{plan.file}: {where}: windows × conditions² {limit}"]
        return self._read_anew(key, windows_ms, where)[0]

    @cached_property
    def _read(self) -> Callable[..., tuple[list[str], list[str]]]:
        return cache(self._read_anew)

    def _read_anew(self, key: str, windows_ms: Windows, where: str) -> tuple[list[str], list[str]]:
        """The problems that are quick to find, but for absent files; and the conditions."""
        plan, spec, every = self.plan, self.keys.spikes[key], self.measures[key].sessions
        present = [
            (prefix, paths)
            for prefix, paths in every
            if all(Path(path).is_file() and not plan.is_imported(path) for path in paths)
            and (spec.nwb or Path(paths[0]).stat().st_size <= LARGEST_CHECKED_TABLE)
        ]
        if not present or not plan.conditions:
            return [], []
        # Slow to import, and shipped studies do not come this far.
        from rsaflow.sources.spikes.readers.source import read_source

        problems, ids = Problems(), plan.conditions.ids
        with problems.noted():
            trials = read_source(spec, present, ids, windows_ms, dry=True)
            if present == every:
                with about(f"{plan.file}: {where}"):
                    crossed = spec.choices[-1].cross_validated
                    return [], analysable(trials, ids, spec.min_trials, crossed).ids
        return problems, []
