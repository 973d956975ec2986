"""The step of one session's searchlight: a map of scores for each model."""

from typing import ClassVar, TypedDict

import numpy as np

from rsaflow.analyses.searchlight.scores import searchlight
from rsaflow.analyses.searchlight.settings import Searchlight
from rsaflow.analyses.searchlight.spheres import position_mm
from rsaflow.analyses.testing import Testing
from rsaflow.arrays import Array, Bools, Floats
from rsaflow.engine.evaluation import scorer
from rsaflow.errors import InputError, about
from rsaflow.io.files import replacing
from rsaflow.io.nifti import Grid, read_mask, write_image
from rsaflow.rdm import RDM
from rsaflow.sources.fmri.mapping import OnRuns
from rsaflow.sources.fmri.observing import observe
from rsaflow.stacks.stack import Stack, write_stack
from rsaflow.study.base import MaskFile
from rsaflow.workflow.resources import Size
from rsaflow.workflow.runtime import Running
from rsaflow.workflow.step import Table


class Peak(TypedDict):
    voxels: int
    mean_score: float
    peak_score: float
    x_mm: float
    y_mm: float
    z_mm: float


class ScanSession(OnRuns, Testing):
    tables: ClassVar = {"peaks": Table(gathered=False)}
    name: str
    spec: Searchlight
    mask: MaskFile | None

    def needs(self, size: Size) -> tuple[float, float]:
        return OnRuns.needs(self, size)[0] + 4 * size.series, 2 * size.maps * size.conditions

    def run(self, job: Running) -> None:
        spec, member = self.spec, self.member
        with about(f"searchlight '{self.name}' of {member.label}"):
            session = self.session(job)
            score = scorer(session.ids, self.models(job, spec.models), self.question(job, spec))
            if self.mask:
                mask = read_mask(grid=session.grid, **self.mask.model_dump())
            else:  # a voxel that is constant in the first run cannot have signal in all
                mask = _varying(next(session.read())[0])
            observed = observe(session.at(mask), spec, member)
            (data,), known = observed.ensembles, observed.under(spec)
            maps = searchlight(
                data, mask, session.grid, spec.radius_mm, score, spec.distance, spec.noise
            )
            peaks = [peak_row(scores, session.grid) for scores in maps.scores]
        assert known.noise
        by_design = np.nan_to_num(score(known.noise.pairs)[0]) * (not known.cross_validated) + 0
        context = {
            "conditions": len(session.ids),
            "median_sphere": np.median(maps.sizes[maps.sizes > 0]),
            "voxels_without_signal": int((~data.complete).sum()),
        }
        rows = (
            {"member": member.label, "model": name, **peak, "design_score": design, **context}
            for name, peak, design in zip(spec.models, peaks, by_design, strict=True)
        )
        job.write_rows("peaks", rows)
        for file, values in zip(
            [*job.output.maps, job.output.sizes], [*maps.scores, maps.sizes], strict=True
        ):
            write_image(file, values, session.grid, job.mark)
        # The spheres' RDMs are too many to keep, and the judge needs only their provenance.
        blank = RDM(np.where(np.eye(len(session.ids)), 0, np.nan), session.ids)
        with replacing(job.output.stack) as file:
            write_stack(
                file, job.conditions.ids, [member], [""], [Stack.of(blank, "", member, known)]
            )


def peak_row(scores: Floats, grid: Grid, by: Floats | None = None) -> Peak:
    """A map's extent and mean, and the voxel that is highest in it, or in `by`."""
    if np.isnan(scores).all():
        raise InputError(
            "no voxel has a score in every session. Check that the masks overlap, that a sphere "
            "holds several voxels of its mask, and that the conditions share runs."
        )
    peak = int(np.nanargmax(scores if by is None else by))
    x, y, z = position_mm(grid, peak).tolist()
    voxels, mean = int(np.isfinite(scores).sum()), float(np.nanmean(scores))
    return Peak(voxels=voxels, mean_score=mean, peak_score=scores[peak], x_mm=x, y_mm=y, z_mm=z)


def _varying(series: Array) -> Bools:
    return series.max(axis=0) > series.min(axis=0)
