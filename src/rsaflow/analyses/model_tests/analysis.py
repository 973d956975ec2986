"""The study's `model_tests`: a job for each RDM that the models should explain."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import product
from typing import ClassVar

from rsaflow.analyses.model_tests.settings import Keys, Models, Testing
from rsaflow.analyses.settings import Resampling
from rsaflow.study.figures import FigureSpec
from rsaflow.workflow.part import Part
from rsaflow.workflow.work import Figure, Job, Table, Task


class ModelTests(Part):
    keys: Keys
    tables: ClassVar = {
        "models": Table("Each model against each RDM, with Holm's correction over models")
    }
    figure_kinds = (Models,)

    @property
    def explained(self) -> list[str]:
        against = self.keys.model_tests.against
        return [] if not self.plan.models else self.plan.groups if against is None else against

    def models(self) -> Iterable[str]:
        return self.keys.model_tests.also

    def tasks(self) -> Iterator[Task]:
        plan, study = self.plan, self.study
        settings = Testing(
            columns=plan.categories,
            scaling=study.inference.scaling,
            resampling=Resampling.of(study),
        )
        job = Job(
            "rsaflow.analyses.model_tests.tables:test_models",
            settings,
            columns=["twin", *plan.categories],
        )
        jobs = {name: replace(job, rdms=[name, *plan.models]) for name in self.explained}
        yield Task("test_models", jobs, ["models"])

    def problems(self) -> Iterator[str]:
        plan = self.plan
        for name in (*self.explained, *plan.models):
            plan.rdm(name, "model_tests")
        for brain, model in product(self.explained, plan.models):
            if brain == model or plan.share_data(model, brain):
                yield f"{plan.file}: model_tests: '{model}' shares data with '{brain}'."
        for key, spec in plan.figures.items():
            if isinstance(spec, Models) and not set(spec.rdms) <= set(self.explained):
                yield (
                    f"{plan.file}: figures.draw.{key}: this needs `models`, and its RDMs under "
                    "`model_tests.against`."
                )

    def default_figures(self) -> Iterator[tuple[str, FigureSpec]]:
        category = next(iter(self.plan.categories), None)
        for start in range(0, len(self.explained), 3):
            rdms = self.explained[start : start + 3]
            yield f"models_{start // 3 + 1}", Models(kind="models", rdms=rdms, category=category)

    def figure(self, name: str, spec: FigureSpec) -> Figure:
        return replace(
            super().figure(name, spec),
            tables={"models": [self.plan.piece("test_models", rdm, "models") for rdm in spec.rdms]},
            labels={model: self.plan.label(model) for model in self.plan.models},
        )
