"""The general linear model, applied to runs on disk: their timing, events and confounds."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np

from rsaflow.arrays import Bools, Floats
from rsaflow.errors import InputError, Problems, about, listing, suggestion
from rsaflow.io.brains import AnyGrid, read_grid, read_stored, require_same_grid
from rsaflow.io.results import Note, exclusion, note
from rsaflow.sources.fmri import design
from rsaflow.sources.fmri.design import RunDesign
from rsaflow.sources.fmri.glm import SILENT, AutoregressiveFit, Fit, Series, SessionModel
from rsaflow.sources.fmri.readers.confounds import (
    MOTION_COLUMNS,
    Confounds,
    read_confounds,
    unknown_order,
)
from rsaflow.sources.fmri.readers.events import Events, read_events
from rsaflow.sources.fmri.readers.runs import Run, Timing, read_timing
from rsaflow.sources.fmri.rois import split_runs
from rsaflow.sources.fmri.separate import SeparateModel
from rsaflow.sources.fmri.settings import Glm

MOST_KEPT = 2**28  # values of time series: a gigabyte in single precision


@dataclass(frozen=True)
class LoadedRun:
    files: Run
    settings: Glm
    timing: Timing
    events: Events
    nuisance_events: Events
    confounds: Confounds | None
    censored: Bools

    def predictors(self, events: Events, ids: Sequence[str]) -> Floats:
        onsets = events.onsets + self.settings.onset_shift_s
        times, response = self.timing.times, self.settings.response
        return design.event_predictors(times, onsets, events.durations, events.names, ids, response)

    def summed_response(self, shift_s: float) -> Floats:
        """(volumes,): to all conditions' events, were they that much later."""
        onsets, durations = self.events.onsets + shift_s, self.events.durations
        return self.predictors(Events(onsets, durations, [""] * len(onsets)), [""])[:, 0]

    def responding(self) -> LoadedRun:
        """Without the conditions whose response begins only after the run."""
        ids = list(set(self.events.names))
        lengths = np.linalg.norm(self.predictors(self.events, ids), axis=0)
        responding = np.isin(self.events.names, np.array(ids)[lengths >= SILENT])
        return replace(self, events=self.events.where(responding))

    def nuisance(self) -> Floats:
        """Drift, confounds, a predictor for each volume left out, and the nuisance events."""
        volumes, others = self.timing.volumes, self.nuisance_events
        return np.hstack(
            [
                design.cosine_predictors(volumes, self.timing.tr, self.settings.high_pass_s)
                if self.settings.drift == "cosine"
                else design.drift_predictors(volumes),
                self.confounds.values if self.confounds else np.empty((volumes, 0)),
                np.arange(volumes)[:, None] == np.flatnonzero(self.censored),
                self.predictors(others, sorted(set(others.names))),
            ]
        )

    @property
    def notes(self) -> list[Note]:
        name = self.files["run"]
        notes = [note("run", name, self.timing.remark)] if self.timing.remark else []
        if self.confounds and self.confounds.names != list(MOTION_COLUMNS):
            names = " ".join(self.confounds.names) or "none"
            notes.append(note("run", name, f"confounds: {names}"))
        unsteady = int(self.confounds.unsteady.sum()) if self.confounds else 0
        counts = {"not in a steady state": unsteady, "moving": self.censored.sum() - unsteady}
        for reason, count in counts.items():
            if count:
                text = f"{count} of {self.timing.volumes} are {reason}"
                notes.append(exclusion("volumes", f"run {name}", text))
        return notes


def load_confounds(run: Run, timing: Timing, settings: Glm) -> tuple[Confounds | None, Bools]:
    """The confounds, and which volumes to leave out."""
    path, limit = run["motion"], settings.max_displacement_mm
    if not path:
        if settings.confounds or limit:
            raise InputError(
                f"{run['bold']}: `confounds` and `max_displacement_mm` need a `motion` column "
                "in the runs table."
            )
        return None, np.zeros(timing.volumes, bool)
    confounds = read_confounds(path, timing.volumes, settings.confounds, settings.motion_format)
    if limit and not confounds.ordered:
        raise unknown_order(path)
    censored = confounds.unsteady | (confounds.displacement > (limit or np.inf))
    if censored.mean() > 0.5:
        raise InputError(
            f"{path}: {censored.sum()} of {timing.volumes} volumes would be left out. Drop the run "
            "from the runs table, or check `max_displacement_mm` and `motion_format`."
        )
    return confounds, censored


