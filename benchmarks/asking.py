"""Plain arrays as the stacks, models and questions of the engine. Conditions are numbered."""

from dataclasses import replace

import numpy as np

from rsaflow.distances import Observations
from rsaflow.engine.evaluation import evaluate
from rsaflow.engine.question import Model, Question
from rsaflow.rdm import RDM
from rsaflow.stacks.estimation import Measured, Observed, estimate
from rsaflow.stacks.stack import EVERYONE, Provenance, Stack
from rsaflow.study.distance import Distance


def by_id(labels):
    return {} if labels is None else {str(at): str(label) for at, label in enumerate(labels)}


def column(labels):
    return Model.of_categories(by_id(labels))


def stack_of(matrix, member=EVERYONE, **provenance):
    rdm = RDM(matrix, range(len(matrix)))
    return Stack.of(rdm, "", member, Provenance(rdm.ids, **provenance))


def pooled(model, runs):
    """The t maps of all runs with their noise, as an ROI's correlation distance takes them."""
    fit, ids = model.fit(runs, by_run=True), list(map(str, range(len(model.covariance))))
    patterns = fit.t_maps() * np.sqrt(np.diag(model.covariance))[:, None]
    return Observations(patterns, ids, ids, deviations=fit.deviations() / np.sqrt(fit.variances()))


def measured(data, distance, member=EVERYONE, **provenance):
    observed = Observed([data], Provenance(data.ids, **provenance))
    stack, _ = estimate(
        Measured(observed, lambda _: iter(())), Distance(distance=distance), "", member
    )
    return replace(stack, halves=())


def finding(stack, model, twins=None, **question):
    """A withheld p is NaN, and so rejects nothing."""
    return evaluate(stack, {"model": model}, Question(twins=by_id(twins), **question))["model"]
