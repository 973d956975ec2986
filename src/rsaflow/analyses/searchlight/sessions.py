"""The steps that give one session's maps, from its runs or its betas."""

from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar

import numpy as np

from rsaflow.analyses.searchlight.layout import Layout
from rsaflow.analyses.searchlight.peaks import peak_row
from rsaflow.analyses.searchlight.scanning import searchlight
from rsaflow.analyses.searchlight.settings import MapFiles, Scan
from rsaflow.analyses.shuffled import Mapped
from rsaflow.analyses.testing import Testing
from rsaflow.arrays import Bools
from rsaflow.engine.evaluation import scorer
from rsaflow.errors import about
from rsaflow.io.brains import AnyGrid, read_grid, write_maps
from rsaflow.io.files import replacing
from rsaflow.io.masks import read_mask
from rsaflow.io.paths import Member
from rsaflow.sources.fmri.mapping import OnRuns
from rsaflow.sources.fmri.observing import observe
from rsaflow.sources.patterns.betas import find_betas
from rsaflow.sources.patterns.measuring import observations_of, require_runs
from rsaflow.sources.patterns.reading import read_betas
from rsaflow.sources.patterns.settings import Patterns
from rsaflow.stacks.estimation import Measured, Observed, estimate
from rsaflow.stacks.stack import Recording
from rsaflow.stacks.storage import write_stack
from rsaflow.study.base import MaskFile
from rsaflow.workflow.resources import Size
from rsaflow.workflow.runtime import Running
from rsaflow.workflow.step import CAUTIONS, Table

SAMPLED_VOXELS = 2000


class ScanSession(Testing):
    tables: ClassVar = {"peaks": Table(gathered=False), **CAUTIONS}
    member: Member
    spec: Scan
    saved: MapFiles
    image: str  # on the data's grid
    mask: MaskFile | None
    mesh: str | None

    def with_signal(self, job: Running) -> Bools:
        """Voxels outside it can have no data."""
        raise NotImplementedError

    def observed(self, job: Running, mask: Bools) -> Observed:
        raise NotImplementedError

    def run(self, job: Running) -> None:
        spec, member, name = self.spec, self.member, f"searchlight '{self.saved.name}'"
        with about(f"{name} of {member.label}" if member.label else name):
            layout = Layout.read(grid := read_grid(self.image), [self.mesh])
            observed = self.observed(job, mask := self._mask(job, grid, layout))
            (data,), models = observed.ensembles, self.models(job, spec.models)
            score = scorer(data.ids, models, self.question(job, spec), Member(member.subject))
            how = spec.radius_mm, score, spec.distance, spec.noise
            maps = searchlight(data, mask, layout, *how)
            peaks = [peak_row(scores, layout) for scores in maps.scores]
            # The spheres' RDMs are too many to keep. The judge gets that of some of their voxels.
            live = np.flatnonzero(data.complete)
            sample = data.of_channels(live[:: -(-len(live) // SAMPLED_VOXELS)])
            measured = Measured(replace(observed, ensembles=[sample]), lambda _: iter(()))
            stack = replace(estimate(measured, spec, "", member)[0], halves=())
        noise = stack.described(lambda known: known.expected)[0]
        by_design = np.nan_to_num(score(noise)[0]) + 0
        context = {
            "conditions": len(data.ids),
            "median_sphere": np.median(maps.sizes[maps.sizes > 0]),
            "voxels_without_signal": int((~data.complete).sum()),
        }
        rows = (
            {"member": member.label, "model": name, **peak, "design_score": design, **context}
            for name, peak, design in zip(spec.models, peaks, by_design, strict=True)
        )
        job.write_rows("peaks", rows)
        job.cautions += layout.cautions(self.saved.name, maps.sizes > 0)
        for model, values in zip(spec.models, maps.scores, strict=True):
            write_maps(self.saved.of(member.label, Mapped(models=[model])), values, grid, job.mark)
        write_maps(self.saved.of(member.label, None, "voxels"), maps.sizes, grid, job.mark)
        with replacing(job.output.stack) as file:
            write_stack(file, job.conditions.ids, [member], [""], [stack])

    def _mask(self, job: Running, grid: AnyGrid, layout: Layout) -> Bools:
        mask = (
            read_mask(grid=grid, **self.mask.model_dump()) if self.mask else self.with_signal(job)
        )
        return mask & ~layout.medial_wall


class ScanRuns(OnRuns, ScanSession):
    def needs(self, size: Size) -> tuple[float, float]:
        return OnRuns.needs(self, size)[0] + 4 * size.series, 2 * size.maps * size.conditions

    def with_signal(self, job: Running) -> Bools:
        return np.nan_to_num(np.ptp(next(self.session(job).read())[0], axis=0)) != 0

    def observed(self, job: Running, mask: Bools) -> Observed:
        return observe(self.session(job).at(mask), self.spec, self.member)


class ScanBetas(ScanSession):
    betas: Patterns
    recordings: Sequence[Recording]

    def needs(self, size: Size) -> tuple[float, float]:
        return 400 + 12 * size.series + 30 * size.text, 2 * size.maps * size.conditions + size.text

    def with_signal(self, job: Running) -> Bools:
        return find_betas(self.betas, job.conditions.ids).with_signal()

    def observed(self, job: Running, mask: Bools) -> Observed:
        betas = replace(find_betas(self.betas, order := job.conditions.ids), inside=mask)
        data = observations_of(read_betas(betas, self.betas), order)
        require_runs(data, self.spec)
        whole = Measured.of_repeats(data).whole
        return replace(whole, provenance=replace(whole.provenance, recordings=self.recordings))
