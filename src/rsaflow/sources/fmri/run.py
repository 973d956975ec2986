"""One run's timing, events and confounds, and the design that they give."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from rsaflow.arrays import Bools, Floats
from rsaflow.errors import InputError
from rsaflow.io.results import Note, exclusion, note
from rsaflow.sources.fmri.design import cosine_predictors, drift_predictors, event_predictors
from rsaflow.sources.fmri.glm_settings import Glm
from rsaflow.sources.fmri.readers.confounds import (
    MOTION_COLUMNS,
    Confounds,
    read_confounds,
    unknown_order,
)
from rsaflow.sources.fmri.readers.events import Events, read_events
from rsaflow.sources.fmri.readers.runs import Run
from rsaflow.sources.fmri.readers.sidecars import Timing, read_timing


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
        return event_predictors(
            self.timing.times,
            onsets,
            events.durations,
            events.names,
            ids,
            self.settings.response,
        )

    def summed_response(self, shift_s: float) -> Floats:
        """(volumes,): to all conditions' events, were they that much later."""
        events = Events(
            self.events.onsets + shift_s, self.events.durations, [""] * len(self.events.names)
        )
        return self.predictors(events, [""])[:, 0]

    def nuisance(self) -> Floats:
        """Drift, confounds, a predictor for each volume left out, and the nuisance events."""
        volumes, others = self.timing.volumes, self.nuisance_events
        return np.hstack(
            [
                cosine_predictors(volumes, self.timing.tr, self.settings.high_pass_s)
                if self.settings.drift == "cosine"
                else drift_predictors(volumes),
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
            notes.append(
                note("run", name, f"confounds: {' '.join(self.confounds.names) or 'none'}")
            )
        unsteady = int(self.confounds.unsteady.sum()) if self.confounds else 0
        counts = {"not in a steady state": unsteady, "moving": self.censored.sum() - unsteady}
        for reason, count in counts.items():
            if count:
                text = f"{count} of {self.timing.volumes} are {reason}"
                notes.append(exclusion("volumes", f"run {name}", text))
        return notes


def load_run(run: Run, ids: Collection[str] | None, settings: Glm) -> LoadedRun:
    """Read all but the voxels. With no `ids`, every event that is not set aside is a condition."""
    timing = read_timing(run["bold"], run["sidecars"], settings.tr_s, settings.slice_time_reference)
    events = load_events(run, timing, ids, settings)
    return LoadedRun(run, settings, timing, *events, *load_confounds(run, timing, settings))


def load_events(
    run: Run, timing: Timing, ids: Collection[str] | None, settings: Glm
) -> tuple[Events, Events]:
    return read_events(
        run["events"],
        timing.volumes * timing.tr,
        settings.condition_column,
        ids,
        settings.nuisance,
        settings.ignored,
    )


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
