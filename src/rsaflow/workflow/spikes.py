"""The jobs from spikes to RDMs."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from rsaflow.errors import InputError, about
from rsaflow.io.paths import identity
from rsaflow.sources.spikes.readers.folders import raster_files
from rsaflow.sources.spikes.settings import Spikes
from rsaflow.workflow.job import Job
from rsaflow.workflow.outcome import Gathered, Outcome, Shown
from rsaflow.workflow.plan import HALF_FOLDERS, TWO_SETS, Plan
from rsaflow.workflow.ready import LARGEST_CHECKED_TABLE

TABLES = {
    "spike_conditions": "Trials of each condition that the units have",
    "spike_units": "Trials and mean rate of each unit",
}


def recordings(plan: Plan, source: str) -> list[tuple[str, list[str]]]:
    """The files of each recording, after a prefix that sets its units apart from the others'."""
    spec = plan.study.spikes[source]
    found = [
        (member, [path, *(member.fill(plan.path(own[index])) for own in _companions(spec))])
        for index, written in enumerate(getattr(spec, spec.kind))
        for member, path in plan.member_files(spec, written).items()
    ]
    choices = (
        [member.label for member, _ in found],
        [Path(paths[0]).stem for _, paths in found],
        [paths[0] for _, paths in found],
    )
    names = next((own for own in choices if len(set(own)) == len(own)), choices[-1])
    return [
        (name and f"{name}/", own)
        for name, (_, paths) in zip(names, found, strict=True)
        for own in (
            [[file] for file in raster_files(paths[0])]
            if spec.rasters and not plan.is_imported(paths[0])
            else [paths]
        )
    ]


def _companions(spec: Spikes) -> list[list[str]]:
    return [paths for paths in (spec.trials, spec.observed) if paths]


def study_files(plan: Plan, source: str) -> list[str]:
    return [file for _, paths in recordings(plan, source) for file in paths]


def source_settings(plan: Plan, source: str, *unused: str) -> dict[str, Any]:
    spec = plan.study.spikes[source].model_dump(exclude_unset=True, exclude=set(unused))
    return {"source": source, "spec": spec, "recordings": recordings(plan, source)}


def compute_spike_rdm(plan: Plan, source: str) -> Job:
    return Job(source_settings(plan, source), files=study_files(plan, source))


def outputs(plan: Plan, source: str) -> dict[str, str]:
    """One job makes them all, so that it reads the recordings once."""
    files = {Path(folder).name: plan.rdm_file(source, folder) for folder in HALF_FOLDERS}
    if plan.study.spikes[source].two_sets:
        files["two_sets"] = plan.rdm_file(source, TWO_SETS)
    return files | {
        "rdm": plan.rdm_file(source),
        "notes": f"{plan.folder}/work/rdms/notes/{source}.tsv",
        "trials": f"{plan.folder}/stats/spike_trials/{source}.tsv",
        **{table: f"{plan.folder}/work/{table}/{source}.tsv" for table in TABLES},
    }


def outcome(plan: Plan) -> Outcome:
    made = {source: outputs(plan, source) for source in plan.study.spikes}
    figures = {
        f"spike_trials_{source}": Shown(
            "spike_trials",
            {table: [files[table]] for table in TABLES},
            {"trials": files["trials"], "window_ms": list(plan.study.spikes[source].window_ms)},
            {source: plan.label(source)},
            [files["trials"]],
        )
        for source, files in made.items()
    }
    tables = {
        table: Gathered(about, [files[table] for files in made.values()])
        for table, about in TABLES.items()
        if made
    }
    return Outcome(tables, figures)


def problems(plan: Plan) -> Iterator[str]:
    for key, spec in plan.study.spikes.items():
        try:
            files = [paths[0] for _, paths in recordings(plan, key)]
        except InputError as error:
            yield str(error)
            continue
        if len(set(map(identity, files))) < len(files):
            yield f"{plan.file}: spikes.{key}: a file is listed twice. List it once."
        found = _reading_problems(plan, key, [spec.window_ms], f"spikes.{key}")
        yield from found
        for name, course in plan.study.time_courses.items():
            if course.source in (key, None) and not (found or spec.file):
                yield from _reading_problems(plan, key, course.windows_ms, f"time_courses.{name}")


def _reading_problems(plan: Plan, source: str, windows_ms: ArrayLike, where: str) -> list[str]:
    """Read all but the spike times of NWB files. Absent files are reported with all the others."""
    every = recordings(plan, source)
    present = [
        (prefix, paths)
        for prefix, paths in every
        if all(Path(path).is_file() and not plan.is_imported(path) for path in paths)
        and (
            paths[0].lower().endswith(".nwb")
            or Path(paths[0]).stat().st_size <= LARGEST_CHECKED_TABLE
        )
    ]
    if not present or not plan.conditions:
        return []
    # Slow to import, and shipped studies do not come this far.
    from rsaflow.sources.spikes.population import analysable
    from rsaflow.sources.spikes.readers.source import read_source

    spec, ids = plan.study.spikes[source], plan.conditions.ids
    try:
        trials = read_source(spec, present, ids, windows_ms, dry=True)
        if present == every:
            with about(f"{plan.file}: {where}"):
                analysable(trials, ids, spec.min_trials, spec.cross_validated)
    except InputError as error:
        return str(error).splitlines()
    return []
