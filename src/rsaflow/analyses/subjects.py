"""What the analyses of each subject's own RDM share: who counts, their labels, and their pairs."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from pydantic import Field
from tqdm import tqdm

from rsaflow.analyses.testing import Testing, on
from rsaflow.arrays import Bools, codes
from rsaflow.engine.evaluation import adjust
from rsaflow.engine.question import Model, Question
from rsaflow.errors import InputError, about, listing, suggestion
from rsaflow.io.conditions import check_categories
from rsaflow.io.participants import label_files, read_own_labels
from rsaflow.io.paths import Member, parcel_name
from rsaflow.io.results import Note, Row, exclusion
from rsaflow.rdm import upper
from rsaflow.stacks.stack import Provenance, Stack
from rsaflow.study.base import Section, Texts
from rsaflow.workflow.plan import Plan
from rsaflow.workflow.runtime import EmptyParcel, Running
from rsaflow.workflow.step import NOTES

# A column's labels by id, as a subject has them.
Labels = Callable[[str, Member], Mapping[str, str]]


class OverSubjects(Section):
    rdm: Annotated[Texts, Field(min_length=1)]
    """One RDM or several; a source's key stands for all of its. A group's stands for those of its
    subjects."""
    leave_out: Texts = Field(default_factory=list)
    """Subjects who do not count here."""
    correction: Literal["fwe", "fdr"] = "fwe"
    """Control the family-wise error rate (Holm) or the false discovery rate."""

    def counts(self, member: Member) -> bool:
        return not any(Member(name).holds(member) for name in self.leave_out)


def members_of(plan: Plan, spec: OverSubjects, where: str) -> dict[str, list[Member]]:
    """The sessions or subjects that count, for each RDM."""
    names = []
    for name in spec.rdm:
        places = plan.families[name].places if name in plan.families else {}
        family = [key for key, place in places.items() if place.family == name]
        names += family if family and name not in plan.rdms else [name]
    members = {name: plan.rdm(name, where).members for name in names}
    with about(f"{plan.file}: {where}.leave_out"):
        return remaining(members, spec.leave_out)


def remaining(
    members: Mapping[str, Sequence[Member]], leave_out: Sequence[str]
) -> dict[str, list[Member]]:
    known = subjects_of(member for held in members.values() for member in held)
    for name in (name for name in leave_out if Member(name) not in known):
        hint = suggestion(name, (who.subject for who in known))
        raise InputError(f"there is no subject '{name}'. {hint}")
    out = set(map(Member, leave_out))
    kept = {
        name: [m for m in held if Member(m.subject) not in out] for name, held in members.items()
    }
    for name in (name for name, held in kept.items() if not held):
        raise InputError(f"no subject of '{name}' is left.")
    return kept


def subjects_of(members: Iterable[Member]) -> list[Member]:
    return list(dict.fromkeys(Member(member.subject) for member in members))


def require_everyone(
    subjects: Iterable[Member], present: Iterable[Member], what: str, mend: str
) -> None:
    known = subjects_of(present)
    if lacking := [who.label or "data without a subject" for who in subjects if who not in known]:
        raise InputError(
            f"{what} has no {listing(lacking)}; it has {listing((w.label for w in known), 4)}. "
            f"{mend}, or list them under `leave_out`."
        )


def on_subjects(
    plan: Plan,
    key: str,
    where: str,
    members: Mapping[str, Sequence[Member]],
    models: Iterable[str],
    columns: Iterable[str],
) -> dict[str, Any]:
    """The fields of a step that reads these RDMs, these models, and these columns of labels."""
    own, common = plan.own_labels, []
    subjects = subjects_of(member for held in members.values() for member in held)
    for column in (columns := list(columns)):
        if column in own.columns and column in plan.columns:
            raise InputError(f"{own.path}: the conditions table has '{column}' too. Rename one.")
        if column in own.columns:
            require_everyone(subjects, own.columns[column], f"{own.path}: '{column}'", "Add them")
        elif plan.conditions and column not in plan.columns:
            hint = suggestion(column, [*plan.columns, *own.columns])
            raise InputError(f"{plan.file}: {where}: there is no column '{column}'. {hint}")
        else:
            common.append(column)
            if plan.conditions:
                check_categories(plan.conditions, column)
    fields = on(plan, key, [*members, *models], common) | {"explained": list(members)}
    if len(common) < len(columns):
        fields |= {"own_labels": own.path, "files": list(label_files(own.path).values())}
    return fields


class OnSubjects(Testing):
    tables: ClassVar = NOTES
    spec: OverSubjects
    explained: Sequence[str]  # the RDMs that `spec.rdm` stands for
    own_labels: str = ""

    @cached_property
    def parcels(self) -> list[str]:
        """Those that it reaches through an atlas's key."""
        starts = tuple(parcel_name(key, "") for key in self.spec.rdm)
        return [r for r in self.explained if r.startswith(starts) and r not in self.spec.rdm]

    def each_rdm[T](self, job: Running, work: Callable[[str, Stack], T]) -> Iterator[tuple[str, T]]:
        """A parcel that the work fails on, as for want of subjects, is listed and left out."""
        errors: list[InputError] = []
        for rdm in tqdm(self.explained, self.key, unit="RDM", delay=3, mininterval=2):
            try:
                if not (data := self.data(job, rdm)).members:
                    raise EmptyParcel(f"only subjects who are left out have data in '{rdm}'.")
                result = work(rdm, data)
            except InputError as error:
                errors.append(error)
                if rdm not in self.parcels:
                    raise
                reason = "no subject has data in it" if isinstance(error, EmptyParcel) else error
                job.note([exclusion("parcel", rdm, str(reason))], self.key)
            else:
                yield rdm, result
        if len(errors) == len(self.explained):
            raise min(errors, key=lambda error: isinstance(error, EmptyParcel))

    def data(self, job: Running, rdm: str) -> Stack:
        return job.stack(rdm).where(self.spec.counts)

    def models(self, job: Running, names: Iterable[str]) -> dict[str, Model]:
        """Those who are left out are in no mean of subjects either."""
        models = super().models(job, names)
        for name, model in models.items() if self.spec.leave_out else ():
            if model.stack and (rest := model.stack.where(self.spec.counts)).members:
                models[name] = Model.of_stack(rest)
        return models

    def labels(self, job: Running) -> Labels:
        own = read_own_labels(self.own_labels, None).columns if self.own_labels else {}
        return lambda column, who: (
            own[column][Member(who.subject)] if column in own else job.conditions.cells(column)
        )

    def note_left_out(self, job: Running) -> None:
        job.note(left_out_notes(self.spec.leave_out), self.key)

    def correct(self, rows: Sequence[Row], columns: Iterable[str], family: str) -> None:
        """In place. Each column is a family of its own."""
        asked = Question(correction=self.spec.correction, family=["models"])
        for column in columns:
            p = adjust(np.array([row[column] for row in rows], dtype=float)[:, None], asked)
            for row, (corrected,) in zip(rows, p.tolist(), strict=True):
                row |= {f"{column}_corrected": corrected, "family": family}


def left_out_notes(names: Iterable[str]) -> list[Note]:
    return [exclusion("subject", Member(name).label, "`leave_out`") for name in names]


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def labelled_pairs(labels: Mapping[str, str], ids: Sequence[str], alike: bool) -> Bools:
    """Those whose conditions both have a label: the same one, or else different ones."""
    numbers = codes(labels.get(name) for name in ids)
    known = np.array([name in labels for name in ids])
    return upper(((numbers[:, None] == numbers) == alike) & np.outer(known, known))


def single_runs(known: Provenance) -> dict[str, str]:
    """The run of each condition that was shown in only one."""
    return {name: runs[0] for name, runs in known.runs.items() if len(runs) == 1}


def same_run_pairs(stack: Stack) -> Bools:
    """(members, pairs) of single trials, which share the noise of their run."""
    return np.array(
        [labelled_pairs(single_runs(known), stack.ids, True) for known in stack.provenance[:, 0]]
    )
