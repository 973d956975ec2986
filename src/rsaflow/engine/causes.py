"""Why a test is withheld, in the words of every table and figure, and what would cure it."""

from enum import StrEnum

# The `basis` of a test that is not withheld.
INDEPENDENT, ACROSS_HALVES = "independent", "disjoint halves"


class Cause(StrEnum):
    """In the order in which the judge looks for them."""

    SHARED_DATA = "shared data"
    SHARED_DESIGN = "shared design"
    UNEQUAL_TRIALS = "unequal trials"
    POSITIVE_DISTANCES = "positive distances"
    DESIGN = "design"
    ONE_CONDITION = "one condition"

    @property
    def reason(self) -> str:
        return _WORDS[self][0]

    @property
    def cure(self) -> str:
        return _WORDS[self][1]


_WORDS = {
    Cause.SHARED_DATA: (
        "both RDMs rest on the same recordings, and so share their noise",
        "Take one of them from other data; `compare` relates two ROIs across disjoint runs.",
    ),
    Cause.SHARED_DESIGN: (
        "the runs of both RDMs have much the same design, which alone would relate them",
        "Use `distance: crossnobis`.",
    ),
    Cause.UNEQUAL_TRIALS: (
        "the numbers of trials go with the model, and fewer trials alone give larger distances",
        "Use `distance: crossnobis`, or for pooled units `equal_trials: true`.",
    ),
    Cause.POSITIVE_DISTANCES: (
        "the cosine of positive distances is above 0 for any model",
        "Use `distance: crossnobis`, or a comparator that correlates.",
    ),
    Cause.DESIGN: (
        "the order or number of trials alone favours the model",
        "Use `distance: crossnobis`.",
    ),
    Cause.ONE_CONDITION: (
        "the score rests on one condition",
        "Use `generalise: subjects`.",
    ),
}
