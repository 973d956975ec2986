"""Which models explain the subjects' RDMs? Inference over subjects, conditions or both."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self, get_args

import numpy as np

from rsaflow.arrays import Floats, Ints
from rsaflow.errors import InputError, listing
from rsaflow.inference.bootstrap import Estimate, Samples, condition_counts
from rsaflow.inference.comparators import Scorer
from rsaflow.inference.drawn_scores import Design
from rsaflow.inference.joining import Joined, ModelRdm, join
from rsaflow.inference.weighted import WeightedModel
from rsaflow.rdm import RDM
from rsaflow.study.comparators import RANKED, UNCENTRED, UNWHITENED, Comparator, Generalisation

FEWEST_UNITS = 6


@dataclass(frozen=True)
class Evaluation:
    """Mean scores over subjects, and their differences, each with its standard error."""

    models: list[str]  # the fixed ones, then the weighted
    samples: Samples  # columns: the models, the ceiling's two bounds, each model's chance level
    shares: dict[str, Floats]  # each weighted model's weights, fitted to all the data
    joined: Joined

    @property
    def ids(self) -> list[str]:
        return self.joined.ids

    @property
    def pairs(self) -> int:
        """How many some subject was scored on."""
        return int(self.joined.design.kept.sum())

    def over(self, generalise: Generalisation) -> Self:
        """With the errors of only one of the factors that were resampled."""
        drawn = None if generalise == "subjects" else self.samples.drawn
        left_out = None if generalise == "conditions" else self.samples.without_each
        return replace(self, samples=replace(self.samples, drawn=drawn, without_each=left_out))

    def agreement(self) -> Floats:
        """(subjects, subjects): each one's score with each other; NaN on the diagonal."""
        design, rows = self.joined.design, np.where(self.joined.kept, self.joined.data, np.nan)
        scores = Scorer(rows, design.comparator, design.given)(rows)
        return np.where(np.eye(len(rows)), np.nan, scores)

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
    generalise: Generalisation | None = "both",
    *,
    given: Sequence[RDM] = (),
    weighted: Mapping[str, Mapping[str, ModelRdm]] | None = None,
    twins: Mapping[str, Hashable] | None = None,
    keep_twin_pairs: bool = False,
    draws: int = 2000,
    seed: int = 0,
) -> Evaluation:
    """Score models against one RDM a subject, on the pairs that the subject and all models have.

    A model is an RDM, or each subject's own by the subject's name. `weighted` gives the components
    of each weighted model, and `twins` the group of each id that has one. With `generalise` None,
    there are scores but no errors.
    """
    weighted = weighted or {}
    _check_request(len(subjects), [*models, *weighted], generalise)
    joined = join(subjects, models, comparator, given, weighted, twins or {}, keep_twin_pairs)
    units = joined.design.unit_count
    if generalise in ("conditions", "both") or weighted:
        require_units(units)
    fitted = [WeightedModel(parts, joined.data, joined.design, seed) for parts in joined.summed]
    study, everyone = _Study(joined, _poolable(joined), fitted), np.arange(len(subjects))
    without_each = drawn = None
    if generalise in ("subjects", "both"):
        without_each = np.array(
            [study.scores(np.delete(everyone, one))[0].mean(axis=0) for one in everyone]
        )
    if generalise in ("conditions", "both"):
        drawn = study.scores(everyone, condition_counts(units, draws, seed))
        drawn[..., _flat_without_one(joined)] = np.nan
    sums = [*([model] for model in models.values()), *(w.values() for w in weighted.values())]
    mutual = [
        column
        for column, parts in enumerate(sums)
        if any(isinstance(part, Sequence) and len(part) > 1 for part in parts)
    ]
    columns = range(len(models), len(sums))
    samples = Samples(study.scores(everyone)[0], without_each, drawn, units, columns, mutual)
    shares = {name: model.shares for name, model in zip(weighted, fitted, strict=True)}
    return Evaluation([*models, *weighted], samples, shares, joined)


def require_units(units: int) -> None:
    if units < FEWEST_UNITS:
        raise InputError(
            f"all RDMs share {units} conditions, with a twin group counted as one, and "
            f"it takes {FEWEST_UNITS} to generalise over conditions or to fit weights. With "
            "several subjects and fixed models, set `generalise` to 'subjects'."
        )


