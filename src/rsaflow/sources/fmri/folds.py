"""A session's runs as the folds of a cross-validated distance."""

from collections import Counter
from dataclasses import replace

import numpy as np

from rsaflow.errors import InputError, listing
from rsaflow.io.results import Note, exclusion
from rsaflow.sources.fmri.glm import SILENT
from rsaflow.sources.fmri.run import LoadedRun
from rsaflow.sources.fmri.session import Session

# Folds count equally, so one wild estimate, as of a trial cut off by the run's end, spoils all.
MOST_VARIANCE = 10


def run_folds(session: Session) -> list[tuple[Session, list[str]]]:
    """Each run alone, with the conditions that it estimates nearly as well as other runs do."""
    folds = [session.of([run]) for run in map(_responding, session.runs) if run.events.names]
    variances = [dict(zip(f.ids, np.diag(f.model.covariance), strict=True)) for f in folds]
    best = {name: min(run.get(name, np.inf) for run in variances) for name in session.ids}
    kept = [[name for name in run if run[name] <= MOST_VARIANCE * best[name]] for run in variances]
    counts = Counter(name for ids in kept for name in ids)
    if rare := [name for name in session.ids if counts[name] < 2]:
        raise InputError(
            f"condition {listing(rare)} can be estimated in fewer than 2 of the analysed runs, "
            "which a cross-validated distance needs. Move it to `nuisance_events`, or use a "
            "distance that is not cross-validated."
        )
    return list(zip(folds, kept, strict=True))


def fold_notes(session: Session) -> list[Note]:
    kept = {fold.runs[0].files["run"]: ids for fold, ids in run_folds(session)}
    reason = "it can hardly be estimated from that run alone"
    return [
        exclusion("condition in a fold", f"{name} in run {run.files['run']}", reason)
        for run in session.runs
        for name in dict.fromkeys(run.events.names)
        if name not in kept.get(run.files["run"], ())
    ]


def _responding(run: LoadedRun) -> LoadedRun:
    """Without the conditions whose response begins only after the run."""
    ids = list(set(run.events.names))
    lengths = np.linalg.norm(run.predictors(run.events, ids), axis=0)
    return replace(
        run, events=run.events.where(np.isin(run.events.names, np.array(ids)[lengths >= SILENT]))
    )
