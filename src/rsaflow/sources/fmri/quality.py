"""A session's quality control: its motion, its design and the timing of its onsets."""

from collections.abc import Iterator, Sequence

import numpy as np

from rsaflow.arrays import Array, Floats
from rsaflow.errors import listing
from rsaflow.io.nifti import read_stored
from rsaflow.io.results import Caution, Row, caution
from rsaflow.sources.fmri.glm import Cleaner, sums_of_squares
from rsaflow.sources.fmri.readers.confounds import MOTION_COLUMNS
from rsaflow.sources.fmri.session import LoadedRun, Session

MOVING_MM, MOST_MOVING, MOST_INFLATION = 0.5, 0.2, 10.0
# People's responses differ by a second or two, and noise alone gives a t near 3.
USUAL_SHIFT_S, CLEAR_T, POOR_FIT = 2.0, 5.0, 0.75
SHIFTS_S = np.arange(-24, 25) / 2
BEST_SHARE, FEWEST_BEST = 0.01, 10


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
        yield caution(
            "onsets",
            member,
            f"The mean response fits far better with every onset {abs(best['shift_s']):g} s "
            f"{'later' if best['shift_s'] > 0 else 'earlier'} (t = {best['t']:.1f}, against "
            f"{given['t']:.1f}). Check that onsets count from the first volume in the file.",
        )
    if moving := [row["run"] for row in runs if row["share_moving"] > MOST_MOVING]:
        yield caution(
            "motion",
            member,
            f"In run {listing(moving)}, over a fifth of the volumes move more than 0.5 mm. "
            "Consider `max_displacement_mm`, or dropping the run.",
        )
    if mixed := [row["id"] for row in design if row["variance_inflation"] > MOST_INFLATION]:
        yield caution(
            "collinearity",
            member,
            f"The other predictors explain over 90% of that of {listing(mixed)}, so its pattern "
            "is poorly estimated.",
        )


class ShiftedFits:
    """One predictor for all conditions' events, fitted at each shift, one run at a time."""

    def __init__(self, runs: Sequence[LoadedRun], voxels: int) -> None:
        self._cleaners = [Cleaner(run.nuisance()) for run in runs]
        self._predictors = [
            cleaner.predictors(np.column_stack([run.summed_response(shift) for shift in SHIFTS_S]))
            for cleaner, run in zip(self._cleaners, runs, strict=True)
        ]
        self._products = np.zeros((len(SHIFTS_S), voxels), np.float32)
        self._squares = np.zeros(voxels)

    @np.errstate(invalid="ignore", over="ignore")
    def add(self, run: int, series: Array, scale: float) -> None:
        projector = (scale * self._predictors[run].T).astype(np.float32)
        for block, y in self._cleaners[run].series(series):
            self._products[:, block] += projector @ y
            self._squares[block] += sums_of_squares(y, scale)

    @np.errstate(invalid="ignore", divide="ignore")
    def best_t(self) -> Floats:
        """At each shift, the mean t of the 1% of voxels that respond most at that shift."""
        live = np.isfinite(self._squares)
        lengths = np.linalg.norm(np.vstack(self._predictors), axis=0)
        dof = sum(cleaner.dof for cleaner in self._cleaners) - 1
        best = max(FEWEST_BEST, round(BEST_SHARE * live.sum()))
        means = np.full(len(SHIFTS_S), np.nan)
        for shift in np.flatnonzero((lengths > 1e-6) & live.any()):
            fitted = self._products[shift, live] / lengths[shift]
            t = fitted / np.sqrt((self._squares[live] - fitted**2) / dof)
            means[shift] = np.sort(t)[-best:].mean()
        return means
