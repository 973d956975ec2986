"""Each subject's scores over time, and the rows of their tests."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy
from tqdm import tqdm

from rsaflow.arrays import Floats
from rsaflow.engine.evaluation import Finding
from rsaflow.engine.question import Model, Question
from rsaflow.engine.subjects import compare
from rsaflow.errors import InputError
from rsaflow.inference.bootstrap import DRAWS_AT_ONCE, draw_counts
from rsaflow.io.results import Row
from rsaflow.stacks.stack import Stack
from rsaflow.study.timing import Windows


@dataclass(frozen=True)
class Scored:
    """NaN in a window where some subject has no score."""

    scores: Floats  # (subjects, models, windows)
    chance: Floats  # likewise; 0 but for the cosines
    ceiling: Floats  # (2, windows)
    first: Stack  # the earliest window with scores, which has the least signal to hide its noise

    @classmethod
    def of(cls, windows: Iterable[Stack], models: Mapping[str, Model], asked: Question) -> Self:
        columns, first, errors = list[Floats | None](), None, list[InputError]()
        for stack in tqdm(windows, "Scoring", unit=" windows", delay=3, mininterval=2):
            try:
                columns.append(compare(stack, models, asked, None).samples.scores)
                first = first or stack
            except InputError as error:
                errors.append(error)
                columns.append(None)
        if not first:
            raise errors[-1]
        blank = next(own for own in columns if own is not None) * np.nan
        values = np.stack([blank if own is None else own for own in columns], axis=-1)
        scores, ceiling, chance = np.split(values, [len(models), len(models) + 2], axis=1)
        return cls(scores, chance, ceiling.mean(axis=0), first)


def window_rows(
    found: Finding, values: Floats | None, subjects: int, windows_ms: Windows, alpha: float
) -> Iterator[Row]:
    """`values` are the (subjects, windows) that the estimate is the mean of, if it is a mean."""
    estimate, t, corrected = found.score, found.more["t"], found.more["p_enhanced"]
    margin = np.full(len(t), np.nan)
    if values is not None:
        error = values.std(axis=0, ddof=1) / np.sqrt(len(values))
        estimate, margin = (
            values.mean(axis=0),
            error * scipy.special.stdtrit(len(values) - 1, 0.975),
        )
    for at, (start, end) in enumerate(windows_ms):
        yield {
            "start_ms": start,
            "end_ms": end,
            "before_onset": end <= 0,
            "score": estimate[at],
            "low": estimate[at] - margin[at],
            "high": estimate[at] + margin[at],
            "chance": estimate[at] - found.score[at],
            "threshold": None,
            "t": t[at],
            "p": found.p[at],
            "p_corrected": corrected[at],
            "p_fwe": found.p_corrected[at],
            "significant": corrected[at] <= alpha,
            "subjects": subjects,
        }


def peak_row(found: Finding, rows: list[Row], two_sided: bool) -> Row:
    significant = [row for row in rows if row["significant"]]
    peak = rows[int(np.nanargmax(np.abs(found.score) if two_sided else found.score))]
    return {
        "windows": len(rows),
        "significant_windows": len(significant),
        "significant_before_onset": sum(row["before_onset"] for row in significant),
        "first_significant_end_ms": None,  # a cluster's edge is no onset
        "peak_end_ms": peak["end_ms"],
        "peak_score": peak["score"],
        "peak_p_corrected": peak["p_corrected"],
        "conditions": found.conditions,
        "permuted": "subjects' signs",
        "relabellings": found.resamples,
        "subjects": peak["subjects"],
    }


def latency_interval(values: Floats, windows_ms: Windows, draws: int, seed: int) -> Row:
    """The middle 95% of the peaks of the mean of (subjects, windows), in draws of the subjects."""
    rng, scored = np.random.default_rng(seed), np.isfinite(values).all(axis=0)
    ends, everyone = np.array(windows_ms)[scored, 1], [np.arange(len(values))]
    sizes = np.diff([*range(0, draws, DRAWS_AT_ONCE), draws])
    counts = (draw_counts(everyone, len(values), size, rng) for size in sizes)
    peaks = np.concatenate([ends[(own @ values[:, scored]).argmax(axis=1)] for own in counts])
    low, high = np.quantile(peaks, [0.025, 0.975], method="inverted_cdf")
    return {"peak_low_ms": low, "peak_high_ms": high}
