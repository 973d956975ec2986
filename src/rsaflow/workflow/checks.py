"""What can be found wrong with a study before any job runs."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from rsaflow.errors import InputError, Problems, once_each, suggestion
from rsaflow.io.conditions import check_categories
from rsaflow.io.files import read_text, require_content, write_text
from rsaflow.io.images import check_image
from rsaflow.study.schema import ByCategory
from rsaflow.workflow.fingerprints import code_fingerprint, text_fingerprint
from rsaflow.workflow.ownership import require_own_folder
from rsaflow.workflow.plan import Plan
from rsaflow.workflow.rehearsal import rehearsed
from rsaflow.workflow.schedule import STAGES, Schedule
from rsaflow.workflow.schema import MODULES, source_parts


def check_plan(plan: Plan) -> None:
    """Raise one error that lists the problems."""
    problems, files = Problems(), [plan.conditions_file]
    with problems.noted():
        _names(plan)
    named = not problems  # the analyses take it that the RDMs of figures and `compare` exist
    with problems.noted():
        problems.extend(_columns(plan))
    with problems.noted():
        for image in plan.conditions.images.values() if plan.conditions else ():
            with problems.noted():
                check_image(image)
    steps = [step for source in plan.sources.values() for step in source.steps]
    for part in plan.parts:
        with problems.noted():
            files += (file for group in part.inputs().values() for file in group)
            steps += part.steps() if named or type(part) in source_parts() else ()
        with problems.noted():
            problems.extend(part.problems())
    if not problems:
        with problems.noted():
            problems.extend(_outputs(schedule := Schedule(plan)))
            problems.extend(rehearsed(plan, schedule.steps))
    with problems.noted():
        require_own_folder(plan)
    files += (file for step in steps for file in step.files)
    absent, missing = [], Problems()
    for file in _users_files(plan, files):
        try:
            require_content(file)
            if not Path(file).exists():
                raise InputError(
                    f"{file}: there is no such file. Paths start from the file that holds them."
                )
        except InputError as error:
            absent.append(file)
            missing.append(str(error))
    # A reader's own words for a missing file would say it twice.
    lines = (line for text in problems for line in text.splitlines())
    missing += (line for line in lines if not any(f"{file}:" in line for file in absent))
    Problems(once_each(missing)).raise_any()


def checked_schedule(plan: Plan) -> Schedule:
    """Check, unless this study has passed with these files: every cluster job starts anew."""
    passed = Path(".snakemake") / f"rsaflow-checked-{plan.study.name}"
    state, schedule = "", None
    with suppress(InputError, OSError):
        _names(plan)
        require_own_folder(plan)
        schedule = Schedule(plan)
        statuses = ((file, Path(file).stat()) for file in _users_files(plan, schedule.files))
        files = (f"{file} {status.st_size} {status.st_ctime_ns}" for file, status in statuses)
        code = code_fingerprint(__name__, *MODULES)
        state = text_fingerprint([plan.study.model_dump_json(), code, *files])
        if read_text(passed) == state:
            return schedule
    check_plan(plan)
    write_text(passed, state)
    return schedule or Schedule(plan)


def _users_files(plan: Plan, files: list[str]) -> list[str]:
    images = map(str, plan.conditions.images.values()) if plan.conditions else ()
    return [file for file in dict.fromkeys([*files, *images]) if not plan.is_imported(file)]


def _names(plan: Plan) -> None:
    study, problems = plan.study, Problems()
    named = {
        "labels": [name for name in study.labels if name not in (*plan.families, *plan.columns)],
        "compare": [name for pair in study.compare for name in pair],
        **{f"figures.draw.{key}": spec.rdms for key, spec in (study.figures.draw or {}).items()},
    }
    for where, name in ((where, name) for where, names in named.items() for name in names):
        with problems.noted():
            plan.rdm(name, where)
    problems.raise_any()


def _columns(plan: Plan) -> Iterator[str]:
    shown = (column for spec in plan.figures.values() for column in spec.columns)
    for column in filter(None, (*plan.categories, plan.colour_by, *shown)):
        if plan.conditions:
            check_categories(plan.conditions, column)
    for key, spec in plan.figures.items():
        if isinstance(spec, ByCategory) and spec.category not in (None, *plan.categories):
            yield (
                f"{plan.file}: figures.draw.{key}: add '{spec.category}' to `categories`, the "
                "columns that are tested."
            )


def _outputs(schedule: Schedule) -> Iterator[str]:
    plan = schedule.plan
    always = {name for part in plan.parts for name in part.figures()}
    for key in plan.figures:
        if key in STAGES or key.startswith("triptych_") or key in always:
            yield f"{plan.file}: figures.draw.{key}: that name is taken. Choose another."
    known = [*schedule.tables, *(f"figure_{name}" for name in schedule.figures)]
    for check in (check for claim in plan.study.claims for check in claim.checks):
        if check.table not in known:
            hint = suggestion(check.table, known)
            yield f"{plan.file}: claims: this study makes no table '{check.table}'. {hint}"
