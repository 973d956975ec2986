"""The job of one comparison: all its RDMs, their sessions and their contrasts."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import ClassVar

import numpy as np

from rsaflow.analyses.model_comparison import contrasting, rows
from rsaflow.analyses.model_comparison.settings import ModelComparison
from rsaflow.analyses.model_comparison.task import Task
from rsaflow.analyses.sides import Sides
from rsaflow.analyses.subjects import (
    Labels,
    OnSubjects,
    counted,
    labelled_pairs,
    require_everyone,
)
from rsaflow.engine.question import Model, Question
from rsaflow.errors import InputError, about
from rsaflow.io.results import Row, exclusion
from rsaflow.stacks.stack import Stack
from rsaflow.study.comparators import Generalisation
from rsaflow.workflow.resources import Size
from rsaflow.workflow.runtime import Running
from rsaflow.workflow.step import CAUTIONS, NOTES, Table

TABLES = {
    "model_scores": "Each model's mean score, tested against chance and the noise ceiling",
    "model_differences": "The score of model a minus that of b, with two-sided p values",
    "noise_ceiling": "The bounds on the score of the true model",
    "model_subject_scores": "",
    "model_weights": "The weights of weighted models, fitted to all the data",
}
CONTRAST_TABLES = {
    "model_contrasts": "Contrasts of the scores, as they are and relative to the subjects' noise",
    "model_contrast_scores": "",
}
SIDE_BY_SIDE = ("p", "p_over_subjects", "p_over_conditions")


class CompareModels(OnSubjects):
    tables: ClassVar = {
        **{name: Table(about, ["comparison", "rdm"]) for name, about in TABLES.items()},
        "model_session_scores": Table(columns=["comparison", "rdm"]),
        **{
            name: Table(about, ["comparison", "contrast", "rdm", "model"])
            for name, about in CONTRAST_TABLES.items()
        },
        **CAUTIONS,
        **NOTES,
    }
    spec: ModelComparison
    generalise: Generalisation
    contrasts: Sequence[Sides] = ()

    def needs(self, size: Size) -> tuple[float, float]:
        megabytes, seconds = super().needs(size)
        return megabytes, seconds * len(self.explained)

    def rehearse(self, job: Running) -> None:
        from rsaflow.inference.model_comparison import require_units  # imports numba, which is slow

        with about(f"model comparison '{self.key}'"):
            labels, asked, tasks = self.labels(job), self._question(job), dict[str, Task]()
            # Stand-ins are there for only some of the subjects.
            owners = [set(job.stack(n).subjects) for n in self.spec.own_models if n in self.rdms]
            alike = set(self.parcels[1:]) - self._contrasted
            for rdm in (rdm for rdm in self.explained if rdm not in alike):
                subjects = set(self.data(job, rdm).subjects)
                if subjects and all(subjects <= known for known in owners):
                    tasks[rdm] = self._task(job, self.data(job, rdm), labels, asked)
                    units = tasks[rdm].scores().samples.units
                    if self.generalise != "subjects":
                        require_units(units)
            there = {rdm: set(task.data.members) for rdm, task in tasks.items()}
            for contrast in self.contrasts:
                if all(set(side.members) <= there.get(side.rdm, set()) for side in contrast.sides):
                    contrasting.tasks_of(contrast, tasks)

    def run(self, job: Running) -> None:
        spec, tables = self.spec, {name: list[Row]() for name in self.tables}
        with about(f"model comparison '{self.key}'"):
            for table, part in self._rows(job):
                tables[table] += part
        order = [contrast.contrast for contrast in self.contrasts]
        for table in CONTRAST_TABLES:
            tables[table].sort(key=lambda row: order.index(row["contrast"]))
        places = counted(len(tables["noise_ceiling"]), "RDM")
        count = len(spec.models) + len(spec.own) + len(spec.weighted)
        self.correct(
            tables["model_scores"],
            [*SIDE_BY_SIDE, "ceiling_p"],
            f"{places} × {counted(count, 'model')}",
        )
        couples = counted(count * (count - 1) // 2, "pair")
        self.correct(tables["model_differences"], SIDE_BY_SIDE, f"{places} × {couples} of models")
        for name, stated in spec.contrasts.items():
            own = [row for row in tables["model_contrasts"] if row["contrast"] == name]
            places = counted(len({row["rdm"] for row in own}), "RDM")
            family = f"{places} × " * (not stated.rdms) + counted(count, "model")
            self.correct(own, ["p", "relative_p"], family)
            job.cautions += contrasting.cautions(name, own, self.inference.alpha)
        self._note(job)
        for table in (table for table in tables if table not in (*CAUTIONS, *NOTES)):
            job.write_rows(table, ({"comparison": self.key, **row} for row in tables[table]))

    @property
    def _contrasted(self) -> set[str]:
        """The RDMs that are set against another."""
        return {side.rdm for one in self.contrasts for side in one.sides if side.rdm != one.rdm}

    def _rows(self, job: Running) -> Iterator[tuple[str, Iterable[Row]]]:
        """One RDM is in memory at a time, but for those that are set against another."""
        kept, contrasted = dict[str, Task](), self._contrasted
        labels, asked = self.labels(job), self._question(job)

        def scores(rdm: str, data: Stack) -> tuple[Task, dict[str, list[Row]]]:
            if rdm in self.parcels and len(data.subjects) < 2 and asked.over != "conditions":
                raise InputError("too few subjects have data in it.")
            return (task := self._task(job, data, labels, asked)), rows.of_one_rdm(task, rdm)

        for rdm, (task, scored) in self.each_rdm(job, scores):
            kept |= {rdm: task} if rdm in contrasted else {}
            yield from ((k, [{"rdm": rdm, **row} for row in part]) for k, part in scored.items())
            for contrast in (contrast for contrast in self.contrasts if contrast.rdm == rdm):
                yield from self._contrast(job, contrast, {rdm: task}).items()
        for contrast in (
            contrast for contrast in self.contrasts if contrast.rdm not in self.explained
        ):
            yield from self._contrast(job, contrast, kept).items()

    def _contrast(
        self, job: Running, contrast: Sides, tasks: Mapping[str, Task]
    ) -> dict[str, list[Row]]:
        if sides := contrast.among({rdm: set(task.data.members) for rdm, task in tasks.items()}):
            return contrasting.contrasted(sides, tasks)
        reason = f"too few subjects have data in it for the contrast '{contrast.contrast}'"
        job.note([exclusion("parcel", contrast.rdm, reason)], self.key)
        return {}

    def _question(self, job: Running) -> Question:
        spec = self.spec
        sums = {key: self.models(job, parts) for key, parts in spec.weighted.items()}
        how = spec.model_dump(include={"correction", "bootstraps"})
        return self.question(job, spec, over=self.generalise, weighted=sums, **how)

    def _models(self, job: Running, labels: Labels, data: Stack) -> dict[str, Model]:
        models = self.models(job, self.spec.models)
        for key, name in self.spec.own.items():
            if name in self.rdms:
                own_rdms = job.stack(name)
                require_everyone(data.subjects, own_rdms.members, f"'{name}'", "Name another RDM")
                models[key] = replace(Model.of_stack(own_rdms), own=True)
            else:
                own = {who: Model.of_categories(labels(name, who)).rdm for who in data.subjects}
                models[key] = Model.of_subjects(own, data.ids)
        return models

    def _task(self, job: Running, data: Stack, labels: Labels, asked: Question) -> Task:
        pairs = self.spec.pairs
        for column in (*pairs.between, *pairs.within):
            alike = column in pairs.within
            chosen = [labelled_pairs(labels(column, who), data.ids, alike) for who in data.members]
            data = data.on_pairs(np.array(chosen))
            if np.isnan(data.pairs).all():
                raise InputError(
                    f"`pairs` leaves none once it comes to '{column}'. A pair counts only if both "
                    "its conditions have a label there."
                )
        task = Task(data, self._models(job, labels, data), asked)
        return task.of(data.members).across_runs(pairs.same_run)

    def _note(self, job: Running) -> None:
        self.note_left_out(job)
        for sides in self.contrasts:
            job.note(sides.notes, self.key)
