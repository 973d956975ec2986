"""What can be found wrong with the fMRI inputs without reading a run's voxels."""

from collections.abc import Iterator, Sequence

import numpy as np
from tqdm import tqdm

from rsaflow.errors import InputError, Problems, about, suggestion
from rsaflow.io.nifti import read_grid, require_same_grid
from rsaflow.io.paths import Member, entities, identity
from rsaflow.io.tables import read_table
from rsaflow.sources.fmri.folds import run_folds
from rsaflow.sources.fmri.readers.events import event_names
from rsaflow.sources.fmri.readers.runs import Run
from rsaflow.sources.fmri.readers.sidecars import read_sidecars, read_timing
from rsaflow.sources.fmri.realign import check_run, require_library
from rsaflow.sources.fmri.rois import require_analysed, roi_parts, select_voxels, split_runs
from rsaflow.sources.fmri.run import Settings, load_confounds, load_events
from rsaflow.sources.fmri.session import Session, load_session
from rsaflow.workflow import fmri
from rsaflow.workflow.plan import WHOLE, Plan


def plan_problems(plan: Plan) -> Iterator[str]:
    uses: dict[object, str] = {}
    for kind, sessions in (("run", plan.raw_sessions), ("localizer run", plan.raw_localizers)):
        for member, runs in sessions.items():
            for run in runs:
                use = f"{member.label} {kind} {run['run']}"
                if (other := uses.setdefault(identity(run["bold"]), use)) != use:
                    yield f"{run['bold']}: this is both {other} and {use}. List each run once."
    if plan.study.fmri and plan.study.fmri.realign:
        if any(run["motion"] for runs in plan.raw_sessions.values() for run in runs):
            yield (
                f"{plan.file}: the runs have motion files, so they were realigned already. "
                "Remove `realign`, or give the raw runs and no `motion` column."
            )
        require_library()
    yield from _circular_localizers(plan)
    for key, roi in plan.rois.items():
        fewest = 1 + roi.spares_runs + roi.cross_validated
        purposes = ["one to choose voxels"] * roi.spares_runs
        purposes.append("two to cross-validate" if roi.cross_validated else "one for patterns")
        for member, runs in plan.sessions.items():
            if len(runs) < fewest:
                yield (
                    f"{plan.file}: {member.label} has {len(runs)} run{'s' * (len(runs) > 1)}. "
                    f"ROI '{key}' needs at least {fewest}: {' and '.join(purposes)}."
                )
        if roi.two_sets:
            fmri.require_halves(plan, key, plan.sessions, f"`two_sets` of ROI '{key}'")


def data_problems(plan: Plan) -> Iterator[str]:
    if not (plan.study.fmri and plan.conditions):
        return
    # With `realign`, the motion files are yet to be made.
    unmade = {"confounds": None, "max_displacement_mm": None} if plan.study.fmri.realign else {}
    settings: Settings = plan.study.fmri.settings | unmade
    localizing: Settings = plan.study.fmri.localizer_settings | unmade
    problems = Problems()
    for member, runs in tqdm(plan.raw_sessions.items(), "Checking", unit="session", delay=3):
        if session := _session(plan, runs, plan.conditions.ids, settings, problems):
            _designs(plan, member, session, problems)
        for roi in plan.rois:
            with problems.noted():
                _masks(plan, member, roi, runs[0])
            if contrast := plan.rois[roi].contrast:
                with problems.noted():
                    own = plan.localizer(member, raw=True)[1]
                    if localizer := _session(plan, own, None, localizing, problems, runs[0]):
                        localizer.mean_of(contrast)
                        _ = localizer.model
    with problems.noted():
        problems += _unmatched_events(plan, settings)
    yield from problems


