"""Each test of the workflow, run by its own step on stacks in memory."""

import zlib
from dataclasses import replace
from itertools import product
from unittest.mock import patch

import numpy as np
from null_designs import DESIGNS, IDS, KIND, PLANTED, SETTINGS, SPIKE_DESIGNS, recorded, scanned
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial.distance import pdist, squareform

from rsaflow.analyses.categories import analysis as categories
from rsaflow.analyses.clusters.tables import score_rows
from rsaflow.analyses.model_comparison.comparing import CompareModels
from rsaflow.analyses.model_comparison.settings import ModelComparison
from rsaflow.analyses.model_tests import analysis as model_tests
from rsaflow.analyses.relatedness import analysis as relatedness
from rsaflow.analyses.time_course.pooled import over_time
from rsaflow.clustering.consensus import Consensus
from rsaflow.engine.evaluation import evaluate
from rsaflow.engine.question import Model, Question
from rsaflow.inference import relatedness_test
from rsaflow.inference.contrasts import SCALINGS
from rsaflow.io.conditions import Conditions
from rsaflow.rdm import RDM
from rsaflow.stacks.stack import Stack
from rsaflow.study.schema import Inference

PERMUTATIONS = 199
INFERENCE = Inference(permutations=PERMUTATIONS, bootstraps=100, single_condition_permutations=99)
KINDS = dict(zip(IDS, np.array(["A", "B"])[KIND].tolist(), strict=True))
COLUMN = Model.of_categories(KINDS)
CONTROL = "no guard"
TESTS = [
    *("relatedness", "within", "between", "single", "category", "difference", "discriminant"),
    *("sets", "model test", "comparison", "measured model", "two models", "ceiling"),
    *("over subjects", "searchlight", "time course", "cluster"),
]
# Whether spikes were recorded, the design, and the subjects. Spikes are pooled.
CELLS = [
    *((False, name, 1) for name, design in DESIGNS.items() if not design.needs_group),
    *((False, name, 10) for name in DESIGNS),
    *((True, name, 1) for name in SPIKE_DESIGNS),
]
CELLS = [cell for cell in CELLS if "balanced" not in cell[1] or cell[1:] == ("balanced", 1)]


def data_sets(spikes, name, subjects, number, sets, settings, effect=0.0):
    """The cell and the two sources of each data set of one batch, and a generator."""
    rng = np.random.default_rng([number, subjects, zlib.crc32(f"{name}{spikes}".encode())])
    if spikes:
        for at, setting in product(range(sets), settings):
            stream = np.random.default_rng([at, *rng.bit_generator.seed_seq.entropy])
            yield ("spikes", name, 1, setting), *recorded(name, stream, at, setting, effect), stream
        return
    design = DESIGNS[name]
    # Betas of one run show nothing of their noise. Without folds, the default is correlation.
    kinds = ["BOLD", "betas"][: min(design.runs, 2)]
    cells = list(product(kinds, settings if design.folds else ["default"]))
    cells += [("RDM files", "correlation")] * (design.needs_group and not effect)
    for (kind, setting), pairs in scanned(design, rng, sets, subjects, effect, cells).items():
        for a, b in pairs:
            yield (
                (kind, name, subjects, setting),
                Stack.of_members(a),
                Stack.of_members(b),
                None,
                rng,
            )


def null_ps(spikes, name, subjects, number, sets):
    for cell, a, b, windows, rng in data_sets(spikes, name, subjects, number, sets, SETTINGS):
        yield cell, every_p(a, b, rng, windows)


def planted_ps(spikes, name, subjects, number, sets):
    """`before` is the permutation test of 1 − r with no guard, on the same data."""
    found = {}
    effect = PLANTED[spikes, name, subjects]
    for (*cell, setting), a, _, _, _ in data_sets(
        spikes, name, subjects, number, sets, SETTINGS, effect
    ):
        seed = number * sets + len(same := found.setdefault((*cell, setting), []))
        asked = Question(permutations=PERMUTATIONS, seed=seed)
        if setting == "correlation":
            same.append({"before": relatedness_test(a.rdm(), COLUMN.rdm, PERMUTATIONS, seed).p})
        else:
            questions = {
                "category": replace(asked, statistic="category_effect"),
                "model test": asked,
            }
            same.append({k: evaluate(a, {"": COLUMN}, q)[""].p[0] for k, q in questions.items()})
    for (*cell, setting), ps in found.items():
        for now, before in zip(ps, found[*cell, "correlation"], strict=True):
            if setting == "default":
                yield (*cell, setting), now | before


