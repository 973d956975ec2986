"""Standard errors of a mean over subjects, for new subjects, new conditions or both."""

from dataclasses import dataclass

import numpy as np
import scipy

from rsaflow.arrays import Floats
from rsaflow.inference.bootstrap import draw_counts
from rsaflow.inference.relabelling import TIE


@dataclass(frozen=True)
class Estimate:
    value: float
    se: float
    df: int
    unusable: int  # draws of the conditions in which it is undefined

    @property
    def t(self) -> float:
        return self.value / self.se if self.se > TIE else np.nan

    @property
    def p(self) -> float:
        """One-sided: above 0."""
        return float(scipy.special.stdtr(self.df, -self.t))

    @property
    def p_two_sided(self) -> float:
        return float(2 * scipy.special.stdtr(self.df, -abs(self.t)))

    @property
    def interval(self) -> tuple[float, float]:
        """At 95%."""
        reach = float(scipy.special.stdtrit(self.df, 0.975)) * self.se
        return self.value - reach, self.value + reach


def condition_counts(units: int, draws: int, seed: int) -> Floats:
    """(units + draws, units): each unit left out in turn, and then the bootstrap's draws."""
    drawn = draw_counts([np.arange(units)], units, draws, np.random.default_rng(seed))
    return np.vstack([1 - np.eye(units), drawn])


@dataclass(frozen=True)
class Samples:
    """Columns of scores, and their resamples for each factor that is generalised over."""

    scores: Floats  # (subjects, columns)
    without_each: Floats | None  # (subjects, columns): the mean with one subject left out
    drawn: Floats | None  # (rows of `condition_counts`, subjects, columns)
    units: int  # how many conditions or twin groups are drawn
    fitted: range  # the columns of cross-validated models

    def rests_on_one(self, column: int) -> bool:
        """Whether some condition or twin group is one without which there is no score."""
        return self.drawn is not None and not np.isfinite(self.drawn[: self.units, :, column]).all()

    def estimate(self, column: int, minus: int | None = None) -> Estimate:
        def contrast(values: Floats) -> Floats:
            return values[..., column] - (0 if minus is None else values[..., minus])

        scores, subjects, units = contrast(self.scores), len(self.scores), self.units
        variances, sizes, unusable = [], [], 0
        if self.without_each is not None:
            # The jackknife. For a fixed model it is the variance of the t test. It also sees that
            # the ceiling and fitted weights depend on the other subjects.
            variances.append((subjects - 1) * contrast(self.without_each).var())
            sizes.append(subjects)
        if self.drawn is not None:
            left_out, drawn = map(_defined, np.split(contrast(self.drawn), [units]))
            unusable = len(self.drawn) - units - len(drawn)
            # Each condition acts on a fitted model twice, in training and in testing, and the draws
            # see only the second. For weights fitted to noise, that is half the variance.
            roles = 2 if column in self.fitted or minus in self.fitted else 1
            variances.append(roles * _over_conditions(left_out, drawn, units))
            sizes.append(units)
        if len(variances) == 2 and np.isfinite(variances[1]):
            # The corrected two-factor bootstrap (Schütt et al. 2023). Both variances hold the
            # measurement noise, and so does what drawing conditions adds to the subjects' spread.
            added = (drawn.var(axis=1).mean() - scores.var()) / (subjects - 1)
            variances.append(sum(variances) - added * units / (units - 1))
        se = float(np.sqrt(np.max(variances)))
        return Estimate(float(scores.mean()), se, min(sizes) - 1, unusable)


def _defined(rows: Floats) -> Floats:
    return rows[np.isfinite(rows).all(axis=1)]


def _over_conditions(left_out: Floats, drawn: Floats, units: int) -> float:
    """The variance of the subjects' mean.

    Where a few conditions stand out from all others, the score is in effect a correlation of so
    many points, and the bootstrap alone is too narrow. So the jackknife is a floor, and the
    small-sample factor is that of a correlation.

    A score that is undefined without some unit rests on a sample of one, which shows no variance.
    """
    if len(left_out) < units or len(drawn) < 2:
        return np.nan
    jackknife, bootstrap = (units - 1) * left_out.mean(axis=1).var(), drawn.mean(axis=1).var(ddof=1)
    return float(max(jackknife, bootstrap)) * units / (units - 3)
