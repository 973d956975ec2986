"""The study's `time_courses`: each model in each window, tested with correction over windows."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar, Self, TypedDict

import numpy as np
from pydantic import Field, model_validator

from rsaflow.analyses.testing import Testing, on
from rsaflow.engine.evaluation import Finding, evaluate
from rsaflow.engine.judge import strictest
from rsaflow.engine.question import Model, Question
from rsaflow.errors import InputError, about, suggestion
from rsaflow.inference.relabelling import TIE
from rsaflow.io.files import save_arrays
from rsaflow.io.results import read_rows
from rsaflow.rdm import reordered, square
from rsaflow.stacks.stack import Stack
from rsaflow.stacks.storage import read_stack
from rsaflow.study.base import Key, Milliseconds, StudyKeys, Text, Texts
from rsaflow.study.comparators import Scoring
from rsaflow.workflow.part import Part
from rsaflow.workflow.runtime import Running
from rsaflow.workflow.source import OverTime, Source, Timed
from rsaflow.workflow.step import Figure, Settings, Step, Table

MOST_WINDOWS = 1000
FEWEST_CONDITIONS = 4
GENERALISES = "nothing beyond these units and conditions"
# Of the scores of all relabellings, and of the RDMs of all windows: 0.4 GB each.
MOST_VALUES = 50_000_000


class TimeCourse(Scoring):
    models: Texts = Field(min_length=1, max_length=20)
    """Names of RDMs, or columns of the conditions table."""
    source: Text | None = None
    """A source whose recordings have times; by default, the only one."""
    span_ms: tuple[Milliseconds, Milliseconds] = (-100, 400)
    """From the first window's start to the last one's latest end; after stimulus onset."""
    width_ms: float = Field(default=50, ge=1)
    """The length of each window."""
    step_ms: float = Field(default=10, ge=0.1)
    """From one window to the next."""
    equal_trials: bool = True
    """Give each unit equally many trials of every condition, which the test relies on."""
    keep_twin_pairs: bool = False
    """For models that are RDMs, score the pairs of twins too, and permute single conditions."""

    @property
    def count(self) -> int:
        room = self.span_ms[1] - self.span_ms[0] - self.width_ms
        return math.floor(room / self.step_ms + 1e-9) + 1

    @property
    def windows_ms(self) -> list[list[float]]:
        starts = (self.span_ms[0] + self.step_ms * index for index in range(self.count))
        return [[round(start, 6), round(start + self.width_ms, 6)] for start in starts]

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if not 2 <= self.count <= MOST_WINDOWS:
            raise ValueError(
                f"this gives {max(self.count, 0):,} windows, and a time course has 2 to "
                f"{MOST_WINDOWS:,}. `span_ms`, `width_ms` and `step_ms` are in milliseconds."
            )
        return self


class Keys(StudyKeys):
    time_courses: dict[Key, TimeCourse] = Field(default_factory=dict)
    """How well models explain a source's RDM in sliding windows."""


class TimeCoursePage(Settings):
    spec: TimeCourse
    title: str
    rdms: str  # their file


class TimeCourses(Part):
    keys: Keys

    def rdms_file(self, name: str) -> str:
        return f"{self.plan.folder}/rdms/time/{name}.npz"

    def windows(self, name: str) -> OverTime:
        spec, (source, timed) = self.keys.time_courses[name], self._source(name)
        with about(f"{self.plan.file}: time_courses.{name}"):
            step = timed.step(spec.windows_ms, spec.equal_trials)
        places = [f"{start} to {end} ms" for start, end in spec.windows_ms]
        return source.filled(step, f"time/{name}", source.members, places)

    def steps(self) -> Iterator[Step]:
        for name, spec in self.keys.time_courses.items():
            yield self.windows(name)
            models = self.plan.predictions(spec, f"time_courses.{name}")
            yield TestTimeCourse(
                **on(self.plan, name, models), spec=spec, source=self._source(name)[0].key
            )

    def problems(self) -> Iterator[str]:
        plan, limit = self.plan, f"may be {MOST_VALUES:,} at most. Raise `step_ms`."
        for name, spec in self.keys.time_courses.items():
            timed, where = self._source(name)[1], f"{plan.file}: time_courses.{name}"
            if spec.count * self.study.inference.permutations > MOST_VALUES:
                yield f"{where}: windows × permutations {limit}"
            if plan.conditions and spec.count * len(plan.conditions.ids) ** 2 > MOST_VALUES:
                yield f"{where}: windows × conditions² {limit}"
            yield from timed.problems(self.windows(name).windows_ms, f"time_courses.{name}")

    def figures(self) -> Mapping[str, Figure]:
        figures = {}
        for name, spec in self.keys.time_courses.items():
            key, rdms = self._source(name)[0].key, self.rdms_file(name)
            page = TimeCoursePage(spec=spec, title=self.plan.label(key), rdms=rdms)
            shown = [(TestTimeCourse, [name], ["time_course_peaks", "time_courses"])]
            labels = self.plan.predictions(spec, f"time_courses.{name}")
            figure = self.page("time_course", page, shown, labels=labels, files=[rdms])
            figures[f"time_course_{name}"] = figure
        return figures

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


