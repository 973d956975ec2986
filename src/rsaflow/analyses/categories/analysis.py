"""The study's `categories`: their tests in one RDM, and their comparison between two."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, ClassVar, Literal

import numpy as np
from pydantic import Field
from tqdm import tqdm

from rsaflow.analyses.relatedness.analysis import Relatedness
from rsaflow.analyses.testing import (
    Decided,
    Permuted,
    Rehearsed,
    Spread,
    Testing,
    categories_of,
    decided,
    on,
    permuted,
    spread,
)
from rsaflow.arrays import Floats
from rsaflow.engine.differences import Judging, ScaledDifference
from rsaflow.engine.evaluation import evaluate
from rsaflow.engine.judge import Verdict, judge
from rsaflow.engine.question import Model, Question
from rsaflow.errors import InputError, about, suggestion
from rsaflow.inference import contrasts
from rsaflow.inference.bootstrap import Bootstrap
from rsaflow.inference.contrasts import bootstrap_category_effect
from rsaflow.inference.relabelling import Categories
from rsaflow.io.conditions import Conditions
from rsaflow.io.results import Row
from rsaflow.rdm import in_common
from rsaflow.stacks.stack import Stack
from rsaflow.study.base import Text, Texts
from rsaflow.study.schema import ByCategory, FigureSpec, PairSpec
from rsaflow.workflow.part import Part, Pieces
from rsaflow.workflow.runtime import Running
from rsaflow.workflow.step import Step, Table


class CategoryFigure(ByCategory):
    kind: Literal["category_effect", "discriminant"]
    rdms: Annotated[Texts, Field(min_length=1, max_length=100)]
    category: Text

    def require_levels(self, counts: Sequence[int]) -> None:
        if self.kind == "discriminant" and counts[0] != 2:
            raise InputError(
                f"a discriminant needs 2 categories, and column '{self.category}' has {counts[0]}."
            )


class SetContrast(PairSpec):
    kind: Literal["set_contrast"]
    category: Text
    sets: Annotated[Texts, Field(min_length=2, max_length=2)]
    """Two of its categories: the first RDM's own, then the second's."""

    @property
    def columns(self) -> list[str]:
        return [self.category]


class CategoryTests(Part):
    figure_kinds = (CategoryFigure, SetContrast)

    def steps(self) -> Iterator[Step]:
        """A source's group RDMs are tested, and any other that a figure or a comparison names."""
        plan, pairs = self.plan, self.plan.part(Relatedness).pairs
        shown = (spec.rdms for spec in plan.figures.values() if isinstance(spec, CategoryFigure))
        named = [name for names in (*shown, *pairs.values()) for name in names]
        position = {family: at for at, family in enumerate(plan.families)}
        for key, source in plan.sources.items() if plan.categories else ():
            of_source = (name for name in named if plan.rdms[name].source is source)
            listed = dict.fromkeys([*source.regions, *of_source])
            ordered = sorted(listed, key=lambda name: position[plan.rdms[name].about.family])
            if ordered:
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


class Effect(Permuted):
    between: float
    within: float
    effect: float


class Difference(Spread, Decided):
    difference: float


class TestCategories(Testing):
    tables: ClassVar = {
        "category_effects": Table(
            "Mean dissimilarity between categories minus that within them",
            ["rdm", "category", "between", "within", "effect", "p", "se"],
        ),
        "discriminants": Table(
            "Leave-one-out discriminants, with permutation p values",
            ["rdm", "category", "first", "second", "t", "p"],
        ),
        "projections": Table(gathered=False),
    }

    def run(self, job: Running) -> None:
        asked = self.question(job, statistic="category_effect")
        tables: dict[str, list[Row]] = {table: [] for table in self.tables}
        for name in tqdm(self.rdms, desc="Testing categories", unit="RDM", delay=15):
            stack = job.stack(name)
            for column in self.categories:
                named = categories_of(job.conditions, column, stack.conditions)
                key, levels = {"rdm": name, "category": column}, len(set(named.values()))
                blank = dict.fromkeys(Effect.__annotations__) | {"conditions": len(named)}
                effect = _effect(stack, named, asked) if levels > 1 and len(named) > 2 else blank
                tables["category_effects"].append({**key, **effect, "distance": stack.distance})
                if levels == 2:
                    test, projections = _discriminant(stack, named, asked)
                    tables["discriminants"].append(key | test)
                    for (condition, level), x in zip(named.items(), projections, strict=True):
                        tables["projections"].append(
                            key | {"id": condition, "level": level, "projection": x}
                        )
        for table, rows in tables.items():
            job.write_rows(table, rows)


def _effect(stack: Stack, named: Mapping[str, str], asked: Question) -> Effect:
    (found,) = evaluate(stack, {"": Model.of_categories(named)}, asked).values()
    matrix = stack.rdm().select(named).matrix
    between, within = contrasts.category_means(matrix, asked.categories(named))
    return Effect(between=between, within=within, effect=found.score[0], **permuted(found))


