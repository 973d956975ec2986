"""A session's quality control: its motion, its design and the timing of its onsets."""

from collections.abc import Iterator, Sequence

import numpy as np

from rsaflow.arrays import Floats
from rsaflow.errors import listing
from rsaflow.io.brains import read_stored
from rsaflow.io.results import Caution, Row
from rsaflow.sources.fmri.glm import Cleaner, sums_of_squares
from rsaflow.sources.fmri.readers.confounds import MOTION_COLUMNS
from rsaflow.sources.fmri.session import Session

MOVING_MM, MOST_MOVING, MOST_INFLATION = 0.5, 0.2, 10.0
# People's responses differ by a second or two, and noise alone gives a t near 3.
USUAL_SHIFT_S, CLEAR_T, POOR_FIT = 2.0, 5.0, 0.75
SHIFTS_S = np.arange(-24, 25) / 2
BEST_SHARE, FEWEST_BEST = 0.01, 10


@np.errstate(all="ignore")
def scan_runs(session: Session) -> tuple[Floats, list[Row]]:
    """The mean image; and at each shift of the onsets, the best voxels' t for all events as one."""
    mean = np.zeros(session.grid.size, np.float32)
    products, squares = np.zeros((len(SHIFTS_S), len(mean)), np.float32), np.zeros(len(mean))
    energies, dof = np.zeros(len(SHIFTS_S)), -1
    for run in session.runs:
        series, scale, intercept = read_stored(run.files["bold"])
        mean += (series.mean(axis=0, dtype=np.float32) * scale + intercept) / len(session.runs)
        cleaner = Cleaner(run.nuisance())
        shifted = cleaner.predictors(np.column_stack(list(map(run.summed_response, SHIFTS_S))))
        energies, dof = energies + np.sum(shifted**2, axis=0), dof + cleaner.dof
        projector = (scale * shifted.T).astype(np.float32)
        for block, y in cleaner.series(series):
            products[:, block] += projector @ y
            squares[block] += sums_of_squares(y, scale)
        del series  # before the next one is read
    live, best_t = np.isfinite(squares), np.full(len(SHIFTS_S), np.nan)
    for shift in np.flatnonzero((energies > 1e-12) & live.any()):
        fitted = products[shift, live] / np.sqrt(energies[shift])
        t = np.sort(fitted / np.sqrt((squares[live] - fitted**2) / dof))
        best_t[shift] = t[-max(FEWEST_BEST, round(BEST_SHARE * len(t))) :].mean()
    return mean, [{"shift_s": s, "t": t} for s, t in zip(SHIFTS_S, best_t, strict=True)]


def volume_rows(session: Session) -> Iterator[Row]:
    """Head motion. Parameters whose order is unknown are numbered."""
    for run in session.runs:
        if confounds := run.confounds:
            names = MOTION_COLUMNS if confounds.ordered else [f"motion_{k}" for k in range(1, 7)]
            motion = np.column_stack([confounds.displacement, confounds.motion]).tolist()
            for volume, values in enumerate(motion):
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
            "volumes_unsteady": int(run.confounds.unsteady.sum()) if run.confounds else 0,
            "mean_displacement_mm": steps.mean(),
            "largest_displacement_mm": steps.max(),
            "share_moving": np.mean(steps > MOVING_MM) + 0 * steps[0],
        }


def trial_rows(session: Session, member: str, part: str) -> list[Row]:
    runs = " ".join(run.files["run"] for run in session.runs)
    context = {"member": member, "part": part, "runs": runs}
    return [
        {**context, "id": name, "trials": count, "predictor_energy": energy}
        for (name, count), energy in zip(session.trials.items(), session.energies, strict=True)
    ]


def design_rows(session: Session) -> Iterator[Row]:
    """How much the other predictors inflate the variance of each condition's estimate."""
    spread = sum(len(run.conditions) * run.conditions.var(axis=0) for run in session.designs)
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


def cautions(
    member: str, runs: Sequence[Row], design: Sequence[Row], shifts: Sequence[Row]
) -> Iterator[Caution]:
    t = np.nan_to_num([row["t"] for row in shifts])
    best, given = shifts[int(t.argmax())], next(row for row in shifts if row["shift_s"] == 0)
    if abs(best["shift_s"]) > USUAL_SHIFT_S and best["t"] > max(CLEAR_T, given["t"] / POOR_FIT):
        yield Caution(
            "onsets",
            member,
            f"The mean response fits far better with every onset {abs(best['shift_s']):g} s "
            f"{'later' if best['shift_s'] > 0 else 'earlier'} (t = {best['t']:.1f}, against "
            f"{given['t']:.1f}). Check that onsets count from the first volume in the file.",
        )
    if moving := [row["run"] for row in runs if row["share_moving"] > MOST_MOVING]:
        yield Caution(
            "motion",
            member,
            f"In run {listing(moving)}, over a fifth of the volumes move more than 0.5 mm. "
            "Consider `max_displacement_mm`, or dropping the run.",
        )
    if mixed := [row["id"] for row in design if row["variance_inflation"] > MOST_INFLATION]:
        yield Caution(
            "collinearity",
            member,
            f"The other predictors explain over 90% of that of {listing(mixed)}, so its pattern "
            "is poorly estimated.",
        )
