"""The step that averages sessions' maps, and tests them over subjects."""

from collections.abc import Iterator, Mapping, Sequence
from typing import ClassVar

import numpy as np

from rsaflow.analyses.searchlight.layout import Layout
from rsaflow.analyses.searchlight.peaks import cluster_rows, peak_row, require_scores
from rsaflow.analyses.searchlight.settings import GROUP, GROUP_STATS, MapFiles, Searchlight
from rsaflow.analyses.shuffled import Mapped, group_findings
from rsaflow.analyses.sides import Sides
from rsaflow.analyses.subjects import left_out_notes, subjects_of
from rsaflow.analyses.testing import Testing
from rsaflow.arrays import Floats
from rsaflow.engine.evaluation import Finding, scorer
from rsaflow.errors import about
from rsaflow.io.atlases import read_atlas
from rsaflow.io.brains import read_grid, read_maps, require_same_grid, write_maps
from rsaflow.io.paths import Member
from rsaflow.io.results import Row, read_rows
from rsaflow.sources.patterns.settings import Patterns
from rsaflow.sources.supplied.source import require_distinct
from rsaflow.stacks.stack import Stack
from rsaflow.stacks.storage import read_stack
from rsaflow.study.imaging import AtlasFile
from rsaflow.workflow.resources import Size
from rsaflow.workflow.runtime import Running
from rsaflow.workflow.step import NOTES, Table

CLUSTER_COLUMNS = ("searchlight", "model", "x_mm", "y_mm", "z_mm", "voxels", "p_corrected")
DESCRIPTIVE = {"inference": "descriptive: a map of one subject"}


