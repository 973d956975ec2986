"""Why a test is withheld, in the words of every table, figure and claim, and what would cure it."""

from enum import StrEnum

from rsaflow.stacks.stack import Stack

# The `basis` of a test that is not withheld.
INDEPENDENT, ACROSS_HALVES = "independent", "disjoint halves"


class Cause(StrEnum):
    """In the order in which the judge looks for them."""

    SHARED_DATA = "shared data"
    RUNS = "separate runs"
    DRIFT = "drift"
    UNEQUAL_TRIALS = "unequal trials"
    SHARED_DESIGN = "shared design"
    DESIGN = "design"
    POSITIVE_DISTANCES = "positive distances"
    ONE_CONDITION = "one condition"
    OTHER_PAIRS = "different conditions"

    @property
    def reason(self) -> str:
        return _REASONS[self]

    def cure(self, stack: Stack) -> str:
        """For the stack of one place whose noise is at fault."""
        name = f" for '{stack.places[0]}'" if stack.places[0] else ""
        if all(known.has_folds for known in stack.provenance.flat):
            crossed = f"Set `distance: crossnobis`{name}, with no `two_sets` or `zscore`."
        else:
            crossed = (
                f"Give each condition two independent folds{name}: analysed runs, values of `run` "
                "for patterns, or trials of each unit. Then leave `distance` at its default."
            )
        if self == Cause.RUNS:
            mixed = "Show the conditions that are compared in the same runs, or test 5 subjects"
            done = all(known.cross_validated for known in stack.provenance.flat)
            return f"{mixed} or more." if done else f"{mixed} or more, cross-validated. {crossed}"
        return _CURES.get(self, crossed)


_REASONS = {
    Cause.SHARED_DATA: "both RDMs rest on the same recordings, and so share their noise",
    Cause.RUNS: "the model goes with the runs, and each run has an error of its own",
    Cause.DRIFT: "the model goes with the time of recording, so drift alone could give it",
    Cause.UNEQUAL_TRIALS: (
        "the numbers of trials go with the model, and fewer trials alone give larger distances"
    ),
    Cause.SHARED_DESIGN: "both RDMs carry much the same noise structure, which alone relates them",
    Cause.DESIGN: "the noise alone, as the trials' order and number shape it, gives the effect",
    Cause.POSITIVE_DISTANCES: "the cosine of positive distances is above 0 for any model",
    Cause.ONE_CONDITION: "the score rests on one condition",
    Cause.OTHER_PAIRS: "the two sides rest on different conditions, which alone changes a score",
}
_CURES = {
    Cause.SHARED_DATA: (
        "Take one of them from other data. `compare` relates two ROIs across disjoint halves, "
        "given 2 analysed runs, or 4 if they are cross-validated."
    ),
    Cause.DRIFT: "Interleave the conditions that are compared, or show them in 8 blocks or more.",
    Cause.POSITIVE_DISTANCES: "Use a comparator that correlates, such as `pearson`.",
    Cause.ONE_CONDITION: "Use `generalise: subjects`.",
    Cause.OTHER_PAIRS: "Give both sides the same conditions, or counterbalance the sets over them.",
}


def explanation(cause: str, cure: str) -> str:
    return f"There is no p where {Cause(cause).reason}. {cure}"
