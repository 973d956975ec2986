"""One session's searchlight: a map of scores for each model."""

import numpy as np

from rsaflow.analyses.searchlight.scores import searchlight
from rsaflow.analysis.predictions import load_predictions
from rsaflow.analysis.searchlights import peak_row
from rsaflow.analysis.settings import twin_codes
from rsaflow.errors import about
from rsaflow.io.nifti import read_mask, write_image
from rsaflow.searchlight.session import design_scores, model_scorer, varying_voxels
from rsaflow.sources.fmri.patterns import observe
from rsaflow.sources.fmri.session import load_session
from rsaflow.workflow.runtime import running

with running(snakemake) as job, about(f"searchlight '{job['name']}' of {job['session']}"):
    session = load_session(job["runs"], job.conditions.ids, job["model"])
    models, given = (
        load_predictions(dict(job[key]), job.conditions) for key in ("models", "given")
    )
    twins = None if job["keep_twin_pairs"] else twin_codes(job.conditions, session.ids)
    scorer, grid = model_scorer(session, models, job["comparator"], given, twins), session.grid
    mask = read_mask(grid=grid, **job["mask"]) if job["mask"] else varying_voxels(session)
    data = observe(session, mask, **job["method"])
    maps = searchlight(data, mask, grid, job["radius_mm"], scorer, **job["method"])
    design = design_scores(session, scorer, job["method"]["distance"])
    context = {
        "conditions": len(session.ids),
        "median_sphere": np.median(maps.sizes[maps.sizes > 0]),
        "voxels_without_signal": int((~data.complete).sum()),
    }
    rows = [
        {
            "member": job["session"],
            "model": name,
            **peak_row(scores, grid),
            "design_score": own,
            **context,
        }
        for name, scores, own in zip(models, maps.scores, design, strict=True)
    ]
    for file, scores in zip(job.output.maps, maps.scores, strict=True):
        write_image(file, scores, grid, job.mark)
    write_image(job.output.sizes, maps.sizes, grid, job.mark)
    job.write_table(job.output.table, rows)