class JoinMaps(Testing):
    tables: ClassVar = {
        "searchlights": Table(
            "Searchlights: the peak of each map", ["searchlight", "member", "model"]
        ),
        "searchlight_clusters": Table(
            "Searchlights: the clusters that are significant after enhancement, strongest first",
            CLUSTER_COLUMNS,
            order="p_corrected",
        ),
        **NOTES,
    }
    spec: Searchlight
    saved: MapFiles
    members: Sequence[Member]
    examples: Mapping[str, str]  # on each member's grid
    meshes: Sequence[str | None]
    atlas: AtlasFile | None
    contrasts: Sequence[Sides]
    betas: Sequence[Patterns] = ()  # each member's, if the data are betas

    @property
    def averaged(self) -> list[Member]:
        """The subjects who have sessions."""
        subjects = subjects_of(self.members) if self.spec.group else []
        return [who for who in subjects if who not in self.members]

    @property
    def is_tested(self) -> bool:
        return self.spec.group and len(subjects_of(self.members)) > 1

    @property
    def outputs(self) -> list[str]:
        own = [self.saved.of(who.label, one) for who in self.averaged for one in self.models_maps]
        tested = self.spec.maps if self.is_tested else ()
        return own + [self.saved.of(GROUP, one, stat) for one in tested for stat in GROUP_STATS]

    @property
    def models_maps(self) -> list[Mapped]:
        return self.spec.maps[: len(self.spec.models)]

    def needs(self, size: Size) -> tuple[float, float]:
        maps = len(self.spec.maps) * size.run * self.inference.permutations
        return 400 + 40 * size.series + 100 * size.text, 0.1 * maps

    def rehearse(self, job: Running) -> None:
        with about(f"searchlight '{self.key}'"):
            models = self.models(job, self.spec.models)
            scorer(job.conditions.ids, models, self.question(job, self.spec))

    def run(self, job: Running) -> None:
        rows = [row | DESCRIPTIVE for file in job.input.peaks for row in read_rows(file)]
        stack = Stack.of_members(list(map(read_stack, job.input.provenance)))
        by_design = np.reshape(
            [float(row["design_score"]) for row in rows], (len(self.members), -1)
        )
        designs = dict(zip(stack.subjects, stack.by_subject(by_design), strict=True))
        clusters: list[Row] = []
        with about(f"searchlight '{self.key}'"):
            if self.betas:
                require_distinct(self.betas, stack.marks)
            if self.averaged or self.is_tested:
                layout = Layout.read(read_grid(self.examples[self.members[0].label]), self.meshes)
                rows += (
                    r for w in self.averaged for r in self._subject(job, w, layout, designs[w])
                )
            if self.is_tested:
                design = dict(zip(self.spec.models, np.mean([*designs.values()], 0), strict=True))
                tested, clusters = self._group(job, stack, layout, design)
                rows = tested + rows
        context = self.spec.model_dump(include={"distance", "noise", "comparator", "radius_mm"})
        context["searchlight"] = self.key
        blank = {"withheld": None, "cure": None}
        job.write_rows("searchlights", (blank | row | context for row in rows))
        clusters.sort(key=lambda row: (row["p_corrected"], -abs(row["tfce"])))
        job.write_rows(
            "searchlight_clusters", ({"searchlight": self.key} | row for row in clusters)
        )
        job.note(left_out_notes(self.spec.leave_out), self.key)
        job.note((note for sides in self.contrasts for note in sides.notes), self.key)

    def _mean(self, sessions: Sequence[Member]) -> Floats:
        """(models, voxels): the mean over sessions, NaN where any of them has no score."""
        for own in sessions:
            require_same_grid(self.examples[own.label], self.examples[self.members[0].label], "")
        files = ([self.saved.of(own.label, one) for one in self.models_maps] for own in sessions)
        total = sum(np.vstack(list(map(read_maps, own)), dtype=float) for own in files)
        return np.asarray(total) / len(sessions)

    def _subject(self, job: Running, who: Member, layout: Layout, design: Floats) -> Iterator[Row]:
        means = self._mean(list(filter(who.holds, self.members)))
        for one, mean, score in zip(self.models_maps, means, design, strict=True):
            write_maps(self.saved.of(who.label, one), mean, layout.grid, job.mark)
            row = {"member": who.label, "model": one.model, **peak_row(mean, layout)}
            yield row | {"design_score": score} | DESCRIPTIVE

    def _group(
        self, job: Running, stack: Stack, layout: Layout, design: Mapping[str, float]
    ) -> tuple[list[Row], list[Row]]:
        """Write its maps, and give the rows of their peaks and of their clusters."""
        # The group has no voxel that the first session lacks.
        voxels = np.logical_or.reduce(np.isfinite(self._mean(self.members[:1])))

        def scores(part: Stack) -> Floats:
            held = (list(filter(who.holds, part.members)) for who in part.subjects)
            values = np.array([self._mean(sessions)[:, voxels] for sessions in held])
            require_scores(np.isfinite(values).all(axis=0))
            return values

        how = {"neighbours": layout.neighbours(voxels), "threads": job.threads}
        asked = self.question(
            job, self.spec, over="signs", correction="maximum", family=["models", "places"], **how
        )
        atlas = read_atlas(self.atlas, layout.grid) if self.atlas else None
        rows, clusters = list[Row](), list[Row]()
        models = self.models(job, self.spec.models)
        findings = group_findings(self.spec, self.contrasts, stack, models, asked, scores)
        for one, (subjects, found) in zip(self.spec.maps, findings, strict=True):
            maps, more = np.full((len(GROUP_STATS), len(voxels)), np.nan), found.more
            maps[:4, voxels] = found.score, more["t"], found.p, found.p_corrected
            maps[4:, voxels] = more["enhanced"], more["p_enhanced"]
            for stat, values in (stats := dict(zip(GROUP_STATS, maps, strict=True))).items():
                write_maps(self.saved.of(GROUP, one, stat), values, layout.grid, job.mark)
            key = {"model": one.model, "contrast": one.contrast}
            clusters += (key | row for row in cluster_rows(stats, layout, asked.alpha, atlas))
            row = {"member": GROUP, **key, "subjects": subjects}
            row |= _tested(found, stats, layout, asked.alpha, one.two_sided)
            rows.append(row | {"design_score": None if one.two_sided else design[one.model]})
        return rows, clusters


def _tested(
    found: Finding, stats: Mapping[str, Floats], layout: Layout, alpha: float, two_sided: bool
) -> Row:
    """A tested map's peak is its highest t, which has its lowest p."""
    score, t, pfwe, ptfce = (stats[stat] for stat in ("score", "t", "pfwe", "ptfce"))
    size = np.abs if two_sided else np.asarray
    if cause := found.verdicts[0].withheld:
        row = peak_row(score, layout, size(score)) | {"inference": f"descriptive: {cause.reason}"}
        return row | {**found.verdicts[0].columns}
    return peak_row(score, layout, size(t)) | {
        "t": t[np.nanargmax(size(t))],
        "p_fwe": np.nanmin(pfwe),
        "significant_voxels": int((pfwe <= alpha).sum()),
        "p_tfce": np.nanmin(ptfce),
        "voxels_in_clusters": int((ptfce <= alpha).sum()),
        "flips": found.resamples,
        "inference": "generalises to subjects",
    }
