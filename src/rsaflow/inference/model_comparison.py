"""Which models explain the subjects' RDMs? Inference over subjects, conditions or both."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import get_args

import numpy as np
from scipy.spatial.distance import squareform

from rsaflow.arrays import Floats, Ints, codes
from rsaflow.errors import InputError, listing
from rsaflow.inference.ceiling import poolable
from rsaflow.inference.comparators import FEWEST_PAIRS, checked_given
from rsaflow.inference.drawn_scores import Design
from rsaflow.inference.generalisation import Estimate, Samples, condition_counts
from rsaflow.inference.weighting import WeightedModel
from rsaflow.rdm import RDM, in_common
from rsaflow.study.comparators import UNCENTRED, Comparator, Generalisation

FEWEST_UNITS = 6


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
    models: Mapping[str, RDM],
    comparator: Comparator = "pearson",
    generalise: Generalisation = "both",
    *,
    given: Sequence[RDM] = (),
    weighted: Mapping[str, Mapping[str, RDM]] | None = None,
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
    _check_request(len(subjects), [*models, *weighted], generalise)
    sets = [subjects, models, *weighted.values()]
    rdms = in_common(*(rdm for named in sets for rdm in named.values()), *given)
    rows, units, ids = _on_common_pairs(rdms, twins or {}, keep_twin_pairs)
    *parts, removed = np.split(rows, np.cumsum([len(named) for named in sets]))
    kept = ~np.isnan(rows[0])
    design = Design(comparator, checked_given(comparator, removed, len(kept)), kept, units)
    _check_design(design, generalise != "subjects" or bool(weighted))
    for names, part in zip(sets, parts, strict=True):
        _check_rows(list(names), part, design, twins_left_out=bool(twins) and not keep_twin_pairs)

    data, fixed, *components = parts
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
        drawn[..., _flat_without_one(fixed, design)] = np.nan
    columns = range(len(fixed), len(fixed) + len(fitted))
    samples = Samples(study.scores(everyone)[0], without_each, drawn, design.unit_count, columns)
    shares = {name: model.shares for name, model in zip(weighted, fitted, strict=True)}
    return Evaluation([*models, *weighted], samples, shares, ids, int(kept.sum()))


@dataclass(frozen=True)
class _Study:
    design: Design
    data: Floats
    poolable: Floats
    fixed: Floats
    fitted: list[WeightedModel]

    def scores(self, subjects: Ints, counts: Floats | None = None) -> Floats:
        """(draws, subjects, columns of an `Evaluation`), as if there were no other subjects."""
        size, pool = len(subjects), self.poolable[subjects]
        total = pool.sum(axis=0, keepdims=True)
        # A column has one RDM for all subjects, or one for each.
        columns = [*self.fixed[:, None], *(model.predictions(subjects) for model in self.fitted)]
        columns += [total - pool, total]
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


def _check_design(design: Design, needs_units: bool) -> None:
    if needs_units and design.unit_count < FEWEST_UNITS:
        raise InputError(
            f"all RDMs share {design.unit_count} conditions, with a twin group counted as one, and "
            f"it takes {FEWEST_UNITS} to generalise over conditions or to fit weights. With "
            "several subjects and fixed models, set `generalise` to 'subjects'."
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
