"""A triptych of every RDM, and the figures that set RDMs side by side."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property

from rsaflow.analyses.overview.settings import (
    SideBySide,
    Stacked,
    StimulusSheet,
    Triptychs,
    triptych_files,
)
from rsaflow.study.figures import FigureSpec
from rsaflow.workflow.part import Part
from rsaflow.workflow.resources import drawing
from rsaflow.workflow.work import Job, Source, Task


class Overview(Part):
    figure_kinds = (StimulusSheet, SideBySide, Stacked)

    @cached_property
    def groups(self) -> dict[Source, Task]:
        """One job draws all of a source's group RDMs."""
        sources = self.plan.sources.values() if self.study.figures.triptychs != "none" else ()
        return {
            source: Task(
                f"draw_groups_{source.key}",
                {"all": self._job(source.places, False)},
                (),
                drawing,
                "all",
            )
            for source in sources
        }

    @cached_property
    def individuals(self) -> dict[Source, Task]:
        """Another draws the subjects and sessions at each place."""
        sources = self.plan.sources.values() if self.study.figures.triptychs == "all" else ()
        return {
            source: Task(
                f"draw_subjects_{source.key}",
                {place: self._job(self.names(source, place), True) for place in source.places},
                needs=drawing,
                key="{place}",
            )
            for source in sources
            if len(source.levels) > 1
        }

    def names(self, source: Source, place: str) -> list[str]:
        return [level.name(place) for level in source.levels[:-1]]

    def files(self, names: Sequence[str], end: str = "", individual: bool = False) -> list[str]:
        """Of one kind, or of all."""
        every = (triptych_files(self.plan.folder, name, individual) for name in names)
        return [file for files in every for kind, file in files.items() if end in (kind, "")]

    def drawn(self, task: Task, place: str) -> str:
        """Marks that a place's subjects are drawn."""
        return f"{self.plan.folder}/work/{task.name}/{place}.done"

    def targets(self) -> Mapping[str, Sequence[str]]:
        groups = self.files([place for source in self.groups for place in source.places])
        marks = (
            self.drawn(task, place) for task in self.individuals.values() for place in task.jobs
        )
        return {"triptychs": [*groups, *marks]}

    def problems(self) -> Iterator[str]:
        for key, spec in self.plan.figures.items():
            for name in spec.rdms if spec.kind == "two_sets" else ():
                if name in self.plan.rdms and not self.plan.rdms[name].about.two_sets:
                    where = f"{self.plan.file}: figures.draw.{key}"
                    yield f"{where}: set `two_sets: true` on the source of '{name}'."

    def default_figures(self) -> Iterator[tuple[str, FigureSpec]]:
        plan = self.plan
        if plan.conditions and plan.conditions.images:
            yield "stimuli", StimulusSheet(kind="stimulus_sheet", rdms=plan.groups or plan.models)
        for pair in map(list, self.study.compare[:1]):
            yield "matrices", SideBySide(kind="matrices", rdms=pair)
            yield "trees", SideBySide(kind="trees", rdms=pair)
        for name in (name for name in plan.groups if plan.rdms[name].about.two_sets):
            yield f"two_sets_{name}", Stacked(kind="two_sets", rdms=[name])

    def _job(self, names: Iterable[str], individual: bool) -> Job:
        labels, colour_by = {name: self.plan.label(name) for name in names}, self.plan.colour_by
        return Job(
            "rsaflow.analyses.overview.drawing:draw_triptychs",
            Triptychs(
                labels=labels, individual=individual, colour_by=colour_by, seed=self.study.seed
            ),
            rdms=list(labels),
            columns=["label", *filter(None, [colour_by])],
            images=True,
        )
