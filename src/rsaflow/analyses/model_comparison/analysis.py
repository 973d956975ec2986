"""The study's `model_comparisons`: a job, five tables and a figure for each."""

from collections.abc import Iterator, Mapping
from typing import Any, ClassVar

from rsaflow.analyses.model_comparison.settings import Comparing, Keys
from rsaflow.errors import InputError
from rsaflow.workflow.part import Part
from rsaflow.workflow.plan import Predictions
from rsaflow.workflow.work import Figure, Job, Table, Task

TASK = "compare_models"


class ModelComparisons(Part):
    keys: Keys
    tables: ClassVar = {
        name: Table(about, ["comparison", "rdm"])
        for name, about in {
            "model_scores": "Each model's mean score, tested against chance and the noise ceiling",
            "model_differences": "The score of model a minus that of b, with two-sided p values",
            "noise_ceiling": "The bounds on the score of the true model",
            "model_subject_scores": "",
            "model_weights": "The weights of weighted models, fitted to all the data",
        }.items()
    }

    def tasks(self) -> Iterator[Task]:
        yield Task(
            TASK, {name: self._job(name) for name in self.keys.model_comparisons}, [*self.tables]
        )

    def figures(self) -> Mapping[str, Figure]:
        return {
            f"model_comparison_{name}": self.page(
                "model_comparison",
                spec,
                tables={table: [self.plan.piece(TASK, name, table)] for table in self.tables},
                labels=self._models(name).labels
                | {key: key for key in spec.weighted}
                | {spec.rdm: self.plan.label(spec.rdm)},
            )
            for name, spec in self.keys.model_comparisons.items()
        }

    def facts(self) -> Mapping[str, Any]:
        return {name: self._subjects(name) for name in self.keys.model_comparisons}

    def _models(self, name: str) -> Predictions:
        spec = self.keys.model_comparisons[name]
        return self.plan.predictions([*spec.scored, *spec.given], f"model_comparisons.{name}")

    def _subjects(self, name: str) -> int:
        rdm = self.plan.rdm(self.keys.model_comparisons[name].rdm, f"model_comparisons.{name}")
        return len({member.subject for member in rdm.members})

    def _job(self, name: str) -> Job:
        spec, where = (
            self.keys.model_comparisons[name],
            f"{self.plan.file}: model_comparisons.{name}",
        )
        subjects, models = self._subjects(name), self._models(name)
        generalise = spec.generalise or ("both" if subjects > 1 else "conditions")
        if subjects == 1 and generalise != "conditions":
            raise InputError(
                f"{where}: '{spec.rdm}' is one subject or one pooled recording, which cannot show "
                "how subjects vary; sessions are not subjects. Set `generalise: conditions`, or "
                "name the group RDM of a source with several subjects."
            )
        for given in spec.given:
            if given in models.rdms and self.plan.share_data(spec.rdm, given):
                raise InputError(
                    f"{where}: '{given}' may share its noise with '{spec.rdm}', which would bias "
                    "every partial correlation. Give an RDM from other data."
                )
        return Job(
            f"rsaflow.analyses.model_comparison.tables:{TASK}",
            Comparing(name=name, spec=spec, generalise=generalise, seed=self.study.seed),
            rdms=[spec.rdm, *models.rdms],
            columns=["twin", *models.columns],
        )
