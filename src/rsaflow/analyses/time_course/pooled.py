"""One subject's or one pooled recording's time course, tested by permuting the conditions."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypedDict

import numpy as np

from rsaflow.engine.evaluation import Finding, evaluate
from rsaflow.engine.question import Model, Question
from rsaflow.errors import InputError
from rsaflow.inference.relabelling import TIE
from rsaflow.stacks.stack import Stack

FEWEST_CONDITIONS = 4


class Window(TypedDict):
    start_ms: float
    end_ms: float
    before_onset: bool
    score: float
    chance: float
    threshold: float
    p: float
    p_corrected: float
    significant: bool


class Peak(TypedDict):
    windows: int
    significant_windows: int
    significant_before_onset: int
    first_significant_end_ms: float | None
    peak_end_ms: float
    peak_score: float
    peak_p_corrected: float
    conditions: int
    permuted: str
    relabellings: int


def over_time(stack: Stack, name: str, model: Model, asked: Question) -> Finding:
    shared = set(stack.conditions).intersection(*(m.rdm.ids for m in (model, *asked.given)))
    if len(shared) < FEWEST_CONDITIONS:
        raise InputError(
            f"model '{name}' shares {len(shared)} conditions with the recordings, and a test needs "
            f"{FEWEST_CONDITIONS}. Check that they use the same ids."
        )
    asked = replace(asked, correction="maximum", family=["places"])
    found = evaluate(stack, {name: model}, asked)[name]
    grouped = found.permuted == "twin groups" and not model.categories
    if np.isnan(found.score).all():
        raise InputError(
            f"model '{name}' has no score in any window: it predicts the same for every pair "
            "that counts (pairs of twins do not), or `given` leaves nothing of it. Leave it out."
            + " If it is about the twins, set `keep_twin_pairs`."
            * grouped
        )
    if grouped and np.allclose(found.score, found.more["chance"], rtol=0, atol=TIE, equal_nan=True):
        raise InputError(
            f"model '{name}' stays the same when whole twin groups are permuted, so it cannot be "
            "tested. Give it as a column of the conditions table, or set `keep_twin_pairs`."
        )
    return found


def window_rows(
    found: Finding, windows_ms: Sequence[Sequence[float]], alpha: float
) -> list[Window]:
    return [
        Window(
            start_ms=float(start),
            end_ms=float(end),
            before_onset=end <= 0,
            score=found.score[at],
            chance=found.more["chance"][at],
            threshold=found.more["threshold"][at],
            p=found.p[at],
            p_corrected=found.p_corrected[at],
            significant=found.p_corrected[at] <= alpha,
        )
        for at, (start, end) in enumerate(windows_ms)
    ]


def peak_row(found: Finding, rows: Sequence[Window]) -> Peak:
    significant = [row for row in rows if row["significant"]]
    peak = rows[int(np.nanargmax(found.score - found.more["chance"]))]
    return Peak(
        windows=len(rows),
        significant_windows=len(significant),
        significant_before_onset=sum(row["before_onset"] for row in significant),
        first_significant_end_ms=significant[0]["end_ms"] if significant else None,
        peak_end_ms=peak["end_ms"],
        peak_score=peak["score"],
        peak_p_corrected=peak["p_corrected"],
        conditions=found.conditions,
        permuted=found.permuted,
        relabellings=found.resamples,
    )
