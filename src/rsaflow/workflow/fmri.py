"""The jobs from runs to ROIs and their RDMs."""

from collections.abc import Iterable, Sequence
from typing import Any

from rsaflow.errors import InputError, suggestion
from rsaflow.io.paths import Member
from rsaflow.sources.fmri.readers.runs import Run, realigned_files
from rsaflow.sources.fmri.rois import run_parts, split_runs
from rsaflow.sources.fmri.settings import Roi
from rsaflow.study.mask import MaskFile
from rsaflow.workflow.job import Job
from rsaflow.workflow.plan import HALF_FOLDERS, TWO_SETS, WHOLE, Plan


def parts(plan: Plan, roi: str, folder: str) -> list[str]:
    """The sets of runs behind an ROI's RDMs in this folder."""
    whole, *halves = run_parts(plan.rois[roi].spares_runs)
    by_folder = {name: [half] for name, half in zip(HALF_FOLDERS, halves, strict=True)}
    return {WHOLE: [whole], TWO_SETS: halves, **by_folder}[folder]


def fitted_parts(plan: Plan) -> list[str]:
    """The sets of runs that every session is fitted on."""
    return sorted({part for roi in plan.rois for part in ("selection", *parts(plan, roi, WHOLE))})[
        ::-1
    ]


def maps(plan: Plan, session: str, part: str) -> str:
    betas = plan.study.fmri and plan.study.fmri.patterns == "beta" and part != "selection"
    return (
        f"{plan.folder}/maps/{session}_desc-{part}_stat-{'effect' if betas else 't'}_statmap.nii.gz"
    )


def trials(plan: Plan, session: str, part: str) -> str:
    """The conditions of a t map, in the order of its volumes."""
    return f"{plan.folder}/maps/{session}_desc-{part}_conditions.tsv"


def imprint(plan: Plan, session: str, part: str, squared: bool = False) -> str:
    """The RDM that the design alone would give: of correlations, or of squared distances."""
    return f"{plan.folder}/maps/{session}_desc-{part}_{'squared' * squared}imprint.tsv"


def contrast_map(plan: Plan, session: str, roi: str) -> str:
    return f"{plan.folder}/maps/{session}_contrast-{roi}_stat-t_statmap.nii.gz"


def roi_masks(plan: Plan, session: str, roi: str) -> list[str]:
    names = plan.sources[roi].variants
    return [f"{plan.folder}/rois/{session}_roi-{name}_mask.nii.gz" for name in names]


def run_files(runs: Iterable[Run]) -> list[str]:
    files = ((run["bold"], run["events"], run["motion"], *run["sidecars"]) for run in runs)
    return [file for own in files for file in own if file]


def require_halves(plan: Plan, roi: str, sessions: Iterable[Member], purpose: str) -> None:
    fewest = 2 if plan.rois[roi].cross_validated else 1
    for member in sessions:
        split = split_runs(plan.sessions[member])
        if min(len(split[part]) for part in parts(plan, roi, TWO_SETS)) < fewest:
            raise InputError(
                f"{plan.file}: {purpose} needs two disjoint halves of the analysed runs, so at "
                f"least {(3 if plan.rois[roi].spares_runs else 2) * fewest} runs in all, and "
                f"{member.label} has {len(plan.sessions[member])}."
            )


def realigned(plan: Plan, session: str, task: str, number: str) -> dict[str, str]:
    return realigned_files(plan.realigned_stem(session, task, number))


def realign_run(plan: Plan, session: str, task: str, number: str) -> Job:
    assert plan.study.fmri
    member = plan.by_label[session]
    runs = plan.raw_sessions[member] if task == "main" else plan.localizer(member, raw=True)[1]
    run, reference = runs[int(number) - 1], plan.raw_sessions[member][0]["bold"]
    settings = {"run": run, "reference": reference, "tr_s": plan.study.fmri.tr_s}
    return Job(settings, files=[run["bold"], *run["sidecars"], reference])


def map_responsiveness(plan: Plan, session: str) -> Job:
    return fit_runs(plan, session, "selection")


def fit_runs(plan: Plan, session: str, part: str) -> Job:
    runs = split_runs(plan.sessions[plan.by_label[session]])[part]
    return Job(model_settings(plan, session, runs) | {"part": part}, files=run_files(runs))


