"""All that a study's parts make, gathered: its tasks, tables, figures and input files."""

import re
from collections.abc import Iterator, Mapping
from functools import cached_property

from rsaflow.registry import SOURCES
from rsaflow.workflow import resources
from rsaflow.workflow.plan import Plan
from rsaflow.workflow.runtime import NOTE_COLUMNS
from rsaflow.workflow.schema import MODULES
from rsaflow.workflow.settings import (
    Claims,
    Dataset,
    Drawing,
    Gathering,
    Hashing,
    Report,
    Shown,
    pack,
)
from rsaflow.workflow.stacking import Stacking
from rsaflow.workflow.work import Figure, Job, Table, Task

STAGES = ("maps", "rdms", "stats", "triptychs", "figures", "claims", "report", "all")
FIGURE_FILES = ("png", "pdf", "txt", "tsv")
COMMON_TABLES = {
    "exclusions": Table("What was left out, and why", NOTE_COLUMNS, always=True),
    "notes": Table("All notes on the inputs", NOTE_COLUMNS, always=True),
    "inputs": Table("", ["file", "bytes", "sha256"]),
}
BOOKKEEPING = "rsaflow.workflow.bookkeeping"


class Schedule:
    def __init__(self, plan: Plan) -> None:
        self.plan, self.study = plan, plan.study
        self.stackings = {key: Stacking(plan, source) for key, source in plan.sources.items()}
        self.tasks = {task.name: task for part in plan.parts for task in part.tasks()}
        self._parts = plan.parts[len(SOURCES) :] + plan.parts[: len(SOURCES)]  # as in the report

    @cached_property
    def _all_tasks(self) -> list[Task]:
        return [*(stacking.measure for stacking in self.stackings.values()), *self.tasks.values()]

    @cached_property
    def files(self) -> list[str]:
        """Every input that the study names, but for the images."""
        read = (
            file for task in self._all_tasks for job in task.jobs.values() for file in job.files
        )
        more = (f for part in self.plan.parts for files in part.inputs().values() for f in files)
        return list(dict.fromkeys([self.plan.conditions_file, *more, *read]))

    @cached_property
    def pieces(self) -> dict[str, list[str]]:
        """Of each table that the study makes."""
        pieces: dict[str, list[str]] = {name: [] for name, t in self.tables.items() if t.always}
        for task in (*self._all_tasks, self.hash_inputs):
            for table in task.tables if task.jobs else ():
                made = (self.plan.piece(task.name, key, table) for key in task.jobs)
                pieces.setdefault(table, []).extend(made)
        return {name: pieces[name] for name in self.tables if name in pieces}

    @cached_property
    def tables(self) -> dict[str, Table]:
        """A piece of any other table is only for a figure."""
        return {name: t for part in self._parts for name, t in part.tables.items()} | COMMON_TABLES

    @cached_property
    def figures(self) -> dict[str, Figure]:
        asked = {
            name: part.figure(name, spec)
            for name, spec in self.plan.figures.items()
            for part in self.plan.parts
            if isinstance(spec, tuple(part.figure_kinds))
        }
        return asked | {name: f for part in self._parts for name, f in part.figures().items()}

    def table_file(self, table: str) -> str:
        return f"{self.plan.folder}/stats/{table}.tsv"

    def figure_file(self, figure: str, suffix: str) -> str:
        if suffix == "tsv":
            return self.table_file(f"figure_{figure}")
        return f"{self.plan.folder}/figures/{figure}.{suffix}"

    @property
    def claim_tables(self) -> list[str]:
        return [*self.pieces, *(f"figure_{name}" for name in self.figures)]

    @property
    def claim_files(self) -> list[str]:
        return [f"{self.plan.folder}/claims.tsv"] if self.study.claims else []

    def targets(self, stage: str) -> list[str]:
        """The files of a stage that only a part knows of."""
        return [file for part in self.plan.parts for file in part.targets().get(stage, ())]

    @property
    def halves(self) -> list[str]:
        places = {place for part in self.plan.parts for place in part.halves()}
        return [
            stacking.halves_done.replace("{place}", place)
            for stacking in self.stackings.values()
            for place in stacking.source.places
            if place in places
        ]

    def figure_targets(self) -> dict[str, list[str]]:
        """Each figure by its name, and by its number if it starts with one: F1 for F1_rdms."""
        named = {
            name: [self.figure_file(name, end) for end in FIGURE_FILES] for name in self.figures
        }
        for name in self.plan.figures:
            if (number := re.match(r"([A-Z]\d+)_", name)) and number[1] not in self.plan.figures:
                named[number[1]] = named.get(number[1], []) + named[name]
        return named

    @cached_property
    def import_dataset(self) -> Task:
        name = self.study.dataset
        module = "rsaflow.simulate.demo" if name == "demo" else f"rsaflow.datasets.{name}"
        settings = Dataset(module=module, folder=self.plan.imported)
        return _single(
            "import_dataset", Job(f"{BOOKKEEPING}:import_dataset", settings, modules=[module])
        )

    @cached_property
    def hash_inputs(self) -> Task:
        study = self.plan.path(self.plan.file.name)
        groups = {key: f for part in self.plan.parts for key, f in part.inputs().items() if key}
        grouped = {file for files in groups.values() for file in files}
        rest = [study, *(file for file in self.files if file not in grouped)]
        jobs = {
            key: Job(
                f"{BOOKKEEPING}:hash_inputs",
                Hashing(study=study, imported=self.plan.imported, images=key == "study"),
                files,
                images=key == "study",
            )
            for key, files in {"study": rest, **groups}.items()
        }
        return Task("hash_inputs", jobs, ["inputs"], resources.reading, "{group}")

    @cached_property
    def gather_table(self) -> Task:
        jobs = {
            name: Job(f"{BOOKKEEPING}:gather_table", Gathering(columns=self.tables[name].columns))
            for name in self.pieces
        }
        return Task("gather_table", jobs, (), resources.reading, "{table}")

    @cached_property
    def draw_figure(self) -> Task:
        jobs = dict(self._drawings(self.figures))
        return Task("draw_figure", jobs, (), resources.drawing, "{figure}")

    @cached_property
    def judge_claims(self) -> Task:
        tables = dict.fromkeys(check.table for claim in self.study.claims for check in claim.checks)
        job = Job(
            "rsaflow.report.claims:judge_claims",
            Claims(claims=self.study.claims),
            [self.plan.conditions_file],
            results=list(map(self.table_file, tables)),
        )
        return _single("judge_claims", job)

    @cached_property
    def write_report(self) -> Task:
        folder, triptychs = self.plan.folder, self.study.figures.triptychs != "none"
        shown = [
            Shown(
                title=name.replace("_", " "),
                name=name,
                section="quality" if f.quality else "figures",
            )
            for name, f in self.figures.items()
        ] + [
            Shown(title=self.plan.label(name), name=f"triptych_{name}", section="triptychs")
            for source in self.plan.sources.values()
            for name in source.places
            if triptychs
        ]
        settings = Report(
            study=self.study.model_dump_json(exclude_unset=True),
            figures=shown,
            tables={name: self.tables[name].about for name in self.pieces},
            methods=[(part.methods(), dict(part.facts())) for part in self.plan.parts],
            categories=self.plan.categories,
            averaged=any(len(source.members) > 1 for source in self.plan.sources.values()),
        )
        pictures = [f"{folder}/figures/{s.name}.{end}" for s in shown for end in ("png", "txt")]
        job = Job(
            "rsaflow.report.page:write_report",
            settings,
            results=pictures,
            columns=["twin"],
            modules=MODULES,
        )
        return _single("write_report", job, resources.drawing)

    def _drawings(self, figures: Mapping[str, Figure]) -> Iterator[tuple[str, Job]]:
        plan, inference = self.plan, self.study.inference
        for name, figure in figures.items():
            settings = Drawing(
                name=name,
                page=figure.page,
                options=pack(figure.options),
                tables=figure.tables,
                labels={**{rdm: plan.label(rdm) for rdm in figure.rdms}, **figure.labels},
                colour_by=plan.colour_by,
                seed=self.study.seed,
                alpha=inference.alpha,
                scaling=inference.scaling,
            )
            yield (
                name,
                Job(
                    "rsaflow.workflow.drawing:draw_figure",
                    settings,
                    rdms=figure.rdms,
                    results=[
                        *(f for files in figure.tables.values() for f in files),
                        *figure.results,
                    ],
                    columns=["label", *filter(None, [plan.colour_by]), *figure.columns],
                    images=bool(figure.rdms),
                    modules=[figure.page],
                ),
            )


def _single(name: str, job: Job, needs: resources.Estimator = resources.reading) -> Task:
    return Task(name, {"all": job}, (), needs, "all")
