"""The jobs that bring in patterns and RDMs made elsewhere, and that export RDMs."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from rsaflow.errors import InputError, Problems, about
from rsaflow.io.paths import Member
from rsaflow.io.variables import holds_arrays
from rsaflow.patterns import observations_of, two_sets_matrix, whole_rdm
from rsaflow.sources.patterns.betas import find_betas, holds_images, listed_images
from rsaflow.sources.patterns.reading import read_patterns
from rsaflow.sources.patterns.settings import Patterns
from rsaflow.sources.rdms.reading import read_ready_rdm
from rsaflow.sources.rdms.settings import ReadyRdm
from rsaflow.sources.supplied.settings import ReadySource, split_part
from rsaflow.study.distance import Distance
from rsaflow.workflow.job import Job
from rsaflow.workflow.outcome import Outcome
from rsaflow.workflow.plan import HALF_FOLDERS, TWO_SETS, Plan, Source

# Larger files take over a second to read, and are checked by their job.
LARGEST_CHECKED_TABLE, LARGEST_CHECKED_ARRAY = 20_000_000, 200_000_000  # bytes


@cache
def member_specs(plan: Plan, source: str) -> dict[Member, ReadySource]:
    """The source as each of its subjects and sessions has it, with every path filled in."""
    spec = plan.sources[source].spec
    assert isinstance(spec, ReadySource)
    specs = {}
    for member, file in plan.member_files(spec, spec.file).items():
        own: dict[str, Any] = {"file": file, "subjects": [], "sessions": [], "same_runs_as": []}
        if spec.ids and isinstance(spec.ids, str):
            own["ids"] = member.fill(plan.path(spec.ids))
        if isinstance(spec, Patterns) and spec.mask:
            mask = member.fill(plan.path(spec.mask.file))
            own["mask"] = spec.mask.model_copy(update={"file": mask})
        specs[member] = spec.model_copy(update=own)
    return specs


@cache
def study_files(plan: Plan, source: str) -> list[str]:
    specs = member_specs(plan, source).values()
    return list(dict.fromkeys(f for spec in specs for f in (*_named_files(spec), *_images(spec))))


def _named_files(spec: ReadySource) -> list[str]:
    table = spec.ids if isinstance(spec.ids, str) else ""
    mask = spec.mask.file if isinstance(spec, Patterns) and spec.mask else ""
    return list(filter(None, (split_part(spec.file)[0], table, mask)))


def _images(spec: ReadySource) -> list[str]:
    with suppress(InputError):  # `problems` reports a faulty table, beside all else
        return listed_images(spec) if isinstance(spec, Patterns) else []
    return []


def compute_pattern_rdms(plan: Plan, source: str, folder: str) -> Job:
    half = list(HALF_FOLDERS).index(folder) if folder in HALF_FOLDERS else None
    return _ready(plan, source, two_sets=folder == TWO_SETS, half=half)


def read_ready_rdms(plan: Plan, source: str) -> Job:
    return _ready(plan, source)


def _ready(plan: Plan, source: str, **more: object) -> Job:
    members = {
        member.label: spec.model_dump(exclude={"two_sets", "method"})
        for member, spec in member_specs(plan, source).items()
    }
    return Job({"source": source, "members": members, **more}, files=study_files(plan, source))


def exported_files(plan: Plan) -> list[str]:
    return [f"{plan.folder}/rsatoolbox/{key}.hdf5" for key in plan.sources]


def export_rdms(plan: Plan) -> Job:
    """Means are left out, since rsatoolbox would count them as further subjects."""
    sources = [_exported(plan, source) for source in plan.sources.values()]
    settings = {"study": plan.study.name, "sources": sources, "categories": plan.categories}
    files = [file for source in sources for file in source["files"]]
    return Job(settings, files, columns=plan.categories)


def _exported(plan: Plan, source: Source) -> dict[str, Any]:
    rdms = [(name, member) for name in source.variants for member in source.members]
    return {
        "key": source.key,
        "measure": source.spec.distance if isinstance(source.spec, Distance) else "unknown",
        "files": [plan.rdm_file(member.name(name)) for name, member in rdms],
        "descriptors": {
            "name": [member.name(name) for name, member in rdms],
            "rdm": [name for name, _ in rdms],
            "subject": [member.subject.removeprefix("sub-") for _, member in rdms],
            "session": [member.session.removeprefix("ses-") for _, member in rdms],
        },
    }


def outcome(plan: Plan) -> Outcome:
    return Outcome(files=exported_files(plan))


def problems(plan: Plan) -> Iterator[str]:
    """All that is wrong in the supplied patterns and RDMs. Of images, only headers are read."""
    known = plan.conditions.ids if plan.conditions else None
    for source in (*plan.study.patterns, *plan.study.rdms):
        found = Problems()
        with found.noted():
            for member, spec in member_specs(plan, source).items():
                # A missing file is reported with those of all other sources.
                if all(Path(f).is_file() and not plan.is_imported(f) for f in _named_files(spec)):
                    with found.noted():
                        _check(spec, known, f"source '{source}' {member.label}".strip())
        yield from (line for error in found for line in error.splitlines())


def _check(spec: ReadySource, known: Sequence[str] | None, name: str) -> None:
    path = split_part(spec.file)[0]
    largest = LARGEST_CHECKED_ARRAY if holds_arrays(path) else LARGEST_CHECKED_TABLE
    if isinstance(spec, Patterns) and holds_images(spec):
        find_betas(spec, known)
    elif Path(path).stat().st_size > largest:
        return
    elif isinstance(spec, ReadyRdm):
        read_ready_rdm(spec, known)
    elif isinstance(spec, Patterns):
        rows = read_patterns(spec, known)
        with about(f"{name}: {spec.file}"):
            data = observations_of(rows, known or list(dict.fromkeys(rows.conditions)))
            # The covariance is slow to estimate, so only the variances are tried.
            quick = {"noise": "diagonal"} if spec.noise == "shrinkage" else {}
            whole_rdm(data, spec.model_copy(update=quick))
            if spec.two_sets:
                two_sets_matrix(data)


def image_files(plan: Plan, source: str) -> list[str]:
    specs = member_specs(plan, source).values()
    return [file for own in specs for file in _images(own) or [own.file]]
