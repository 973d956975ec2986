"""A triptych of every RDM, and the figures that set RDMs side by side."""

import gc
from collections.abc import Iterator

from tqdm import tqdm

from rsaflow.analyses.overview.settings import SideBySide, Stacked, StimulusSheet
from rsaflow.study.schema import FigureSpec
from rsaflow.workflow.part import Part
from rsaflow.workflow.resources import Size, drawing
from rsaflow.workflow.runtime import Running
from rsaflow.workflow.step import Step


class Overview(Part):
    figure_kinds = (StimulusSheet, SideBySide, Stacked)

    def steps(self) -> Iterator[Step]:
        """One job draws a source's group RDMs, and one the subjects and sessions at each place."""
        wanted = self.study.figures.triptychs
        for key, source in self.plan.sources.items() if wanted != "none" else ():
            if source.regions:
                yield self.triptychs(key, source.regions, individual=False)
            for place in source.regions if wanted == "all" and source.levels[:-1] else ():
                rdms = [level.name(place) for level in source.levels[:-1]]
                yield self.triptychs(f"{key}/{place}", rdms, individual=True)

    def triptychs(self, key: str, rdms: list[str], individual: bool) -> Step:
        return DrawTriptychs(
            key=key,
            rdms=rdms,
            labels=list(map(self.plan.label, rdms)),
            individual=individual,
            colour_by=self.plan.colour_by,
            seed=self.study.seed,
            columns=["label", *filter(None, [self.plan.colour_by])],
            images=True,
        )

    def problems(self) -> Iterator[str]:
        for key, spec in self.plan.figures.items():
            for name in spec.rdms if spec.kind == "two_sets" else ():
                if name in self.plan.rdms and not self.plan.rdms[name].about.two_sets:
                    where = f"{self.plan.file}: figures.draw.{key}"
                    yield f"{where}: set `two_sets: true` on the source of '{name}'."

    def facts(self) -> dict[str, bool]:
        plan = self.plan
        return {"arranged": bool(plan.figures or any(self.steps()))}

    def default_figures(self) -> Iterator[tuple[str, FigureSpec]]:
        plan = self.plan
        if plan.conditions and plan.conditions.images:
            yield "stimuli", StimulusSheet(kind="stimulus_sheet", rdms=plan.groups or plan.models)
        for pair in map(list, self.study.compare[:1]):
            yield "matrices", SideBySide(kind="matrices", rdms=pair)
            yield "trees", SideBySide(kind="trees", rdms=pair)
        for name in (name for name in plan.groups if plan.rdms[name].about.two_sets):
            yield f"two_sets_{name}", Stacked(kind="two_sets", rdms=[name])


class DrawTriptychs(Step):
    labels: list[str]
    individual: bool  # of subjects and sessions
    colour_by: str
    seed: int

    def run(self, job: Running) -> None:
        gc.disable()  # it would spend a fifth of the job on searching the libraries' objects
        import pandas as pd

        from rsaflow.analyses.layouts import triptych_rows
        from rsaflow.analyses.overview.figures import triptychs
        from rsaflow.viz.page import Material
        from rsaflow.viz.stimuli import Stimuli
        from rsaflow.viz.wording import distances_sentence

        stimuli = Stimuli(job.conditions, self.colour_by)
        labels = dict(zip(self.rdms, self.labels, strict=True))
        gc.freeze()
        for name in tqdm(self.rdms, desc="Drawing triptychs", unit="figure", delay=15):
            gc.collect(0)  # the previous figure
            files, stack = triptych_files(job.folder, name, self.individual), job.stack(name)
            rdms, distance = {name: stack.rdm()}, distances_sentence({name: stack.distance})
            job.write_table(files["tsv"], rows := triptych_rows(rdms, self.seed))
            material = Material(pd.DataFrame(rows), rdms, labels, stimuli, bool(job.mark), None)
            triptychs(material).save(files["png"], files.get("pdf"), files["txt"], distance)

    def needs(self, size: Size) -> tuple[float, float]:
        return drawing(size)[0], len(self.rdms) * (3 + 50 * size.pairs)


def triptych_files(folder: str, name: str, individual: bool) -> dict[str, str]:
    """Individuals' are for checking the data; `figures.draw` gives any of them as a PDF."""
    stem = f"{'subjects/' * individual}triptych_{name}"
    ends = ("png", "txt") if individual else ("png", "txt", "pdf")
    return {"tsv": f"{folder}/stats/{stem}.tsv"} | {
        end: f"{folder}/figures/{stem}.{end}" for end in ends
    }