def _discriminant(stack: Stack, named: Mapping[str, str], asked: Question) -> tuple[Row, Floats]:
    matrix, (first, second) = stack.rdm().select(named).matrix, dict.fromkeys(named.values())
    sides, verdict = asked.categories(named), judge(stack, Model.of_categories(named), asked)
    result = contrasts.discriminant(matrix, sides, asked.permutations, asked.seed)
    p = verdict.discounted_p(result.p)
    test: Row = {"first": first, "second": second, "t": result.t, **decided(verdict, p)}
    for label, which in enumerate(("first", "second")):
        places, groups = (of[sides.labels == label] for of in (result.projections, sides.groups))
        means = [places[groups == group].mean() for group in np.unique(groups)]
        test[f"mean_{which}"] = places.mean()
        test[f"se_{which}"] = np.std(means, ddof=1) / np.sqrt(len(means)) if means[1:] else None
    test |= {"relabellings": result.relabellings, "exact": result.exact}
    return test | {"permuted": sides.permuted}, result.projections


class OnPair(Rehearsed):
    """Tests a − b under each scaling, on the conditions that both have."""

    def members(self, conditions: Conditions, column: str, ids: Sequence[str]) -> dict[str, str]:
        return categories_of(conditions, column, ids)

    def rows(self, matrix: Floats, sides: Categories, judged: Judging) -> Iterator[Row]:
        raise NotImplementedError

    def run(self, job: Running) -> None:
        (a, b), stacks, asked = self.rdms, list(map(job.stack, self.rdms)), self.question(job)
        with about(f"'{a}' against '{b}'"):
            first, second = in_common(*(stack.rdm() for stack in stacks))
        rows: list[Row] = []
        for column in self.categories:
            named = self.members(job.conditions, column, first.ids)
            if len(set(named.values())) < 2:
                continue
            for scaling in contrasts.SCALINGS:
                difference = ScaledDifference(stacks, [first, second], scaling, named)
                key = {"a": a, "b": b, "category": column, "scaling": scaling}
                tested = self.rows(difference.matrix, asked.categories(named), difference.judge)
                rows += (key | row for row in tested)
        job.write_rows(next(iter(self.tables)), rows)


class CompareCategories(OnPair):
    tables: ClassVar = {
        "category_differences": Table(
            "The category effect of a minus that of b, with two-sided p values",
            ["a", "b", "category", "scaling", "difference", "p"],
        )
    }

    def rows(self, matrix: Floats, sides: Categories, judged: Judging) -> Iterator[Row]:
        draws = bootstrap_category_effect(matrix, sides, self.inference.bootstraps, self.seed)
        verdict = judged(contrasts.effect_weights(matrix, sides), True)
        yield {
            **_difference(draws, draws.student.discounted(verdict.discounted).p_two_sided, verdict)
        }


class ContrastSets(OnPair):
    tables: ClassVar = {
        "set_contrasts": Table(
            "Dissimilarities within two sets of conditions, one RDM against the other"
        )
    }
    sets: list[str]

    def members(self, conditions: Conditions, column: str, ids: Sequence[str]) -> dict[str, str]:
        return set_members(conditions, column, self.sets, ids)

    def rows(self, matrix: Floats, sides: Categories, judged: Judging) -> Iterator[Row]:
        results = contrasts.set_contrast(matrix, sides, self.inference.bootstraps, self.seed)
        formulas = ("a - b", "b - a", "sum of the two")
        tests = zip(
            (*self.sets, "both"),
            formulas,
            results,
            contrasts.set_weights(matrix, sides),
            strict=True,
        )
        for name, formula, draws, weights in tests:
            verdict = judged(weights, False)
            p = max(draws.student.discounted(verdict.discounted).p, draws.student.p)
            row = {"set": name, "contrast": formula, **_difference(draws, p, verdict)}
            yield row | {"p_percentile": verdict.fixed(draws.p_percentile)}


def _difference(draws: Bootstrap, p: float, verdict: Verdict) -> Difference:
    return Difference(difference=draws.estimate, **decided(verdict, p), **spread(draws))


def set_members(
    conditions: Conditions, column: str, sets: Sequence[str], ids: Sequence[str]
) -> dict[str, str]:
    """The set of each id that is in one, those of the first set first."""
    values = dict(zip(ids, conditions.values(column, ids), strict=True))
    for level in sets:
        if (count := list(values.values()).count(level)) < 2:
            hint = "" if count else suggestion(level, conditions.levels(column))
            raise InputError(
                f"{conditions.path}: '{level}' in column '{column}' has {count} conditions in "
                f"both RDMs, and a set needs 2. {hint}"
            )
    return {name: level for level in sets for name in ids if values[name] == level}
