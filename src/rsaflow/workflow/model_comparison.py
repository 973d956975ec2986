"""The jobs of group inference on models."""

from collections.abc import Iterable

from rsaflow.errors import InputError
from rsaflow.io.paths import Member
from rsaflow.sources.fmri.settings import Roi
from rsaflow.workflow import fmri
from rsaflow.workflow.comparisons import independence, work_table
from rsaflow.workflow.job import Job
from rsaflow.workflow.outcome import Gathered, Outcome, Shown
from rsaflow.workflow.plan import WHOLE, Plan
from rsaflow.workflow.predictions import Predictions, predictions

# Each comparison's job writes a piece of all of these tables.
TABLES = {
    "model_scores": "Each model's mean score, tested against chance and the noise ceiling",
    "model_differences": "The score of model a minus that of b, with two-sided p values",
    "noise_ceiling": "The bounds on the score of the true model",
    "model_subject_scores": "",
    "model_weights": "The weights of weighted models, fitted to all the data",
}
NILI = (
    "Nili H, Wingfield C, Walther A, Su L, Marslen-Wilson W, Kriegeskorte N (2014). A toolbox for "
    "representational similarity analysis. PLoS Comput Biol 10:e1003553."
)
SCHUETT = (
    "Schütt HH, Kipnis AD, Diedrichsen J, Kriegeskorte N (2023). Statistical inference on "
    "representational geometries. eLife 12:e82566."
)


def outcome(plan: Plan) -> Outcome:
    specs = plan.study.model_comparisons
    if not specs:
        return Outcome()
    jobs = [compare_models(plan, name).settings for name in specs]
    tables = {
        table: Gathered(about, [work_table(plan, table, name) for name in specs])
        for table, about in TABLES.items()
        if table != "model_weights" or any(spec.weighted for spec in specs.values())
    }
    references = [NILI] if any(len(job["subjects"]) > 1 for job in jobs) else []
    references += [SCHUETT] if any(job["spec"]["generalise"] == "both" for job in jobs) else []
    figures = {f"model_comparison_{name}": _figure(plan, name) for name in specs}
    return Outcome(tables, figures, references=references)


def compare_models(plan: Plan, comparison: str) -> Job:
    spec, where = plan.study.model_comparisons[comparison], _where(comparison)
    subjects, models = _subjects(plan, spec.rdm, where), _models(plan, comparison)
    generalise = spec.generalise or ("both" if len(subjects) > 1 else "conditions")
    if len(subjects) == 1 and generalise != "conditions":
        raise InputError(
            f"{plan.file}: {where}: '{spec.rdm}' is one subject or one pooled recording, which "
            "cannot show how subjects vary; sessions are not subjects. Set `generalise: "
            "conditions`, or name the group RDM of a source with several subjects."
        )
    shared = [name for name in models.setting if _shares_noise(plan, spec.rdm, name)]
    if removed := set(shared) & set(spec.given):
        raise InputError(
            f"{plan.file}: {where}: '{min(removed)}' may share its noise with '{spec.rdm}', which "
            "would bias every partial correlation. Give an RDM from other data."
        )
    imprints = _imprints(plan, spec.rdm, subjects)
    settings = {
        "name": comparison,
        "spec": spec.model_dump() | {"generalise": generalise},
        "subjects": subjects,
        "models": models.setting,
        "shared": shared,
        "imprints": imprints,
        "seed": plan.study.seed,
    }
    files = [*subjects.values(), *models.files, *(file for own in imprints for file in own)]
    return Job(settings, files, columns=["twin", *models.columns])


def _where(comparison: str) -> str:
    return f"model_comparisons.{comparison}"


def _models(plan: Plan, comparison: str) -> Predictions:
    spec = plan.study.model_comparisons[comparison]
    return predictions(plan, [*spec.scored, *spec.given], _where(comparison))


def _subjects(plan: Plan, name: str, where: str) -> dict[str, str]:
    """The name and file of one RDM for each subject, in which sessions are already averaged."""
    rdm = plan.rdm(name, where)
    members = sorted({Member(own.subject) for own in rdm.data}, key=lambda own: own.order)
    names = [own.name(rdm.variant) for own in members] if len(members) > 1 else [name]
    return {own: plan.rdm_file(own) for own in names}


def _imprints(plan: Plan, name: str, subjects: Iterable[str]) -> list[list[str]]:
    """Those of each subject's sessions. Cross-validation takes the design's imprint out."""
    key = plan.rdms[name].source.key
    roi = plan.rois.get(key)
    if not roi or roi.cross_validated:
        return []
    (part,) = fmri.parts(plan, key, WHOLE)
    return [
        sorted(
            fmri.imprint(plan, session.label, part, roi.squared) for session in plan.rdms[own].data
        )
        for own in subjects
    ]


def _shares_noise(plan: Plan, rdm: str, model: str) -> bool:
    if model not in plan.rdms:
        return False
    # Even the ROIs of two subjects can share the imprint of one order of trials.
    rois = all(isinstance(plan.rdms[name].source.spec, Roi) for name in (rdm, model))
    return rois or independence(plan, rdm, model) != "independent"


def _figure(plan: Plan, comparison: str) -> Shown:
    spec, models = plan.study.model_comparisons[comparison], _models(plan, comparison)
    names = {name: name for name in spec.weighted}
    return Shown(
        "model_comparison",
        {table: [work_table(plan, table, comparison)] for table in TABLES},
        {"alpha": plan.study.inference.alpha, "given": spec.given},
        models.labels | names | {spec.rdm: plan.label(spec.rdm)},
    )
