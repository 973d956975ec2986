"""The step that scores and tests a time course's models."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import ClassVar

from rsaflow.analyses.shuffled import group_findings
from rsaflow.analyses.sides import Sides
from rsaflow.analyses.subjects import left_out_notes, subjects_of
from rsaflow.analyses.testing import Testing
from rsaflow.analyses.time_course import group, pooled
from rsaflow.analyses.time_course.rdms import read_windows, save_rdms
from rsaflow.analyses.time_course.settings import TimeCourse
from rsaflow.arrays import Floats
from rsaflow.engine.judge import strictest
from rsaflow.errors import InputError, about
from rsaflow.inference.shuffling import in_a_row
from rsaflow.io.paths import Member
from rsaflow.io.results import Row, read_rows
from rsaflow.stacks.stack import Stack
from rsaflow.stacks.storage import read_places, read_stack
from rsaflow.study.timing import Windows
from rsaflow.workflow.resources import Size
from rsaflow.workflow.runtime import Running
from rsaflow.workflow.step import NOTES, Table

MOST_SCORES = 50_000_000  # of all relabellings in all windows: 0.4 GB
FIXED, NEW_SUBJECTS = "nothing beyond these units and conditions", "subjects"
Rows = Iterator[tuple[str, Row]]  # each with its table


class TestTimeCourse(Testing):
    tables: ClassVar = {
        "time_course_peaks": Table("Each model over time, with p values corrected for all windows"),
        "time_courses": Table(),
        "time_course_subjects": Table(columns=["time_course", "model", "member"]),
        "time_course_notes": Table("What the time courses used and left out"),
        **NOTES,
    }
    spec: TimeCourse
    source: str
    members: Sequence[Member]
    contrasts: Sequence[Sides] = ()

    @property
    def is_group(self) -> bool:
        return self.spec.group is not False and len(subjects_of(self.members)) > 1

    def needs(self, size: Size) -> tuple[float, float]:
        megabytes, seconds = super().needs(size)
        return megabytes, seconds + 300 * size.pairs * len(self.spec.models)

    def rehearse(self, job: Running) -> None:
        with about(f"time course '{self.key}'"):
            asked = replace(self.question(job, self.spec), permutations=19)
            stand_in = Stack.standing_in(job.stack(self.source).conditions, "")
            if self.is_group:
                group.Scored.of([stand_in], self.models(job, self.spec.models), asked)
            for name, model in (
                self.models(job, self.spec.models).items() if not self.is_group else ()
            ):
                pooled.over_time(stand_in, name, model, asked)

    def run(self, job: Running) -> None:
        windows_ms, tables = (
            read_windows(job.input.times),
            {name: list[Row]() for name in self.tables},
        )
        stacks = read_places(job.input.windows, halves=False)
        save_rdms(job.output.rdms, job.output.snapshots, stacks, windows_ms, bool(job.mark))
        with about(f"time course '{self.key}'"):
            for table, row in (self._group if self.is_group else self._pooled)(job, windows_ms):
                tables[table].append({"time_course": self.key, **row})
        for table in ("time_courses", "time_course_peaks", "time_course_subjects"):
            job.write_rows(table, tables[table])
        notes = read_rows(job.input.notes)
        renamed = (row | {"member": self.key, "subject": row["member"]} for row in notes)
        job.write_rows("time_course_notes", renamed)
        job.note(left_out_notes(self.spec.leave_out), self.key)
        job.note((note for sides in self.contrasts for note in sides.notes), self.key)

    def _pooled(self, job: Running, windows_ms: Windows) -> Rows:
        stack, asked = read_stack(job.input.windows, halves=False), self.question(job, self.spec)
        require_few(len(windows_ms), asked.permutations)
        for name, model in self.models(job, self.spec.models).items():
            found = pooled.over_time(stack, name, model, asked)
            rows = pooled.window_rows(found, windows_ms, asked.alpha)
            lead = {"model": name, "comparator": self.spec.comparator}
            last = {"generalises_to": FIXED, "distance": stack.distance}
            for row, verdict in zip(rows, found.verdicts, strict=True):
                yield "time_courses", {**lead, **row, **last, **verdict.columns}
            withheld = strictest(found.verdicts).columns
            yield "time_course_peaks", {**lead, **pooled.peak_row(found, rows), **last, **withheld}

    def _group(self, job: Running, windows_ms: Windows) -> Rows:
        spec, models = self.spec, self.models(job, self.spec.models)
        chain = in_a_row(len(windows_ms))
        how = {"over": "signs", "correction": "maximum", "family": ["places"], "neighbours": chain}
        asked = self.question(job, spec, **how)

        @cache
        def scored(*members: Member) -> group.Scored:
            stacks = read_places(job.input.windows, halves=False)
            return group.Scored.of((stack.in_order(members) for stack in stacks), models, asked)

        def above_chance(part: Stack) -> Floats:
            return (own := scored(*part.members)).scores - own.chance

        whole = scored(*self.members)
        findings = group_findings(spec, self.contrasts, whole.first, models, asked, above_chance)
        for one, (subjects, found) in zip(spec.maps, findings, strict=True):
            at = [spec.models.index(name) for name in one.models]
            values, excess = (
                x[:, at[0]] - (x[:, at[1]] if at[1:] else 0)
                for x in (whole.scores, whole.scores - whole.chance)
            )
            mean_of = None if one.contrast else values
            rows = list(group.window_rows(found, mean_of, subjects, windows_ms, asked.alpha))
            lead = {"model": one.model, "contrast": one.contrast, "comparator": spec.comparator}
            last: Row = {"generalises_to": NEW_SUBJECTS, "distance": whole.first.distance}
            last |= {**found.verdicts[0].columns}
            peak = group.peak_row(found, rows, one.two_sided)
            if not one.two_sided:
                peak |= group.latency_interval(
                    excess, windows_ms, self.inference.bootstraps, self.seed
                )
                for row, (lower, upper) in zip(rows, whole.ceiling.T, strict=True):
                    row |= {"lower_ceiling": lower, "upper_ceiling": upper}
                for who, own in zip(whole.first.subjects, values, strict=True):
                    for (_, end), score in zip(windows_ms, own, strict=True):
                        point = {"model": one.model, "member": who.label, "end_ms": end}
                        yield "time_course_subjects", point | {"score": score}
            yield from (("time_courses", lead | row | last) for row in rows)
            yield "time_course_peaks", lead | peak | last


def require_few(windows: int, permutations: int) -> None:
    if windows * permutations > MOST_SCORES:
        raise InputError(f"windows × permutations may be {MOST_SCORES:,} at most. Raise `step_ms`.")
