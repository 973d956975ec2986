"""What the engine is asked: of which models, by which statistic, and to generalise to what."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Self

from rsaflow.arrays import Bools, Floats, Ints, codes
from rsaflow.inference.permutation import Statistic, counted_pairs
from rsaflow.inference.relabelling import Categories
from rsaflow.io.paths import Member
from rsaflow.rdm import RDM, reordered, square, upper
from rsaflow.stacks.stack import EVERYONE, Stack
from rsaflow.study.comparators import Generalisation


@dataclass(frozen=True)
class Model:
    rdm: RDM
    categories: Mapping[str, str] | None = None  # by id, if it stands for a column
    stack: Stack | None = None  # what it is the mean of, if it is an RDM of the study
    own: bool = False  # each subject faces their own RDM in that stack, and not the mean

    @classmethod
    def of_stack(cls, stack: Stack) -> Self:
        return cls(stack.rdm(), stack=stack)

    @classmethod
    def of_subjects(cls, rdms: Mapping[Member, RDM], ids: Sequence[str]) -> Self:
        """From each subject's own prediction."""
        stack = Stack.of_members([Stack.of(rdm, "", who).over(ids) for who, rdm in rdms.items()])
        return cls(stack.rdm(), stack=stack, own=True)

    @classmethod
    def of_categories(cls, categories: Mapping[str, str]) -> Self:
        """0 within a category and 1 between."""
        labels = codes(categories.values())
        return cls(RDM(labels[:, None] != labels, categories), categories)

    def holds(self, subjects: Sequence[Member]) -> bool:
        """Whether it is a mean of subjects, among whom is one of these."""
        among = set(self.stack.subjects) - {EVERYONE} if self.stack and not self.own else set()
        return len(among) > 1 and not among.isdisjoint(subjects)

    def without(self, subjects: Sequence[Member], ids: Sequence[str]) -> Floats:
        """(subjects, pairs of these ids): what each is scored against. A mean leaves them out.

        One row serves all, unless the model `holds` any of them or is each one's `own`.
        """
        if self.stack and self.own:
            rows = self.stack.by_subject()[list(map(self.stack.subjects.index, subjects)), 0]
            return upper(reordered(square(rows), self.stack.ids, ids))
        whole = self.rdm.pairs_over(ids)[None]
        if not (self.stack and self.holds(subjects)):
            return whole
        means = self.stack.means_without(subjects)[:, 0]
        return upper(reordered(square(means), self.stack.ids, ids)) + 0 * whole


@dataclass(frozen=True)
class Question:
    statistic: Statistic = "pearson"
    # 'labels' permutes the conditions of the subjects' mean RDM, and 'signs' flips the subjects'
    # scores. The others are t tests that generalise to new subjects, conditions or both.
    over: Literal["labels", "signs"] | Generalisation = "labels"
    # 'maximum' takes the largest statistic of each permutation or flip; 'fwe' is Holm's.
    correction: Literal["maximum", "fwe", "fdr"] = "fwe"
    family: Sequence[Literal["models", "places"]] = ()  # the axes that are corrected over
    given: Sequence[Model] = ()  # what the comparator `partial` removes
    weighted: Mapping[str, Mapping[str, Model]] = field(default_factory=dict)  # for the t tests
    twins: Mapping[str, str] = field(default_factory=dict)  # the group of each id that has one
    keep_twin_pairs: bool = False
    between: Mapping[str, str] | None = None  # with 'labels', only pairs across these categories
    permutations: int = 10_000
    bootstraps: int = 0  # draws of the conditions, for standard errors
    seed: int = 0
    alpha: float = 0.05
    neighbours: Any = None  # with 'signs': which places touch, so that clusters are tested too
    threads: int = 1

    def twin_groups(self, ids: Sequence[str]) -> Ints:
        """A condition with no twin is a group of its own."""
        return codes(self.twins.get(name, index) for index, name in enumerate(ids))

    def categories(self, categories: Mapping[str, str], ids: Sequence[str] = ()) -> Categories:
        ids = ids or list(categories)
        return Categories((categories[name] for name in ids), self.twin_groups(ids).tolist())


def pairs_to_test(ids: Sequence[str], question: Question) -> Bools:
    """Any model that keeps twins together would score above chance on the pairs of twins."""
    twins = None if question.keep_twin_pairs else question.twin_groups(ids)
    return upper(counted_pairs(len(ids), twins))
