"""One RDM with its models, on the pairs that count."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np

from rsaflow.analyses.subjects import same_run_pairs
from rsaflow.arrays import Bools
from rsaflow.engine.question import Model, Question
from rsaflow.engine.subjects import compare
from rsaflow.errors import InputError
from rsaflow.io.paths import Member
from rsaflow.stacks.stack import Stack

if TYPE_CHECKING:
    from rsaflow.inference.model_comparison import Evaluation


@dataclass(frozen=True)
class Task:
    data: Stack
    models: Mapping[str, Model]
    asked: Question
    same_run: str | None = None  # what became of pairs of single trials from one run
    untestable: Sequence[str] = ()  # the models that have no score without those

    @property
    def names(self) -> list[str]:
        return [*self.models, *self.asked.weighted]

    def scores(self) -> Evaluation:
        return self._scores

    @cached_property
    def _scores(self) -> Evaluation:
        return compare(self.data, self.models, self.asked, None)

    def has_scores(self) -> bool:
        try:
            self.scores()
        except InputError:
            return False
        return True

    def only(self, names: Collection[str]) -> Self:
        models = {name: model for name, model in self.models.items() if name in names}
        sums = {name: parts for name, parts in self.asked.weighted.items() if name in names}
        return replace(self, models=models, asked=replace(self.asked, weighted=sums))

    def scorable(self) -> Self | None:
        """Without the models that have no score; None if none has."""
        if self.has_scores():
            return self
        rest = self.only([name for name in self.names if self.only([name]).has_scores()])
        return rest if rest.has_scores() else None

    def of(self, members: Sequence[Member]) -> Self:
        """For some sessions or subjects, in that order. Own models follow the sessions."""
        data = self.data.in_order(members)
        models = {name: _in_sessions(model, data) for name, model in self.models.items()}
        return replace(self, data=data, models=models)

    def on_pairs(self, counted: Bools) -> Self:
        """(subjects, pairs), or one row for all."""
        counted = np.broadcast_to(counted, (len(self.data.subjects), counted.shape[-1]))
        return replace(self, data=self.data.on_pairs(counted[self.data.subject_numbers]))

    def across_runs(self, keep_same_run: bool) -> Self:
        """Where the other pairs can test no model at all, the judge decides on all pairs."""
        together = same_run_pairs(self.data) & ~np.isnan(self.data.pairs[:, 0])
        if not together.any():
            return self
        apart = (
            None if keep_same_run else replace(self, data=self.data.on_pairs(~together)).scorable()
        )
        if apart is None or not self.has_scores():
            return replace(self, same_run="kept")
        lost = [name for name in self.names if name not in apart.names]
        return replace(apart, same_run="left out", untestable=lost)


def _in_sessions(model: Model, data: Stack) -> Model:
    """A subject's own model is of the same sessions, if it has any of them, or else of all."""
    if not (model.own and model.stack):
        return model
    both = set(data.members).intersection(model.stack.members)
    matched = {Member(member.subject) for member in both}
    stack = model.stack.where(
        lambda member: member in both or Member(member.subject) not in matched
    )
    return replace(model, stack=stack)
