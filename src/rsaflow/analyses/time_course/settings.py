"""The study file's `time_courses`, and their figure."""

import math
from typing import Self

from pydantic import Field, model_validator

from rsaflow.study.base import Key, Milliseconds, StudyKeys, Text, Texts
from rsaflow.study.comparators import Scoring
from rsaflow.workflow.step import Settings

MOST_WINDOWS = 1000


class TimeCourse(Scoring):
    models: Texts = Field(min_length=1, max_length=20)
    """Names of RDMs, or columns of the conditions table."""
    source: Text | None = None
    """A source whose recordings have times; by default, the only one."""
    span_ms: tuple[Milliseconds, Milliseconds] = (-100, 400)
    """From the first window's start to the last one's latest end; after stimulus onset."""
    width_ms: float = Field(default=50, ge=1)
    """The length of each window."""
    step_ms: float = Field(default=10, ge=0.1)
    """From one window to the next."""
    equal_trials: bool = True
    """Give each unit equally many trials of every condition, which the test relies on."""
    keep_twin_pairs: bool = False
    """For models that are RDMs, score the pairs of twins too, and permute single conditions."""

    @property
    def count(self) -> int:
        room = self.span_ms[1] - self.span_ms[0] - self.width_ms
        return math.floor(room / self.step_ms + 1e-9) + 1

    @property
    def windows_ms(self) -> list[list[float]]:
        starts = (self.span_ms[0] + self.step_ms * index for index in range(self.count))
        return [[round(start, 6), round(start + self.width_ms, 6)] for start in starts]

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if not 2 <= self.count <= MOST_WINDOWS:
            raise ValueError(
                f"this gives {max(self.count, 0):,} windows, and a time course has 2 to "
                f"{MOST_WINDOWS:,}. `span_ms`, `width_ms` and `step_ms` are in milliseconds."
            )
        return self


class Keys(StudyKeys):
    time_courses: dict[Key, TimeCourse] = Field(default_factory=dict)
    """How well models explain a source's RDM in sliding windows."""


class TimeCoursePage(Settings):
    spec: TimeCourse
    title: str
    distance: str
    rdms: str  # their file
