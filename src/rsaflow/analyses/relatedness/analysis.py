"""The study's `compare`: two RDMs related over all pairs, subsets of them and single conditions."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Annotated, ClassVar, Literal

import numpy as np
from pydantic import Field

from rsaflow.analyses.testing import (
    Decided,
    Permuted,
    Rehearsed,
    Testing,
    categories_of,
    decided,
    on,
    permuted,
)
from rsaflow.engine.evaluation import evaluate, facing
from rsaflow.engine.judge import judge, judge_rows
from rsaflow.engine.question import Model, Question
from rsaflow.errors import about
from rsaflow.inference.corrections import holm
from rsaflow.inference.permutation import require_defined
from rsaflow.inference.single_conditions import row_spread, row_test
from rsaflow.study.base import Distinct, Texts
from rsaflow.study.schema import ByCategory, FigureSpec, PairSpec
from rsaflow.workflow.part import Part, Pieces
from rsaflow.workflow.runtime import Running
from rsaflow.workflow.step import Step, Table

Region = Literal["first_higher", "second_higher", "similar", "dissimilar"]
BINS = np.linspace(-1, 1, 51)
NULLS_KEPT = 100


class PlainPair(PairSpec):
    drawn_in: ClassVar = "condition_figures"
    kind: Literal["arrangements", "condition_lines", "single_conditions"]


class Scatter(PairSpec, ByCategory):
    kind: Literal["scatter"]


class Quartets(PairSpec):
    kind: Literal["quartets"]
    count: int = Field(default=15, ge=1, le=30)
    quartets: list[Annotated[Texts, Field(min_length=4, max_length=4)]] = Field(
        default=[], max_length=30
    )
    """Lists of four ids, in place of `count` random ones."""


class PairZooms(PairSpec):
    kind: Literal["pair_zooms"]
    regions: Annotated[list[Region], Distinct] = Field(
        default=["first_higher", "similar"], min_length=1
    )
    overview: Annotated[list[Region], Distinct] = Field(default_factory=list)
    """Regions to mark on a plot of all pairs."""


class Related(Permuted):
    subset: str
    r: float
    pairs: int
    category: str | None
    basis: str


class Single(Decided):
    id: str
    r: float
    rank: int
    significant: bool | None
    above_bonferroni: bool | None
    lower: bool
    higher: bool


class RelateRdms(Rehearsed):
    tables: ClassVar = {
        "relatedness": Table(
            "Correlations between RDMs, with one-sided permutation p values",
            ["a", "b", "subset", "r", "p"],
        )
    }

    def run(self, job: Running) -> None:
        a, b = self.rdms
        with about(f"'{a}' against '{b}'"):
            job.write_rows("relatedness", ({"a": a, "b": b, **row} for row in self._rows(job)))

    def _rows(self, job: Running) -> Iterator[Related]:
        """Over all pairs; then, for each column, within each category and between categories."""
        (stack, second), asked = map(job.stack, self.rdms), self.question(job)
        other = Model.of_stack(second)

        def row(subset: str, column: str | None, model: Model, how: Question) -> Related:
            (found,) = evaluate(stack, {subset: model}, how).values()
            r, basis, test = found.score[0], found.verdicts[0].basis, permuted(found)
            return Related(
                subset=subset, r=r, pairs=found.pairs, category=column, basis=basis, **test
            )

        # Over all pairs, sharing twins is one way of being related, so the null breaks them up.
        yield (whole := row("all", None, other, replace(asked, keep_twin_pairs=True)))
        require_defined(whole["r"], whole["pairs"])
        ids, _ = facing(stack, other, judge(stack, other, asked).across_halves)
        for column in self.categories:
            named = categories_of(job.conditions, column, ids)
            # Groups that are the categories themselves are not set apart.
            grouped = named and asked.categories(named, list(named)).twins is not None
            how = asked if grouped else replace(asked, twins={})
            levels = dict.fromkeys(named.values())
            for level in levels:
                if len(members := [name for name in named if named[name] == level]) >= 3:
                    within = replace(other, rdm=other.rdm.select(members))
                    yield row(f"within {level}", column, within, how)
            if len(levels) > 1 and len(named) >= 3:
                yield row("between", column, other, replace(how, between=named))


class TestSingleConditions(Testing):
    """Across halves, the first half of a is set against the second half of b."""

    tables: ClassVar = {
        "single_conditions": Table(
            "Each condition's correlation between two RDMs, with family-wise p values"
        ),
        "single_condition_nulls": Table(gathered=False),
    }

    def run(self, job: Running) -> None:
        (a, b), alpha = self.rdms, self.inference.alpha
        stack, other = job.stack(a), Model.of_stack(job.stack(b))
        verdict = judge(stack, other, self.question(job))
        with about(f"'{a}' against '{b}'"):
            ids, (((first,), second), *_) = facing(stack, other, verdict.across_halves)
        how = self.inference.single_condition_permutations, self.seed, alpha
        by_row = judge_rows(stack, other, ids, verdict)
        above = row_test(first, second, *how, [row.discounted for row in by_row])
        apart, over_subjects = row_spread(first, second, *how), holm([v.p_subjects for v in by_row])
        tests = [
            decided(replace(verdict, p_subjects=subjects), p)
            for subjects, p in zip(over_subjects, above.p, strict=True)
        ]
        ranks = np.argsort(np.argsort(above.r, kind="stable")) + 1
        rows = (
            Single(
                id=name,
                r=r,
                rank=rank,
                **test,
                significant=None if verdict.withheld else test["p"] <= alpha,
                above_bonferroni=None if verdict.withheld else r > above.bonferroni,
                lower=r < apart.low,
                higher=r > apart.high,
            )
            for name, r, rank, test in zip(ids, above.r, ranks, tests, strict=True)
        )
        limits = {
            "threshold": verdict.fixed(above.threshold),
            "bonferroni": verdict.fixed(above.bonferroni),
            "lower_than": apart.low,
            "higher_than": apart.high,
            "basis": verdict.basis,
        }
        job.write_rows("single_conditions", ({"a": a, "b": b, **row, **limits} for row in rows))
        nulls = {"observed": above.r[None], "relabelled": above.null, "shuffled": apart.null}
        centres, shuffled = (BINS[1:] + BINS[:-1]) / 2, np.random.default_rng
        histograms = (
            {"part": kind, "draw": draw + 1, "bin": round(centre, 2), "count": count}
            for kind, values in nulls.items()
            for draw, rs in enumerate(shuffled(self.seed).permutation(values)[:NULLS_KEPT])
            for centre, count in zip(centres, np.histogram(rs, BINS)[0], strict=True)
        )
        job.write_rows("single_condition_nulls", histograms)


SHOWN: dict[str, type[Step]] = {"scatter": RelateRdms, "single_conditions": TestSingleConditions}


class Relatedness(Part):
    tables = RelateRdms.tables
    figure_kinds = (PlainPair, Scatter, Quartets, PairZooms)

    @cached_property
    def pairs(self) -> dict[str, list[str]]:
        """Those under `compare`, and those whose tests a figure shows."""
        shown = (spec.rdms for spec in self.plan.figures.values() if spec.kind in SHOWN)
        return {"_vs_".join(pair): list(pair) for pair in (*self.study.compare, *shown)}

    def steps(self) -> Iterator[Step]:
        for key, pair in self.pairs.items():
            yield RelateRdms(**on(self.plan, key, pair, self.plan.categories))
            yield TestSingleConditions(**on(self.plan, key, pair))

    def halves(self) -> Iterator[str]:
        for pair in filter(set(self.plan.rdms).issuperset, self.pairs.values()):
            if (a := self.plan.rdms[pair[0]]).source is (b := self.plan.rdms[pair[1]]).source:
                yield from (a.about.family, b.about.family)

    def problems(self) -> Iterator[str]:
        for a, b in self.pairs.values():
            if a == b:
                yield f"{self.plan.file}: compare: '{a}' is compared with itself."

    def default_figures(self) -> Iterator[tuple[str, FigureSpec]]:
        """A scatter for each pair, and every other kind for the first."""
        category = next(iter(self.plan.categories), None)
        for a, b in self.study.compare:
            yield f"scatter_{a}_vs_{b}", Scatter(kind="scatter", rdms=[a, b], category=category)
        for pair in map(list, self.study.compare[:1]):
            for kind in ("arrangements", "condition_lines", "single_conditions"):
                yield kind, PlainPair.model_validate({"kind": kind, "rdms": pair})
            yield "quartets", Quartets(kind="quartets", rdms=pair)
            zooms, agreeing = {"kind": "pair_zooms", "rdms": pair}, ["similar", "dissimilar"]
            for name, keys in (
                ("pairs_differing", {"regions": ["first_higher", "second_higher"]}),
                ("pairs_agreeing", {"regions": agreeing, "overview": agreeing}),
            ):
                yield name, PairZooms.model_validate(zooms | keys)

    def shown(self, name: str, spec: FigureSpec) -> Iterator[Pieces]:
        if step := SHOWN.get(spec.kind):
            yield step, ["_vs_".join(spec.rdms)], step.tables
