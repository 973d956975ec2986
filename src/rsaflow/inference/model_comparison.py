"""Which models explain the subjects' RDMs? Inference over subjects, conditions or both."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations_with_replacement
from typing import get_args

import numpy as np
from scipy.optimize import nnls
from scipy.spatial.distance import squareform

from rsaflow.arrays import Bools, Floats, Ints, codes
from rsaflow.errors import InputError, listing
from rsaflow.inference.bootstrap import Estimate, Samples, condition_counts
from rsaflow.inference.comparators import FEWEST_PAIRS, Space, checked_given
from rsaflow.inference.drawn_scores import Design
from rsaflow.rdm import RDM, in_common
from rsaflow.study.comparators import RANKED, UNCENTRED, UNWHITENED, Comparator, Generalisation

FEWEST_UNITS = 6
FOLDS = 10
# One RDM for all subjects; or for each in turn, the mean of other subjects' data.
ModelRdm = RDM | Sequence[RDM]


@dataclass(frozen=True)
class Evaluation:
    """Mean scores over subjects, and their differences, each with its standard error."""

    models: list[str]  # the fixed ones, then the weighted
    samples: Samples  # columns: the models, the ceiling's two bounds, each model's chance level
    shares: dict[str, Floats]  # each weighted model's weights, fitted to all the data
    ids: list[str]  # the conditions that all RDMs have
    pairs: int

    def subject_scores(self, model: str) -> Floats:
        return self.samples.scores[:, self.models.index(model)]

    def rests_on_one(self, model: str) -> bool:
        """Such a model has no standard error over conditions, and so no p."""
        return self.samples.rests_on_one(self.models.index(model))

    def score(self, model: str) -> Estimate:
        return self.samples.estimate(self.models.index(model))

    def above_chance(self, model: str) -> Estimate:
        """Chance is 0, but for the cosines: the mean score with shuffled condition labels."""
        column = self.models.index(model)
        return self.samples.estimate(column, len(self.models) + 2 + column)

    def below_ceiling(self, model: str) -> Estimate:
        return self.samples.estimate(len(self.models), self.models.index(model))

    def difference(self, a: str, b: str) -> Estimate:
        return self.samples.estimate(self.models.index(a), self.models.index(b))

    @property
    def lower(self) -> Estimate:
        return self.samples.estimate(len(self.models))

    @property
    def upper(self) -> Estimate:
        return self.samples.estimate(len(self.models) + 1)


def compare_models(
    subjects: Mapping[str, RDM],
    models: Mapping[str, ModelRdm],
    comparator: Comparator = "pearson",
    generalise: Generalisation = "both",
    *,
    given: Sequence[RDM] = (),
    weighted: Mapping[str, Mapping[str, ModelRdm]] | None = None,
    twins: Mapping[str, Hashable] | None = None,
    keep_twin_pairs: bool = False,
    draws: int = 2000,
    seed: int = 0,
) -> Evaluation:
    """Score models against one RDM a subject, on the pairs that all RDMs have, joined by id.

    `weighted` gives the components of each weighted model, and `twins` the group of each id that
    has one.
    """
    weighted = weighted or {}
    design, parts, ids = comparable(
        subjects, models, comparator, generalise, given, weighted, twins or {}, keep_twin_pairs
    )
    data, (fixed, *components) = np.vstack(parts[0]), parts[1:]
    fitted = [WeightedModel(summed, data, design, seed) for summed in components]
    study = _Study(design, data, poolable(data, design), fixed, fitted)
    everyone = np.arange(len(data))
    without_each = drawn = None
    if generalise != "conditions":
        without_each = np.array(
            [study.scores(np.delete(everyone, one))[0].mean(axis=0) for one in everyone]
        )
    if generalise != "subjects":
        drawn = study.scores(everyone, condition_counts(design.unit_count, draws, seed))
        drawn[..., _flat_without_one(np.array([rows[0] for rows in fixed]), design)] = np.nan
    columns = range(len(fixed), len(fixed) + len(fitted))
    counts = [*map(len, fixed), *(max(map(len, summed)) for summed in components)]
    mutual = [column for column, count in enumerate(counts) if count > 1]
    scores = study.scores(everyone)[0]
    samples = Samples(scores, without_each, drawn, design.unit_count, columns, mutual)
    shares = {name: model.shares for name, model in zip(weighted, fitted, strict=True)}
    return Evaluation([*models, *weighted], samples, shares, ids, int(design.kept.sum()))


def comparable(
    subjects: Mapping[str, RDM],
    models: Mapping[str, ModelRdm],
    comparator: Comparator,
    generalise: Generalisation,
    given: Sequence[RDM],
    weighted: Mapping[str, Mapping[str, ModelRdm]],
    twins: Mapping[str, Hashable],
    keep_twin_pairs: bool,
) -> tuple[Design, list[list[Floats]], list[str]]:
    """The common pairs of the subjects, the models and each sum's parts, or else an error."""
    _check_request(len(subjects), [*models, *weighted], generalise)
    sets = [subjects, models, *weighted.values()]
    listed = [[[rdm] if isinstance(rdm, RDM) else rdm for rdm in named.values()] for named in sets]
    versions = [rdms for named in listed for rdms in named]
    rdms = in_common(*(rdm for rdms in versions for rdm in rdms), *given)
    rows, units, ids = _on_common_pairs(rdms, twins, keep_twin_pairs)
    *blocks, removed = np.split(rows, np.cumsum(list(map(len, versions))))
    remaining = iter(blocks)
    parts = [[next(remaining) for _ in named] for named in sets]
    kept = ~np.isnan(rows[0])
    design = Design(comparator, checked_given(comparator, removed, len(kept)), kept, units)
    if (generalise != "subjects" or weighted) and design.unit_count < FEWEST_UNITS:
        raise InputError(
            f"all RDMs share {design.unit_count} conditions, with a twin group counted as one, and "
            f"it takes {FEWEST_UNITS} to generalise over conditions or to fit weights. With "
            "several subjects and fixed models, set `generalise` to 'subjects'."
        )
    for names, part in zip(sets, parts, strict=True):
        means = np.reshape([block.mean(axis=0) for block in part], (-1, len(kept)))
        _check_rows(list(names), means, design, twins_left_out=bool(twins) and not keep_twin_pairs)
    return design, parts, ids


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


