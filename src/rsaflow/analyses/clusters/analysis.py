"""The study's `clustering`: a sweep for each RDM and depth limit, and then its clusters.

The steps import the solver and the image models as they run, since those are slow to load.
"""

from collections.abc import Iterator
from itertools import product
from typing import Annotated, ClassVar, Literal

import numpy as np
from pydantic import Field

from rsaflow.analyses.testing import Testing, on
from rsaflow.errors import about
from rsaflow.io.files import save_arrays
from rsaflow.sources.images.source import ImageModels, OnImages
from rsaflow.study.base import Distinct, OneOrMore, Section, StudyKeys, Texts
from rsaflow.study.schema import FigureSpec, Resamples
from rsaflow.workflow.part import Part, Pieces
from rsaflow.workflow.resources import Size
from rsaflow.workflow.runtime import Running
from rsaflow.workflow.step import Step, Table

CRITERIA, GAPS, REPLICATION = "meets the paper's criteria", "has gaps", "replicates"
# Each kind of figure, and the tables that it shows besides the regions and the verdicts.
SHOWN = {
    "cluster_sweep": ["cluster_settings"],
    "cluster_forest": ["cluster_links"],
    "cluster_scores": ["cluster_scores", "cluster_sets"],
    "cluster_comparison": ["cluster_links", "clusters"],
}


class Clustering(Section):
    rdms: Texts = Field(default_factory=list)
    """The RDMs to cluster by D-MST."""
    depths: Annotated[list[Annotated[int, Field(ge=2, le=20)]], OneOrMore, Distinct] = Field(
        default=[2, 3, 4, 5, 6, 7, 8, 9], min_length=1
    )
    """The values of d_max."""
    runs: int = Field(default=50, ge=2, le=1000)
    """Runs of the solver for each setting."""
    coarseness: float = Field(default=1, ge=0.1, le=20)
    """A factor on the steps of λ."""
    surrogates: int = Field(default=199, ge=19, le=9999)
    """Single clouds of each shape, for the test for gaps."""
    draws: Resamples = 1_000_000
    """Random sets for each category's test."""


class Keys(StudyKeys):
    clustering: Clustering = Clustering()


class ClusterFigure(FigureSpec):
    kind: Literal["cluster_sweep", "cluster_forest", "cluster_scores", "cluster_comparison"]
    rdms: Annotated[Texts, Field(min_length=1, max_length=1)]


class Clusters(Part):
    keys: Keys
    figure_kinds = (ClusterFigure,)

    def steps(self) -> Iterator[Step]:
        plan, spec = self.plan, self.keys.clustering
        how = spec.model_dump(include={"runs", "coarseness"})
        how["seed"] = self.study.seed
        tests = spec.model_dump(include={"surrogates", "draws"})
        for rdm in spec.rdms:
            plan.rdm(rdm, "clustering.rdms")
            for depth in spec.depths:
                yield SweepDepth(key=f"{rdm}/dmax-{depth}", rdms=[rdm], d_max=depth, **how)
            yield FindClusters(**on(plan, rdm, [rdm], plan.categories), **tests)
        if spec.rdms:
            yield DescribeImages(**plan.part(ImageModels).on_images("hmax"))

    def problems(self) -> Iterator[str]:
        for key, spec in self.plan.figures.items():
            if spec.kind in SHOWN and spec.rdms[0] not in self.keys.clustering.rdms:
                where = f"{self.plan.file}: figures.draw.{key}"
                yield f"{where}: add '{spec.rdms[0]}' to `clustering.rdms`."

    def default_figures(self) -> Iterator[tuple[str, FigureSpec]]:
        for name, kind in product(self.keys.clustering.rdms, SHOWN):
            yield f"{kind}_{name}", ClusterFigure.model_validate({"kind": kind, "rdms": [name]})

    def shown(self, name: str, spec: FigureSpec) -> Iterator[Pieces]:
        yield FindClusters, spec.rdms, ["cluster_regions", "cluster_verdicts", *SHOWN[spec.kind]]


class SweepDepth(Step):
    d_max: int
    runs: int
    coarseness: float
    seed: int

    def run(self, job: Running) -> None:
        from rsaflow.clustering.sweep import sweep

        rdm = job.stack(self.rdms[0]).rdm()
        with about(f"clustering '{self.rdms[0]}'"):
            swept = sweep(rdm, self.d_max, self.runs, self.coarseness, self.seed)
        save_arrays(job.output.sweep, vars(swept))

    def needs(self, size: Size) -> tuple[float, float]:
        return 400 + 600 * size.pairs, 3 * size.conditions**1.3


class DescribeImages(OnImages):
    """Each image's HMAX-C2 vector and low-level properties, from which categories are made."""

    def run(self, job: Running) -> None:
        from rsaflow.models.compute import compute_model
        from rsaflow.models.properties import low_level_properties

        images, options = job.conditions.images, self.options(job)
        described = {"ids": np.array(list(images) if len(images) > 1 else [], dtype=str)}
        if len(images) > 1:
            described["shape"] = np.asarray(compute_model("hmax", images, options).features)
            described |= low_level_properties(images, options)
        save_arrays(job.output.images, described)


class FindClusters(Testing):
    tables: ClassVar = {
        "cluster_verdicts": Table("D-MST's partitions: criteria, gaps and replication", ["rdm"]),
        "cluster_regions": Table("D-MST regions that meet the paper's criteria, or the nearest"),
        "cluster_scores": Table(
            "Categories in the consensus forests, with Holm's correction", ["rdm"]
        ),
        **dict.fromkeys(
            ["cluster_settings", "cluster_links", "clusters", "cluster_sets"], Table("", ["rdm"])
        ),
    }
    surrogates: int
    draws: int

    def run(self, job: Running) -> None:
        from rsaflow.analyses.clusters.tables import find_clusters

        find_clusters(job, self, self.surrogates, self.draws)