class Job:
    """Stands in for the files around a step."""

    conditions = Conditions("", IDS, {"kind": KINDS})

    def __init__(self, stacks):
        self.stack, self.tables, self.cautions = stacks.__getitem__, {}, []

    def note(self, notes, source):
        pass

    def write_rows(self, table, rows):
        self.tables[table] = rows

    def rows(self, step, table, **equal):
        if step:
            step.run(self)
        self.tables[table] = list(self.tables[table])
        return [row for row in self.tables[table] if equal.items() <= row.items()]


def every_p(a, b, rng, windows=None):
    """Each test's p, which is NaN if it is withheld. `b` is a second source of the same design."""
    unrelated = Stack.of(RDM(squareform(pdist(rng.normal(size=(24, 20)))), IDS), "other")
    job = Job({"a": a, "b": b, "model": Stack.of(COLUMN.rdm, "model"), "other": unrelated})
    seed, group = int(rng.integers(2**31)), len(a.subjects) > 1
    how = {"inference": INFERENCE, "seed": seed, "categories": ["kind"]}
    related = job.rows(relatedness.RelateRdms(rdms=["a", "b"], **how), "relatedness")
    single = job.rows(relatedness.TestSingleConditions(rdms=["a", "b"], **how), "single_conditions")
    effects = job.rows(categories.TestCategories(rdms=["a"], **how), "category_effects")
    pair = {"rdms": ["a", "other"], **how}
    with patch.dict(SCALINGS, {INFERENCE.scaling: SCALINGS[INFERENCE.scaling]}, clear=True):
        difference = job.rows(categories.CompareCategories(**pair), "category_differences")
        sets = job.rows(categories.ContrastSets(**pair, sets=["A", "B"]), "set_contrasts")
    tests = model_tests.TestModels(rdms=["a", "model"], inference=INFERENCE, seed=seed)
    spec = ModelComparison(rdm="a", models=["kind", "b", "other"], bootstraps=100)
    generalise = "both" if group else "conditions"
    comparison = CompareModels(
        rdms=["a", "b", "other"], explained=["a"], seed=seed, spec=spec, generalise=generalise
    )
    scores = job.rows(comparison, "model_scores")
    p = {
        "relatedness": related[0]["p"],
        "within": related[1]["p"],
        "between": related[3]["p"],
        "single": np.min([row["p"] for row in single if row["r"] == row["r"]]),
        "category": effects[0]["p"],
        "difference": difference[0]["p"],
        "discriminant": job.rows(None, "discriminants")[0]["p"],
        "sets": sets[2]["p"],
        "model test": job.rows(tests, "models")[0]["p"],
        "comparison": scores[0]["p"],
        "measured model": scores[1]["p"],
        "two models": job.rows(None, "model_differences", a="kind", b="other")[0]["p"],
        "cluster": _cluster_p(a, seed),
        CONTROL: _unguarded_p(a, b, seed),
    }
    if group:
        p["ceiling"] = scores[2]["ceiling_p"]
        models = {"kind": COLUMN, "b": Model.of_stack(b)}
        p["over subjects"] = evaluate(a, {"kind": COLUMN}, Question(over="subjects"))["kind"].p[0]
        asked = Question(over="signs", correction="maximum", family=["models", "places"])
        found = evaluate(a, models, asked).values()
        p["searchlight"] = np.fmin(*(finding.p_corrected[0] for finding in found))
    if windows:
        asked = Question(permutations=PERMUTATIONS, seed=seed)
        p["time course"] = np.fmin.reduce(over_time(windows, "kind", COLUMN, asked).p_corrected)
    return p


def _unguarded_p(a, b, seed):
    """Plain permutation tests of the categories and the second source, with Bonferroni's bound."""
    tests = (
        relatedness_test(a.rdm(), other, PERMUTATIONS, seed) for other in (COLUMN.rdm, b.rdm())
    )
    return 2 * min(test.p for test in tests)


def _cluster_p(stack, seed):
    """On the forest of unbounded depth with two trees, since a sweep takes seconds."""
    matrix = np.nan_to_num(stack.rdm().matrix, nan=np.nanmax(stack.rdm().matrix))
    tree = minimum_spanning_tree(np.triu(matrix - matrix.min() + 1, 1)).tocoo()
    links = np.column_stack([tree.row, tree.col])[np.argsort(tree.data)[:-1]]
    tested = {"semantic": {"A": np.array([KINDS[name] == "A" for name in stack.conditions])}}
    asked = Question(permutations=PERMUTATIONS, seed=seed)
    return score_rows(stack, Consensus(links, None, None), tested, asked)[0][0]["p"]
