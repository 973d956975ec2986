"""The study's `clustering`: a sweep for each RDM and depth limit, and then its clusters."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import ClassVar

from rsaflow.analyses.clusters.settings import ClusterFigure, Finding, Keys, Sweeping
from rsaflow.sources.images.source import ImageModels
from rsaflow.study.figures import FigureSpec
from rsaflow.workflow.part import Part
from rsaflow.workflow.resources import Size
from rsaflow.workflow.work import Figure, Job, Table, Task

STEPS = "rsaflow.analyses.clusters"
# Each kind of figure, and the tables that it shows besides the regions.
SHOWN = {
    "cluster_sweep": ["cluster_settings"],
    "cluster_forest": ["cluster_links"],
    "cluster_scores": ["cluster_scores", "cluster_sets"],
    "cluster_comparison": ["cluster_links", "clusters"],
}


def sweeping(size: Size) -> tuple[float, float]:
    return 400 + 600 * size.pairs, 3 * size.conditions**1.3


class Clusters(Part):
    keys: Keys
    tables: ClassVar = {
        "cluster_regions": Table("D-MST regions that pass the screen, or else the nearest miss"),
        "cluster_scores": Table(
            "Categories in the consensus forests, with Holm's correction", ["rdm"]
        ),
        **dict.fromkeys(
            ["cluster_settings", "cluster_links", "clusters", "cluster_sets"], Table("", ["rdm"])
        ),
    }
    figure_kinds = (ClusterFigure,)

    def tasks(self) -> Iterator[Task]:
        spec, seed, columns = self.keys.clustering, self.study.seed, self.plan.categories
        steps = spec.model_dump(include={"runs", "coarseness", "surrogates"})
        sweeps = {
            f"{rdm}/dmax-{depth}": Job(
                f"{STEPS}.sweeping:sweep_depth",
                Sweeping(d_max=depth, seed=seed, **steps),
                rdms=[rdm],
                columns=["twin"],
            )
            for rdm, depth in product(spec.rdms, spec.depths)
        }
        yield Task("sweep_depth", sweeps, (), sweeping, "{rdm}/dmax-{depth}")
        models = self.plan.part(ImageModels)
        described = {
            "all": replace(models.job("hmax"), function=f"{STEPS}.describing:describe_images")
        }
        yield Task("describe_images", described if spec.rdms else {}, (), models.needs, "all")
        finding = Finding(categories=columns, draws=spec.draws, seed=seed)
        job = Job(f"{STEPS}.tables:find_clusters", finding, columns=["twin", *columns])
        yield Task(
            "find_clusters",
            {rdm: replace(job, rdms=[rdm]) for rdm in spec.rdms},
            [*self.tables],
            key="{rdm}",
        )

    def problems(self) -> Iterator[str]:
        for name in (clustered := self.keys.clustering.rdms):
            self.plan.rdm(name, "clustering.rdms")
        for key, spec in self.plan.figures.items():
            if spec.kind in SHOWN and spec.rdms[0] not in clustered:
                where = f"{self.plan.file}: figures.draw.{key}"
                yield f"{where}: add '{spec.rdms[0]}' to `clustering.rdms`."

    def default_figures(self) -> Iterator[tuple[str, FigureSpec]]:
        for name, kind in product(self.keys.clustering.rdms, SHOWN):
            yield f"{kind}_{name}", ClusterFigure.model_validate({"kind": kind, "rdms": [name]})

    def figure(self, name: str, spec: FigureSpec) -> Figure:
        shown = ("cluster_regions", *SHOWN[spec.kind])
        tables = {table: [self.plan.piece("find_clusters", spec.rdms[0], table)] for table in shown}
        return replace(super().figure(name, spec), tables=tables)
