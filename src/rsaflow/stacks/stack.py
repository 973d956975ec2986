"""RDMs along labelled axes: subjects and sessions, by places, by pairs of conditions."""

import math
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, Self

import numpy as np

from rsaflow.arrays import Array, Bools, Floats, Ints, codes
from rsaflow.distances.noise import Noise
from rsaflow.io.paths import Member
from rsaflow.rdm import RDM, reordered, square, upper
from rsaflow.stacks.sameness import Mark
from rsaflow.study.distance import CROSS_VALIDATED

# A path from a whole to one of its parts, such as (source, subject, session, run), or a file alone.
Recording = tuple[str, ...]
Axis = Literal["place", "time", "layer"]
EVERYONE = Member()


@dataclass(frozen=True, eq=False)
class Provenance:
    """What a source cannot tell stays empty. Mappings are by id, and arrays follow `conditions`."""

    conditions: Sequence[str]  # those that the RDM has
    recordings: Sequence[Recording] = ()  # where its noise comes from; a model has none
    trials: Mapping[str, float] = field(default_factory=dict)
    runs: Mapping[str, Sequence[str]] = field(default_factory=dict)
    responses: Mapping[str, float] = field(default_factory=dict)  # means over the channels
    distance: str = "unknown"
    normalised: str = "none"  # the distance's `noise`
    has_folds: bool = False  # so that its distance is cross-validated, or could be
    noise: Noise | None = None
    # (pairs,), if conditions were shown in blocks of trials: how far apart in time, from 0 to 2.
    separation: Floats | None = None
    mark: Mark = ()  # alike for the same data, however it was saved

    @property
    def cross_validated(self) -> bool:
        return self.distance in CROSS_VALIDATED

    @property
    def expected(self) -> Floats | None:
        return self.noise.expected if self.noise else None


def overlap(first: Collection[Recording], second: Collection[Recording]) -> bool:
    """Whether a recording of one is a recording of the other, or a part of one."""

    def inside(parts: Collection[Recording], wholes: set[Recording]) -> bool:
        return any(part[:depth] in wholes for part in parts for depth in range(1, len(part) + 1))

    return inside(first, set(second)) or inside(second, set(first))


