"""The job of one comparison: all its RDMs, their sessions and their contrasts."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import ClassVar

import numpy as np
from tqdm import tqdm

from rsaflow.analyses.model_comparison import rows
from rsaflow.analyses.model_comparison.settings import ModelComparison
from rsaflow.analyses.model_comparison.sides import Sides
from rsaflow.analyses.subjects import (
    Labels,
    OnSubjects,
    counted,
    labelled_pairs,
    same_run_pairs,
)
from rsaflow.engine.contrasts import Side, contrast_sides
from rsaflow.engine.question import Model, Question
from rsaflow.engine.subjects import compare
from rsaflow.errors import InputError, about, listing
from rsaflow.io.results import Caution, Row, exclusion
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
            labels, asked = self.labels(job), self._question(job)
            for rdm in self.explained:
                if not (data := self.data(job, rdm)).members:
                    continue
                models = self._models(job, labels, data)
                # Stand-ins are there for only some of the subjects.
                owners = [set(m.stack.subjects) for m in models.values() if m.own and m.stack]
                if all(set(data.subjects) <= known for known in owners):
                    data, _ = self._counted(data, labels, models, asked)
                    units = compare(data, models, asked, None).samples.units
                    if self.generalise != "subjects":
                        require_units(units)

    def run(self, job: Running) -> None:
        spec, tables = self.spec, {name: list[Row]() for name in self.tables}
        prepared: dict[str, tuple[Stack, Mapping[str, Model]]] = {}
        with about(f"model comparison '{self.key}'"):
            labels, asked = self.labels(job), self._question(job)
            for rdm in tqdm(self.explained, "Comparing models", unit="RDM", delay=3):
                models = self._models(job, labels, data := self.data(job, rdm))
                data, same_run = self._counted(data, labels, models, asked)
                prepared |= {rdm: (data, models)} if self.contrasts else {}
                found = rows.of_one_rdm(rows.Scored.of(data, models, asked), rdm, same_run)
                found["model_session_scores"] = list(_session_scores(data, models, asked))
                for table, part in found.items():
                    tables[table] += ({"rdm": rdm, **row} for row in part)
            for sides in self.contrasts:
                with about(f"contrast '{sides.contrast}'"):
                    for table, part in _contrasted(sides, prepared, asked).items():
                        tables[table] += part
        places, count = counted(len(self.explained), "RDM"), len(models) + len(spec.weighted)
        self.correct(
            tables["model_scores"],
            [*SIDE_BY_SIDE, "ceiling_p"],
            f"{places} × {counted(count, 'model')}",
        )
        couples = counted(count * (count - 1) // 2, "pair")
        self.correct(tables["model_differences"], SIDE_BY_SIDE, f"{places} × {couples} of models")
        for name, contrast in spec.contrasts.items():
            own = [row for row in tables["model_contrasts"] if row["contrast"] == name]
            family = f"{places} × " * (not contrast.rdms) + counted(count, "model")
            self.correct(own, ["p", "relative_p"], family)
            job.cautions += _cautions(name, own, asked.alpha)
        self._note(job)
        for table in (table for table in tables if table not in (*CAUTIONS, *NOTES)):
            job.write_rows(table, ({"comparison": self.key, **row} for row in tables[table]))

    def _question(self, job: Running) -> Question:
        spec = self.spec
        sums = {key: self.models(job, parts) for key, parts in spec.weighted.items()}
        how = spec.model_dump(include={"correction", "bootstraps"})
        return self.question(job, spec, over=self.generalise, weighted=sums, **how)

    def _models(self, job: Running, labels: Labels, data: Stack) -> dict[str, Model]:
        models = self.models(job, self.spec.models)
        for key, name in self.spec.own.items():
            if name in self.rdms:
                models[key] = replace(Model.of_stack(job.stack(name)), own=True)
            else:
                own = {who: Model.of_categories(labels(name, who)).rdm for who in data.subjects}
                models[key] = Model.of_subjects(own, data.ids)
        return models

    def _counted(
        self, data: Stack, labels: Labels, models: Mapping[str, Model], asked: Question
    ) -> tuple[Stack, str | None]:
        """The stack on the pairs that count, and what became of single trials from one run."""
        pairs = self.spec.pairs
        for column in (*pairs.between, *pairs.within):
            alike = column in pairs.within
            chosen = [labelled_pairs(labels(column, who), data.ids, alike) for who in data.members]
            data = data.on_pairs(np.array(chosen))
        together = same_run_pairs(data) & ~np.isnan(data.pairs[:, 0])
        if together.any() and not pairs.same_run:
            # Where the other pairs cannot test the models, the judge decides on all of them.
            with suppress(InputError):
                compare(apart := data.on_pairs(~together), models, asked, None)
                return apart, "left out"
        return data, "kept" if together.any() else None

    def _note(self, job: Running) -> None:
        self.note_left_out(job)
        for sides in self.contrasts:
            notes = (
                exclusion("subject", who, f"from the contrast '{sides.contrast}': {why}")
                for who, why in sides.left_out.items()
            )
            job.note(notes, self.key)


def _session_scores(data: Stack, models: Mapping[str, Model], asked: Question) -> Iterator[Row]:
    for session in dict.fromkeys(member.path[1] for member in data.members if member.session):
        share = data.where({m for m in data.members if m.path[1:] == (session,)}.__contains__)
        with suppress(InputError):  # a session may lack the conditions that a model is about
            result = compare(share, models, asked, None)
            for model in result.models:
                for member, score in zip(share.members, result.subject_scores(model), strict=True):
                    who = {"member": member.name(data.places[0]), "session": session}
                    yield {"model": model, **who, "score": score, "comparator": asked.statistic}


def _contrasted(
    contrast: Sides, prepared: Mapping[str, tuple[Stack, Mapping[str, Model]]], asked: Question
) -> dict[str, list[Row]]:
    stacks, sides = [], []
    for side in contrast.sides:
        data, models = prepared[side.rdm]
        # In one order, so that paired rows are one subject's.
        members = sorted(side.members, key=lambda member: member.path)
        stacks.append(share := Stack.of_members([data.where(m.__eq__) for m in members]))
        sides.append(Side.of(share, models, asked))
    values = [contrast.covariate[who.label] for who in share.subjects if contrast.covariate]
    result = contrast_sides(contrast.kind, sides, np.array(values) if values else None)
    names = [*models, *asked.weighted]
    return rows.of_contrast(contrast, names, stacks, sides, result, asked)


def _cautions(name: str, contrasts: Sequence[Row], alpha: float) -> list[Caution]:
    doubtful = dict.fromkeys(
        row["model"]
        for row in contrasts
        if row["p_corrected"] <= alpha and not row["relative_p_corrected"] <= alpha
    )
    text = (
        f"The contrast is significant for {listing(doubtful)}, but not relative to what the "
        "subjects' noise allows (`relative_p`). Unequal noise alone could give it."
    )
    return [Caution("contrast", name, text)] * bool(doubtful)
