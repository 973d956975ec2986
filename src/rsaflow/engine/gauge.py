"""The noise and the confounds of a stack, along any contrast of its pairs."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from rsaflow.arrays import Bools, Floats, Ints, codes
from rsaflow.distances.noise import distances_of
from rsaflow.engine.allowance import FEWEST_SUBJECTS, Allowance
from rsaflow.engine.causes import Cause
from rsaflow.rdm import reordered, square, upper
from rsaflow.stacks.stack import Provenance, Stack

# Of the bias from drift. A few slow waves make it, so one recording's can be far from the mean.
DRIFT_ERROR = 0.6
MOST_WAVES, LEAST_WAVE = 3, 0.05  # of drift that are taken out; their least size beside the first
LEAST_APART = 0.5  # the share of their runs in which some two conditions must differ to matter


class Gauge:
    """The noise and the confounds of a stack of one place, ready for any contrast."""

    def __init__(self, stack: Stack) -> None:
        self.stack, self.pairs = stack, stack.pairs[:, 0]
        known = list(stack.provenance[:, 0])
        self.subject_of = stack.subject_numbers
        self.ends = np.array(np.triu_indices(len(stack.ids), 1))
        self.measured = any(one.noise for one in known)
        self.several = len(stack.subjects) >= FEWEST_SUBJECTS
        self.confounds = [self._confounds(row, one) for row, one in enumerate(known)]
        if self.measured:
            self.expected = np.nan_to_num(stack.described(lambda k: k.expected)[:, 0])
            drifted = stack.described(lambda k: k.noise.drifted if k.noise else None)
            self.drifted = np.nan_to_num(drifted[:, 0])
            self.covariances = np.nan_to_num([self._covariance(one) for one in known])
            self.variances = distances_of(self.covariances) / 2
            counts = [(one.noise.channels, one.noise.dof) if one.noise else (1, 1) for one in known]
            self.channels, self.dofs = np.transpose(counts)
            self.crossed = np.array([one.cross_validated for one in known])
            self.uneven_folds = {
                row: UnevenFolds(one, stack.ids)
                for row, one in enumerate(known)
                if one.noise and one.noise.present is not None
            }

    @property
    def idle(self) -> bool:
        """Whether there is nothing to allow for, as in one RDM from a file."""
        return not (self.measured or self.several or any(self.confounds))

    @np.errstate(invalid="ignore", divide="ignore")
    def along(self, model: Floats, blocks: Ints | None = None, scaled: bool = False) -> Allowance:
        """For the slope of the RDM on a model of (pairs,), or on each member's (members, pairs).

        NaN marks a pair that does not count, and `blocks` number sets of pairs whose own means do
        not. With `scaled`, each member's slope is in standard deviations: it is Pearson's r.
        """
        used = np.flatnonzero(~np.isnan(np.atleast_2d(model)).all(axis=0))
        has = ~np.isnan(self.pairs[:, used] + model[..., used])
        groups = np.zeros(len(used), np.intp) if blocks is None else blocks[used]
        values, centred = (_centred(x[..., used], has, groups) for x in (self.pairs, model))
        lengths = np.vecdot(centred, centred)
        scale = np.sqrt(lengths * np.vecdot(values, values)) if scaled else lengths
        usable = (lengths > 1e-20 * np.fmax.reduce(model**2, None, initial=0)) & (scale > 0)
        if not usable.any():
            return Allowance()
        sessions = np.bincount(self.subject_of, usable)
        shares = np.where(usable, 1 / (sessions[self.subject_of] * np.count_nonzero(sessions)), 0)
        weights = centred * np.where(usable, shares / scale, 0)[:, None]
        effect, whole = float(np.vdot(weights, values)), np.vdot(weights, centred)
        chance = np.sum(np.vecdot(weights, weights) * np.vecdot(values, values)) / len(used)
        biases = np.vecdot(weights, values)
        confound = self._unconfound(weights, has, used)
        kept = round(float(np.vdot(weights, centred) / whole), 9) if confound else 1
        weights /= max(kept, 1e-12)
        by_subject = np.bincount(self.subject_of, np.vecdot(weights, values))
        bias = effect - by_subject.sum() if confound else 0
        doubt = (DRIFT_ERROR * bias) ** 2 if confound == Cause.DRIFT else 0
        moments = np.array([bias, 0, doubt, 0, 0], dtype=float)
        biases -= np.vecdot(weights, values)
        if self.measured:
            moments += self._moments(weights, has, used)
            biases += np.vecdot(weights, self.expected[:, used])
        biases = np.bincount(self.subject_of, biases) * np.count_nonzero(sessions)
        each = dict(zip(self.stack.subjects, biases.tolist(), strict=True))
        influence = by_subject - by_subject.sum() / np.count_nonzero(sessions)
        subjects = zip(self.stack.subjects, influence, sessions, strict=True)
        counted = {subject: value for subject, value, count in subjects if count and self.several}
        bias, inflation, doubt, excess, skew = moments.tolist()
        return Allowance(
            effect, bias, inflation, doubt, excess, skew, chance, kept, confound, counted, each
        )

    def _moments(self, weights: Floats, has: Bools, used: Ints) -> list[Any]:
        """The contrast is tr(LG), for a Laplacian L of the weights and the patterns' products G."""
        count = np.maximum(has.sum(axis=1), 1)
        level = np.vecdot(self.variances[:, used], has) / count
        distance = np.sum(self.pairs[:, used] - self.expected[:, used], axis=1, where=has) / count
        signal = np.maximum(distance / 2, 0)
        twice, once, plain = self._traces(weights, used)
        uneven = twice - level**2 * plain
        # Products between folds leave out a fold's own, and so have fewer terms.
        fewer = 1 + self.crossed / self.dofs
        excess = np.sum((2 * fewer * uneven + 4 * signal * (once - level * plain)) / self.channels)
        for row, folds in self.uneven_folds.items():
            matrix = np.zeros((len(self.stack.ids),) * 2)
            matrix[*self.ends[:, used]] = matrix[*self.ends[::-1, used]] = weights[row]
            excess += folds.excess(matrix, signal[row]) / self.channels[row]
        drifted = np.vdot(weights, self.drifted[:, used])
        doubt = np.sum(2 * ~self.crossed * np.abs(twice) / (self.channels * self.dofs))
        # At worst, all of the excess lies along one direction. It is then distributed as F.
        cubes = 8 * np.maximum(uneven, 0) ** 1.5 * fewer * (2 * fewer - 1) / self.channels**2
        bias = np.vdot(weights, self.expected[:, used])
        return [
            bias,
            bias - drifted,
            doubt + (DRIFT_ERROR * drifted) ** 2,
            max(excess, 0),
            cubes.sum(),
        ]

    def _traces(self, weights: Floats, used: Ints) -> tuple[Floats, Floats, Floats]:
        """tr(LNLN), tr(LLN) and tr(LL) for each member's noise covariance N."""
        (first, second), size = self.ends[:, used], len(self.stack.ids)
        if len(used) < size:  # as for one condition's pairs: the covariance of pairs is smaller
            pairs = []
            for matrix in (self.covariances, np.eye(size)[None]):
                rows = matrix[:, first] - matrix[:, second]
                pairs.append((rows[..., first] - rows[..., second]) * weights[:, None])
            noisy, plain = pairs
        else:
            plain = np.zeros((len(weights), size, size))
            plain[:, first, second] = plain[:, second, first] = -weights
            np.einsum("mii->mi", plain)[:] = -plain.sum(axis=2)
            noisy = plain @ self.covariances
        twice, once, alone = (
            np.einsum("mij,mji->m", *both)
            for both in ((noisy, noisy), (plain, noisy), (plain, plain))
        )
        return twice, once, alone

    def _covariance(self, known: Provenance) -> Floats:
        if not known.noise:
            return np.zeros((len(self.stack.ids),) * 2)
        return reordered(known.noise.covariance, known.conditions, self.stack.ids)

    def _confounds(self, row: int, known: Provenance) -> tuple[Cause, Ints, Floats] | None:
        """Blocks of pairs, and (pairs, any) values, by which runs or time could shape an RDM."""
        if known.separation is not None:
            member = self.stack.select(self.stack.members[row])
            apart = np.nan_to_num(member.described(lambda k: k.separation)[0, 0])
            blocks = np.zeros(len(apart), np.intp)
            return Cause.DRIFT, blocks, np.column_stack([apart, apart**2, *_slow_waves(apart)])
        sets = [frozenset(known.runs.get(name, ())) for name in self.stack.ids]
        # Products between runs are unbiased, and subjects show how much they vary.
        if len(set(sets) - {frozenset()}) < 2 or (known.cross_validated and self.several):
            return None
        runs = sorted(frozenset().union(*sets))
        shown = np.array([[run in held for run in runs] for held in sets], dtype=float)
        shared, counts = shown @ shown.T, shown.sum(axis=1)
        apart = upper(1 - shared / np.sqrt(np.maximum(np.outer(counts, counts), 1)))
        if apart[upper(np.outer(counts, counts)) > 0].max() < LEAST_APART:
            return None
        low, high = np.sort(codes(sets)[self.ends], axis=0)
        few = high.max() < len(sets) / 3
        blocks = np.unique(few * (low * len(sets) + high), return_inverse=True)[1]
        return Cause.RUNS, blocks, apart[:, None]

    def _unconfound(self, weights: Floats, has: Bools, used: Ints) -> Cause | None:
        """Take out of the weights, in place, whatever goes with a member's runs or times."""
        cause = None
        for row, confounds in enumerate(self.confounds):
            if confounds:
                cause, blocks, values = confounds
                both = np.vstack([weights[row], values[used].T])
                rest, *columns = _centred(both, np.broadcast_to(has[row], both.shape), blocks[used])
                design = np.array(columns) * (np.ptp(columns, axis=1, keepdims=True) > 1e-9)
                weights[row] = rest - np.linalg.lstsq(design.T, rest, 1e-5)[0] @ design
        return cause


