"""The jobs that judge the claims and write the report."""

from rsaflow.models.catalogue import MODELS
from rsaflow.sources.spikes.settings import Spikes
from rsaflow.workflow import analyses, figures, tables
from rsaflow.workflow.job import Job
from rsaflow.workflow.plan import Plan


def claim_tables(plan: Plan) -> dict[str, str]:
    drawn = (f"figure_{name}" for name in analyses.figure_names(plan))
    names = [*tables.gatherings(plan), *drawn]
    return {name: f"{plan.folder}/stats/{name}.tsv" for name in names}


def judge_claims(plan: Plan) -> Job:
    checks = [check for claim in plan.study.claims for check in claim.checks]
    files = {check.table: claim_tables(plan)[check.table] for check in checks}
    settings = {"claims": [claim.model_dump() for claim in plan.study.claims], "tables": files}
    return Job(settings, list(files.values()), files=[plan.conditions_file])


def _roi_distances(plan: Plan) -> dict[str, list[str]]:
    phrases: dict[str, list[str]] = {}
    for key, roi in plan.rois.items():
        t = roi.distance == "correlation" and plan.study.fmri and plan.study.fmri.patterns == "t"
        values = "t values" if t else "run-wise betas" if roi.cross_validated else "betas"
        phrases.setdefault(f"{values} were compared by {roi.distance_phrase}", []).append(key)
    return phrases


def write_report(plan: Plan) -> Job:
    drawn = {
        name: [figures.figure_file(plan, name, end) for end in ("png", "txt")]
        for name in analyses.figure_names(plan)
    }
    triptychs = {
        plan.label(name): [f"{plan.folder}/figures/triptych_{name}.{end}" for end in ("png", "txt")]
        for source, level in figures.triptych_sets(plan)
        if level == "group"
        for name in source.variants
    }
    stats = {name: f"{plan.folder}/stats/{name}.tsv" for name in tables.gatherings(plan)}
    claims = [f"{plan.folder}/claims.tsv"] if plan.study.claims else []
    facts = {
        "categories": plan.categories,
        "subjects": len({member.subject for member in plan.sessions}),
        "runs": [len(runs) for runs in plan.sessions.values()],
        "motion": any(run["motion"] for runs in plan.sessions.values() for run in runs),
        "averaged": any(
            len(source.members) > 1
            for source in plan.sources.values()
            if not isinstance(source.spec, Spikes)
        ),
        "roi_distances": _roi_distances(plan),
        "models": {name: plan.label(name) for name in plan.models},
        "models_left_out": [
            own.title
            for name, own in MODELS.items()
            if plan.study.models == "all" and name not in plan.models
        ],
        "tables": {name: own.about for name, own in analyses.tables(plan).items() if own.about},
        "references": sorted({text for own in analyses.outcomes(plan) for text in own.references}),
        "names": {key: plan.study.labels.get(key, key) for key in plan.sources},
    }
    settings = {"study": plan.study.model_dump(mode="json"), "facts": facts, "claims": claims}
    settings |= {"figures": drawn, "triptychs": triptychs, "tables": stats}
    files = [file for own in (*drawn.values(), *triptychs.values()) for file in own]
    return Job(settings, [*files, *stats.values(), *claims], columns=["twin"])
