"""The study's `categories`: which RDMs they are tested in, and their figures."""

from collections.abc import Iterator

from rsaflow.analyses.categories.settings import CategoryFigure, SetContrast
from rsaflow.analyses.categories.tables import CompareCategories, ContrastSets, TestCategories
from rsaflow.analyses.relatedness.analysis import Relatedness
from rsaflow.analyses.testing import on
from rsaflow.study.schema import FigureSpec
from rsaflow.workflow.part import Part, Pieces
from rsaflow.workflow.step import Step


class CategoryTests(Part):
    figure_kinds = (CategoryFigure, SetContrast)

    def steps(self) -> Iterator[Step]:
        """A source's group RDMs are tested, and any other that a figure or a comparison names."""
        plan, pairs = self.plan, self.plan.part(Relatedness).pairs
        shown = (spec.rdms for spec in plan.figures.values() if isinstance(spec, CategoryFigure))
        named = [name for names in (*shown, *pairs.values()) for name in names]
        position = {family: at for at, family in enumerate(plan.families)}
        for key, source in plan.sources.items() if plan.categories else ():
            names = {*source.places, *(n for n in named if plan.rdms[n].source is source)}
            listed = dict.fromkeys(name for name in (*source.places, *named) if name in names)
            ordered = sorted(listed, key=lambda name: position[plan.rdms[name].about.family])
            yield TestCategories(**on(plan, key, ordered, plan.categories))
        for key, pair in pairs.items() if plan.categories else ():
            yield CompareCategories(**on(plan, key, pair, plan.categories))
        for name, spec in plan.figures.items():
            if isinstance(spec, SetContrast):
                yield ContrastSets(**on(plan, name, spec.rdms, spec.columns), sets=spec.sets)

    def default_figures(self) -> Iterator[tuple[str, FigureSpec]]:
        plan, compare = self.plan, self.study.compare
        groups = plan.groups or plan.models
        for number, column in enumerate(plan.categories if groups else [], start=1):
            name = column if column.replace("_", "").isalnum() else str(number)
            effect = CategoryFigure(kind="category_effect", rdms=groups[:100], category=column)
            yield f"category_effect_{name}", effect
            if plan.conditions and len(plan.conditions.levels(column)) == 2:
                keys = {"kind": "discriminant", "rdms": list(compare[0]) if compare else groups[:1]}
                yield f"discriminant_{name}", effect.model_copy(update=keys)

    def shown(self, name: str, spec: FigureSpec) -> Iterator[Pieces]:
        sources = list(dict.fromkeys(self.plan.rdms[rdm].source.key for rdm in spec.rdms))
        if spec.kind == "set_contrast":
            yield ContrastSets, [name], ContrastSets.tables
        elif spec.kind == "discriminant":
            yield TestCategories, sources, ["discriminants", "projections"]
        else:
            pairs = self.plan.part(Relatedness).pairs
            yield TestCategories, sources, ["category_effects"]
            among = [key for key, pair in pairs.items() if {*pair} <= {*spec.rdms}]
            yield CompareCategories, among, CompareCategories.tables
