"""The study's `reinstatement`: is an item's pattern in one phase like its own in another?"""

from collections.abc import Iterator, Mapping
from itertools import combinations
from typing import ClassVar, Self

import numpy as np
from pydantic import Field, model_validator

from rsaflow.analyses.reinstatement.trials import Trials
from rsaflow.analyses.subjects import (
    Labels,
    OnSubjects,
    OverSubjects,
    counted,
    members_of,
    on_subjects,
    same_run_pairs,
    subjects_of,
)
from rsaflow.arrays import Floats, natural_key
from rsaflow.engine.evaluation import t_test
from rsaflow.engine.judge import Verdict, Withheld, judge
from rsaflow.engine.question import Model, Question
from rsaflow.errors import InputError, about, listing, suggestion
from rsaflow.inference.bootstrap import Estimate
from rsaflow.io.conditions import Conditions
from rsaflow.io.paths import Member
from rsaflow.io.results import Row, exclusion
from rsaflow.rdm import RDM, square
from rsaflow.stacks.stack import Stack
from rsaflow.study.base import Key, StudyKeys, Text, Texts
from rsaflow.workflow.part import Part
from rsaflow.workflow.runtime import Running
from rsaflow.workflow.step import NOTES, Figure, Step, Table

ALL = "all items"
TABLES = {
    "reinstatement": "Same-item minus different-item similarity, tested over subjects",
    "reinstatement_subjects": "",
}
ASKED = Question(over="subjects", keep_twin_pairs=True)


class Reinstatement(OverSubjects):
    item: Text = "item"
    """The column that names each trial's item."""
    between: Text = "phase"
    """The conditions table's column that names its phase, such as encoding or retrieval."""
    phases: Texts = Field(default_factory=list, max_length=2)
    """The two to compare, if that column has more."""
    split: Text | None = None
    """A column of `own_labels` or of the conditions table, such as remembered or forgotten."""
    within: Texts = Field(default_factory=list)
    """Columns, such as a category, in which different items must agree to be compared."""
    same_run: bool = False
    """Count pairs of trials from one run too."""

    @model_validator(mode="after")
    def _two_phases(self) -> Self:
        if len(self.phases) == 1:
            raise ValueError("`phases` needs two.")
        return self

    @property
    def kinds(self) -> list[str]:
        """The columns in which different items must agree."""
        return [*filter(None, [self.split]), *self.within]

    def two_phases(self, conditions: Conditions) -> list[str]:
        levels = conditions.levels(self.between)
        for phase in (phase for phase in self.phases if phase not in levels):
            hint = suggestion(phase, levels)
            raise InputError(f"{conditions.path}: no '{self.between}' is '{phase}'. {hint}")
        if len(chosen := self.phases or levels) != 2:
            raise InputError(
                f"{conditions.path}: '{self.between}' has {listing(levels)}. Name the two to "
                "compare in `phases`."
            )
        return chosen


class Keys(StudyKeys):
    reinstatement: dict[Key, Reinstatement] = Field(default_factory=dict)
    """Same-item minus different-item similarity between two phases, such as in a memory study."""


class Reinstatements(Part):
    keys: Keys

    def steps(self) -> Iterator[Step]:
        for name, spec in self.keys.reinstatement.items():
            members = members_of(self.plan, spec, where := f"reinstatement.{name}")
            for rdm in (rdm for rdm, held in members.items() if len(subjects_of(held)) < 2):
                raise InputError(
                    f"{self.plan.file}: {where}: '{rdm}' is one subject, and this test is over "
                    f"subjects. For one, use a model comparison with `models: [{spec.item}]` and "
                    f"`pairs: {{between: {spec.between}}}`."
                )
            columns = [spec.item, spec.between, *spec.kinds]
            fields = on_subjects(self.plan, name, where, members, [], columns)
            yield TestReinstatement(**fields, spec=spec)

    def figures(self) -> Mapping[str, Figure]:
        return {
            f"reinstatement_{step.key}": self.page(
                "reinstatement",
                self.keys.reinstatement[step.key],
                [(TestReinstatement, [step.key], TABLES)],
                labels={rdm: self.plan.label(rdm) for rdm in step.rdms},
            )
            for step in self.steps()
        }


Weights = dict[tuple[str, ...], dict[Member, Floats]]


class Effect(Withheld):
    level: str
    estimate: float
    se: float
    low: float
    high: float
    t: float
    df: int
    p: float
    p_corrected: float
    subjects: int
    tails: int


