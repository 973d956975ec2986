"""A contrast of subjects' scores: its keys, and who is on each side."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import Annotated, Self

import numpy as np
from pydantic import AfterValidator, model_validator

from rsaflow.analyses.subjects import require_everyone, subjects_of
from rsaflow.arrays import Floats
from rsaflow.errors import InputError, listing, suggestion
from rsaflow.inference.group_contrasts import Kind
from rsaflow.io.participants import Participants
from rsaflow.io.paths import Member
from rsaflow.io.results import Note, exclusion
from rsaflow.study.base import Section, Text, Texts
from rsaflow.workflow.step import Settings


def _two(names: list[str]) -> list[str]:
    if len(names) != 2:
        raise ValueError("name two: the first minus the second. More need a contrast for each two.")
    return names


Two = Annotated[Texts, AfterValidator(_two)]


class Contrast(Section):
    rdms: Two | None = None
    """The first minus the second, in the subjects who have both."""
    sessions: Two | None = None
    """Likewise, in each RDM."""
    column: Text | None = None
    """A column of `participants`: a covariate, unless `groups` is set."""
    groups: Two | None = None
    """Two values of that column: the first group minus the second."""

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if sum(map(bool, (self.rdms, self.sessions, self.column))) != 1 or (
            self.groups and not self.column
        ):
            raise ValueError("give one of `rdms`, `sessions`, `column`, or `column` with `groups`.")
        return self

    @property
    def phrase(self) -> str:
        sides = self.rdms or self.sessions or self.groups
        return " − ".join(sides) if sides else f"against {self.column}"

    def scale(self, score: str) -> str:
        """What its estimates are."""
        return "r over subjects" if self.column and not self.groups else f"difference in {score}"


class Side(Settings):
    label: str
    rdm: str
    members: list[Member]


class Sides(Settings):
    """One contrast in one RDM, or between two. Paired sides have the same subjects."""

    contrast: str
    rdm: str
    kind: Kind
    sides: list[Side]
    covariate: Mapping[str, float] = {}  # by the subjects' labels
    left_out: Mapping[str, str] = {}  # likewise, why

    def among(self, present: Mapping[str, Collection[Member]]) -> Self | None:
        """Of the members who have data in each RDM; None if they are too few."""
        held = [[m for m in side.members if m in present.get(side.rdm, ())] for side in self.sides]
        if self.kind == "paired":
            both = set.intersection(*(set(subjects_of(members)) for members in held))
            held = [[m for m in members if Member(m.subject) in both] for members in held]
        values = {self.covariate.get(who.label) for who in subjects_of(held[0])}
        fewest = min(len(subjects_of(members)) for members in held)
        if fewest < 2 or (self.covariate and (fewest < 3 or len(values) < 2)):
            return None
        sides = [s.model_copy(update={"members": m}) for s, m in zip(self.sides, held, strict=True)]
        return self.model_copy(update={"sides": sides})

    def covariate_of(self, subjects: Sequence[Member]) -> Floats | None:
        return np.array([self.covariate[who.label] for who in subjects]) if self.covariate else None

    @property
    def notes(self) -> list[Note]:
        reason = f"from the contrast '{self.contrast}'"
        return [exclusion("subject", who, f"{reason}: {why}") for who, why in self.left_out.items()]


def sides_of(
    name: str,
    spec: Contrast,
    members: Mapping[str, Sequence[Member]],
    participants: Participants | None,
    counts: Callable[[Member], bool],
) -> Iterator[Sides]:
    if spec.rdms:
        for rdm in (rdm for rdm in spec.rdms if rdm not in members):
            raise InputError(
                f"'{rdm}' is not in this comparison's `rdm`. {suggestion(rdm, members)}"
            )
        sides = [Side(label=rdm, rdm=rdm, members=list(members[rdm])) for rdm in spec.rdms]
        yield _paired(name, " - ".join(spec.rdms), sides)
    for rdm, held in members.items() if not spec.rdms else ():
        if spec.sessions:
            yield _paired(name, rdm, [_session(rdm, held, label) for label in spec.sessions])
        elif participants:
            yield _of_column(name, spec, rdm, held, participants, counts)
        else:
            raise InputError("`column` needs a table under the study's `participants`.")


def _session(rdm: str, members: Sequence[Member], label: str) -> Side:
    held = [member for member in members if member.path[1:] == (label.removeprefix("ses-"),)]
    if not held:
        hint = suggestion(label, (member.path[1] for member in members if member.session))
        raise InputError(f"no subject of '{rdm}' has a session '{label}'. {hint}")
    return Side(label=label, rdm=rdm, members=held)


def _paired(name: str, rdm: str, sides: Sequence[Side]) -> Sides:
    first, second = (subjects_of(side.members) for side in sides)
    both = [who for who in first if who in second and who.subject]
    if len(both) < 2:
        raise InputError(
            f"{'only one' if both else 'no'} subject has both '{sides[0].label}' and "
            f"'{sides[1].label}', and a paired test needs two. Check the subjects' labels. To "
            "compare different people, put them in one source and use `column` with `groups`."
        )
    alone = {who.label: "data on one side only" for who in (*first, *second) if who not in both}
    sides = [_of(side.label, side.rdm, side.members, both) for side in sides]
    return Sides(contrast=name, rdm=rdm, kind="paired", sides=sides, left_out=alone)


def _of_column(
    name: str,
    spec: Contrast,
    rdm: str,
    members: Sequence[Member],
    participants: Participants,
    counts: Callable[[Member], bool],
) -> Sides:
    path, column, subjects = participants.table.path, spec.column or "", subjects_of(members)
    require_everyone(subjects, participants.subjects, str(path), "Add their rows")
    values = participants.groups(column) if spec.groups else participants.numbers(column)
    left_out = {who.label: f"no '{column}'" for who in subjects if who not in values}
    absent = (who for who in participants.subjects if who not in subjects and counts(who))
    left_out |= {who.label: f"no data in '{rdm}'" for who in absent}
    known = {who: values[who] for who in subjects if who in values}
    if not spec.groups:
        if len(known) < 3 or len(set(known.values())) < 2:
            raise InputError(
                f"{path}: a correlation needs 3 subjects with data whose '{column}' differs, and "
                f"they have {listing(known.values()) or 'none'}."
            )
        covariate = {who.label: float(value) for who, value in known.items()}
        sides = [_of(column, rdm, members, list(known))]
        return Sides(
            contrast=name,
            rdm=rdm,
            kind="covariate",
            sides=sides,
            covariate=covariate,
            left_out=left_out,
        )
    sides = []
    for group in spec.groups:
        if group not in values.values():
            hint = suggestion(group, map(str, values.values()))
            raise InputError(f"{path}: no participant's '{column}' is '{group}'. {hint}")
        if len(chosen := [who for who, value in known.items() if value == group]) < 2:
            raise InputError(
                f"{path}: the group '{group}' has {'only one' if chosen else 'no'} subject with "
                f"data in '{rdm}', and it takes two to show how a group varies."
            )
        sides.append(_of(group, rdm, members, chosen))
    left_out |= {who.label: f"another '{column}'" for who in known if known[who] not in spec.groups}
    return Sides(contrast=name, rdm=rdm, kind="groups", sides=sides, left_out=left_out)


def _of(label: str, rdm: str, members: Sequence[Member], subjects: Sequence[Member]) -> Side:
    held = [member for member in members if Member(member.subject) in subjects]
    return Side(label=label, rdm=rdm, members=held)
