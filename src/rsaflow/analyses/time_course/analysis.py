"""The study's `time_courses`: a source's stack over time, and each model's test against it."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, ClassVar

from rsaflow.analyses.time_course.settings import Keys, Testing, TimeCoursePage
from rsaflow.errors import InputError, about, suggestion
from rsaflow.study.distance import DISTANCE_LABELS
from rsaflow.workflow.part import Part
from rsaflow.workflow.plan import Predictions
from rsaflow.workflow.resources import reading
from rsaflow.workflow.stacking import piece_of
from rsaflow.workflow.work import Figure, Job, Source, Table, Task, Timed

# Of the scores of all relabellings, and of the RDMs of all windows: 0.4 GB each.
MOST_VALUES = 50_000_000
TEST = "test_time_course"


class TimeCourses(Part):
    keys: Keys
    tables: ClassVar = {
        "time_course_peaks": Table("Each model over time, with p values corrected for all windows"),
        "time_courses": Table(),
        "time_course_notes": Table("What the time courses used and left out"),
    }

    def rdms_file(self, name: str) -> str:
        return f"{self.plan.folder}/rdms/time/{name}.npz"

    def tasks(self) -> Iterator[Task]:
        courses = self.keys.time_courses
        yield Task(
            "measure_windows",
            {name: self._windows(name) for name in courses},
            (),
            reading,
            "{course}",
        )
        yield Task(
            TEST, {name: self._test(name) for name in courses}, [*self.tables], key="{course}"
        )

    def problems(self) -> Iterator[str]:
        plan = self.plan
        for name, spec in self.keys.time_courses.items():
            (source, timed), key = self._source(name), f"time_courses.{name}"
            where, limit = (
                f"{plan.file}: {key}",
                f"may be {MOST_VALUES:,} at most. Raise `step_ms`.",
            )
            if spec.count * self.study.inference.permutations > MOST_VALUES:
                yield f"{where}: windows × permutations {limit}"
            if plan.conditions and spec.count * len(plan.conditions.ids) ** 2 > MOST_VALUES:
                yield f"{where}: windows × conditions² {limit}"
            for model in self._models(name).rdms:
                if plan.share_data(model, source.key):
                    yield (
                        f"{where}: '{model}' comes from the same trials, whose noise would pass "
                        "for a fit."
                    )
            self._windows(name)
            yield from timed.problems(spec.windows_ms, key)

    def figures(self) -> Mapping[str, Figure]:
        return {f"time_course_{name}": self._figure(name) for name in self.keys.time_courses}

    def facts(self) -> Mapping[str, Any]:
        return {name: self._source(name)[0].key for name in self.keys.time_courses}

    def _source(self, name: str) -> tuple[Source, Timed]:
        known = {key: (s, s.timed) for key, s in self.plan.sources.items() if s.timed}
        key = self.keys.time_courses[name].source or (next(iter(known)) if len(known) == 1 else "")
        if key not in known:
            raise InputError(
                f"{self.plan.file}: time_courses.{name}: `source` must name a source whose "
                f"recordings have times. {suggestion(key, known)}"
            )
        return known[key]

    def _models(self, name: str) -> Predictions:
        spec = self.keys.time_courses[name]
        return self.plan.predictions([*spec.models, *spec.given], f"time_courses.{name}")

    def _windows(self, name: str) -> Job:
        spec, (source, timed) = self.keys.time_courses[name], self._source(name)
        with about(f"{self.plan.file}: time_courses.{name}"):
            job = timed.job(spec.windows_ms, spec.equal_trials)
        places = [f"{start} to {end} ms" for start, end in spec.windows_ms]
        return replace(job, piece=piece_of(source, source.members, places))

    def _test(self, name: str) -> Job:
        models, inference = self._models(name), self.study.inference
        settings = Testing(
            name=name,
            spec=self.keys.time_courses[name],
            permutations=inference.permutations,
            alpha=inference.alpha,
            seed=self.study.seed,
        )
        function = f"rsaflow.analyses.time_course.tables:{TEST}"
        return Job(function, settings, rdms=models.rdms, columns=[*models.columns, "twin"])

    def _figure(self, name: str) -> Figure:
        key = self._source(name)[0].key
        options = TimeCoursePage(
            spec=self.keys.time_courses[name],
            title=self.plan.label(key),
            distance=DISTANCE_LABELS[self.plan.rdms[key].about.distance],
            rdms=self.rdms_file(name),
        )
        tables = {
            t: [self.plan.piece(TEST, name, t)] for t in ("time_course_peaks", "time_courses")
        }
        return self.page(
            "time_course", options, (), tables, self._models(name).labels, [options.rdms]
        )
