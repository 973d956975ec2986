"""Plain arrays as the stacks, models and questions of the engine. Conditions are numbered."""

from rsaflow.engine.evaluation import evaluate
from rsaflow.engine.question import Model, Question
from rsaflow.rdm import RDM
from rsaflow.stacks.stack import EVERYONE, Provenance, Stack


def by_id(labels):
    return {} if labels is None else {str(at): str(label) for at, label in enumerate(labels)}


def column(labels):
    return Model.of_categories(by_id(labels))


def stack_of(matrix, member=EVERYONE, **provenance):
    rdm = RDM(matrix, range(len(matrix)))
    return Stack.of(rdm, "", member, Provenance(rdm.ids, **provenance))


def finding(stack, model, twins=None, **question):
    """A withheld p is NaN, and so rejects nothing."""
    return evaluate(stack, {"model": model}, Question(twins=by_id(twins), **question))["model"]
