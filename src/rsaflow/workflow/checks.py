"""What can be found wrong with a study before any job runs."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import product
from pathlib import Path

from rsaflow.errors import InputError, Problems, listing, suggestion
from rsaflow.io.conditions import check_categories
from rsaflow.io.files import read_text, write_text
from rsaflow.io.images import check_image
from rsaflow.sources.supplied.settings import ReadySource
from rsaflow.study.figures import ByCategory, Models, Scatter
from rsaflow.workflow import (
    analyses,
    comparisons,
    fmri_checks,
    provenance,
    ready,
    reporting,
    spikes,
    targets,
)
from rsaflow.workflow.fingerprints import code_fingerprint, text_fingerprint
from rsaflow.workflow.plan import Plan


def check_plan(plan: Plan) -> None:
    """Raise one error that lists the problems."""
    missing, problems = Problems(), Problems()
    absent: list[str] = []
    with missing.noted():
        absent = [file for file in _own_files(plan) if not Path(file).exists()]
    missing += (
        f"{f}: there is no such file. Paths start from the file that holds them." for f in absent
    )
    checks: list[Callable[[Plan], Iterator[str]]] = [
        fmri_checks.plan_problems,
        _columns,
        _names,
        _figures,
        _claims,
        _images,
        fmri_checks.data_problems,
        spikes.problems,
        ready.problems,
    ]
    for check in checks:
        with problems.noted():
            problems.extend(check(plan))
    # A reader's own words for a missing file would say it twice.
    missing += (text for text in problems if not any(f"{file}:" in text for file in absent))
    missing.raise_any()


def check_if_changed(plan: Plan) -> None:
    """Check, unless this study has passed with these files: every cluster job starts anew."""
    passed = Path(".snakemake") / f"rsaflow-checked-{plan.study.name}"
    state = ""
    with suppress(InputError, OSError):
        statuses = ((file, Path(file).stat()) for file in _own_files(plan))
        files = (f"{file} {status.st_size} {status.st_ctime_ns}" for file, status in statuses)
        state = text_fingerprint(
            [plan.study.model_dump_json(), code_fingerprint(Path(__file__)), *files]
        )
        if read_text(passed) == state:
            return
    check_plan(plan)
    write_text(passed, state)


def _own_files(plan: Plan) -> list[str]:
    images = plan.conditions.images.values() if plan.conditions else ()
    files = (*provenance.run_tables(plan), *provenance.all_inputs(plan), *map(str, images))
    return [file for file in dict.fromkeys(files) if not plan.is_imported(file)]


def _images(plan: Plan) -> Iterator[str]:
    problems = Problems()
    for image in plan.conditions.images.values() if plan.conditions else ():
        with problems.noted():
            check_image(image)
    yield from problems


def _columns(plan: Plan) -> Iterator[str]:
    if conditions := plan.conditions:
        for column in filter(None, (*plan.categories, plan.colour_by)):
            check_categories(conditions, column)
        if plan.models and len(conditions.images) < 2:
            yield f"{conditions.path}: `models` needs an `image` column that names the pictures."
        if spec := plan.study.fmri:
            others = {
                name
                for key in ("nuisance_events", "ignored_events")
                for name in spec.settings[key].get(spec.condition_column, ())
            }
            if both := [name for name in conditions.ids if name in others]:
                yield (
                    f"{plan.file}: fmri: {listing(both)} is a condition, and also a nuisance or "
                    "ignored event. Keep it in one place."
                )


def _names(plan: Plan) -> Iterator[str]:
    for name in plan.study.labels:
        if name not in (*plan.sources, *plan.columns):
            plan.rdm(name, "labels")
    for source in plan.sources.values():
        for other in source.spec.same_runs_as if isinstance(source.spec, ReadySource) else ():
            if other not in plan.sources:
                hint = suggestion(other, plan.sources)
                yield f"{plan.file}: {source.key}.same_runs_as: no source is '{other}'. {hint}"
    for name in (*plan.explained, *plan.study.model_tests.also):
        plan.rdm(name, "model_tests")
    for name in plan.study.clustering.rdms:
        plan.rdm(name, "clustering.rdms")
    for brain, model in product(plan.explained, plan.tested_models):
        if brain == model or comparisons.independence(plan, brain, model) != "independent":
            yield f"{plan.file}: model_tests: '{model}' shares data with '{brain}'."
    for a, b in plan.study.compare:
        plan.rdm(a, "compare"), plan.rdm(b, "compare")
        if a == b:
            yield f"{plan.file}: compare: '{a}' is compared with itself."
    for key, spec in plan.figures.items():
        for name in spec.rdms:
            plan.rdm(name, f"figures.draw.{key}")
    for a, b in plan.pairs.values():
        comparisons.independence(plan, a, b)


def _figures(plan: Plan) -> Iterator[str]:
    for key, spec in plan.figures.items():
        where = f"{plan.file}: figures.draw.{key}"
        if key in targets.STAGES or key.startswith("triptych_") or key in analyses.figures(plan):
            yield f"{where}: that name is taken. Choose another."
        column = getattr(spec, "category", None) or getattr(spec, "marks", None)
        if column and plan.conditions:
            check_categories(plan.conditions, column)
        if (
            isinstance(spec, ByCategory | Models | Scatter)
            and column
            and column not in plan.categories
        ):
            yield f"{where}: add '{column}' to `categories`, the columns that are tested."
        if spec.kind.startswith("cluster") and spec.rdms[0] not in plan.study.clustering.rdms:
            yield f"{where}: add '{spec.rdms[0]}' to `clustering.rdms`."
        if spec.kind == "models" and not set(spec.rdms) <= set(plan.explained):
            yield f"{where}: this needs `models`, and its RDMs under `model_tests.against`."
        for name in spec.rdms if spec.kind == "two_sets" else ():
            if name in plan.rdms and not plan.rdms[name].source.two_sets:
                yield f"{where}: set `two_sets: true` on the source of '{name}'."


def _claims(plan: Plan) -> Iterator[str]:
    if plan.study.claims:
        known = reporting.claim_tables(plan)
        for check in (check for claim in plan.study.claims for check in claim.checks):
            if check.table not in known:
                hint = suggestion(check.table, known)
                yield f"{plan.file}: claims: this study makes no table '{check.table}'. {hint}"
