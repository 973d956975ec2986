"""The jobs that gather many jobs' rows into the tables under stats/."""

from functools import cache

from rsaflow.io.notes import EXCLUDED, NOTE_COLUMNS
from rsaflow.sources.fmri.settings import Roi
from rsaflow.workflow import analyses, clustering, fmri, provenance
from rsaflow.workflow.comparisons import work_table
from rsaflow.workflow.job import Job
from rsaflow.workflow.plan import Plan

# The leading columns, which a table has even when it has no rows.
COLUMNS = {
    "relatedness": ["a", "b", "subset", "r", "p"],
    "single_conditions": ["a", "b", "id", "r"],
    "category_effects": ["rdm", "category", "between", "within", "effect", "p"],
    "category_differences": ["a", "b", "category", "scaling", "difference", "p"],
    "discriminants": ["rdm", "category", "first", "second", "t", "p"],
    "set_contrasts": ["a", "b", "category", "scaling", "set"],
    "models": ["model", "brain", "r", "p", "p_holm"],
    "inputs": ["file", "bytes", "sha256"],
}


@cache
def gatherings(plan: Plan) -> dict[str, Job]:
    """Each table's name, and where its rows come from."""
    work = f"{plan.folder}/work"
    parts = [(session, part) for session in plan.by_label for part in fmri.fitted_parts(plan)]
    notes = [f"{work}/notes/{session}_{part}.tsv" for session, part in parts]
    for key, source in plan.sources.items():
        names = (
            [m.name(key) for m in source.members]
            if isinstance(source.spec, Roi)
            else source.variants
        )
        notes += [f"{work}/rdms/notes/{name}.tsv" for name in names]
        if isinstance(source.spec, Roi) and source.spec.contrast:
            labels = dict.fromkeys(plan.localizer(member)[0].label for member in source.members)
            notes += [f"{work}/notes/{label}_contrast-{key}.tsv" for label in labels]
    contrasts = [name for name, spec in plan.figures.items() if spec.kind == "set_contrast"]
    tested = list(plan.sources) if plan.categories else []
    pieces = {
        "relatedness": list(plan.pairs),
        "single_conditions": list(plan.pairs),
        "category_effects": tested,
        "category_differences": list(plan.pairs) if tested else [],
        "discriminants": tested,
        "set_contrasts": contrasts,
        "models": plan.explained,
        **dict.fromkeys(clustering.TABLES, plan.study.clustering.rdms),
        "inputs": list(provenance.input_groups(plan)),
    }
    tables = {
        name: _gather([work_table(plan, name, piece) for piece in own], COLUMNS.get(name, ["rdm"]))
        for name, own in pieces.items()
        if own or name == "relatedness"
    }
    tables |= {
        name: _gather(table.pieces, list(table.columns))
        for name, table in analyses.tables(plan).items()
    }
    tables["exclusions"] = _gather(notes, NOTE_COLUMNS, EXCLUDED)
    tables["notes"] = _gather(notes, NOTE_COLUMNS)
    if parts:
        tables["trials"] = _gather([fmri.trials(plan, *both) for both in parts], [])
    return tables


def _gather(files: list[str], columns: list[str], notes_starting: str = "") -> Job:
    return Job({"files": files, "columns": columns, "notes_starting": notes_starting}, files)


def gather_table(plan: Plan, table: str) -> Job:
    return gatherings(plan)[table]
