"""The steps that relate two RDMs: over all pairs and their subsets, and condition by condition."""

from collections.abc import Iterator
from dataclasses import replace
from typing import ClassVar, TypedDict

import numpy as np

from rsaflow.analyses.testing import Permuted, Testing, categories_of, permuted
from rsaflow.engine.evaluation import evaluate, facing
from rsaflow.engine.judge import Model, Question, judge
from rsaflow.errors import about
from rsaflow.inference.permutation import require_defined
from rsaflow.inference.single_conditions import row_spread, row_test
from rsaflow.workflow.runtime import Running
from rsaflow.workflow.step import Table

BINS = np.linspace(-1, 1, 51)
NULLS_KEPT = 100


class Related(Permuted):
    subset: str
    r: float
    pairs: int
    category: str | None
    basis: str


class Single(TypedDict):
    id: str
    r: float
    rank: int
    p: float
    significant: bool | None
    above_bonferroni: bool | None
    lower: bool
    higher: bool


class RelateRdms(Testing):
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
            how, levels = (
                asked if grouped else replace(asked, twins={}),
                dict.fromkeys(named.values()),
            )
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
        above, apart = row_test(first, second, *how), row_spread(first, second, *how)
        ranks = np.argsort(np.argsort(above.r, kind="stable")) + 1
        rows = (
            Single(
                id=name,
                r=r,
                rank=rank,
                p=verdict.allow(p),
                significant=None if verdict.withheld else p <= alpha,
                above_bonferroni=None if verdict.withheld else r > above.bonferroni,
                lower=r < apart.low,
                higher=r > apart.high,
            )
            for name, r, rank, p in zip(ids, above.r, ranks, above.p, strict=True)
        )
        limits = {
            "threshold": verdict.allow(above.threshold),
            "bonferroni": verdict.allow(above.bonferroni),
            **{"lower_than": apart.low, "higher_than": apart.high},
            **{"basis": verdict.basis, "withheld": verdict.withheld},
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
