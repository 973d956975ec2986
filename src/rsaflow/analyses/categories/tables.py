"""The jobs that test categories in one RDM, and compare them between two."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TypedDict

import numpy as np
from tqdm import tqdm

from rsaflow.analyses.asking import Spread, categories_of, question, spread
from rsaflow.analyses.categories.sets import set_members
from rsaflow.analyses.categories.settings import Testing
from rsaflow.arrays import Floats
from rsaflow.engine.evaluation import evaluate
from rsaflow.engine.judge import Verdict, judge, strictest
from rsaflow.engine.question import Model, Question
from rsaflow.errors import about
from rsaflow.inference.category_effect import bootstrap_category_effect, category_means
from rsaflow.inference.discriminant import discriminant
from rsaflow.inference.scalings import SCALINGS, scaled_difference
from rsaflow.inference.set_contrast import set_contrast
from rsaflow.io.results import Row
from rsaflow.rdm import RDM, in_common, reordered
from rsaflow.stacks.stack import Stack
from rsaflow.workflow.runtime import Running


class Effect(Spread):
    between: float
    within: float
    effect: float
    p: float
    relabellings: int
    exact: bool
    permuted: str
    withheld: str | None


class Difference(Spread):
    a: str
    b: str
    category: str
    scaling: str
    difference: float
    p: float
    withheld: str | None


class Contrast(Difference):
    set: str
    contrast: str
    p_percentile: float


class Projected(TypedDict):
    id: str
    level: str
    projection: float


def test_categories(job: Running, settings: Testing) -> None:
    asked = question(job, settings.resampling, statistic="category_effect")
    tables: dict[str, list[Row]] = {"category_effects": [], "discriminants": [], "projections": []}
    for name in tqdm(job.orders.rdms, desc="Testing categories", unit="RDM", delay=15):
        stack = job.stack(name)
        for column in settings.columns:
            categories = categories_of(job.conditions, column, stack.conditions)
            key, levels = {"rdm": name, "category": column}, len(set(categories.values()))
            effect: Mapping[str, object] = dict.fromkeys(Effect.__annotations__)
            if levels > 1 and len(categories) > 2:
                effect = category_effect(stack, categories, asked)
            tables["category_effects"].append({**key, **effect, "conditions": len(categories)})
            if levels == 2:
                test, projections = _discriminant(stack, categories, asked)
                tables["discriminants"].append(key | test)
                tables["projections"] += ({**key, **row} for row in projections)
    for table, rows in tables.items():
        job.write_rows(table, rows)


def category_effect(stack: Stack, categories: Mapping[str, str], asked: Question) -> Effect:
    (found,) = evaluate(stack, {"": Model.of_categories(categories)}, asked).values()
    ids = list(categories)
    between, within = category_means(
        stack.rdm().select(ids).matrix, asked.categories(categories, ids)
    )
    return Effect(
        between=between,
        within=within,
        effect=found.score[0],
        p=found.p[0],
        **spread(found.errors[0]),
        relabellings=found.resamples,
        exact=found.exact,
        permuted=found.permuted,
        withheld=found.verdicts[0].withheld,
    )


def _discriminant(
    stack: Stack, named: Mapping[str, str], asked: Question
) -> tuple[Row, Iterator[Projected]]:
    ids, (first, second) = list(named), dict.fromkeys(named.values())
    categories, verdict = (
        asked.categories(named, ids),
        judge(stack, Model.of_categories(named), asked),
    )
    result = discriminant(
        stack.rdm().select(ids).matrix, categories, asked.permutations, asked.seed
    )
    test: Row = {"first": first, "second": second, "t": result.t, "p": verdict.allow(result.p)}
    for label, which in enumerate(("first", "second")):
        places, groups = (
            of[categories.labels == label] for of in (result.projections, categories.groups)
        )
        means = [places[groups == group].mean() for group in np.unique(groups)]
        test[f"mean_{which}"] = places.mean()
        test[f"se_{which}"] = (
            np.std(means, ddof=1) / np.sqrt(len(means)) if len(means) > 1 else None
        )
    test |= {"relabellings": result.relabellings, "exact": result.exact}
    test |= {"permuted": categories.permuted, "withheld": verdict.withheld}
    placed = zip(ids, result.projections, strict=True)
    return test, (Projected(id=name, level=named[name], projection=x) for name, x in placed)


def compare_categories(job: Running, settings: Testing) -> None:
    """The category effect of a minus that of b, under each scaling; p is two-sided."""
    (a, b), asked, pair = job.orders.rdms, question(job, settings.resampling), _Pair(job)
    rows = []
    for column in settings.columns:
        named = categories_of(job.conditions, column, pair.ids)
        if len(set(named.values())) < 2:
            continue
        categories, verdict = asked.categories(named, list(named)), pair.verdict(named, asked)
        for scaling in SCALINGS:
            matrix = pair.difference(scaling, list(named))
            draws = bootstrap_category_effect(matrix, categories, asked.bootstraps, asked.seed)
            p = verdict.allow(2 * min(draws.p, 1 - draws.p))
            rows.append(
                Difference(
                    a=a,
                    b=b,
                    category=column,
                    scaling=scaling,
                    difference=draws.estimate,
                    p=p,
                    **spread(draws),
                    withheld=verdict.withheld,
                )
            )
    job.write_rows("category_differences", rows)


def contrast_sets(job: Running, settings: Testing) -> None:
    (a, b), asked, pair = job.orders.rdms, question(job, settings.resampling), _Pair(job)
    (column,) = settings.columns
    members = set_members(job.conditions, column, settings.sets, pair.ids)
    sets, verdict = asked.categories(members, list(members)), pair.verdict(members, asked)
    rows = (
        Contrast(
            a=a,
            b=b,
            category=column,
            scaling=scaling,
            set=name,
            contrast=formula,
            difference=draws.estimate,
            p=verdict.allow(draws.p),
            p_percentile=verdict.allow(draws.p_percentile),
            **spread(draws),
            withheld=verdict.withheld,
        )
        for scaling in SCALINGS
        for name, formula, draws in zip(
            (*settings.sets, "both"),
            ("a - b", "b - a", "sum of the two"),
            set_contrast(
                pair.difference(scaling, list(members)), sets, asked.bootstraps, asked.seed
            ),
            strict=True,
        )
    )
    job.write_rows("set_contrasts", rows)


class _Pair:
    """A job's two RDMs, on the conditions that both have."""

    def __init__(self, job: Running) -> None:
        self.stacks = list(map(job.stack, job.orders.rdms))
        with about("'{}' against '{}'".format(*job.orders.rdms)):
            self.rdms: list[RDM] = in_common(*(stack.rdm() for stack in self.stacks))
        self.ids = self.rdms[0].ids

    def verdict(self, categories: Mapping[str, str], asked: Question) -> Verdict:
        return strictest(judge(s, Model.of_categories(categories), asked) for s in self.stacks)

    def difference(self, scaling: str, ids: Sequence[str]) -> Floats:
        a, b = self.rdms
        return reordered(scaled_difference(a.matrix, b.matrix, scaling), self.ids, ids)