class TestReinstatement(OnSubjects):
    tables: ClassVar = {
        **{name: Table(about, ["analysis", "rdm", "level"]) for name, about in TABLES.items()},
        **NOTES,
    }
    spec: Reinstatement

    def rehearse(self, job: Running) -> None:
        with about(f"reinstatement '{self.key}'"):
            labels = self.labels(job)
            for rdm in (rdm for rdm in self.explained if rdm not in self.parcels[1:]):
                self._contrasts(job, self.data(job, rdm), labels)

    def run(self, job: Running) -> None:
        tests, points, labels = list[Row](), list[Row](), self.labels(job)

        def weighed(_: str, data: Stack) -> tuple[Stack, Weights]:
            with about(f"reinstatement '{self.key}'"):
                return data, self._contrasts(job, data, labels)

        for rdm, (data, contrasts) in self.each_rdm(job, weighed):
            lead = {"analysis": self.key, "rdm": rdm}
            values = dict(zip(data.subjects, data.by_subject()[:, 0], strict=True))
            for level, weights in contrasts.items():
                own = {who: float(np.nansum(w * values[who])) for who, w in weights.items()}
                tests.append(lead | dict(_tested(data, level, weights, own)))
                name = " - ".join(level)
                points += (
                    lead | {"level": name, "member": w.label, "estimate": x} for w, x in own.items()
                )
                reason = f"too few items are '{name}'"
                lacking = (who.label for who in data.subjects if who not in own and not level[1:])
                job.note((exclusion("subject", who, reason) for who in lacking), self.key)
        places = counted(len({row["rdm"] for row in tests}), "RDM")
        family = f"{places} × {counted(len(contrasts), 'test')}"
        self.correct(tests, ["p"], family)
        self.note_left_out(job)
        job.write_rows(
            "reinstatement", ({**row, "correction": self.spec.correction} for row in tests)
        )
        job.write_rows("reinstatement_subjects", points)

    def _contrasts(self, job: Running, data: Stack, labels: Labels) -> Weights:
        """For all items, each level, and each difference of two: the subjects' weights on pairs."""
        spec, phases = self.spec, self.spec.two_phases(job.conditions)
        data = data if spec.same_run else data.on_pairs(~same_run_pairs(data))
        contrasts: Weights = {(ALL,): {}}
        for who in data.subjects:
            trials = Trials(
                data.select(who), labels(spec.item, who), labels(spec.between, who), phases
            )
            with about(who.label):
                kinds = [trials.levels(labels(column, who)) for column in spec.kinds]
            for level in dict.fromkeys([None, *(kinds[0].values() if spec.split else ())]):
                found = contrasts.setdefault((level or ALL,), {})
                if (weights := trials.weights(kinds, level)) is not None:
                    found[who] = weights
        if data.members and not contrasts[ALL,]:
            raise InputError(
                f"in '{data.places[0]}', no subject has two items in both {listing(phases)}. Give "
                f"both trials of an item the same '{spec.item}', and keep the phases in one "
                "session."
                + " If they are in the same runs, set `same_run: true`."
                * (not spec.same_run)
            )
        levels = sorted((level for (level,) in list(contrasts)[1:]), key=natural_key)
        contrasts = {(level,): contrasts[level,] for level in (ALL, *levels)}
        for b, a in combinations(levels, 2):
            first, second = contrasts[a,], contrasts[b,]
            contrasts[a, b] = {
                who: np.where(np.isnan(first[who]), -second[who], first[who])
                for who in first
                if who in second
            }
        return contrasts


def _tested(
    data: Stack,
    level: tuple[str, ...],
    weights: Mapping[Member, Floats],
    values: Mapping[Member, float],
) -> Effect:
    """One-sided, but for a difference of two levels."""
    own, count = np.array(list(values.values())), len(values)
    se = float(own.std(ddof=1) / np.sqrt(count)) if count > 1 else np.nan
    estimate, verdict = (
        Estimate(float(own.mean()) if count else np.nan, se, count - 1, 0),
        Verdict(),
    )
    if count > 1:
        model = Model.of_subjects(
            {w: RDM(square(x), data.ids) for w, x in weights.items()}, data.ids
        )
        verdict = judge(data.where(lambda m: Member(m.subject) in weights), model, ASKED)
    return Effect(
        level=" - ".join(level),
        estimate=estimate.value,
        se=se,
        low=estimate.interval[0],
        high=estimate.interval[1],
        t=estimate.t,
        df=max(estimate.df, 0),
        p=t_test(estimate, verdict, ASKED, two_sided=len(level) > 1),
        p_corrected=np.nan,
        subjects=count,
        tails=len(level),
        **verdict.columns,
    )
