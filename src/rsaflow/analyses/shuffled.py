"""What the tests over subjects at many places share, be they voxels or times."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Self

from pydantic import Field, model_validator

from rsaflow.analyses.sides import Contrast, Sides, Two, sides_of
from rsaflow.analyses.subjects import remaining, subjects_of
from rsaflow.arrays import Floats
from rsaflow.engine.evaluation import Finding, evaluate
from rsaflow.engine.map_contrasts import evaluate_contrast, evaluate_differences
from rsaflow.engine.question import Model, Question
from rsaflow.errors import InputError, about
from rsaflow.io.paths import Member, file_safe
from rsaflow.stacks.stack import Stack
from rsaflow.study.base import Key, Texts
from rsaflow.study.comparators import Scoring
from rsaflow.workflow.plan import Plan
from rsaflow.workflow.step import Settings

MOST_THREADS = 8


class Mapped(Settings):
    """What a map or a time course is of."""

    models: list[str]  # one, or the two of a difference
    contrast: str | None = None

    @property
    def model(self) -> str:
        """As tables call it."""
        return " - ".join(self.models)

    @property
    def two_sided(self) -> bool:
        return bool(self.contrast or self.models[1:])

    @property
    def in_file_names(self) -> str:
        contrast = f"contrast-{self.contrast}_" if self.contrast else ""
        return f"{contrast}model-{'-minus-'.join(map(file_safe, self.models))}"


class GroupTests(Scoring):
    leave_out: Texts = Field(default_factory=list)
    """Subjects who do not count here."""
    differences: list[Two] = Field(default_factory=list, max_length=24)
    """Couples of its models: the first's score minus the second's is tested."""
    contrasts: dict[Key, Contrast] = Field(default_factory=dict, max_length=24)
    """Each model's scores, compared between sessions or groups, or with a covariate."""

    @model_validator(mode="after")
    def _of_its_models(self) -> Self:
        if other := {name for two in self.differences for name in two} - set(self.models):
            raise ValueError(f"'{min(other)}' is in `differences`, so add it to `models`.")
        if any(contrast.rdms for contrast in self.contrasts.values()):
            raise ValueError("there are no `rdms` to contrast here. Use `sessions` or `column`.")
        return self

    @property
    def maps(self) -> list[Mapped]:
        """The group's: the models, then their differences, then each contrast of each model."""
        return [
            *(Mapped(models=[model]) for model in self.models),
            *(Mapped(models=two) for two in self.differences),
            *(Mapped(models=[m], contrast=key) for key in self.contrasts for m in self.models),
        ]

    def counted(self, source: str, members: Sequence[Member]) -> list[Member]:
        with about("leave_out"):
            return remaining({source: members}, self.leave_out)[source]

    def contrasted(self, plan: Plan, source: str, members: Sequence[Member]) -> Iterator[Sides]:
        if (self.differences or self.contrasts) and len(subjects_of(members)) < 2:
            raise InputError("`differences` and `contrasts` are tested over subjects. Remove them.")
        out, held = set(map(Member, self.leave_out)), {source: members}
        for key, contrast in self.contrasts.items():
            participants = plan.participants if contrast.column else None
            with about(f"contrasts.{key}"):
                yield from sides_of(key, contrast, held, participants, lambda m: m not in out)

    def title(self, one: Mapped, labels: Mapping[str, str]) -> str:
        what = " − ".join(labels[name] for name in one.models)
        return f"{what}, {self.contrasts[one.contrast].phrase}" if one.contrast else what


def group_findings(
    spec: GroupTests,
    contrasts: Sequence[Sides],
    stack: Stack,
    models: Mapping[str, Model],
    asked: Question,
    scores: Callable[[Stack], Floats],
) -> Iterator[tuple[int, Finding]]:
    """Of each of the `maps`, with its number of subjects.

    The stack has one place, and `scores` gives those of its subjects, or of a part of it, at all.
    """
    found = list(evaluate(stack, models, asked, whole := scores(stack)).values())
    if couples := spec.differences:
        found += evaluate_differences(stack, models, couples, asked, whole)
    yield from ((len(whole), finding) for finding in found)
    for sides in contrasts:
        # In one order, so that paired rows are one subject's.
        ordered = (sorted(side.members, key=lambda m: m.path) for side in sides.sides)
        stacks = [stack.in_order(members) for members in ordered]
        values, covariate = list(map(scores, stacks)), sides.covariate_of(stacks[0].subjects)
        count = len(subjects_of(member for side in stacks for member in side.members))
        found = evaluate_contrast(sides.kind, stacks, models, asked, values, covariate)
        yield from ((count, finding) for finding in found)
