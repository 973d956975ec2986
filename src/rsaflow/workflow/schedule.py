"""All that a study's parts make, gathered: its steps, tables, figures and input files."""

import re
from functools import cached_property

from rsaflow.registry import SOURCES
from rsaflow.workflow.bookkeeping import ExportRdms, GatherTable, HashInputs, ImportDataset
from rsaflow.workflow.plan import Plan
from rsaflow.workflow.step import NOTES, Figure, Step, Table

STAGES = ("maps", "rdms", "stats", "triptychs", "figures", "claims", "report", "all")


class Schedule:
    def __init__(self, plan: Plan) -> None:
        self.plan, self.study = plan, plan.study
        self._parts = plan.parts[len(SOURCES) :] + plan.parts[: len(SOURCES)]  # as in the report
        self._steps = {part: list(part.steps()) for part in plan.parts}
        self._work = [step for steps in self._steps.values() for step in steps]
        self._work += (step for source in plan.sources.values() for step in source.steps)

    @cached_property
    def files(self) -> list[str]:
        """Every input that the study names, but for the images."""
        named = (files for part in self._parts for files in part.inputs().values())
        read = (file for files in (*named, *(step.files for step in self._work)) for file in files)
        return list(dict.fromkeys([self.plan.conditions_file, *read]))

    @cached_property
    def tables(self) -> dict[str, tuple[Table, list[str]]]:
        """Each with its pieces."""
        always = {name: table for part in self._parts for name, table in part.tables.items()}
        for step in (step for part in self._parts for step in self._steps[part]):
            always |= step.tables
        tables = {name: (table, list[str]()) for name, table in always.items()}
        for step in (*self._work, *self._hashing):
            for name, table in step.tables.items():
                piece = step.piece(self.plan.folder, step.key, name)
                tables.setdefault(name, (table, []))[1].append(piece)
        last = {name: tables.pop(name, (table, [])) for name, table in NOTES.items()}
        return {name: both for name, both in (tables | last).items() if both[0].gathered}

    @cached_property
    def figures(self) -> dict[str, Figure]:
        asked = {
            name: part.figure(name, spec)
            for name, spec in self.plan.figures.items()
            for part in self._parts
            if isinstance(spec, tuple(part.figure_kinds))
        }
        always = {name: figure for part in self._parts for name, figure in part.figures().items()}
        return {name: f.model_copy(update={"key": name}) for name, f in (asked | always).items()}

    @cached_property
    def steps(self) -> list[Step]:
        plan, name = self.plan, self.study.dataset
        importer = f"rsaflow.{'simulate' if str(name).startswith('demo') else 'datasets'}.{name}"
        families: dict[str, list[str]] = {}
        for source in plan.sources.values():
            for rdm, place in source.places.items():
                families.setdefault(place.family, []).append(rdm)
        rdms = [rdm for places in families.values() for rdm in places]
        return [
            *self._work,
            *self._hashing,
            *self.figures.values(),
            *(
                GatherTable(key=key, header=table.columns, order=table.order)
                for key, (table, _) in self.tables.items()
            ),
            ImportDataset(modules=[importer]),
            ExportRdms(
                study=self.study.name, families=families, rdms=rdms, columns=plan.categories
            ),
        ]

    def table_file(self, table: str) -> str:
        return f"{self.plan.folder}/stats/{table}.tsv"

    def figure_targets(self) -> dict[str, list[str]]:
        """Each figure by its name, and by its number if it starts with one: F1 for F1_rdms."""
        named = {}
        for name in self.figures:
            files = [f"{self.plan.folder}/figures/{name}.{end}" for end in ("png", "pdf", "txt")]
            named[name] = [*files, self.table_file(f"figure_{name}")]
        for name in self.plan.figures:
            if (number := re.match(r"([A-Z]\d+)_", name)) and number[1] not in self.plan.figures:
                named[number[1]] = named.get(number[1], []) + named[name]
        return named

    @cached_property
    def _hashing(self) -> list[Step]:
        study = self.plan.path(self.plan.file.name)
        groups = {key: files for part in self._parts for key, files in part.inputs().items() if key}
        grouped = {file for files in groups.values() for file in files}
        rest = [study, *(file for file in self.files if file not in grouped)]
        return [
            HashInputs(key=key, files=files, study=study, images=key == "study")
            for key, files in {"study": rest, **groups}.items()
        ]
