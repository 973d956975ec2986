"""The job that scores each model in each window, and tests it with correction over windows."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypedDict

import numpy as np

from rsaflow.analyses.asking import load_models, scoring_question
from rsaflow.analyses.time_course.settings import Testing
from rsaflow.engine.evaluation import Finding, evaluate
from rsaflow.engine.question import Model, Question
from rsaflow.errors import InputError, about
from rsaflow.inference.relabelling import TIE
from rsaflow.io.files import save_arrays
from rsaflow.io.results import read_rows
from rsaflow.rdm import reordered, square
from rsaflow.stacks.stack import Stack
from rsaflow.stacks.storage import read_stack
from rsaflow.workflow.runtime import Running

FEWEST_CONDITIONS = 4
GENERALISES = "nothing beyond these units and conditions"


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


def test_time_course(job: Running, settings: Testing) -> None:
    spec, stack = settings.spec, read_stack(job.input.windows)
    windows, peaks = [], []
    with about(f"time course '{settings.name}'"):
        asked = scoring_question(
            job, spec, **settings.model_dump(include={"permutations", "alpha", "seed"})
        )
        for name, model in load_models(job, spec.models).items():
            found = over_time(stack, name, model, asked)
            rows = window_rows(found, spec.windows_ms, settings.alpha)
            lead = {"time_course": settings.name, "model": name, "comparator": spec.comparator}
            last = {"generalises_to": GENERALISES, "withheld": found.verdicts[0].withheld}
            windows += [{**lead, **row, **last} for row in rows]
            peaks.append({**lead, **peak_row(found, rows), **last})
    job.write_rows("time_courses", windows)
    job.write_rows("time_course_peaks", peaks)
    job.write_rows(
        "time_course_notes", (row | {"member": settings.name} for row in read_rows(job.input.notes))
    )
    rdms = reordered(square(stack.mean()), stack.ids, stack.conditions)
    rdms[np.isnan(stack.mean()).all(axis=1)] = np.nan
    arrays = {"rdms": rdms, "ids": stack.conditions, "windows_ms": np.array(spec.windows_ms, float)}
    save_arrays(job.output.rdms, arrays | {"simulated": job.orders.simulated})


def over_time(stack: Stack, name: str, model: Model, asked: Question) -> Finding:
    shared = set(stack.conditions).intersection(*(m.rdm.ids for m in (model, *asked.given)))
    if len(shared) < FEWEST_CONDITIONS:
        raise InputError(
            f"model '{name}' shares {len(shared)} conditions with the recordings, and a test needs "
            f"{FEWEST_CONDITIONS}. Check that they use the same ids."
        )
    found = evaluate(stack, {name: model}, replace(asked, correction="maximum", family=["places"]))[
        name
    ]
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
