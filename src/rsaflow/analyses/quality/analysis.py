"""Quality control of every measured source's RDMs."""

from collections.abc import Iterator, Mapping
from typing import ClassVar

from rsaflow.analyses.settings import Seeded
from rsaflow.workflow.part import Part
from rsaflow.workflow.work import Figure, Job, Source, Table, Task

TASK = "assess_rdms"


class Quality(Part):
    tables: ClassVar = {
        "reliability": Table(
            "Split-half reliability of each RDM, and its correlation with its design's imprint"
        ),
        "cautions": Table(columns=["check", "about", "caution"]),
    }

    @property
    def measured(self) -> list[Source]:
        return [source for source in self.plan.sources.values() if source.has_halves]

    def tasks(self) -> Iterator[Task]:
        function, seeded = f"rsaflow.analyses.quality.tables:{TASK}", Seeded(seed=self.study.seed)
        jobs = {
            source.key: Job(function, seeded, rdms=[*source.places]) for source in self.measured
        }
        yield Task(TASK, jobs, [*self.tables])

    def figures(self) -> Mapping[str, Figure]:
        pieces = [self.plan.piece(TASK, source.key, "reliability") for source in self.measured]
        labels = {name: self.plan.label(name) for source in self.measured for name in source.places}
        figure = self.page(
            "reliability", tables={"reliability": pieces}, labels=labels, quality=True
        )
        return {"quality_rdms": figure} if pieces else {}
