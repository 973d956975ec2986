"""How a source or an analysis describes its jobs, tables and figures to the workflow."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from pydantic import BaseModel

from rsaflow.io.paths import Member, levels
from rsaflow.stacks.provenance import Recording
from rsaflow.workflow import resources
from rsaflow.workflow.settings import Piece, Settings

NOTES = ("notes", "exclusions")  # the tables of a job that calls `note`
Windows = Sequence[Sequence[float]]  # the start and end of each, in ms


@dataclass(frozen=True)
class Job:
    function: str  # 'module:name' of a function of (`Running`, the settings)
    settings: BaseModel = field(default_factory=Settings)
    files: Sequence[str] = ()  # the study's own files that it reads
    rdms: Sequence[str] = ()  # the RDMs whose stacks it reads
    results: Sequence[str] = ()  # other jobs' files, where the rule cannot list them itself
    columns: Sequence[str] = ()  # those of the conditions table that matter, besides `id`
    images: bool = False
    modules: Sequence[str] = ()  # code that it imports by name
    threads: int = 1
    piece: Piece | None = None  # if it writes a stack


@dataclass(frozen=True)
class Task:
    """The jobs of one rule. Each writes a piece of every one of the `tables`."""

    name: str
    jobs: Mapping[str, Job]
    tables: Sequence[str] = ()
    needs: resources.Estimator = resources.testing
    # The wildcards that give a job's key. Any but the default means that the folder's rules.smk
    # has the rule; otherwise it is that of workflow/rules/analyses.smk.
    key: str = "{piece}"


@dataclass(frozen=True)
class Table:
    about: str = ""  # its heading in the report; '' keeps it out
    columns: Sequence[str] = ()  # which it has even with no rows
    always: bool = False  # it is written even if no job has a piece of it


@dataclass(frozen=True)
class Figure:
    page: str  # a module with `draw`, and with `tabulate` unless it shows `tables` as they are
    options: BaseModel = field(default_factory=Settings)
    rdms: Sequence[str] = ()
    tables: Mapping[str, Sequence[str]] = field(default_factory=dict)  # the pieces that it shows
    labels: Mapping[str, str] = field(default_factory=dict)  # beyond those of its RDMs
    results: Sequence[str] = ()  # other files that it reads, named in `options`
    columns: Sequence[str] = ()
    quality: bool = False  # it belongs under quality control


@dataclass(frozen=True)
class Place:
    family: str  # the key under which the study file describes it
    title: str
    distance: str = "unknown"
    two_sets: bool = False


@dataclass(frozen=True)
class Timed:
    """What a source offers whose recordings have times."""

    job: Callable[[Windows, bool], Job]  # for its stack in these windows, with equal trials or not
    problems: Callable[[Windows, str], list[str]]  # of those windows, under the key named


@dataclass(frozen=True, eq=False)
class Source:
    """One stack. Its places are named as its group RDMs."""

    key: str
    places: Mapping[str, Place]
    # Of functions that call `save_stack`: one under the source's key, or one for each member's
    # label or place.
    jobs: Mapping[str, Job]
    members: Sequence[Member] = (Member(),)
    split: Literal["", "members", "places"] = ""
    # Where a member's noise comes from, beyond this source. None for a model, which has no noise.
    shares: Callable[[Member], Sequence[Recording]] | None = lambda member: ()
    has_halves: bool = False
    # If two of its RDMs can be related across disjoint halves: raises if a family's, in these
    # members, are too small for the purpose named.
    require_halves: Callable[[str, Sequence[Member], str], None] | None = None
    tables: Sequence[str] = ()  # of which each job writes a piece, besides `NOTES`
    outputs: Mapping[str, str] = field(default_factory=dict)  # further files of its one job
    needs: resources.Estimator = resources.reading
    has_rule: bool = False  # in its folder's rules.smk, for jobs that read other jobs' files
    timed: Timed | None = None

    @cached_property
    def levels(self) -> list[Member]:
        return levels(self.members)

    def recordings(self, level: Member) -> list[Recording]:
        return [
            recording
            for member in self.members
            if self.shares and level.holds(member)
            for recording in ((self.key, *member.path), *self.shares(member))
        ]
