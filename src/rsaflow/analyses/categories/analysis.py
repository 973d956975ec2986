"""The study's `categories`: effects, discriminants, and their differences between RDMs."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import ClassVar

from rsaflow.analyses.categories.settings import CategoryFigure, SetContrast, Testing
from rsaflow.analyses.relatedness.analysis import Relatedness
from rsaflow.analyses.settings import Resampling
from rsaflow.study.figures import FigureSpec
from rsaflow.workflow.part import Part
from rsaflow.workflow.work import Figure, Job, Table, Task

STEPS = "rsaflow.analyses.categories.tables"


class CategoryTests(Part):
    tables: ClassVar = {
        "category_effects": Table(
            "Mean dissimilarity between categories minus that within them",
            ["rdm", "category", "between", "within", "effect", "p", "se"],
        ),
        "category_differences": Table(
            "The category effect of a minus that of b, with two-sided p values",
            ["a", "b", "category", "scaling", "difference", "p"],
        ),
        "discriminants": Table(
            "Leave-one-out discriminants, with permutation p values",
            ["rdm", "category", "first", "second", "t", "p"],
        ),
        "set_contrasts": Table(
            "Dissimilarities within two sets of conditions, one RDM against the other"
        ),
    }
    figure_kinds = (CategoryFigure, SetContrast)

    def tasks(self) -> Iterator[Task]:
        plan, pairs = self.plan, self.plan.part(Relatedness).pairs

        def job(
            function: str, rdms: Sequence[str], columns: list[str], sets: Sequence[str] = ()
        ) -> Job:
            settings = Testing(
                columns=columns, resampling=Resampling.of(self.study), sets=list(sets)
            )
            return Job(f"{STEPS}:{function}", settings, rdms=rdms, columns=["twin", *columns])

        # A source's group RDMs are tested, and any other that a figure or a comparison names.
        tested = {key: list(source.places) for key, source in plan.sources.items()}
        shown = (spec.rdms for spec in plan.figures.values() if isinstance(spec, CategoryFigure))
        for name in (name for names in (*shown, *pairs.values()) for name in names):
            if name not in (listed := tested[plan.rdms[name].source.key]):
                listed.append(name)
        if columns := plan.categories:
            jobs = {key: job("test_categories", names, columns) for key, names in tested.items()}
            yield Task(
                "test_categories", jobs, ["category_effects", "discriminants", "projections"]
            )
            jobs = {key: job("compare_categories", pair, columns) for key, pair in pairs.items()}
            yield Task("compare_categories", jobs, ["category_differences"])
        jobs = {
            name: job("contrast_sets", spec.rdms, spec.columns, spec.sets)
            for name, spec in plan.figures.items()
            if isinstance(spec, SetContrast)
        }
        yield Task("contrast_sets", jobs, ["set_contrasts"])

    def default_figures(self) -> Iterator[tuple[str, FigureSpec]]:
        plan, compare = self.plan, self.study.compare
        groups = plan.groups or plan.models
        for number, column in enumerate(plan.categories if groups else [], start=1):
            name = column if column.replace("_", "").isalnum() else str(number)
            effect = CategoryFigure(kind="category_effect", rdms=groups[:100], category=column)
            yield f"category_effect_{name}", effect
            if plan.conditions and len(plan.conditions.levels(column)) == 2:
                rdms = list(compare[0]) if compare else groups[:1]
                yield (
                    f"discriminant_{name}",
                    CategoryFigure(kind="discriminant", rdms=rdms, category=column),
                )

    def figure(self, name: str, spec: FigureSpec) -> Figure:
        plan = self.plan
        sources = list(dict.fromkeys(plan.rdms[rdm].source.key for rdm in spec.rdms))
        among = [
            key for key, pair in plan.part(Relatedness).pairs.items() if {*pair} <= {*spec.rdms}
        ]
        shown = {
            "category_effect": [
                ("test_categories", sources, "category_effects"),
                ("compare_categories", among, "category_differences"),
            ],
            "discriminant": [
                ("test_categories", sources, t) for t in ("discriminants", "projections")
            ],
            "set_contrast": [("contrast_sets", [name], "set_contrasts")],
        }[spec.kind]
        tables = {
            table: [plan.piece(task, key, table) for key in keys] for task, keys, table in shown
        }
        return replace(super().figure(name, spec), tables=tables)
