"""From one RDM's sweeps to its verdicts, consensus forest and category scores."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from operator import attrgetter
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment
from sklearn.metrics import adjusted_rand_score

from rsaflow.analyses.clusters.verdicts import answers, judged, region_row
from rsaflow.analyses.testing import Testing, decided
from rsaflow.arrays import Array, Bools, Ints, codes
from rsaflow.clustering.categories import category_tests, low_level_categories, shape_categories
from rsaflow.clustering.consensus import Consensus
from rsaflow.clustering.partitions import average_linkage_labels, kmeans_labels
from rsaflow.clustering.screen import screen
from rsaflow.clustering.stability import candidates, ranked
from rsaflow.clustering.sweep import Sweep
from rsaflow.engine.judge import Verdict, judge
from rsaflow.engine.question import Model, Question
from rsaflow.inference.corrections import holm
from rsaflow.io.conditions import Conditions
from rsaflow.io.results import Row
from rsaflow.rdm import RDM
from rsaflow.stacks.stack import Stack
from rsaflow.workflow.runtime import Running

Hypotheses = dict[str, dict[str, Bools]]


def find_clusters(job: Running, step: Testing, surrogates: int, draws: int) -> None:
    (name,), seed, asked = step.rdms, step.seed, step.question(job, bootstraps=0)
    rdm = (stack := job.stack(name)).rdm()
    sweeps = sorted((Sweep(**np.load(file)) for file in job.input.sweeps), key=attrgetter("d_max"))
    depths = list(map(screen, sweeps))
    found = candidates(rdm, depths, asked.twin_groups(rdm.ids), surrogates, seed)
    verdicts = dict(judged(stack, own, asked) for own in found)
    order = ranked(verdicts)
    chosen, forest = order[0], order[0].forest
    tested = hypotheses(rdm.ids, job.conditions, step.categories, np.load(job.input.images), seed)
    scores, sets = score_rows(stack, forest, tested, replace(asked, permutations=draws))
    stable = {"stable": chosen.stable}
    tables: dict[str, Sequence[Mapping[str, Any]]] = {
        "cluster_verdicts": answers(stack, order, verdicts[chosen], asked),
        "cluster_settings": [row for depth in depths for row in depth.settings],
        "cluster_regions": [
            region_row(own, verdicts[own]) | {"chosen": own is chosen}
            for own in (order if chosen.region.passes_screen else [chosen])
        ],
        "cluster_sets": sets,
        "cluster_links": [row | stable for row in link_rows(rdm, forest)],
        "clusters": [row | stable for row in partition_rows(rdm, forest, seed)],
        "cluster_scores": [row | stable for row in scores],
    }
    for table, rows in tables.items():
        job.write_rows(table, ({"rdm": name, **row} for row in rows))


def link_rows(rdm: RDM, forest: Consensus) -> list[Row]:
    return [
        {
            "id": rdm.ids[i],
            "second": rdm.ids[j],
            "frequency": frequency,
            "dissimilarity": rdm.matrix[i, j],
            "cluster": forest.labels[i] + 1,
        }
        for (i, j), frequency in zip(forest.links.tolist(), forest.frequencies, strict=True)
    ]


def partition_rows(rdm: RDM, forest: Consensus, seed: int) -> list[Row]:
    """Each condition's cluster by three methods, at D-MST's number of clusters."""
    count = int(forest.labels.max()) + 1
    methods = {
        "D-MST": forest.labels,
        "average linkage": average_linkage_labels(rdm, count),
        "k-means": kmeans_labels(rdm, count, seed),
    }
    rows = []
    for method, labels in methods.items():
        agreement = adjusted_rand_score(forest.labels, labels)
        for name, label in zip(rdm.ids, _matched(labels, forest.labels), strict=True):
            rows.append(
                {"method": method, "id": name, "cluster": label + 1, "adjusted_rand": agreement}
            )
    return rows


def _matched(labels: Ints, reference: Ints) -> Ints:
    """Renumbered so that as many as can be agree with the reference."""
    numbered = codes(labels.tolist())
    shared = np.zeros((max(numbered.max(), reference.max()) + 1,) * 2)
    np.add.at(shared, (numbered, reference), 1)
    return linear_sum_assignment(shared, maximize=True)[1][numbered]


def hypotheses(
    ids: Sequence[str],
    conditions: Conditions,
    columns: Sequence[str],
    images: Mapping[str, Array],
    seed: int,
) -> Hypotheses:
    """The categories of each hypothesis. Those of shape and low level need every image."""
    levels = [(column, level) for column in columns for level in conditions.levels(column)]
    repeated = len({level for _, level in levels}) < len(levels)
    semantic = {
        f"{column}: {level}" if repeated else level: np.array(conditions.values(column, ids))
        == level
        for column, level in levels
    }
    found = {"semantic": {name: held for name, held in semantic.items() if held.any()}}
    position = {name: index for index, name in enumerate(images["ids"].tolist())}
    if all(name in position for name in ids):
        order = [position[name] for name in ids]
        properties = {
            name.replace("_", " "): images[name][order]
            for name in images
            if name not in ("ids", "shape")
        }
        found["shape"] = shape_categories(images["shape"][order], seed=seed)
        found["low-level"] = low_level_categories(properties)
    return found


def score_rows(
    stack: Stack, forest: Consensus, tested: Hypotheses, asked: Question
) -> tuple[list[Row], list[Row]]:
    """Each category's test, corrected over all hypotheses, and its members."""
    # One object always scores 1, so its test would only weaken the others.
    listed = [
        (kind, name, members)
        for kind, sets in tested.items()
        for name, members in sets.items()
        if members.sum() > 1
    ]
    if not listed:
        return [], []
    numbered = {str(index): members for index, (_, _, members) in enumerate(listed)}
    ids = stack.conditions
    results = category_tests(
        forest.links, numbered, asked.twin_groups(ids), asked.permutations, asked.seed
    )
    scores, memberships = list[Row](), []
    for (kind, name, members), result in zip(listed, results, strict=True):
        key = {"hypothesis": kind, "set": name}
        values = {column: value for column, value in vars(result).items() if column != "name"}
        verdict = _judged(stack, members, asked)
        p = verdict.discounted_p(result.p)
        scores.append(key | values | {"cluster": result.cluster + 1, **decided(verdict, p)})
        memberships += [key | {"id": ids[index]} for index in np.flatnonzero(members).tolist()]
    for row, corrected in zip(scores, holm([row["p"] for row in scores]), strict=True):
        row["p_holm"] = corrected
    return scores, memberships


def _judged(stack: Stack, members: Bools, asked: Question) -> Verdict:
    """The score is high where the members are close, however close the others are."""
    ids = stack.conditions
    close = ~np.outer(members, members) & ~np.eye(len(ids), dtype=bool)
    labels = dict(zip(ids, map(str, members), strict=True))
    verdict = judge(stack, Model(RDM(close, ids), labels), asked)
    if np.isnan(verdict.p_subjects):
        return verdict
    # Among all pairs, one subject's cluster is diluted until it passes for a weak one in all.
    theirs = np.where(members[:, None] | members | np.eye(len(ids), dtype=bool), close, np.nan)
    p = judge(stack, Model(RDM(theirs, ids), labels), asked).p_subjects
    return replace(verdict, p_subjects=float(np.fmax(verdict.p_subjects, p)))
