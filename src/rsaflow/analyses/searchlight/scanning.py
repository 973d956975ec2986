"""The job of one session's searchlight: a map of scores for each model."""

import numpy as np

from rsaflow.analyses.asking import load_models, scoring_question
from rsaflow.analyses.searchlight.peaks import peak_row
from rsaflow.analyses.searchlight.scores import searchlight
from rsaflow.analyses.searchlight.settings import Scanning
from rsaflow.arrays import Array, Bools
from rsaflow.engine.evaluation import scorer
from rsaflow.errors import about
from rsaflow.io.files import replacing
from rsaflow.io.nifti import read_mask, write_image
from rsaflow.rdm import RDM
from rsaflow.sources.fmri.observing import observe
from rsaflow.sources.fmri.session import load_session
from rsaflow.stacks.stack import Stack
from rsaflow.stacks.storage import write_stack
from rsaflow.workflow.runtime import Running


def scan_session(job: Running, settings: Scanning) -> None:
    spec, member = settings.spec, settings.runs.member
    with about(f"searchlight '{settings.name}' of {member.label}"):
        session = load_session(settings.runs.runs, job.conditions.ids, settings.runs.model)
        score = scorer(session.ids, load_models(job, spec.models), scoring_question(job, spec))
        if settings.mask:
            mask = read_mask(grid=session.grid, **settings.mask.model_dump())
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
        write_stack(file, job.conditions.ids, [member], [""], [Stack.of(blank, "", member, known)])


def _varying(series: Array) -> Bools:
    return series.max(axis=0) > series.min(axis=0)
