"""A searchlight through the runs of one session."""

from collections.abc import Mapping

import numpy as np

from rsaflow.arrays import Bools, Floats, Ints
from rsaflow.errors import InputError
from rsaflow.inference.comparators import Scorer
from rsaflow.rdm import RDM
from rsaflow.sources.fmri.session import Session
from rsaflow.study.comparators import Comparator
from rsaflow.study.distance import ANGULAR, CROSS_VALIDATED, DistanceName


def varying_voxels(session: Session) -> Bools:
    """Those that vary in the first run. No other can have signal in all."""
    series, _ = next(session.read())
    return series.max(axis=0) > series.min(axis=0)


def model_scorer(
    session: Session,
    models: Mapping[str, RDM],
    comparator: Comparator,
    given: Mapping[str, RDM],
    twins: Ints | None = None,
) -> Scorer:
    """Each model is compared on the pairs that it shares with the session.

    `twins` has a group for each of the session's conditions. Pairs inside one are left out.
    """
    rows = np.array([_pairs_of(rdm, session.ids) for rdm in models.values()])
    hint = ""
    if twins is not None:
        first, second = np.triu_indices(len(twins), 1)
        if (inside := twins[first] == twins[second]).any():
            rows[:, inside] = np.nan
            hint = " Pairs of twins do not count: if it is about the twins, set `keep_twin_pairs`."
    scorer = Scorer(rows, comparator, [_pairs_of(rdm, session.ids) for rdm in given.values()])
    for name, own in zip(models, np.diag(scorer(rows)), strict=True):
        if np.isnan(own):
            raise InputError(
                f"model '{name}' cannot be scored: it shares fewer than 3 pairs of conditions "
                "with these runs, or predicts the same for all"
                f"{', beyond what `given` predicts' if given else ''}. Check its ids and values."
                f"{hint}"
            )
    return scorer


def design_scores(session: Session, scorer: Scorer, distance: DistanceName) -> Floats:
    """Each model's score for the RDM that the trials' order and number would give white noise."""
    if distance in CROSS_VALIDATED:
        return np.zeros(len(scorer.models))
    imprint = session.model.imprint(squared=distance not in ANGULAR)
    return np.nan_to_num(scorer(imprint[np.triu_indices(len(imprint), 1)])[0])


def _pairs_of(rdm: RDM, ids: list[str]) -> Floats:
    position = {name: index for index, name in enumerate(rdm.ids)}
    order = np.array([position.get(name, -1) for name in ids])
    padded = np.pad(rdm.matrix, (0, 1), constant_values=np.nan)
    first, second = np.triu_indices(len(ids), 1)
    return padded[order[first], order[second]]
