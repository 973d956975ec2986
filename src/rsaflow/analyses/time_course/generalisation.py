"""How far the RDM of one time is that of another, across independent halves of the trials."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import ClassVar

import numpy as np
import scipy

from rsaflow.analyses.testing import Testing
from rsaflow.analyses.time_course.rdms import read_windows
from rsaflow.arrays import Floats
from rsaflow.engine.evaluation import evaluate
from rsaflow.engine.judge import Verdict
from rsaflow.engine.question import Model, Question, pairs_to_test
from rsaflow.errors import InputError, about
from rsaflow.inference.shuffling import in_a_row
from rsaflow.io.paths import Member
from rsaflow.io.results import Row
from rsaflow.stacks.stack import Stack
from rsaflow.stacks.storage import read_stack
from rsaflow.workflow.runtime import Running
from rsaflow.workflow.step import Table

MOST_WINDOWS, MOST_VALUES = 400, 50_000_000


def require_few(windows: int, pairs: int) -> None:
    if windows > MOST_WINDOWS or windows * pairs > MOST_VALUES:
        raise InputError(
            f"`generalisation` takes {MOST_WINDOWS} windows, and {MOST_VALUES:,} windows × pairs. "
            "Raise `step_ms`."
        )


class GeneraliseOverTime(Testing):
    tables: ClassVar = {"time_generalisation": Table()}
    members: Sequence[Member]
    keep_twin_pairs: bool

    def run(self, job: Running) -> None:
        ends = [end for _, end in read_windows(job.input.times)]
        asked = self.question(job, keep_twin_pairs=self.keep_twin_pairs, threads=job.threads)
        scores, firsts = [], []
        with about(f"time course '{self.key}'"):
            require_few(len(ends), len(job.conditions.ids) ** 2 // 2)
            for member in self.members:
                stack = read_stack(job.input.windows, None, member)
                scores.append(across_halves(stack, asked))
                first = stack.select(
                    place=stack.places[int(np.isnan(stack.pairs[0]).all(1).argmin())]
                )
                firsts.append([replace(half, pairs=half.pairs.copy()) for half in first.halves])
            halves = [Stack.of_members(own) for own in zip(*firsts, strict=True)]
            rows = generalisation_rows(halves, np.array(scores), ends, asked)
            job.write_rows("time_generalisation", ({"time_course": self.key} | row for row in rows))


def across_halves(stack: Stack, asked: Question) -> Floats:
    """(windows, windows) for one member: Pearson's r, with either half first."""
    from rsaflow.inference.comparators import Scorer  # imports numba, which is slow

    counted = pairs_to_test(stack.ids, asked)
    first, second = (np.where(counted, half.pairs[0], np.nan) for half in stack.halves)
    return ((r := Scorer(first)(second)) + r.T) / 2


def generalisation_rows(
    halves: Sequence[Stack], scores: Floats, ends: Sequence[float], asked: Question
) -> Iterator[Row]:
    """Of (members, windows, windows). The judge gets each half at one window."""
    above = np.triu_indices(len(ends))
    values = halves[0].by_subject(scores[:, *above])[:, None]
    p, verdict = np.full(values.shape[-1], np.nan), Verdict().columns
    if len(values) > 1:
        chain = in_a_row(len(ends))
        cells = np.ravel_multi_index(above, scores.shape[1:])
        touching = scipy.sparse.kronsum(chain, chain, "csr")[cells][:, cells]
        asked = replace(
            asked, over="signs", correction="maximum", family=["places"], neighbours=touching
        )
        other = replace(Model.of_stack(halves[1]), own=True)
        (found,) = evaluate(halves[0], {"half": other}, asked, values).values()
        p, verdict = found.more["p_enhanced"], found.verdicts[0].columns
    for first, second, score, corrected in zip(*above, values.mean(axis=0)[0], p, strict=True):
        times = {"first_ms": ends[int(first)], "second_ms": ends[int(second)]}
        yield {
            **times,
            "score": score,
            "p_corrected": corrected,
            "subjects": len(values),
            **verdict,
        }