class Window(TypedDict):
    start_ms: float
    end_ms: float
    before_onset: bool
    score: float
    chance: float
    threshold: float
    p: float
    p_corrected: float
    significant: bool


class Peak(TypedDict):
    windows: int
    significant_windows: int
    significant_before_onset: int
    first_significant_end_ms: float | None
    peak_end_ms: float
    peak_score: float
    peak_p_corrected: float
    conditions: int
    permuted: str
    relabellings: int


class TestTimeCourse(Testing):
    tables: ClassVar = {
        "time_course_peaks": Table("Each model over time, with p values corrected for all windows"),
        "time_courses": Table(),
        "time_course_notes": Table("What the time courses used and left out"),
    }
    spec: TimeCourse
    source: str

    def rehearse(self, job: Running) -> None:
        with about(f"time course '{self.key}'"):
            asked = replace(self.question(job, self.spec), permutations=19)
            for name, model in self.models(job, self.spec.models).items():
                over_time(
                    Stack.standing_in(job.stack(self.source).conditions, ""), name, model, asked
                )

    def run(self, job: Running) -> None:
        spec, stack = self.spec, read_stack(job.input.windows)
        windows, peaks = [], []
        with about(f"time course '{self.key}'"):
            asked = self.question(job, spec)
            for name, model in self.models(job, spec.models).items():
                found = over_time(stack, name, model, asked)
                rows = window_rows(found, spec.windows_ms, asked.alpha)
                lead = {"time_course": self.key, "model": name, "comparator": spec.comparator}
                last = {"generalises_to": GENERALISES, "distance": stack.distance}
                judged = zip(rows, found.verdicts, strict=True)
                windows += [{**lead, **row, **last, **verdict.columns} for row, verdict in judged]
                withheld = strictest(found.verdicts).columns
                peaks.append({**lead, **peak_row(found, rows), **last, **withheld})
        job.write_rows("time_courses", windows)
        job.write_rows("time_course_peaks", peaks)
        notes = (row | {"member": self.key} for row in read_rows(job.input.notes))
        job.write_rows("time_course_notes", notes)
        rdms = reordered(square(stack.mean()), stack.ids, stack.conditions)
        rdms[np.isnan(stack.mean()).all(axis=1)] = np.nan
        axes = {"ids": stack.conditions, "windows_ms": np.array(spec.windows_ms, float)}
        save_arrays(job.output.rdms, {"rdms": rdms, **axes, "simulated": job.orders.simulated})


def over_time(stack: Stack, name: str, model: Model, asked: Question) -> Finding:
    shared = set(stack.conditions).intersection(*(m.rdm.ids for m in (model, *asked.given)))
    if len(shared) < FEWEST_CONDITIONS:
        raise InputError(
            f"model '{name}' shares {len(shared)} conditions with the recordings, and a test needs "
            f"{FEWEST_CONDITIONS}. Check that they use the same ids."
        )
    asked = replace(asked, correction="maximum", family=["places"])
    found = evaluate(stack, {name: model}, asked)[name]
    grouped = found.permuted == "twin groups" and not model.categories
    if np.isnan(found.score).all():
        raise InputError(
            f"model '{name}' has no score in any window: it predicts the same for every pair "
            "that counts (pairs of twins do not), or `given` leaves nothing of it. Leave it out."
            + " If it is about the twins, set `keep_twin_pairs`."
            * grouped
        )
    if grouped and np.allclose(found.score, found.more["chance"], rtol=0, atol=TIE, equal_nan=True):
        raise InputError(
            f"model '{name}' stays the same when whole twin groups are permuted, so it cannot be "
            "tested. Give it as a column of the conditions table, or set `keep_twin_pairs`."
        )
    return found


def window_rows(
    found: Finding, windows_ms: Sequence[Sequence[float]], alpha: float
) -> list[Window]:
    return [
        Window(
            start_ms=float(start),
            end_ms=float(end),
            before_onset=end <= 0,
            score=found.score[at],
            chance=found.more["chance"][at],
            threshold=found.more["threshold"][at],
            p=found.p[at],
            p_corrected=found.p_corrected[at],
            significant=found.p_corrected[at] <= alpha,
        )
        for at, (start, end) in enumerate(windows_ms)
    ]


def peak_row(found: Finding, rows: Sequence[Window]) -> Peak:
    significant = [row for row in rows if row["significant"]]
    peak = rows[int(np.nanargmax(found.score - found.more["chance"]))]
    return Peak(
        windows=len(rows),
        significant_windows=len(significant),
        significant_before_onset=sum(row["before_onset"] for row in significant),
        first_significant_end_ms=significant[0]["end_ms"] if significant else None,
        peak_end_ms=peak["end_ms"],
        peak_score=peak["score"],
        peak_p_corrected=peak["p_corrected"],
        conditions=found.conditions,
        permuted=found.permuted,
        relabellings=found.resamples,
    )
