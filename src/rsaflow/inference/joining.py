"""Subjects' RDMs and models, joined by id. Each subject keeps the pairs that they have."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from rsaflow.arrays import Bools, Floats, Ints, codes
from rsaflow.errors import InputError, listing
from rsaflow.inference.comparators import FEWEST_PAIRS, checked_given
from rsaflow.inference.drawn_scores import Design
from rsaflow.rdm import RDM, shared_ids
from rsaflow.study.comparators import Comparator

# One RDM for all subjects; for each in turn, the mean of the others' data; or by name, their own.
ModelRdm = RDM | Sequence[RDM] | Mapping[str, RDM]


@dataclass(frozen=True)
class Joined:
    """A model has one row of pairs, or one for each subject.

    Where a subject lacks a pair, their rows hold their own mean, which no score reads.
    """

    ids: list[str]  # the conditions of which some subject has a pair
    design: Design  # of the pairs that some subject has
    kept: Bools  # (subjects, pairs)
    data: Floats
    fixed: list[Floats]
    summed: list[list[Floats]]  # the parts of each weighted model
    kinds: Ints  # (subjects,): which of the `designs` is theirs
    designs: list[Design]


def join(
    subjects: Mapping[str, RDM],
    models: Mapping[str, ModelRdm],
    comparator: Comparator,
    given: Sequence[RDM],
    weighted: Mapping[str, Mapping[str, ModelRdm]],
    twins: Mapping[str, Hashable],
    keep_twin_pairs: bool,
) -> Joined:
    """All models are scored on the same pairs of a subject. Raises if any score is undefined."""
    names = [*models, *(name for parts in weighted.values() for name in parts)]
    every = [*models.values(), *(rdm for parts in weighted.values() for rdm in parts.values())]
    versions = [list(subjects.values()), *(_versions(model, subjects) for model in every)]
    versions += ([rdm] for rdm in given)
    ids = shared_ids(*(list(dict.fromkeys(i for rdm in v for i in rdm.ids)) for v in versions))
    blocks = [np.array([rdm.pairs_over(ids) for rdm in rdms]) for rdms in versions]
    groups = codes((name in twins, twins.get(name, name)) for name in ids)
    ends = np.array(np.triu_indices(len(ids), 1))
    kept = ~np.isnan(sum(blocks)) & (keep_twin_pairs | (groups[ends[0]] != groups[ends[1]]))
    if few := [s for s, row in zip(subjects, kept, strict=True) if row.sum() < FEWEST_PAIRS]:
        raise InputError(
            f"{listing(few)} has fewer than 3 pairs that count, are in every model and are not "
            f"between twins, so it has no score.{_way_out(few, subjects)}"
        )
    present = np.unique(ends[:, kept.any(axis=0)])
    inside = np.isin(ends, present).all(axis=0)
    kept, blocks = kept[:, inside], [block[:, inside] for block in blocks]
    data, *rows = (_filled(block, kept) for block in blocks[: 1 + len(every)])
    removed = checked_given(comparator, blocks[1 + len(every) :], kept.shape[1])
    design = Design(comparator, removed, kept.any(axis=0), codes(groups[present].tolist()))
    kinds = codes(row.tobytes() for row in kept)
    designs = [replace(design, kept=kept[at]) for at in np.unique(kinds, return_index=True)[1]]
    remaining = iter(rows[len(models) :])
    summed = [[next(remaining) for _ in parts] for parts in weighted.values()]
    ids = [ids[index] for index in present]
    joined = Joined(ids, design, kept, data, rows[: len(models)], summed, kinds, designs)
    hint = " If it is about the twins, set `keep_twin_pairs`." * bool(twins and not keep_twin_pairs)
    for name, block in (("", data), *zip(names, rows, strict=True)):
        _require_variation(joined, list(subjects), name, block, hint)
    return joined


def _versions(model: ModelRdm, subjects: Mapping[str, RDM]) -> Sequence[RDM]:
    if not isinstance(model, Mapping):
        return [model] if isinstance(model, RDM) else model
    if lacking := [name for name in subjects if name not in model]:
        raise InputError(f"a model has no RDM for {listing(lacking)}.")
    return [model[name] for name in subjects]


def _filled(rows: Floats, kept: Bools) -> Floats:
    if len(rows) < len(kept):
        return rows
    return np.where(kept, rows, rows.mean(axis=1, where=kept, keepdims=True))


def _require_variation(
    joined: Joined, subjects: Sequence[str], model: str, rows: Floats, hint: str
) -> None:
    flat = np.zeros(len(subjects), dtype=bool)
    for kind, design in enumerate(joined.designs):
        alike = joined.kinds == kind
        vectors = design.space(design.comparator).raw_vectors(
            rows[alike] if rows[1:].size else rows
        )
        flat[alike] = ~vectors.any(axis=1)
    if whose := np.array(subjects)[flat].tolist():
        beyond = ", beyond the given RDMs" if len(joined.design.given) else ""
        if model and not flat.all():
            raise InputError(
                f"'{model}' does not vary over the pairs of {listing(whose)}{beyond}, so it has no "
                f"score there.{_way_out(whose, subjects)}"
            )
        raise InputError(
            f"{listing([model] if model else whose)} does not vary over the "
            f"{joined.kept[flat].sum(axis=1).max()} pairs in use{beyond}, so it has no score. "
            f"Leave it out.{hint}"
        )


def _way_out(some: Sequence[str], subjects: Mapping[str, RDM] | Sequence[str]) -> str:
    return " List such subjects under `leave_out`." * (len(some) < len(subjects))
