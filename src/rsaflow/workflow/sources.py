"""The jobs that bring in data sets, compute image models and average RDMs."""

from collections.abc import Iterable
from pathlib import Path

from rsaflow.errors import InputError
from rsaflow.io.images import IMAGE_SUFFIXES
from rsaflow.io.paths import Member
from rsaflow.models.catalogue import MODELS
from rsaflow.sources.spikes.settings import Spikes
from rsaflow.sources.supplied.settings import ReadySource
from rsaflow.study.schema import Images
from rsaflow.workflow import fmri, ready, spikes
from rsaflow.workflow.job import Job
from rsaflow.workflow.plan import Plan, Source

IMPORTERS = {"demo": "rsaflow.simulate.demo"}


def member_rdms(plan: Plan, source: str, folder: str) -> list[str]:
    return _rdm_files(plan, plan.sources[source], plan.sources[source].members, folder)


def mean_rdms(plan: Plan, source: str, folder: str) -> list[str]:
    return _rdm_files(plan, plan.sources[source], plan.sources[source].means, folder)


def _rdm_files(plan: Plan, source: Source, members: Iterable[Member], folder: str) -> list[str]:
    return [plan.rdm_file(m.name(name), folder) for m in members for name in source.variants]


def prototype_files(plan: Plan) -> list[str]:
    if not plan.study.images.prototypes:
        return []
    folder = Path(plan.path(plan.study.images.prototypes))
    files = sorted(
        str(file) for file in folder.glob("[!.]*") if file.suffix.lower() in IMAGE_SUFFIXES
    )
    if not files:
        raise InputError(
            f"{folder}: there is no image here. `images.prototypes` names a folder of them."
        )
    return files


def study_files(plan: Plan) -> list[str]:
    """Every input that the study names, but for the images."""
    files = [plan.conditions_file]
    files += fmri.run_files(run for runs in plan.raw_sessions.values() for run in runs)
    files += fmri.run_files(run for runs in plan.raw_localizers.values() for run in runs)
    for key, source in plan.sources.items():
        if isinstance(source.spec, Spikes):
            files += spikes.study_files(plan, key)
        elif isinstance(source.spec, ReadySource):
            files += ready.study_files(plan, key)
        elif isinstance(source.spec, Images):
            files += prototype_files(plan)
        else:
            files += [f for label in plan.by_label for f in fmri.select_roi(plan, key, label).files]
    return list(dict.fromkeys(files))


def imported_files(plan: Plan) -> list[str]:
    return [
        file for file in study_files(plan) if plan.is_imported(file) and not _is_folder(plan, file)
    ]


def imported_folders(plan: Plan) -> list[str]:
    return [file for file in study_files(plan) if plan.is_imported(file) and _is_folder(plan, file)]


def _is_folder(plan: Plan, path: str) -> bool:
    return any(
        path == plan.path(own) for spec in plan.study.spikes.values() for own in spec.rasters
    )


def import_dataset(plan: Plan) -> Job:
    name = plan.study.dataset or ""
    module = IMPORTERS.get(name, f"rsaflow.datasets.{name}")
    return Job({"module": module, "folder": plan.imported}, modules=[module])


def compute_model(plan: Plan, model: str) -> Job:
    used, prototypes = MODELS[model].settings, prototype_files(plan)
    given = plan.study.images.model_dump() | {
        "seed": plan.study.seed,
        "prototype_images": prototypes,
    }
    settings = {"model": model, "settings": {key: given[key] for key in used}}
    files = prototypes if "prototype_images" in used else []
    return Job(settings, files=files, modules=[MODELS[model].module], images=True)


def average_rdms(plan: Plan, source: str, folder: str) -> Job:
    own = plan.sources[source]
    means = [
        [[plan.rdm_file(member.name(name), folder) for member in subject] for subject in parts]
        for parts in own.means.values()
        for name in own.variants
    ]
    return Job({"means": means}, member_rdms(plan, source, folder))
