"""The study's `compare`: each pair's jobs, tables and figures."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import ClassVar

from rsaflow.analyses.relatedness import settings
from rsaflow.analyses.relatedness.settings import PairZooms, PlainPair, Quartets, Scatter
from rsaflow.analyses.settings import Resampling
from rsaflow.study.figures import FigureSpec
from rsaflow.workflow.part import Part
from rsaflow.workflow.work import Figure, Job, Table, Task

STEPS = "rsaflow.analyses.relatedness.tables"
# For the figures that show tests: the task, and its tables.
SHOWN = {
    "scatter": ("relate_rdms", ["relatedness"]),
    "single_conditions": (
        "test_single_conditions",
        ["single_conditions", "single_condition_nulls"],
    ),
}


class Relatedness(Part):
    tables: ClassVar = {
        "relatedness": Table(
            "Correlations between RDMs, with one-sided permutation p values",
            ["a", "b", "subset", "r", "p"],
            always=True,
        ),
        "single_conditions": Table(
            "Each condition's correlation between two RDMs, with family-wise p values"
        ),
    }
    figure_kinds = (PlainPair, Scatter, Quartets, PairZooms)

    @cached_property
    def pairs(self) -> dict[str, list[str]]:
        """Those under `compare`, and those whose tests a figure shows."""
        shown = (spec.rdms for spec in self.plan.figures.values() if spec.kind in SHOWN)
        return {"_vs_".join(pair): list(pair) for pair in (*self.study.compare, *shown)}

    @cached_property
    def _across_halves(self) -> list[list[str]]:
        rdms = self.plan.rdms
        return [
            [a, b]
            for a, b in self.pairs.values()
            if a in rdms and b in rdms and rdms[a].source is rdms[b].source
            if rdms[a].source.require_halves and self.plan.share_data(a, b)
        ]

    def tasks(self) -> Iterator[Task]:
        study, columns = self.study, self.plan.categories
        relating = settings.Relating(categories=columns, resampling=Resampling.of(study))
        singly = settings.SingleConditions(
            permutations=study.inference.single_condition_permutations,
            seed=study.seed,
            alpha=study.inference.alpha,
        )
        for (task, tables), told, used in zip(
            SHOWN.values(), (relating, singly), (["twin", *columns], []), strict=True
        ):
            job = Job(f"{STEPS}:{task}", told, columns=used)
            yield Task(
                task, {key: replace(job, rdms=pair) for key, pair in self.pairs.items()}, tables
            )

    def halves(self) -> Iterator[str]:
        return (self.plan.rdms[name].place for pair in self._across_halves for name in pair)

    def problems(self) -> Iterator[str]:
        for a, b in self.pairs.values():
            if a == b:
                yield f"{self.plan.file}: compare: '{a}' is compared with itself."
        for a, b in self._across_halves:
            for rdm in (self.plan.rdms[a], self.plan.rdms[b]):
                assert rdm.source.require_halves
                purpose = f"comparing '{a}' with '{b}', which come from the same runs,"
                rdm.source.require_halves(rdm.about.family, rdm.members, purpose)

    def default_figures(self) -> Iterator[tuple[str, FigureSpec]]:
        """A scatter for each pair, and every other kind for the first."""
        category = next(iter(self.plan.categories), None)
        for a, b in self.study.compare:
            yield f"scatter_{a}_vs_{b}", Scatter(kind="scatter", rdms=[a, b], category=category)
        for pair in map(list, self.study.compare[:1]):
            for kind in ("arrangements", "condition_lines", "single_conditions"):
                yield kind, PlainPair.model_validate({"kind": kind, "rdms": pair})
            yield "quartets", Quartets(kind="quartets", rdms=pair)
            zooms = PairZooms(
                kind="pair_zooms", rdms=pair, regions=["first_higher", "second_higher"]
            )
            yield "pairs_differing", zooms
            agreeing = dict.fromkeys(["regions", "overview"], ["similar", "dissimilar"])  # noqa: RUF024
            yield "pairs_agreeing", zooms.model_copy(update=agreeing)

    def figure(self, name: str, spec: FigureSpec) -> Figure:
        task, tables = SHOWN.get(spec.kind, ("", []))
        pieces = {table: [self.plan.piece(task, "_vs_".join(spec.rdms), table)] for table in tables}
        return replace(super().figure(name, spec), tables=pieces)
