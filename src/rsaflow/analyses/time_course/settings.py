"""The study file's keys for time courses."""

from pydantic import Field

from rsaflow.analyses.shuffled import GroupTests
from rsaflow.study.base import Key, StudyKeys, Text, Texts
from rsaflow.study.timing import Timing
from rsaflow.workflow.step import Settings


class TimeCourse(Timing, GroupTests):
    models: Texts = Field(min_length=1, max_length=20)
    """Names of RDMs, or columns of the conditions table."""
    source: Text | None = None
    """A source whose recordings have times; by default, the only one."""
    keep_twin_pairs: bool = False
    """For models that are RDMs, score the pairs of twins too, and permute single conditions."""


class Keys(StudyKeys):
    time_courses: dict[Key, TimeCourse] = Field(default_factory=dict)
    """How well models explain a source's RDM over time."""


class TimeCoursePage(Settings):
    spec: TimeCourse
    title: str
    snapshots: str  # their file