def _circular_localizers(plan: Plan) -> Iterator[str]:
    """A smoothed copy of an analysed run is no localizer."""

    def marks(run: Run) -> set[object]:
        named = entities(run["bold"])
        acquisition = tuple(map(named.get, ("sub", "ses", "task", "acq", "dir", "run")))
        files = map(identity, filter(None, [run["events"], run["motion"]]))
        return {*files, *[acquisition] * ({"sub", "task"} <= set(named))}

    analysed = {
        mark: run for runs in plan.raw_sessions.values() for run in runs for mark in marks(run)
    }
    for run in (run for runs in plan.raw_localizers.values() for run in runs):
        for mark in marks(run) & set(analysed):
            yield (
                f"{run['bold']}: this localizer run has the name, events or motion of "
                f"{analysed[mark]['bold']}. Choosing voxels on analysed data would be circular."
            )


def _unmatched_events(plan: Plan, settings: Settings) -> Iterator[str]:
    """A misspelt name would leave its events among the conditions."""
    runs = (
        run for own in (*plan.raw_sessions.values(), *plan.raw_localizers.values()) for run in own
    )
    files = [run["events"] for run in runs]
    if any(map(plan.is_imported, files)):
        return
    for key, chosen in (
        ("nuisance_events", settings["nuisance_events"]),
        ("ignored_events", settings["ignored_events"]),
    ):
        for column, values in chosen.items():
            seen: set[str] = set()
            for file in files:
                if not seen >= set(values):
                    table = read_table(file, ["onset", "duration"])
                    seen |= {*event_names(table, column)} if table.has(column) else set()
            for value in (value for value in values if value not in seen):
                hint = suggestion(value, seen)
                yield f"{plan.file}: fmri.{key}: no event has '{value}' as its '{column}'. {hint}"


def _session(
    plan: Plan,
    runs: Sequence[Run],
    ids: Sequence[str] | None,
    settings: Settings,
    problems: Problems,
    reference: Run | None = None,
) -> Session | None:
    """The runs, unless one has a problem."""
    assert plan.study.fmri
    if any(map(plan.is_imported, fmri.run_files(runs))):
        return None
    before = len(problems)
    for run in runs:
        if not plan.study.fmri.realign:
            with problems.noted():
                require_same_grid(run["bold"], (reference or runs[0])["bold"])
        with problems.noted():
            timing = read_timing(
                run["bold"], run["sidecars"], settings["tr_s"], settings["slice_time_reference"]
            )
            if plan.study.fmri.realign:
                with problems.noted():
                    check_run(run["bold"], timing.tr, read_sidecars(run["sidecars"]))
            with problems.noted():
                load_events(run, timing, ids, settings)
            load_confounds(run, timing, settings)
    if len(problems) > before:
        return None
    loaded = [load_session([run], ids, settings) for run in runs]
    return loaded[0].of(own.runs[0] for own in loaded)


def _designs(plan: Plan, member: Member, session: Session, problems: Problems) -> None:
    parts = {name: session.of(own) for name, own in split_runs(session.runs).items() if own}
    for part in set(fmri.fitted_parts(plan)).intersection(parts):
        with problems.noted(), about(member.label):
            _ = parts[part].model
    for key, roi in plan.rois.items():
        if analysed := parts.get(fmri.parts(plan, key, WHOLE)[0]):
            with problems.noted(), about(f"ROI '{key}' of {member.label}"):
                if roi.spares_runs:
                    require_analysed(parts["selection"].ids, analysed.ids)
                if roi.cross_validated:
                    run_folds(analysed)
    if any(light.cross_validated for light in plan.study.searchlights.values()):
        with problems.noted(), about(f"searchlight of {member.label}"):
            run_folds(session)


def _masks(plan: Plan, member: Member, roi: str, run: Run) -> None:
    job = fmri.select_roi(plan, roi, member.label)
    if not any(map(plan.is_imported, [run["bold"], *job.files])):
        space = entities(run["bold"]).get("space")
        for file in job.files:
            if space and (own := entities(file).get("space", space)) != space:
                raise InputError(f"{file}: this is in space {own}, and the runs are in {space}.")
        grid = read_grid(run["bold"])
        scores = np.zeros(np.prod(grid.shape))
        with about(job.settings["name"]):
            parts = roi_parts(job.settings, grid, scores == 0)
            select_voxels(scores, parts, max(job.settings["sizes"], default=None))