gauge = lru_cache(8)(Gauge)


class UnevenFolds:
    """Where pairs rest on different folds, a condition's own error no longer cancels among them."""

    def __init__(self, known: Provenance, ids: Sequence[str]) -> None:
        assert known.noise and known.noise.present is not None
        present, variances = np.zeros((len(known.noise.present), len(ids))), np.zeros(len(ids))
        position = {name: at for at, name in enumerate(ids)}
        taken, placed = np.transpose(
            [(at, position[name]) for at, name in enumerate(known.conditions) if name in position]
        )
        present[:, placed] = known.noise.present[:, taken]
        covariance = known.noise.covariance
        variances[placed] = (np.diag(covariance) - np.median(upper(covariance)))[taken]
        self._variances = np.maximum(variances, 0) * present.sum(axis=0)  # of one fold's pattern
        first, second = np.triu_indices(len(present), 1)
        # Noise meets the signal in single folds, and other noise in couples of folds.
        self._terms = [
            np.unique(held, axis=0, return_counts=True)
            for held in (present, present[first] * present[second])
        ]

    def excess(self, weights: Floats, signal: float) -> float:
        """The variance that this adds to a contrast with a square of weights, in one channel."""
        added = []
        for held, counts in self._terms:
            shared = held.T * counts @ held
            alone = np.maximum(np.diag(shared), 1)[:, None]
            each = weights / np.where(shared > 0, shared, alone)
            terms = held * (held @ (each * (shared > 0)) + np.sum(each * (shared == 0), axis=1))
            relabelled = np.sum(each * weights - weights**2 / alone, axis=1)
            added.append(counts @ terms**2 - weights.sum(axis=1) ** 2 / alone[:, 0] - relabelled)
        return float(4 * signal * self._variances @ added[0] + self._variances**2 @ added[1])


def _slow_waves(apart: Floats) -> Iterator[Floats]:
    """For the main waves of a random walk: how each sets pairs apart, and raises their level."""
    matrix = square(apart)
    matrix -= matrix.mean(axis=0)
    sizes, waves = np.linalg.eigh(matrix.mean(axis=1, keepdims=True) - matrix)
    for wave in waves.T[sizes > LEAST_WAVE * sizes[-1]][-MOST_WAVES:]:
        yield from (upper(wave[:, None] - wave) ** 2, upper(wave[:, None] + wave))


def _centred(values: Floats, has: Bools, groups: Ints) -> Floats:
    """(rows, pairs) less the mean of each group of pairs, and 0 where a row lacks the pair."""
    values = np.where(has, values, 0)
    if not groups.any():
        return has * (values - (values.sum(axis=1) / np.maximum(has.sum(axis=1), 1))[:, None])
    cells = groups + (groups.max() + 1) * np.arange(len(has))[:, None]
    sums, counts = (np.bincount(cells.ravel(), np.ravel(x)) for x in (values, has))
    return has * (values - (sums / np.maximum(counts, 1))[cells])