@dataclass(frozen=True)
class _Study:
    joined: Joined
    poolable: Floats
    fitted: list[WeightedModel]

    def scores(self, subjects: Ints, counts: Floats | None = None) -> Floats:
        """(draws, subjects, columns of an `Evaluation`), as if there were no other subjects."""
        joined, pool, kept = self.joined, self.poolable[subjects], self.joined.kept[subjects]
        total, held = pool.sum(axis=0, keepdims=True), kept.sum(axis=0, keepdims=True)
        # A column has one RDM for all subjects, or one for each.
        columns = [_of(rows, subjects) for rows in joined.fixed]
        columns += (model.predictions(subjects) for model in self.fitted)
        if len(joined.designs) == 1:
            columns += total - pool, total
        else:
            columns += _pooled(total - pool, held - kept), _pooled(total, held)
        scores = np.empty(
            (1 if counts is None else len(counts), len(subjects), 2 * len(columns) - 2)
        )
        for kind in np.unique(kinds := joined.kinds[subjects]):
            alike = np.flatnonzero(kinds == kind)
            data, theirs = joined.data[subjects[alike]], [_of(rows, alike) for rows in columns]
            scores[:, alike] = _scored(joined.designs[kind], data, theirs, counts)
        alone = ~(kept & (held > 1)).any(axis=1)
        scores[:, alone, len(columns) - 2 : len(columns)] = np.nan
        return scores


def _of(rows: Floats, subjects: Ints) -> Floats:
    return rows[subjects] if len(rows) > 1 else rows


def _pooled(sums: Floats, counts: Ints) -> Floats:
    """A pair that nobody in the pool has is predicted by the mean of all others."""
    overall = sums.sum(axis=1, keepdims=True) / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    return np.where(counts > 0, sums / np.maximum(counts, 1), overall)


def _scored(design: Design, data: Floats, columns: list[Floats], counts: Floats | None) -> Floats:
    """For subjects who have the same pairs. The last two columns are the ceiling's."""
    size = len(data)
    rows = np.vstack([data, np.ones_like(data[:1]), *columns])
    starts = size + 1 + np.cumsum([0, *map(len, columns[:-1])])
    right = starts + np.outer(np.arange(size), [len(column) > 1 for column in columns])
    left = np.broadcast_to(np.arange(size)[:, None], right.shape)
    if uncentred := design.comparator in UNCENTRED:
        # Shuffled labels leave of a model only its likeness to the RDM of equal distances.
        right = np.hstack([right, right[:, :-2], left[:, :1]])
        left = np.hstack([left, np.full((size, len(columns) - 1), size)])
    scores = design.scores(rows, left.ravel(), right.ravel(), counts)
    scores, flat = np.split(scores.reshape(-1, *right.shape), [len(columns)], axis=2)
    chance = flat[..., :-1] * flat[..., -1:] if uncentred else np.zeros_like(scores[..., :-2])
    return np.concatenate([scores, chance], axis=2)


def _flat_without_one(joined: Joined) -> Ints:
    """The models that are flat without some unit, where tau_a and rho_a give 0 and not NaN."""
    flat = np.zeros(len(joined.fixed), dtype=bool)
    if joined.design.comparator in ("tau_a", "rho_a"):
        left_out = 1 - np.eye(joined.design.unit_count)
        for kind, design in enumerate(joined.designs):
            for column, rows in enumerate(joined.fixed):
                each = np.arange(len(theirs := _of(rows, np.flatnonzero(joined.kinds == kind))))
                scores = replace(design, comparator="pearson").scores(theirs, each, each, left_out)
                flat[column] |= np.isnan(scores).any()
    return np.flatnonzero(flat)


def _check_request(subjects: int, names: Sequence[str], generalise: Generalisation | None) -> None:
    if generalise not in (*get_args(Generalisation), None):
        raise InputError(f"`generalise` is one of {listing(get_args(Generalisation))}.")
    if not subjects or not names or len(set(names)) < len(names):
        raise InputError("a comparison needs a subject and a model, and distinct model names.")
    if subjects == 1 and generalise in ("subjects", "both"):
        raise InputError(
            "one subject cannot show how subjects vary. Set `generalise` to 'conditions'."
        )


def _poolable(joined: Joined) -> Floats:
    """(subjects, pairs) on the scale on which their mean is the group's best single RDM.

    A subject's score with the others' mean is the lower bound of the noise ceiling (Nili et al.
    2014), and with the mean of all, the upper. A pair that a subject lacks is 0.
    """
    pool, most = np.zeros(joined.data.shape), joined.kept.sum(axis=1).max()
    for kind, design in enumerate(joined.designs):
        rows, share = joined.data[joined.kinds == kind], design.kept.sum() / most
        if design.comparator in RANKED:
            values = design.space(design.comparator).raw_vectors(rows) / share
        else:
            space = design.space(UNWHITENED.get(design.comparator, design.comparator))
            values = space.vectors(rows) * np.sqrt(share)
        pool[joined.kinds == kind] = design.all_pairs(values)
    return pool
