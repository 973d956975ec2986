"""The jobs of searchlights."""

import re
from itertools import product
from pathlib import Path
from typing import Any

from rsaflow.analyses.searchlight.spheres import sphere_steps
from rsaflow.errors import InputError, about
from rsaflow.io.nifti import read_grid
from rsaflow.io.paths import Member
from rsaflow.sources.fmri.settings import Roi
from rsaflow.sources.supplied.settings import ReadySource
from rsaflow.study.comparators import COMPARATOR_LABELS, UNCENTRED
from rsaflow.workflow import fmri
from rsaflow.workflow.comparisons import work_table
from rsaflow.workflow.job import Job
from rsaflow.workflow.outcome import Gathered, Outcome, Shown
from rsaflow.workflow.plan import Plan
from rsaflow.workflow.predictions import Predictions, predictions

TABLE, GROUP = "searchlights", "group"
GROUP_STATS = ("score", "t", "p", "pfwe")
MOST_SHOWN = 12  # maps in one figure
SIGN_FLIPS = (
    "Nichols TE, Holmes AP (2002). Nonparametric permutation tests for functional neuroimaging: "
    "a primer with examples. Hum Brain Mapp 15:1–25."
)
SEARCHLIGHT = (
    "Kriegeskorte N, Goebel R, Bandettini P (2006). Information-based functional brain mapping. "
    "PNAS 103:3863–3868."
)


def outcome(plan: Plan) -> Outcome:
    names = list(plan.study.searchlights)
    if not names:
        return Outcome()
    for name in names:
        _check(plan, name)
    pieces = [summary(plan, name) for name in names]
    masks = [_mask(plan, *both) for both in product(names, plan.sessions)]
    tested = any(GROUP in _joint(plan, name) for name in names)
    return Outcome(
        tables={TABLE: Gathered("Searchlights: the peak of each map", pieces)},
        figures={f"searchlight_{name}": _shown(plan, name) for name in names},
        files=[
            *(
                file
                for name, own in product(names, plan.by_label)
                for file in maps(plan, name, own)
            ),
            *(file for name in names for file in joint_maps(plan, name)),
        ],
        inputs=[mask["path"] for mask in masks if mask],
        references=[SEARCHLIGHT, *([SIGN_FLIPS] if tested and not plan.pairs else [])],
    )


def map_file(plan: Plan, name: str, member: str, model: str, stat: str = "score") -> str:
    entities = f"searchlight-{name}_model-{_in_file_names(model)}_stat-{stat}"
    return f"{plan.folder}/maps/{member}_{entities}_statmap.nii.gz"


def maps(plan: Plan, name: str, member: str, stat: str = "score") -> list[str]:
    """One for each model."""
    return [map_file(plan, name, member, own, stat) for own in plan.study.searchlights[name].models]


def size_map(plan: Plan, name: str, session: str) -> str:
    return f"{plan.folder}/maps/{session}_searchlight-{name}_stat-voxels_statmap.nii.gz"


def joint_maps(plan: Plan, name: str) -> list[str]:
    """Those of subjects with sessions, and of the group."""
    by_stat = (own for stats in _joint(plan, name).values() for own in stats.values())
    return [file for own in by_stat for file in own]


def session_table(plan: Plan, name: str, session: str) -> str:
    return work_table(plan, f"{TABLE}/{name}", session)


def summary(plan: Plan, name: str) -> str:
    return work_table(plan, TABLE, name)


def run_searchlight(plan: Plan, name: str, session: str) -> Job:
    spec, member = plan.study.searchlights[name], plan.by_label[session]
    runs, mask = plan.sessions[member], _mask(plan, name, member)
    models, given = _predictions(plan, name, "models"), _predictions(plan, name, "given")
    settings = fmri.model_settings(plan, session, runs) | {
        "name": name,
        "method": spec.model_dump(include={"distance", "noise"}),
        "models": list(models.setting.items()),
        "given": given.setting,
        "mask": mask,
        **spec.model_dump(include={"comparator", "radius_mm", "keep_twin_pairs"}),
    }
    files = [*fmri.run_files(runs), *([mask["path"]] if mask else [])]
    columns = ["twin", *models.columns, *given.columns]
    return Job(settings, [*models.files, *given.files], files, columns)


def test_searchlight(plan: Plan, name: str) -> Job:
    spec, inference = plan.study.searchlights[name], plan.study.inference
    tables = [session_table(plan, name, session) for session in plan.by_label]
    saved = {session: maps(plan, name, session) for session in plan.by_label}
    settings = {
        "context": {
            "searchlight": name,
            **spec.model_dump(include={"distance", "noise", "comparator", "radius_mm"}),
        },
        "models": spec.models,
        "tables": tables,
        "saved": saved,
        "subjects": _subjects(plan) if spec.group else {},
        "joint": _joint(plan, name),
        "untested": [_why_untested(plan, name, model) for model in spec.models],
        "permutations": inference.permutations,
        "alpha": inference.alpha,
        "seed": plan.study.seed,
    }
    return Job(settings, [*tables, *(file for own in saved.values() for file in own)])


