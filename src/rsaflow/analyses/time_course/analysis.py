"""The study's `time_courses`: each model in each window, tested with correction over windows."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from rsaflow.analyses.shuffled import MOST_THREADS
from rsaflow.analyses.subjects import subjects_of
from rsaflow.analyses.testing import on
from rsaflow.analyses.time_course.generalisation import GeneraliseOverTime
from rsaflow.analyses.time_course.settings import Keys, TimeCourse, TimeCoursePage
from rsaflow.analyses.time_course.testing import TestTimeCourse
from rsaflow.errors import InputError, Problems, about, suggestion
from rsaflow.workflow.part import Part
from rsaflow.workflow.source import OverTime, Timed
from rsaflow.workflow.step import Figure, Step


@dataclass(frozen=True)
class Course:
    timed: Timed
    measuring: OverTime
    testing: TestTimeCourse
    generalising: GeneraliseOverTime | None


class TimeCourses(Part):
    keys: Keys

    @cached_property
    def courses(self) -> dict[str, Course]:
        problems, courses = Problems(), {}
        for name, spec in self.keys.time_courses.items():
            with problems.noted():
                models = self.plan.predictions(spec, f"time_courses.{name}")
                with about(f"{self.plan.file}: time_courses.{name}"):
                    courses[name] = self._course(name, spec, on(self.plan, name, models))
        problems.raise_any()
        return courses

    def rdms_file(self, name: str) -> str:
        return f"{self.plan.folder}/rdms/time/{name}.npz"

    def snapshots_file(self, name: str) -> str:
        return f"{self.plan.folder}/work/test_time_course/{name}/snapshots.npz"

    def steps(self) -> Iterator[Step]:
        for course in self.courses.values():
            yield from filter(None, (course.measuring, course.testing, course.generalising))

    def problems(self) -> Iterator[str]:
        for name, course in self.courses.items():
            yield from course.timed.problems(course.testing.spec.timing, f"time_courses.{name}")

    def figures(self) -> Mapping[str, Figure]:
        figures = {}
        for name, course in self.courses.items():
            spec, few = course.testing.spec, self.snapshots_file(name)
            page = TimeCoursePage(
                spec=spec, title=self.plan.label(course.testing.source), snapshots=few
            )
            shown = [(TestTimeCourse, [name], ["time_course_peaks", "time_courses"])]
            labels = self.plan.predictions(spec, f"time_courses.{name}")
            figures[f"time_course_{name}"] = self.page(
                "time_course", page, shown, labels=labels, files=[few]
            )
            if spec.differences or spec.contrasts:
                figures[f"time_contrasts_{name}"] = self.page(
                    "time_contrasts", page, shown, labels=labels
                )
            if course.generalising:
                cells = [(GeneraliseOverTime, [name], GeneraliseOverTime.tables)]
                figures[f"time_generalisation_{name}"] = self.page(
                    "time_generalisation", page, cells
                )
        return figures

    def facts(self) -> Mapping[str, Any]:
        return {
            name: {"source": course.testing.source, "group": course.testing.is_group}
            for name, course in self.courses.items()
        }

    def _course(self, name: str, spec: TimeCourse, fields: dict[str, Any]) -> Course:
        known = {key: (s, s.timed) for key, s in self.plan.sources.items() if s.timed}
        key = spec.source or (next(iter(known)) if len(known) == 1 else "")
        if key not in known:
            raise InputError(
                f"`source` must name a source whose recordings have times. {suggestion(key, known)}"
            )
        source, timed = known[key]
        members = spec.counted(key, (spec.group and timed.pooled) or source.members)
        subjects = subjects_of(members)
        if spec.group and (len(subjects) < 2 or not all(who.subject for who in subjects)):
            raise InputError("`group` needs two subjects or more: put {subject} in each path.")
        if spec.group is False and (spec.differences or spec.contrasts):
            raise InputError("`differences` and `contrasts` are tests of a group. Remove `group`.")
        if spec.generalisation and not timed.has_halves:
            raise InputError("`generalisation` splits the trials of a source under `meeg`.")
        measuring = source.filled(timed.step(spec.timing, members), f"time/{name}", members, [])
        contrasts = list(spec.contrasted(self.plan, key, members))
        testing = TestTimeCourse(
            **fields, spec=spec, source=key, members=members, contrasts=contrasts
        )
        across = on(self.plan, name, [])
        across.update(members=members, threads=MOST_THREADS)
        generalising = GeneraliseOverTime(**across, keep_twin_pairs=spec.keep_twin_pairs)
        return Course(timed, measuring, testing, generalising if spec.generalisation else None)
