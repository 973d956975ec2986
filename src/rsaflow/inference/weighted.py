"""Cross-validated sums of models."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np
from scipy.optimize import nnls

from rsaflow.arrays import Bools, Floats, Ints
from rsaflow.errors import InputError
from rsaflow.inference.comparators import FEWEST_PAIRS, Space
from rsaflow.inference.drawn_scores import Design
from rsaflow.study.comparators import RANKED, UNWHITENED

FOLDS = 10


@dataclass(frozen=True)
class Fit:
    """A least-squares problem, reduced to one equation for each component."""

    root: Floats  # (components, components): its square is their inner products
    targets: Floats  # (subjects, components)

    def weights(self, target: Floats) -> Floats:
        weights = nnls(self.root, target)[0]
        if not weights.any():
            # No component helps, so the best sum is the one that harms least.
            weights[np.argmax(self.root.T @ target)] = 1
        return weights


class WeightedModel:
    """A non-negative sum of RDMs, whose weights saw neither the subject nor the pair's conditions.

    The units are dealt into folds. The pairs that join two folds get the weights fitted to the
    other subjects, if there are any, on the pairs that touch neither fold.
    """

    def __init__(
        self, components: Sequence[Floats], subjects: Floats, design: Design, seed: int
    ) -> None:
        """Each component has one row, or one for each subject."""
        self.design, self.subjects = design, subjects
        # Ranks of a sum have no least-squares fit.
        self.criterion = "pearson" if design.comparator in RANKED else design.comparator
        plain = design.space(UNWHITENED.get(self.criterion, self.criterion))
        self.versions = np.stack(np.broadcast_arrays(*map(plain.vectors, components)), axis=1)
        self.components = plain.vectors(np.array([rows.mean(axis=0) for rows in components]))
        self.whole = self._fit(np.ones(design.kept.sum(), dtype=bool))
        folds = np.random.default_rng(seed).permutation(design.unit_count) % FOLDS
        low, high = np.sort([folds[ends] for ends in design.pair_units], axis=0)
        self.blocks = [
            (tested, self._fit(~(np.isin(low, both) | np.isin(high, both))))
            for both in combinations_with_replacement(range(FOLDS), 2)
            if (tested := np.flatnonzero((low == both[0]) & (high == both[1]))).size
        ]

    @property
    def shares(self) -> Floats:
        """The weights for all the data, of components of equal length. They sum to 1."""
        weights = self.whole.weights(self.whole.targets.sum(axis=0))
        return weights / weights.sum()

    def predictions(self, subjects: Ints) -> Floats:
        """(subjects, pairs), as if the study had only these subjects."""
        predicted = np.empty((len(subjects), self.components.shape[1]))
        versions = self.versions[subjects] if len(self.versions) > 1 else self.versions
        for tested, fit in self.blocks:
            targets = fit.targets[subjects]
            others = targets.sum(axis=0) - targets if len(targets) > 1 else targets
            weights = np.array([fit.weights(target) for target in others])
            # Each block comes from a whole RDM of length 1, so that the blocks fit together.
            weights /= np.linalg.norm(weights @ self.whole.root.T, axis=1, keepdims=True)
            predicted[:, tested] = (weights[:, None] @ versions[..., tested])[:, 0]
        return self.design.all_pairs(predicted)

    def _fit(self, training: Bools) -> Fit:
        if training.sum() < FEWEST_PAIRS:
            raise InputError("too few pairs are left to cross-validate a weighted model.")
        kept = self.design.kept.copy()
        kept[kept] = training
        space = Space(self.criterion, self.design.given, kept)
        basis, root = np.linalg.qr(space.raw_vectors(self.design.all_pairs(self.components)).T)
        return Fit(root, np.nan_to_num(space.vectors(self.subjects)) @ basis)
