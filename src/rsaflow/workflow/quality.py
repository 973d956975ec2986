"""The jobs of quality control."""

from typing import Any

from rsaflow.io.paths import Member
from rsaflow.sources.fmri.rois import run_parts
from rsaflow.sources.fmri.settings import Roi
from rsaflow.sources.patterns.settings import Patterns
from rsaflow.sources.spikes.settings import Spikes
from rsaflow.workflow import fmri
from rsaflow.workflow.comparisons import work_table
from rsaflow.workflow.job import Job
from rsaflow.workflow.outcome import Gathered, Outcome, Shown
from rsaflow.workflow.plan import HALF_FOLDERS, Plan, Source

SESSION_TABLES = {
    "runs": "Each run's timing and head motion",
    "design": "Each condition's analysed trials, and the collinearity of its predictor",
    "onset_shifts": "",
    "motion": "",
}
RELIABILITY = "Split-half reliability of each RDM, and its correlation with its design's imprint"
REST = "rdms"


def session_outputs(plan: Plan, session: str) -> dict[str, str]:
    return {
        "mean": f"{plan.folder}/maps/{session}_desc-mean_bold.nii.gz",
        "matrix": f"{plan.folder}/maps/{session}_desc-firstrun_design.tsv",
        "halves": f"{plan.folder}/work/halves/{session}.npz",
        **{name: work_table(plan, name, session) for name in (*SESSION_TABLES, "cautions")},
    }


def rdm_outputs(plan: Plan) -> dict[str, str]:
    return {name: work_table(plan, name, REST) for name in ("reliability", "cautions")}


def outcome(plan: Plan) -> Outcome:
    tables, figures = {}, {}
    cautions = [work_table(plan, "cautions", session) for session in plan.by_label]
    if sources := _measured(plan):
        own = rdm_outputs(plan)
        cautions.append(own["cautions"])
        tables["reliability"] = Gathered(RELIABILITY, [own["reliability"]])
        labels = {name: plan.label(name) for source in sources for name in source.variants}
        figures["quality_rdms"] = Shown(
            "reliability", {"reliability": [own["reliability"]]}, {}, labels
        )
    for name, about in SESSION_TABLES.items() if plan.sessions else ():
        tables[name] = Gathered(about, [work_table(plan, name, own) for own in plan.by_label])
    figures |= {f"quality_{session}": _session_figure(plan, session) for session in plan.by_label}
    if cautions:
        tables["cautions"] = Gathered("", cautions, ["check", "about", "caution"])
    return Outcome(tables, figures)


def assess_session(plan: Plan, session: str) -> Job:
    runs = plan.sessions[plan.by_label[session]]
    groups: dict[object, dict[str, Any]] = {}
    for key, roi in plan.rois.items():
        shared = {"parts": list(run_parts(roi.spares_runs)), "method": fmri.method(roi)}
        group = groups.setdefault(str(shared), shared | {"masks": {}})
        group["masks"] |= zip(
            plan.sources[key].variants, fmri.roi_masks(plan, session, key), strict=True
        )
    part = run_parts(any(roi.spares_runs for roi in plan.rois.values()))[0]
    settings = fmri.model_settings(plan, session, runs) | {
        "groups": [*groups.values()],
        "part": part,
    }
    settings["biased"] = any(not roi.cross_validated for roi in plan.rois.values())
    masks = [file for group in groups.values() for file in group["masks"].values()]
    return Job(settings, masks, fmri.run_files(runs))


def assess_rdms(plan: Plan) -> Job:
    rdms: list[dict[str, Any]] = [
        {"name": name, "levels": [_level(plan, source, name, own) for own in _in_order(source)]}
        for source in _measured(plan)
        for name in source.variants
    ]
    files = [
        file
        for level in (level for rdm in rdms for level in rdm["levels"])
        for file in (level["file"], level.get("saved"), *level.get("halves", ()))
    ]
    notes = {
        source.key: f"{plan.folder}/work/rdms/notes/{source.key}.tsv"
        for source in _measured(plan)
        if not isinstance(source.spec, Roi)
    }
    settings = {"rdms": rdms, "notes": notes, "seed": plan.study.seed}
    return Job(settings, [*filter(None, files), *notes.values()])


def _measured(plan: Plan) -> list[Source]:
    return [s for s in plan.sources.values() if isinstance(s.spec, Roi | Spikes | Patterns)]


def _in_order(source: Source) -> list[Member]:
    """Each subject after its sessions, so that few matrices are held at once; the group last."""
    subjects = dict.fromkeys(Member(member.subject) for member in source.members)
    own = {
        subject: [m for m in source.members if Member(m.subject) == subject] for subject in subjects
    }
    return list(dict.fromkeys([*(m for s in subjects for m in (*own[s], s)), Member()]))


def _level(plan: Plan, source: Source, variant: str, member: Member) -> dict[str, Any]:
    name = member.name(variant)
    kind = "session" if member.session else "subject" if member.subject else "group"
    level: dict[str, Any] = {"name": name, "file": plan.rdm_file(name), "level": kind}
    if member in source.means:
        parts = source.means[member]
        subjects = [Member(own[0].subject) for own in parts]
        below = parts[0] if subjects == [member] else subjects
        return level | {"mean_of": [own.name(variant) for own in below]}
    if isinstance(source.spec, Roi):
        return level | {"saved": session_outputs(plan, member.label)["halves"]}
    return level | {"halves": [plan.rdm_file(name, folder) for folder in HALF_FOLDERS]}


def _session_figure(plan: Plan, session: str) -> Shown:
    own = session_outputs(plan, session)
    rois = {key: fmri.roi_masks(plan, session, key) for key in plan.rois}
    options = {"mean": own["mean"], "matrix": own["matrix"], "rois": rois, "session": session}
    labels = {key: plan.study.labels.get(key, key) for key in rois}
    results = {name: [own[name]] for name in SESSION_TABLES}
    files = [own["mean"], own["matrix"], *(file for masks in rois.values() for file in masks)]
    return Shown("session_quality", results, options, labels, files)