@dataclass(frozen=True, eq=False)
class Stack:
    """A place is an ROI at one size, a model, a window of time or a layer. NaN is not measured."""

    ids: Sequence[str]
    members: Sequence[Member]
    places: Sequence[str]
    pairs: Floats  # (members, places, pairs of ids)
    provenance: Array  # (members, places) of `Provenance`
    halves: Sequence[Stack] = ()  # from two halves of the data, where the source has them
    # For a place, (members, ids, ids): one half's patterns against the other's.
    two_sets: Mapping[str, Floats] = field(default_factory=dict)
    axis: Axis = "place"

    @classmethod
    def of(
        cls,
        rdm: RDM,
        place: str = "",
        member: Member = EVERYONE,
        provenance: Provenance | None = None,
    ) -> Self:
        """The stack of one RDM."""
        known = np.array([[provenance or Provenance(rdm.ids)]])
        return cls(rdm.ids, [member], [place], rdm.pairs[None, None], known)

    @classmethod
    def empty(cls, ids: Sequence[str], place: str, member: Member) -> Self:
        """For a place where nothing was measured, in either half."""
        pairs, known = np.full((1, 1, math.comb(len(ids), 2)), np.nan), np.array([[Provenance([])]])
        return cls(
            ids, [member], [place], pairs, known, [cls(ids, [member], [place], pairs, known)] * 2
        )

    @classmethod
    def standing_in(cls, ids: Sequence[str], source: str, member: Member = EVERYONE) -> Self:
        """Of arbitrary values, for an RDM that is yet to be measured."""
        rng = np.random.default_rng(list(member.name(source).encode()))
        return cls.of(RDM(square(rng.random(math.comb(len(ids), 2))), ids), source, member)

    @classmethod
    def of_members(cls, stacks: Sequence[Stack]) -> Self:
        """From the stacks of separate members, which have the same ids and places."""
        members = [member for stack in stacks for member in stack.members]
        pairs, known = zip(*((stack.pairs, stack.provenance) for stack in stacks), strict=True)
        return cls(stacks[0].ids, members, stacks[0].places, np.vstack(pairs), np.vstack(known))

    @cached_property
    def conditions(self) -> list[str]:
        """The ids that any of its RDMs has."""
        present = {name for known in set(self.provenance.flat) for name in known.conditions}
        return [name for name in self.ids if name in present]

    @cached_property
    def recordings(self) -> set[Recording]:
        return {recording for known in set(self.provenance.flat) for recording in known.recordings}

    @property
    def marks(self) -> list[Mark]:
        """Of each member, at the first place."""
        return [known.mark for known in self.provenance[:, 0]]

    @property
    def distance(self) -> str:
        return self.provenance.flat[0].distance

    @cached_property
    def subjects(self) -> list[Member]:
        return list(dict.fromkeys(Member(member.subject) for member in self.members))

    @property
    def subject_numbers(self) -> Ints:
        """For each member, the position of its subject."""
        return codes(Member(member.subject) for member in self.members)

    def select(self, member: Member = EVERYONE, place: str | None = None) -> Stack:
        """The RDMs of a subject or session, or at one place."""
        if member == EVERYONE and list(self.places) == [place]:
            return self
        return self._of(member.holds, place)

    def where(self, wanted: Callable[[Member], bool]) -> Stack:
        return self._of(wanted)

    def in_order(self, members: Sequence[Member]) -> Stack:
        """Of these members, in this order."""
        if list(members) == list(self.members):
            return self
        return Stack.of_members([self.where(member.__eq__) for member in members])

    def in_pieces(self, most: int) -> Iterator[Stack]:
        """Of at most so many places each. Pieces have no halves."""
        for start in range(0, len(self.places), most):
            some = slice(start, start + most)
            parts = self.places[some], self.pairs[:, some], self.provenance[:, some]
            yield self if most >= len(self.places) else Stack(self.ids, self.members, *parts)

    def measured(self) -> Stack:
        """Without the members in whom its one place is empty, as a parcel may be."""
        rows = zip(self.members, self.provenance[:, 0], strict=True)
        empty = {member for member, known in rows if not known.conditions}
        return self._of(lambda member: member not in empty) if empty else self

    def on_pairs(self, counted: Bools) -> Stack:
        """With NaN for all but these (members, pairs)."""
        return replace(self, pairs=np.where(counted[:, None], self.pairs, np.nan), halves=())

    def independent_halves(self) -> tuple[str, Sequence[Stack]]:
        """What is split, and the two halves, if there are any. Subjects come first."""
        for name, units in (("subjects", self.subjects), ("sessions", self.members)):
            if len(units) > 1:
                sides = (
                    {own for own in self.members if any(unit.holds(own) for unit in side)}
                    for side in (units[::2], units[1::2])
                )
                return name, [self._of(side.__contains__) for side in sides]
        return "runs or trials", self.halves if all(h.conditions for h in self.halves) else ()

    def _of(self, wanted: Callable[[Member], bool], place: str | None = None) -> Stack:
        rows = [row for row, member in enumerate(self.members) if wanted(member)]
        column = 0 if place is None else self.places.index(place)
        columns = slice(None) if place is None else slice(column, column + 1)
        places, taken = (
            self.places[columns],
            slice(None) if len(rows) == len(self.members) else rows,
        )
        return replace(
            self,
            members=[self.members[row] for row in rows],
            places=places,
            pairs=self.pairs[taken, columns],
            provenance=self.provenance[taken, columns],
            halves=[half._of(wanted, place) for half in self.halves],
            two_sets={name: self.two_sets[name][taken] for name in places if name in self.two_sets},
        )

    def over(self, ids: Sequence[str]) -> Stack:
        """The same for these conditions, in this order."""
        if list(ids) == list(self.ids):
            return self
        return replace(
            self,
            ids=ids,
            pairs=upper(reordered(square(self.pairs), self.ids, ids)),
            halves=[half.over(ids) for half in self.halves],
            two_sets={
                name: reordered(cells, self.ids, ids) for name, cells in self.two_sets.items()
            },
        )

    def by_subject(self, values: Floats | None = None) -> Floats:
        """Each subject's mean over sessions, of the pairs or of any (members, …) values."""
        values = self.pairs if values is None else values
        if len(self.subjects) == len(values):
            return values
        rows: dict[Member, list[int]] = {}
        for row, member in enumerate(self.members):
            rows.setdefault(Member(member.subject), []).append(row)
        return np.array([_mean(_levelled(values[sessions])) for sessions in rows.values()])

    def mean(self, values: Floats | None = None) -> Floats:
        """The mean over sessions, then over subjects. Each value counts where it was measured."""
        return _mean(_levelled(self.by_subject(values)))

    def means_without(self, subjects: Sequence[Member]) -> Floats:
        """(subjects, places, pairs): the mean of the other subjects, for each of these."""
        values, rows = _levelled(self.by_subject()), {s: at for at, s in enumerate(self.subjects)}
        there = ~np.isnan(values)
        left_out = np.array([rows.get(subject, -1) for subject in subjects])
        counts, sums = (
            x.sum(axis=0) - x[left_out] * (left_out >= 0)[:, None, None]
            for x in (1.0 * there, np.nan_to_num(values))
        )
        return sums / np.where(counts > 0, counts, np.nan)

    def rdm(self) -> RDM:
        """The mean RDM of a stack that has one place, over the conditions that it has."""
        return self._rdm

    @cached_property
    def _rdm(self) -> RDM:
        (pairs,), ids = self.mean(), self.conditions
        return RDM(reordered(square(pairs), self.ids, ids), ids)

    def two_sets_matrix(self) -> tuple[Floats, list[str]]:
        """Likewise of `two_sets`, with its ids."""
        cells = self.two_sets[self.places[0]]
        matrix = self.mean(cells.reshape(len(cells), 1, -1)).reshape(cells.shape[1:])
        ids = [name for name, same in zip(self.ids, np.diag(matrix), strict=True) if same == same]
        return reordered(matrix, self.ids, ids), ids

    def described(self, values: Callable[[Provenance], Floats | None]) -> Floats:
        """Like `pairs`, from the pairs that each provenance gives; NaN where it gives None."""
        pairs = np.full(self.pairs.shape, np.nan)
        for cell, known in np.ndenumerate(self.provenance):
            if (given := values(known)) is not None:
                same = list(known.conditions) == list(self.ids)
                pairs[cell] = (
                    given if same else upper(reordered(square(given), known.conditions, self.ids))
                )
        return pairs


def _levelled(values: Floats) -> Floats:
    """(members, places, pairs). Where members lack different pairs, their levels are made equal.

    Otherwise a pair would be high for no other reason than that a member with low values lacks it.
    The levels are fitted by least squares, beside a value for each pair.
    """
    there = ~np.isnan(values)
    uneven = np.flatnonzero((there != there[:1]).any(axis=(0, -1))) if values.ndim == 3 else ()
    values = values.copy() if len(uneven) else values
    for place in uneven:
        has, rows = there[:, place], values[:, place]
        links = np.diag(has.sum(axis=1)) - has / np.maximum(has.sum(axis=0), 1) @ has.T
        rows -= np.linalg.lstsq(links, np.nansum(rows - _mean(rows), axis=1), 1e-10)[0][:, None]
    return values


@np.errstate(invalid="ignore")
def _mean(values: Floats) -> Floats:
    there = ~np.isnan(values)
    return values.sum(axis=0, where=there) / np.count_nonzero(there, axis=0)
