"""What a session's runs show of their own soundness."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from rsaflow.analysis.aligned import spread_over
from rsaflow.arrays import Floats
from rsaflow.distances import distance_matrix
from rsaflow.errors import InputError
from rsaflow.io.nifti import read_stored
from rsaflow.io.results import Row
from rsaflow.sources.fmri.onset_shifts import SHIFTS_S, ShiftedFits
from rsaflow.sources.fmri.patterns import observe
from rsaflow.sources.fmri.readers.confounds import MOTION_COLUMNS
from rsaflow.sources.fmri.rois import split_runs
from rsaflow.sources.fmri.saved import read_roi_masks
from rsaflow.sources.fmri.session import Session
from rsaflow.study.distance import ANGULAR

MOVING_MM = 0.5


@np.errstate(invalid="ignore", over="ignore")
def scan_runs(session: Session) -> tuple[Floats, list[Row]]:
    """The mean image, and the fit at each shift of the onsets."""
    mean = np.zeros(np.prod(session.grid.shape), np.float32)
    fits = ShiftedFits(session.runs, len(mean))
    for number, run in enumerate(session.runs):
        series, scale, intercept = read_stored(run.files["bold"])
        mean += (series.mean(axis=0, dtype=np.float32) * scale + intercept) / len(session.runs)
        fits.add(number, series, scale)
        del series  # before the next one is read
    return mean, [{"shift_s": s, "t": t} for s, t in zip(SHIFTS_S, fits.best_t(), strict=True)]


def volume_rows(session: Session) -> Iterator[Row]:
    """Head motion. Parameters whose order is unknown are numbered."""
    for run in session.runs:
        if own := run.confounds:
            names = MOTION_COLUMNS if own.ordered else [f"motion_{k}" for k in range(1, 7)]
            for volume, values in enumerate(
                np.column_stack([own.displacement, own.motion]).tolist()
            ):
                yield {
                    "run": run.files["run"],
                    "volume": volume + 1,
                    "left_out": bool(run.censored[volume]),
                    **dict(zip(["displacement_mm", *names], values, strict=True)),
                }


def run_rows(session: Session) -> Iterator[Row]:
    for run in session.runs:
        steps = run.confounds.displacement if run.confounds else np.array([np.nan])
        yield {
            "run": run.files["run"],
            "volumes": run.timing.volumes,
            "tr_s": run.timing.tr,
            "first_volume_s": run.timing.start,
            "events": len(run.events.names),
            "volumes_left_out": int(run.censored.sum()),
            "mean_displacement_mm": steps.mean(),
            "largest_displacement_mm": steps.max(),
            "share_moving": np.mean(steps > MOVING_MM) + 0 * steps[0],
        }


def design_rows(session: Session) -> Iterator[Row]:
    """How much the other predictors inflate the variance of each condition's estimate."""
    spread = sum(len(own.conditions) * own.conditions.var(axis=0) for own in session.designs)
    inflation = np.diag(session.model.covariance) * spread
    for (name, trials), factor in zip(session.trials.items(), inflation, strict=True):
        yield {"id": name, "trials": trials, "variance_inflation": factor}


def first_design(session: Session) -> list[list[object]]:
    """The first run's design matrix under a header, with the conditions that occur in it."""
    design = session.designs[0]
    occurs = design.conditions.any(axis=0)
    header: list[object] = [f"condition {name}" for name in np.array(session.ids)[occurs]]
    header += [f"nuisance {number + 1}" for number in range(design.nuisance.shape[1])]
    return [header, *np.hstack([design.conditions[:, occurs], design.nuisance]).tolist()]


def roi_matrices(
    session: Session, ids: Sequence[str], groups: Sequence[Mapping[str, Any]]
) -> dict[str, Floats]:
    """For each RDM, the pairs of each half of the runs and of the design's imprint, over all `ids`.

    Each group is of ROIs with the same runs and distance. What the halves cannot give is NaN.
    """
    split, found = split_runs(session.runs), {}

    def pairs(matrix: Floats, own: Sequence[str]) -> Floats:
        return spread_over(matrix, own, ids)[np.triu_indices(len(ids), 1)]

    for group in groups:
        whole, *halves = (session.of(split[part]) for part in group["parts"])
        used, masks = read_roi_masks(list(group["masks"].values()))
        squared = group["method"]["distance"] not in ANGULAR
        imprint = pairs(whole.model.imprint(squared), whole.ids)
        for name in group["masks"]:
            found[name] = np.array([imprint * np.nan, imprint * np.nan, imprint], np.float32)
        for number, half in enumerate(halves if all(half.runs for half in halves) else ()):
            with suppress(InputError):  # half the runs may be too few to fit
                data = observe(half, used, **group["method"])
                for name, mask in zip(group["masks"], masks, strict=True):
                    matrix = distance_matrix(data.of_channels(mask), **group["method"])
                    found[name][number] = pairs(matrix, half.ids)
    return found