def read_series(path: str) -> Series:
    """An empty volume would pass for a response, or leave no voxel with signal."""
    series, scale, _ = read_stored(path)
    suspects = np.flatnonzero(~np.nan_to_num(series[:, :: series.shape[1] // 500 + 1]).any(axis=1))
    empty = [at + 1 for at in suspects.tolist() if not np.nan_to_num(series[at]).any()]
    if empty:
        raise InputError(
            f"{path}: volume {listing(empty)} is empty: every voxel is NaN or 0. Make the file "
            "again, or drop the run from the runs table."
        )
    return series, scale


@dataclass(frozen=True)
class Session:
    """Runs that are fitted together. Their images are not read until they are fitted."""

    runs: Sequence[LoadedRun]
    grid: AnyGrid
    order: Sequence[str] | None  # of the conditions; None sorts those that occur
    reader: Callable[[str], Series] = read_series

    @property
    def settings(self) -> Glm:
        return self.runs[0].settings

    @property
    def notes(self) -> list[Note]:
        return [note for run in self.runs for note in run.notes]

    @cached_property
    def trials(self) -> dict[str, int]:
        """Of each condition that occurs, in the order of the predictors."""
        counts = Counter(name for run in self.runs for name in run.events.names)
        if not counts:
            raise InputError(
                f"{self.runs[0].files['events']}: no event is a condition. "
                "Check `nuisance_events`, or drop the run from the runs table."
            )
        return {name: counts[name] for name in self.order or sorted(counts) if name in counts}

    @property
    def ids(self) -> list[str]:
        return list(self.trials)

    @cached_property
    def designs(self) -> list[RunDesign]:
        return [
            RunDesign(run.predictors(run.events, self.ids), run.nuisance()) for run in self.runs
        ]

    @cached_property
    def model(self) -> SessionModel:
        with about(f"run {listing(run.files['run'] for run in self.runs)}"):
            if self.settings.least_squares == "all":
                return SessionModel(self.designs, self.ids)
            if repeated := [name for name, count in self.trials.items() if count > 1]:
                raise InputError(
                    f"`least_squares: separate` is for conditions that are shown once, and "
                    f"{listing(repeated)} is shown more often. Give each trial an id of its own, "
                    "move it to `nuisance_events`, or remove that key."
                )
            return SeparateModel(self.designs, self.ids)

    @cached_property
    def energies(self) -> Floats:
        """Each condition's predictor's sum of squares."""
        return np.sum([np.sum(design.conditions**2, axis=0) for design in self.designs], axis=0)

    def of(self, runs: Iterable[LoadedRun]) -> Session:
        """The session of some of its runs."""
        return replace(self, runs=list(runs))

    @cached_property
    def folds(self) -> list[Session]:
        """Each run alone, if it has any condition."""
        runs = (run.responding() for run in self.runs)
        return [self.of([run]) for run in runs if run.events.names]

    def part(self, name: str) -> Session:
        """The session of one of the sets of `split_runs`."""
        return self.of(split_runs(self.runs)[name])

    def at(self, voxels: Bools, keep: bool = False) -> Session:
        """The session of some of its voxels. With `keep`, each run is read once, if all fit."""

        def reader(path: str) -> Series:
            series, scale = self.reader(path)
            return (series if voxels.all() else np.compress(voxels, series, axis=1)), scale

        values = voxels.sum() * sum(run.timing.volumes for run in self.runs)
        return replace(self, reader=cache(reader) if keep and values <= MOST_KEPT else reader)

    def read(self) -> Iterator[Series]:
        return (self.reader(run.files["bold"]) for run in self.runs)

    def fit(
        self, series: Sequence[Series] | None = None, by_run: bool = False
    ) -> Fit | AutoregressiveFit:
        """Of its runs, or of their time series if those were read already."""

        def read() -> Iterator[Series]:
            return iter(series) if series else self.read()

        model = self.model  # says what is wrong with the design, whatever the noise
        if self.settings.noise_model == "ar1":
            return AutoregressiveFit(self.designs, self.ids, read, by_run, type(model))
        return model.fit(read(), by_run)

    def patterns(self) -> Floats:
        """(conditions, voxels): t values or betas, as the settings say."""
        return self.fit().betas() if self.settings.patterns == "beta" else self.fit().t_maps()

    def mean_of(self, names: Sequence[str]) -> Floats:
        """The contrast weights of the mean response to these conditions."""
        for name in names:
            if name not in self.trials:
                hint = suggestion(name, self.trials)
                raise InputError(
                    f"{self.runs[0].files['events']}: there is no event '{name}'. {hint}"
                )
        weights = np.isin(self.ids, names)
        return weights / weights.sum()


def load_session(
    runs: Sequence[Run],
    ids: Sequence[str] | None,
    settings: Glm,
    check_image: Callable[[Run], None] | None = None,
) -> Session:
    """Read all but the voxels. With no `ids`, every event that is not set aside is a condition.

    One error lists the faults of all runs. By default their images must share a grid.
    """
    found, loaded, first = Problems(), [], runs[0]["bold"]
    chosen = settings.condition_column, ids and set(ids), settings.nuisance, settings.ignored
    clock = settings.tr_s, settings.slice_time_reference
    check_image = check_image or (lambda run: require_same_grid(run["bold"], first))
    for run in runs:
        with found.noted():
            check_image(run)
        with found.noted():
            timing = read_timing(run["bold"], run["sidecars"], *clock)
            with found.noted():
                seconds = timing.volumes * timing.tr
                events = read_events(run["events"], seconds, *chosen, settings.durations_in)
            confounds = load_confounds(run, timing, settings)
            if not found:
                loaded.append(LoadedRun(run, settings, timing, *events, *confounds))
    if found:
        raise InputError("\n".join(found))
    return Session(loaded, read_grid(first), ids)