@dataclass(frozen=True)
class _Study:
    design: Design
    data: Floats
    poolable: Floats
    fixed: list[Floats]
    fitted: list[WeightedModel]

    def scores(self, subjects: Ints, counts: Floats | None = None) -> Floats:
        """(draws, subjects, columns of an `Evaluation`), as if there were no other subjects."""
        size, pool = len(subjects), self.poolable[subjects]
        total = pool.sum(axis=0, keepdims=True)
        # A column has one RDM for all subjects, or one for each.
        columns = [rows[subjects] if len(rows) > 1 else rows for rows in self.fixed]
        columns += [*(model.predictions(subjects) for model in self.fitted), total - pool, total]
        rows = np.vstack([self.data[subjects], np.ones_like(total), *columns])
        starts = size + 1 + np.cumsum([0, *map(len, columns[:-1])])
        right = starts + np.outer(np.arange(size), [len(column) > 1 for column in columns])
        left = np.broadcast_to(np.arange(size)[:, None], right.shape)
        if uncentred := self.design.comparator in UNCENTRED:
            # Shuffled labels leave of a model only its likeness to the RDM of equal distances.
            right = np.hstack([right, right[:, :-2], left[:, :1]])
            left = np.hstack([left, np.full((size, len(columns) - 1), size)])
        scores = self.design.scores(rows, left.ravel(), right.ravel(), counts)
        scores, flat = np.split(scores.reshape(-1, *right.shape), [len(columns)], axis=2)
        if size == 1:
            scores[..., -2:] = np.nan
        chance = flat[..., :-1] * flat[..., -1:] if uncentred else np.zeros_like(scores[..., :-2])
        return np.concatenate([scores, chance], axis=2)


def _flat_without_one(models: Floats, design: Design) -> Ints:
    """The models that are flat without some unit, where tau_a and rho_a give 0 and not NaN."""
    each = np.arange(len(models))
    if design.comparator not in ("tau_a", "rho_a") or not len(models):
        return each[:0]
    left_out = 1 - np.eye(design.unit_count)
    scores = replace(design, comparator="pearson").scores(models, each, each, left_out)
    return each[np.isnan(scores).any(axis=0)]


def _on_common_pairs(
    rdms: Sequence[RDM], twins: Mapping[str, Hashable], keep_twin_pairs: bool
) -> tuple[Floats, Ints, list[str]]:
    """(RDMs, pairs) with NaN where any has it, and units and ids, of conditions with any pair."""
    groups = codes((name in twins, twins.get(name, name)) for name in rdms[0].ids)
    usable = ~squareform(np.any([np.isnan(rdm.pairs) for rdm in rdms], axis=0))
    usable &= ~np.eye(len(groups), dtype=bool) if keep_twin_pairs else groups[:, None] != groups
    present = np.flatnonzero(usable.any(axis=0))
    first, second = (present[ends] for ends in np.triu_indices(len(present), 1))
    rows = np.array([rdm.matrix[first, second] for rdm in rdms])
    if (count := int(usable.sum()) // 2) < FEWEST_PAIRS:
        raise InputError(
            f"{count} pairs are in every RDM and not between twins, and a score needs 3."
        )
    rows[:, ~usable[first, second]] = np.nan
    return rows, codes(groups[present].tolist()), [rdms[0].ids[index] for index in present]


def _check_request(subjects: int, names: Sequence[str], generalise: Generalisation) -> None:
    if generalise not in get_args(Generalisation):
        raise InputError(f"`generalise` is one of {listing(get_args(Generalisation))}.")
    if not subjects or not names or len(set(names)) < len(names):
        raise InputError("a comparison needs a subject and a model, and distinct model names.")
    if subjects == 1 and generalise != "conditions":
        raise InputError(
            "one subject cannot show how subjects vary. Set `generalise` to 'conditions'."
        )


def _check_rows(names: Sequence[str], rows: Floats, design: Design, twins_left_out: bool) -> None:
    empty = ~design.space(design.comparator).raw_vectors(rows).any(axis=1)
    if empty.any():
        hint = " If it is about the twins, set `keep_twin_pairs`." if twins_left_out else ""
        raise InputError(
            f"{listing(np.array(names)[empty])} does not vary over the {design.kept.sum()} pairs "
            f"in use{', beyond the given RDMs' if len(design.given) else ''}, so it has no score. "
            f"Leave it out.{hint}"
        )


def poolable(subjects: Floats, design: Design) -> Floats:
    """(subjects, pairs) on the scale on which their sum is the group's best single RDM.

    A subject's score with the others' sum is the lower bound of the noise ceiling (Nili et al.
    2014), and with the sum of all, the upper.
    """
    if design.comparator in RANKED:
        return design.all_pairs(design.space(design.comparator).raw_vectors(subjects))
    space = design.space(UNWHITENED.get(design.comparator, design.comparator))
    return design.all_pairs(space.vectors(subjects))