def fit_localizer(plan: Plan, session: str, roi: str) -> Job:
    assert plan.study.fmri
    runs = next(own for m, own in map(plan.localizer, plan.sessions) if m.label == session)
    settings = model_settings(plan, session, runs) | {
        "contrast": plan.rois[roi].contrast,
        "roi": roi,
    }
    settings["model"] = plan.study.fmri.localizer_settings
    return Job(settings, files=run_files(runs))


def select_roi(plan: Plan, roi: str, session: str) -> Job:
    assert plan.study.fmri
    spec, member = plan.rois[roi], plan.by_label[session]
    reference = maps(plan, session, "selection")
    localizer = spec.contrast and contrast_map(plan, plan.localizer(member)[0].label, roi)
    rois = [roi_masks(plan, session, name)[0] for name in _excluded_rois(plan, [roi])]
    mask = spec.mask and mask_setting(plan, spec.mask, member)
    excluded = [
        mask_setting(plan, own, member) for own in spec.exclude if own.file not in plan.rois
    ]
    settings = {
        "name": f"ROI '{roi}' of {session}",
        "responsiveness": reference,
        "scores": localizer or reference,
        "mask": mask,
        "exclude": excluded,
        "exclude_rois": rois,
        "sizes": spec.sizes,
        "hemisphere": spec.hemisphere,
        "midline_mm": spec.hemisphere != "both" and plan.study.fmri.midline_mm,
    }
    files = [own["path"] for own in (mask, *excluded) if own]
    return Job(settings, [reference, localizer or reference, *rois], files)


def compute_roi_rdms(plan: Plan, roi: str, session: str, folder: str) -> Job:
    saved = [
        [maps(plan, session, own), trials(plan, session, own)] for own in parts(plan, roi, folder)
    ]
    job = _roi_job(plan, roi, session, folder)
    return Job(job.settings | {"saved": saved}, [*job.results, *(f for own in saved for f in own)])


def estimate_roi_rdms(plan: Plan, roi: str, session: str, folder: str) -> Job:
    runs = split_runs(plan.sessions[plan.by_label[session]])[parts(plan, roi, folder)[0]]
    job = _roi_job(plan, roi, session, folder)
    settings = model_settings(plan, session, runs) | {"method": method(plan.rois[roi])}
    settings["cross_validated"] = plan.rois[roi].cross_validated
    return Job(job.settings | settings, job.results, run_files(runs))


def _roi_job(plan: Plan, roi: str, session: str, folder: str) -> Job:
    selects = folder == WHOLE and plan.rois[roi].spares_runs
    selection = [trials(plan, session, "selection")] if selects else []
    masks = roi_masks(plan, session, roi)
    settings = {"roi": roi, "session": session, "masks": masks, "selection": selection}
    return Job(settings | {"names": list(plan.sources[roi].variants)}, [*selection, *masks])


def mask_setting(plan: Plan, mask: MaskFile, member: Member) -> dict[str, Any]:
    """The arguments of `read_mask`, but for the grid."""
    return {"path": member.fill(plan.path(mask.file)), **mask.model_dump(exclude={"file"})}


def method(roi: Roi) -> dict[str, Any]:
    return {"distance": roi.distance, "noise": roi.noise}


def model_settings(plan: Plan, session: str, runs: Sequence[Run]) -> dict[str, Any]:
    assert plan.study.fmri
    return {"session": session, "runs": runs, "model": plan.study.fmri.settings}


def _excluded_rois(plan: Plan, chain: list[str]) -> list[str]:
    """The ROIs that the last of the chain excludes, which must not lead back into the chain."""
    where = f"{plan.file}: fmri.rois.{chain[-1]}.exclude"
    written = [own.file for own in plan.rois[chain[-1]].exclude]
    names = [name for name in written if not name.lower().endswith((".nii", ".nii.gz"))]
    for name in names:
        if name not in plan.rois:
            hint = suggestion(name, plan.rois)
            raise InputError(f"{where}: '{name}' is neither an ROI nor a NIfTI file. {hint}")
        if name in chain:
            raise InputError(f"{where}: '{name}' would have to be chosen before itself.")
        if len(plan.rois[name].sizes) > 1:
            raise InputError(f"{where}: '{name}' has several sizes. Exclude an ROI that has one.")
        _excluded_rois(plan, [*chain, name])
    return names