def _subjects(plan: Plan) -> dict[str, list[str]]:
    subjects: dict[str, list[str]] = {}
    for member in plan.sessions:
        subjects.setdefault(Member(member.subject).label, []).append(member.label)
    return subjects


def _joint(plan: Plan, name: str) -> dict[str, dict[str, list[str]]]:
    """Member → statistic → a file for each model."""
    subjects = _subjects(plan) if plan.study.searchlights[name].group else {}
    joint = {own: {"score": maps(plan, name, own)} for own in subjects if own not in plan.by_label}
    if len(subjects) > 1:
        joint[GROUP] = {stat: maps(plan, name, GROUP, stat) for stat in GROUP_STATS}
    return joint


def _why_untested(plan: Plan, name: str, model: str) -> str:
    """Why 0 is not the score of pure noise, as far as the study file tells."""
    spec = plan.study.searchlights[name]
    if spec.comparator in UNCENTRED and not spec.cross_validated:
        return "the cosine of positive distances is above 0 for any model"
    for own in (model, *spec.given):
        source = plan.rdms[own].source.spec if own in plan.rdms else None
        if isinstance(source, Roi) or (
            isinstance(source, ReadySource) and set(source.same_runs_as) & set(plan.rois)
        ):
            return f"'{own}' comes from the same runs as the spheres"
    return ""


def _shown(plan: Plan, name: str) -> Shown:
    spec = plan.study.searchlights[name]
    members = list(_subjects(plan) if spec.group else plan.by_label)
    members = [GROUP] if GROUP in _joint(plan, name) else members
    panels = [
        {
            "member": member,
            "model": model,
            "score": map_file(plan, name, member, model),
            "pfwe": map_file(plan, name, member, model, "pfwe") if member == GROUP else "",
        }
        for member, model in product(members, spec.models)
    ]
    options = {
        "panels": panels[:MOST_SHOWN],
        "left_out": len(panels[MOST_SHOWN:]),
        "distance": spec.distance_phrase,
        "score": COMPARATOR_LABELS[spec.comparator],
        "given": list(_predictions(plan, name, "given").labels.values()),
        "alpha": plan.study.inference.alpha,
    }
    files = [own[stat] for own in panels[:MOST_SHOWN] for stat in ("score", "pfwe") if own[stat]]
    labels = _predictions(plan, name, "models").labels
    return Shown("searchlight", {TABLE: [summary(plan, name)]}, options, labels, files)


def _check(plan: Plan, name: str) -> None:
    spec, where = plan.study.searchlights[name], f"{plan.file}: searchlights.{name}"
    if not plan.sessions:
        raise InputError(f"{where}: a searchlight needs fMRI runs. Add `fmri`.")
    for key in ("models", "given"):
        _predictions(plan, name, key)
    seen: dict[str, str] = {}
    for model in spec.models:
        if (other := seen.setdefault(_in_file_names(model).casefold(), model)) != model:
            raise InputError(f"{where}: '{other}' and '{model}' would share a file. Rename one.")
    for member, runs in plan.sessions.items():
        if spec.cross_validated and len(runs) < 2:
            raise InputError(
                f"{where}: `distance: {spec.distance}` needs 2 runs or more, and {member.label} "
                "has 1. Add a run, or use `distance: correlation`."
            )
    first_runs = {member.label: runs[0]["bold"] for member, runs in plan.raw_sessions.items()}
    grids = {label: read_grid(file) for label, file in first_runs.items() if Path(file).is_file()}
    first = next(iter(grids), "")
    for label, grid in grids.items():
        with about(f"{where}: {label}"):
            sphere_steps(grid, spec.radius_mm)
        if spec.group and not grid.matches(grids[first]):
            raise InputError(
                f"{where}: the runs of {first} and {label} are on different grids, so their maps "
                "cannot be averaged or tested together. Give runs in one template space, or set "
                "`group: false` to get each session's maps alone."
            )


def _mask(plan: Plan, name: str, member: Member) -> dict[str, Any] | None:
    mask = plan.study.searchlights[name].mask
    return fmri.mask_setting(plan, mask, member) if mask else None


def _predictions(plan: Plan, name: str, key: str) -> Predictions:
    names = getattr(plan.study.searchlights[name], key)
    return predictions(plan, names, f"searchlights.{name}.{key}")


def _in_file_names(model: str) -> str:
    """A column's name may be any text."""
    return re.sub(r"[^\w.-]", "-", model)[:80]
