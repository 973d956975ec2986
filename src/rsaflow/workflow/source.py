"""A source: one stack of RDMs, the steps that measure it, and the tables exported from it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np

from rsaflow.errors import InputError
from rsaflow.io.files import replacing
from rsaflow.io.matrices import write_square
from rsaflow.io.paths import Member, levels
from rsaflow.rdm import reordered, square
from rsaflow.stacks.stack import EVERYONE, Axis, Recording, Stack
from rsaflow.stacks.storage import join_stacks, read_places, write_stack
from rsaflow.study.timing import Timing, Windows
from rsaflow.workflow.runtime import Running
from rsaflow.workflow.step import NOTES, Step, Table

HALVES = ("half1/", "half2/")


class Measure(Step):
    """Writes a stack or a piece of one. `Source.filled` sets the fields that say which."""

    tables = NOTES
    axis: ClassVar[Axis] = "place"
    members: Sequence[Member] = ()
    places: Sequence[str] = ()
    recordings: Sequence[Sequence[Recording]] = ()  # for each member
    exported: Sequence[Member] = ()  # those whose RDMs it saves as tables
    regions: Sequence[str] = ()  # of any other place, only the group's is saved

    def outputs(self, folder: str) -> Mapping[str, str]:
        """Files that it writes besides its stack and its tables, by name."""
        return {}

    def stacks(self, job: Running) -> Iterable[Stack]:
        """Parts of any size, which together fill every place of every member."""
        raise NotImplementedError

    def write(self, job: Running, file: Path) -> None:
        parts = map(self._recorded, self.stacks(job))
        write_stack(file, job.conditions.ids, self.members, self.places, parts, self.axis)

    def run(self, job: Running) -> None:
        # The stack is the job's declared output, so it is the last file to appear.
        with replacing(job.output.stack) as file:
            self.write(job, file)
            wanted = self.places if EVERYONE in self.exported else self.regions
            for stack in (
                read_places(file, wanted, halves=False) if self.exported and wanted else ()
            ):
                (place,) = stack.places
                for level in self.exported if place in self.regions else [EVERYONE]:
                    share = stack.select(level).measured()
                    for inner in ("", "two_sets/")[: 1 + bool(share.two_sets)]:
                        _export(share, job.folder, inner, level.name(place))

    def _recorded(self, part: Stack) -> Stack:
        """A source names its recordings itself only if it knows them better than the plan."""
        provenance = part.provenance.copy()
        for row, member in zip(provenance, part.members, strict=True):
            planned = self.recordings[self.members.index(member)]
            filled = {k: k if k.recordings else replace(k, recordings=planned) for k in set(row)}
            row[:] = [filled[known] for known in row]
        return replace(part, provenance=provenance, halves=list(map(self._recorded, part.halves)))


class OverTime(Measure):
    """Its places are windows, and its notes stay with the time course that asks for it."""

    tables: ClassVar = dict.fromkeys(["window_notes", "windows"], Table(gathered=False))
    axis = "time"

    def windows(self, job: Running) -> Windows:
        raise NotImplementedError

    def write(self, job: Running, file: Path) -> None:
        """Only the recordings may know the windows, so the places are their numbers."""
        windows = self.windows(job)
        job.write_rows("windows", ({"start_ms": start, "end_ms": end} for start, end in windows))
        Measure.write(self.model_copy(update={"places": numbered(len(windows))}), job, file)


def numbered(count: int) -> list[str]:
    return list(map(str, range(count)))


class JoinStack(Measure):
    tables: ClassVar = {}

    def write(self, job: Running, file: Path) -> None:
        join_stacks(file, self.members, self.places, job.input.pieces)


class ExportTables(Step):
    inner: Sequence[str]  # the folders under rdms/

    def run(self, job: Running) -> None:
        for name in self.rdms:
            stack = job.stack(name)
            for inner in self.inner:
                _export(stack, job.folder, inner, name)


def _export(stack: Stack, folder: str, inner: str, name: str) -> None:
    path = f"{folder}/rdms/{inner}{name}.tsv"
    if inner == "two_sets/" and stack.two_sets:
        write_square(path, *stack.two_sets_matrix())
    elif inner.startswith("half") and stack.halves:
        matrix, ids = square(stack.halves[inner == "half2/"].mean()[0]), stack.conditions
        write_square(path, reordered(matrix, stack.ids, ids), ids)
    elif inner:
        raise InputError(f"{path}: '{name}' has no such table.")
    elif not stack.members:
        write_square(path, np.full((len(stack.ids),) * 2, np.nan), stack.ids)
    else:
        write_square(path, (rdm := stack.rdm()).matrix, rdm.ids)


class Place(NamedTuple):
    family: str  # the key under which the study file describes it
    title: str
    two_sets: bool = False
    parcel: str = ""  # its name in its atlas. Parcels are too many to get a figure and files each


class Timed(NamedTuple):
    """What a source offers whose recordings have times."""

    step: Callable[[Timing, Sequence[Member]], OverTime]  # for these of its members
    problems: Callable[[Timing, str], list[str]]  # of those windows, under the key named
    pooled: Sequence[Member] = ()  # the subjects that it can tell apart, if its own RDM does not
    has_halves: bool = False


@dataclass(frozen=True, eq=False)
class Source:
    key: str
    places: Mapping[str, Place]  # by the names of its group RDMs
    measures: Sequence[Measure]  # one; or, in their order, one for each member or each place
    members: Sequence[Member] = (Member(),)
    split: Literal["", "members", "places"] = ""
    # Where a member's noise comes from, beyond this source. None for a model, which has no noise.
    shares: Callable[[Member], Sequence[Recording]] | None = lambda member: ()
    has_halves: bool = False
    timed: Timed | None = None
    # Its members' RDMs, or stand-ins with their conditions; none if only a job can tell those.
    outline: Callable[[], Sequence[Stack]] = list
    checks: Sequence[str] = ()  # other jobs' files, which must stand before members are joined

    @cached_property
    def levels(self) -> list[Member]:
        return levels(self.members)

    @cached_property
    def regions(self) -> list[str]:
        """The places that are no parcels."""
        return [name for name, place in self.places.items() if not place.parcel]

    @cached_property
    def steps(self) -> list[Step]:
        """Each writes the stack that its key names."""
        key, members, places = self.key, self.members, list(self.places)
        pieces: list[Any] = [(key, members, places, self.levels)]
        if self.split == "members":
            pieces = [(f"{key}/{m.label}", [m], places, [m]) for m in members]
        elif self.split == "places":
            pieces = [(f"{key}/{place}", members, [place], members) for place in places]
        steps: list[Step] = [self.filled(m, *p) for m, p in zip(self.measures, pieces, strict=True)]
        if self.split:
            means = [level for level in self.levels if level not in members]
            steps.append(self.filled(JoinStack(), key, members, places, means))
        for place in self.regions if self.has_halves else ():
            rdms = [level.name(place) for level in self.levels]
            steps.append(ExportTables(key=f"{key}/{place}", rdms=rdms, inner=HALVES))
        return steps

    def filled[M: Measure](
        self,
        step: M,
        key: str,
        members: Sequence[Member],
        places: Sequence[str],
        exported: Sequence[Member] = (),
    ) -> M:
        which = {"key": key, "members": members, "places": places, "exported": exported}
        regions = [
            name for name in places if not (name in self.places and self.places[name].parcel)
        ]
        known = {"recordings": list(map(self.recordings, members)), "regions": regions}
        return step.model_copy(update=which | known)

    def recordings(self, level: Member) -> list[Recording]:
        return [
            recording
            for member in self.members
            if self.shares and (level.holds(member) or member.holds(level))
            for recording in ((self.key, *member.path), *self.shares(member))
        ]

    def exports(self, folder: str) -> Iterable[str]:
        """The tables that its steps write."""
        return (
            f"{folder}/rdms/{inner}{level.name(name)}.tsv"
            for level in self.levels
            for name, place in self.places.items()
            for inner in ("", "two_sets/")[: 1 + place.two_sets]
            if not (place.parcel and level.label)
        )
