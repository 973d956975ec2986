"""What can be found wrong with the fMRI inputs without reading a run's voxels."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache

import numpy as np
from tqdm import tqdm

from rsaflow.errors import InputError, Problems, about, listing, suggestion
from rsaflow.io.atlases import read_atlas
from rsaflow.io.brains import ending, is_surface, read_grid, require_same_grid
from rsaflow.io.masks import read_mask
from rsaflow.io.nifti import RAW, Grid
from rsaflow.io.paths import Member, entities, identity
from rsaflow.io.tables import read_table
from rsaflow.sources.fmri import rois
from rsaflow.sources.fmri.observing import run_folds
from rsaflow.sources.fmri.readers.runs import Run, read_sidecars, read_timing, run_files
from rsaflow.sources.fmri.realign import check_run, require_library
from rsaflow.sources.fmri.session import Session, load_session
from rsaflow.sources.fmri.settings import Glm
from rsaflow.sources.fmri.source import FmriSource

# The parts of a BIDS name that tell versions of one acquisition apart.
VERSIONS = {
    "rec",
    "echo",
    "part",
    "desc",
    "space",
    "res",
    "den",
    "hemi",
    "cohort",
    "variant",
    "proc",
}


def problems(fmri: FmriSource) -> list[str]:
    found = Problems()
    with found.noted():
        _one_form(fmri)
    if found:
        return found
    found += fmri.imaging.problems(fmri.plan, "fmri")
    for check in (_listings, _circular_localizers, _too_few_runs, _events, _sessions):
        with found.noted():
            found.extend(check(fmri))
    return found


def checked_session(
    fmri: FmriSource, runs: Sequence[Run], ids: Sequence[str] | None, model: Glm, reference: Run
) -> Session | None:
    """The raw runs, unless one is yet to be imported."""
    if any(map(fmri.plan.is_imported, run_files(runs))):
        return None
    if not fmri.spec.realign:
        grid = reference["bold"]
        return load_session(runs, ids, model, lambda run: require_same_grid(run["bold"], grid))

    def realignable(run: Run) -> None:
        timing = read_timing(run["bold"], run["sidecars"], model.tr_s)
        check_run(run["bold"], timing.tr, read_sidecars(run["sidecars"]))

    unmade = {"confounds": None, "max_displacement_mm": None}  # realignment makes their files
    return load_session(runs, ids, model.model_copy(update=unmade), realignable)


def fold_problems(fmri: FmriSource, purpose: str) -> list[str]:
    """For an analysis that cross-validates over all runs. Other faults are listed by `problems`."""
    found = Problems()
    for member in fmri.raw_sessions:
        with suppress(InputError):
            if session := fmri.loaded(member):
                with found.noted(), about(f"{purpose} of {member.label}"):
                    run_folds(session)
    return found


def _one_form(fmri: FmriSource) -> None:
    """Maps are written in the form of the runs."""
    for image in fmri.imaging.images.values():
        if ending(image) != ending(fmri.like):
            raise InputError(
                f"{image}: this is not in the form of {fmri.like}. Give all runs as volumes, as "
                "CIFTI, or as GIFTI with the same hemispheres."
            )
    if fmri.spec.realign and is_surface(fmri.like):
        raise InputError(
            f"{fmri.plan.file}: runs on a surface cannot be realigned. Remove `realign`."
        )


def _listings(fmri: FmriSource) -> Iterator[str]:
    uses: dict[object, str] = {}
    versions: dict[object, Run] = {}
    for kind, sessions in (("run", fmri.raw_sessions), ("localizer run", fmri.raw_localizers)):
        for member, runs in sessions.items():
            for run in runs:
                use = f"{member.label} {kind} {run['run']}"
                if (other := uses.setdefault(identity(run["bold"]), use)) != use:
                    yield f"{run['bold']}: this is both {other} and {use}. List each run once."
                elif (named := _acquisition(run)) and not fmri.spec.allow_copies:
                    first, differing = versions.setdefault((member, named), run), set[str]()
                    differing.update(key for key, _ in _named(run) ^ _named(first))
                    if differing and differing <= VERSIONS:
                        yield (
                            f"{run['bold']}: by its name, this is another version of "
                            f"{first['bold']}, with the same noise. Keep one in the runs table. If "
                            "they are two acquisitions, set `fmri.allow_copies: true`."
                        )
    if fmri.spec.realign:
        if any(run["motion"] for runs in fmri.raw_sessions.values() for run in runs):
            yield (
                f"{fmri.plan.file}: the runs have motion files, so they were realigned already. "
                "Remove `realign`, or give the raw runs and no `motion` column."
            )
        require_library()


def _named(run: Run) -> set[tuple[str, str]]:
    return {(key, value.lstrip("0")) for key, value in entities(run["bold"]).items()}


def _acquisition(run: Run) -> frozenset[tuple[str, str]]:
    """What a BIDS name says of when a run was recorded; nothing for other names."""
    named = {key: value for key, value in _named(run) if key not in VERSIONS}
    return frozenset(named.items() if {"sub", "task"} <= set(named) else ())


def _too_few_runs(fmri: FmriSource) -> Iterator[str]:
    for key, roi in fmri.rois.items():
        twice = "to cross-validate" * roi.cross_validated or "for `two_sets`" * roi.two_sets
        fewest = 1 + roi.spares_runs + bool(twice)
        purposes = ["one to choose voxels"] * roi.spares_runs
        purposes.append(f"two {twice}" if twice else "one for patterns")
        for member, runs in fmri.sessions.items():
            if len(runs) < fewest:
                yield (
                    f"{fmri.plan.file}: {member.label} has {len(runs)} run{'s' * (len(runs) > 1)}. "
                    f"ROI '{key}' needs at least {fewest}: {' and '.join(purposes)}."
                )


def _circular_localizers(fmri: FmriSource) -> Iterator[str]:
    """A smoothed copy of an analysed run is no localizer."""

    def marks(run: Run) -> set[object]:
        files = map(identity, filter(None, [run["events"], run["motion"]]))
        return {*files, *filter(None, [_acquisition(run)])}

    analysed = {
        mark: run for runs in fmri.raw_sessions.values() for run in runs for mark in marks(run)
    }
    for run in (run for runs in fmri.raw_localizers.values() for run in runs):
        for mark in marks(run) & set(analysed):
            yield (
                f"{run['bold']}: this localizer run has the name, events or motion of "
                f"{analysed[mark]['bold']}. Choosing voxels on analysed data would be circular."
            )


def _events(fmri: FmriSource) -> Iterator[str]:
    """A misspelt name would leave its events among the conditions."""
    plan, spec = fmri.plan, fmri.spec
    sessions = (*fmri.raw_sessions.values(), *fmri.raw_localizers.values())
    files = [run["events"] for runs in sessions for run in runs]
    if not plan.conditions or any(map(plan.is_imported, files)):
        return
    for key, chosen in (("nuisance_events", spec.nuisance), ("ignored_events", spec.ignored)):
        named = chosen.get(spec.condition_column, ())
        if both := [name for name in plan.conditions.ids if name in named]:
            yield (
                f"{plan.file}: fmri: {listing(both)} is a condition, and also a nuisance or "
                "ignored event. Keep it in one place."
            )
        for column, values in chosen.items():
            seen: set[str] = set()
            for file in files:
                if not seen >= set(values):
                    table = read_table(file, ["onset", "duration"])
                    seen |= {*table.labels(column)} if table.has(column) else set()
            for value in (value for value in values if value not in seen):
                hint = suggestion(value, seen)
                yield f"{plan.file}: fmri.{key}: no event has '{value}' as its '{column}'. {hint}"


def _sessions(fmri: FmriSource) -> list[str]:
    if not fmri.plan.conditions:
        return []
    found, check_voxels = Problems(), _voxel_check(fmri)
    for member, runs in tqdm(fmri.raw_sessions.items(), "Checking", unit="session", delay=3):
        with found.noted():
            if session := fmri.loaded(member):
                _designs(fmri, member, session, found)
        with found.noted():
            check_voxels(member, runs[0]["bold"], found)
        with found.noted():
            held = fmri.localizer(member, raw=True)[1] if fmri.contrasts else []
            model = fmri.spec.localizer_model
            if held and (localizer := checked_session(fmri, held, None, model, runs[0])):
                for contrast in fmri.contrasts.values():
                    localizer.mean_of(contrast)
                _ = localizer.model
    return found


def _designs(fmri: FmriSource, member: Member, session: Session, found: Problems) -> None:
    parts = {name: session.of(runs) for name, runs in rois.split_runs(session.runs).items() if runs}
    for name in ("selection", *fmri.parts) if fmri.parts else ():
        with found.noted(), about(member.label):
            _ = name in parts and parts[name].model
    # The first ROI of each kind speaks for the others. A default distance needs no folds.
    kinds = {
        (r.spares_runs, r.choices[-1].cross_validated): key
        for key, r in reversed(fmri.spec.rois.items())
    }
    for (spares_runs, cross_validated), key in kinds.items():
        if analysed := parts.get(rois.run_parts(spares_runs)[0]):
            with found.noted(), about(f"ROI '{key}' of {member.label}"):
                if spares_runs:
                    rois.require_analysed(parts["selection"].ids, analysed.ids)
                if cross_validated:
                    run_folds(analysed)


def _voxel_check(fmri: FmriSource) -> Callable[[Member, str, Problems], None]:
    """An ROI that has passed on one grid is not tried there again for the next session."""
    passed: set[object] = set()

    def check(member: Member, bold: str, found: Problems) -> None:
        step = fmri.selections[member]
        if any(map(fmri.plan.is_imported, [bold, *step.files])):
            return
        grid = read_grid(bold)
        grid = replace(grid, named=grid.named or RAW * fmri.spec.realign)
        read = cache(lambda mask: read_mask(grid=grid, **mask.model_dump()))
        where: object = grid.named, str(grid)
        if isinstance(grid, Grid):
            where = grid.shape, grid.affine.tobytes(), grid.space, grid.named, grid.fault
        scores = np.zeros(grid.size)
        for key, roi in step.choices.items():
            if (tried := (where, key, roi.mask, roi.atlas, *roi.exclude)) not in passed:
                with found.noted(), about(f"ROI '{key}' of {member.label}"):
                    parts = rois.roi_parts(roi, grid, scores == 0, step.midline_mm, read)
                    largest = max(filter(None, roi.places.values()), default=None)
                    rois.select_voxels(scores, parts, largest)
                    if roi.atlas:
                        read_atlas(roi.atlas, grid)
                    passed.add(tried)

    return check
