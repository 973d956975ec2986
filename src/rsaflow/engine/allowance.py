"""What a stack's noise adds to a contrast of its pairs, beyond what a test sees by itself.

A test takes the conditions to be equally and independently noisy. Where they are not, noise
shifts a contrast, or spreads it more than it does the same contrast of relabelled conditions.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import scipy

from rsaflow.engine.causes import Cause
from rsaflow.io.paths import Member

FEWEST_SUBJECTS = 5  # from here on, an effect must also hold over subjects
POWERS = {"effect": 1, "bias": 1, "inflation": 1, "doubt": 2, "excess": 2, "chance": 2, "skew": 3}


@dataclass(frozen=True)
class Allowance:
    """In the units of the contrast, to those `POWERS`."""

    effect: float = 0
    bias: float = 0
    inflation: float = 0  # the part of the bias that cross-validation would remove
    doubt: float = 0  # the variance of that estimate of the bias
    excess: float = 0  # the variance beyond that under relabelling
    skew: float = 0  # the third cumulant of that excess
    chance: float = 0  # roughly, the variance under relabelling
    kept: float = 1  # the share of the model that runs or time do not explain
    confound: Cause | None = None  # which of those explains the rest
    influence: Mapping[Member, float] = field(default_factory=dict)  # each subject's on the effect
    biases: Mapping[Member, float] = field(default_factory=dict)  # of each subject's own contrast

    def __mul__(self, factor: float) -> Allowance:
        scaled: dict[str, Any] = {
            n: getattr(self, n) * factor**power for n, power in POWERS.items()
        }
        influence = {subject: factor * value for subject, value in self.influence.items()}
        return replace(self, **scaled, influence=influence)

    def __add__(self, other: Allowance) -> Allowance:
        """Of contrasts whose noise is independent. A subject of both counts once."""
        summed: dict[str, Any] = {n: getattr(self, n) + getattr(other, n) for n in POWERS}
        both = {**self.influence, **other.influence}
        influence = {s: self.influence.get(s, 0) + other.influence.get(s, 0) for s in both}
        return replace(self if self.kept <= other.kept else other, **summed, influence=influence)

    def discounted(self, z: float, over_subjects: bool = False) -> float:
        """A test's statistic, in its own standard errors, less what noise could account for.

        The spread of subjects already holds all the noise that averages 0.
        """
        sign, excess = np.sign(z), 0 if over_subjects else self.excess
        bias = max(sign * self.bias, 0)
        if not (z and z == z and (bias or excess or self.kept < 1)):
            return z
        own, kept = (self.effect / z) ** 2, max(self.kept, 1e-12)
        if self.kept < 1 and not over_subjects:
            # Less of the model is left, and the bootstrap of a high r is too narrow for that part.
            own = max(own, self.chance) / kept
        elif self.kept < 1:
            own = max(own, self._between_subjects) if self.influence else own / kept
        variance = own + excess + min(self.doubt, 4 * bias**2) + 1e-300
        size = max(abs(self.effect) - bias, 0) / np.sqrt(variance)
        if excess and (skew := sign * self.skew / variance**1.5) > 1e-6:
            size = 6 / skew * (np.cbrt(1 + skew * size / 2) - 1)  # Wilson and Hilferty
        return float(sign * min(size, abs(z)))

    @property
    def _between_subjects(self) -> float:
        """The variance of the effect, beyond any confound."""
        count = len(self.influence)
        return np.sum(np.square(list(self.influence.values()))) * count / max(count - 1, 1)

    def p_over_subjects(self, widening: float = 1, two_sided: bool = False) -> float:
        """Student's t test of the effect; NaN if the subjects are too few to be asked."""
        if (count := len(self.influence)) < FEWEST_SUBJECTS:
            return np.nan
        variance = widening * self._between_subjects + 1e-300
        t = self.discounted(self.effect / np.sqrt(variance), over_subjects=True)
        return float(scipy.special.stdtr(count - 1, -abs(t) if two_sided else -t)) * (1 + two_sided)
