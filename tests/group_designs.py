"""Simulated group studies, tested by the workflow's own steps on stacks in memory.

Each case gives the p values of one data set. `noise` in a name means that it alone differs.
"""

from dataclasses import replace
from functools import partial

import numpy as np
from every_test import Job
from null_designs import TR, in_time, smooth
from scipy.spatial.distance import pdist, squareform

from rsaflow.analyses.model_comparison.comparing import CompareModels
from rsaflow.analyses.model_comparison.settings import ModelComparison
from rsaflow.analyses.reinstatement import analysis as reinstatement
from rsaflow.analyses.sides import Side, Sides
from rsaflow.distances import Observations
from rsaflow.engine.evaluation import evaluate
from rsaflow.engine.question import Model, Question
from rsaflow.io.conditions import Conditions
from rsaflow.io.paths import Member
from rsaflow.rdm import RDM
from rsaflow.sources.fmri.observing import observe
from rsaflow.sources.fmri.readers.events import Events
from rsaflow.sources.fmri.readers.runs import Timing
from rsaflow.sources.fmri.session import LoadedRun, Session
from rsaflow.sources.fmri.settings import Glm
from rsaflow.stacks.estimation import Measured, estimate
from rsaflow.stacks.stack import Stack
from rsaflow.study.distance import Distance

IDS = [f"c{number:02}" for number in range(24)]
KIND, CHANNELS = np.arange(24) // 12, 50
KINDS = {"kind": dict(zip(IDS, map(str, KIND), strict=True))}


def stack_of(observed, distance, place, subject, ids=IDS):
    how, member = Distance(distance=distance), Member(f"{subject:02}")
    stack, _ = estimate(Measured(observed, lambda _: iter(())), how, place, member)
    stack.provenance[0, 0] = replace(stack.provenance[0, 0], recordings=[(place, *member.path)])
    return replace(stack, halves=()).over(ids)


def measured(
    rng, truth, noise, subject, place="a", distance="crossnobis", kept=slice(None), trials=1
):
    """From 3 runs. `noise` and `trials` in a run may differ by condition."""
    rows = np.repeat(np.arange(24), trials)
    rows = np.tile(rows[np.isin(rows, np.arange(24)[kept])], 3)
    errors = np.broadcast_to(noise, 24)[rows, None] * rng.normal(size=(len(rows), CHANNELS))
    names, runs = [IDS[row] for row in rows], np.arange(3).repeat(len(rows) // 3).tolist()
    data = Observations(truth[rows] + errors, sorted(set(names)), names, runs)
    return stack_of(Measured.of_repeats(data).whole, distance, place, subject)


def stimuli(rng, effect):
    """(conditions, features) that all subjects share: some of their own, and the categories."""
    return np.hstack([0.15 * rng.normal(size=(24, 12)), effect * np.eye(2)[KIND]])


def patterns(rng, features):
    own = 0.3 * rng.normal(size=(24, CHANNELS))
    return features @ rng.normal(size=(features.shape[1], CHANNELS)) + own


def compared(stacks, columns=KINDS, contrasts=(), labels=None, ids=IDS, **keys):
    job = Job({name: Stack.of_members(members) for name, members in stacks.items()})
    job.conditions = Conditions("", ids, columns)
    spec = ModelComparison(**{"rdm": "a", "models": ["kind"], "bootstraps": 100} | keys)
    step = labelled(CompareModels, labels)(
        rdms=list(stacks),
        explained=spec.rdm,
        spec=spec,
        generalise=spec.generalise or "both",
        contrasts=contrasts,
    )
    step.run(job)
    return {name: list(rows) for name, rows in job.tables.items()}


def labelled(step, own):
    """With subjects' own labels from memory, and not from files."""

    class InMemory(step):
        def labels(self, job):
            return lambda column, who: job.conditions.columns.get(column) or own[who]

    return InMemory if own else step


def contrasted(rng, kind, effects=(0, 0), noises=(1, 2), comparator="pearson", **how):
    """With no effect, subjects share nothing, since that would fit any model a little."""
    shared, count = stimuli(rng, 0), {"paired": 12, "groups": 22, "covariate": 20}[kind]
    levels = {
        "paired": np.zeros(count),
        "groups": np.arange(count) >= 14,  # the smaller group is the noisier
        "covariate": rng.random(count),
    }[kind].astype(float)

    def one(subject, level, place):
        effect, noise = (np.interp(level, [0, 1], ends) for ends in (effects, noises))
        truth = patterns(
            rng, any(effects) * shared + np.pad(effect * np.eye(2)[KIND], [(0, 0), (12, 0)])
        )
        return measured(rng, truth, noise * rng.lognormal(0, 0.15), subject, place, **how)

    stacks = {"a": [one(subject, level, "a") for subject, level in enumerate(levels)]}
    members = [stack.members[0] for stack in stacks["a"]]
    sides, covariate = [Side(label="a", rdm="a", members=members)], {}
    if kind == "paired":
        stacks["b"] = [one(subject, 1, "b") for subject in range(count)]
        sides.append(Side(label="b", rdm="b", members=members))
    elif kind == "groups":
        sides = [Side(label=str(len(m)), rdm="a", members=m) for m in (members[:14], members[14:])]
    else:
        covariate = {who.label: level for who, level in zip(members, levels, strict=True)}
    contrast = Sides(
        contrast="c", rdm=" - ".join(stacks), kind=kind, sides=sides, covariate=covariate
    )
    keys = {"rdm": list(stacks), "generalise": "subjects", "comparator": comparator}
    (row,) = compared(stacks, contrasts=[contrast], **keys)["model_contrasts"]
    return {"p": row["p"], "relative_p": row["relative_p"]}


def side_by_side(row):
    return {name: row[name] for name in ("p", "p_over_subjects", "p_over_conditions")}


def incomplete(rng, counterbalanced, effect=0.0, distance="crossnobis"):
    def kept(subject):
        return np.arange(24) % 2 == subject % 2 if counterbalanced else rng.permutation(24) > 2

    features = stimuli(rng, effect) * bool(effect)
    stacks = [
        measured(rng, patterns(rng, features), rng.uniform(0.7, 2), at, "a", distance, kept(at))
        for at in range(10)
    ]
    return side_by_side(compared({"a": stacks})["model_scores"][0])


def chosen_pairs(rng):
    nothing, phase = np.zeros((24, 1)), dict(zip(IDS, map(str, np.arange(24) % 2), strict=True))
    stacks = [measured(rng, patterns(rng, nothing), rng.uniform(0.7, 2), at) for at in range(10)]
    tables = compared({"a": stacks}, KINDS | {"phase": phase}, pairs={"between": "phase"})
    return side_by_side(tables["model_scores"][0])


def own_models(rng, effect=0.0):
    own = rng.normal(size=(10, 24, 3))
    data = [measured(rng, patterns(rng, effect * x), 1, at) for at, x in enumerate(own)]
    judged = [
        Stack.of(RDM(squareform(pdist(x)), IDS), "judged", Member(f"{at:02}"))
        for at, x in enumerate(own)
    ]
    tables = compared({"a": data, "judged": judged}, models=[], own_models=["judged"])
    return side_by_side(tables["model_scores"][0])


def own_labels(rng, effect=0.0, distance="crossnobis"):
    """The conditions that a subject forgot are noisier."""
    forgot = np.array([rng.permutation(24) < rng.integers(5, 11) for _ in range(10)]).astype(int)
    data = [
        measured(rng, patterns(rng, effect * np.eye(2)[x]), 1 + 0.5 * x, at, "a", distance)
        for at, x in enumerate(forgot)
    ]
    labels = {
        s.members[0]: dict(zip(IDS, map(str, x), strict=True))
        for s, x in zip(data, forgot, strict=True)
    }
    tables = compared({"a": data}, labels=labels, models=[], own_models=["memory"])
    return side_by_side(tables["model_scores"][0])


def many_rdms(rng):
    nothing, columns = (
        np.zeros((24, 1)),
        {str(k): {i: str(n % k) for n, i in enumerate(IDS)} for k in (2, 3, 5)},
    )
    stacks = {
        r: [measured(rng, patterns(rng, nothing), 1, at, r) for at in range(6)] for r in "abcd"
    }
    tables = compared(
        stacks, columns, rdm=list("abcd"), models=list(columns), generalise="subjects"
    )
    return {"any p_corrected": min(row["p_corrected"] for row in tables["model_scores"])}


TRIALS = [f"{phase}{item:02}" for phase in "er" for item in range(24)]
MEMORY = {
    "item": {name: name[1:] for name in TRIALS},
    "phase": {name: name[0] for name in TRIALS},
    "kind": {name: str(int(name[1:]) // 4 % 2) for name in TRIALS},
}


def single_trials(rng, least_squares, effect=0.0):
    """Two cycles of a study run and a test run, with categories in blocks of 4.

    Each trial has a pattern of its own, each cycle a common one, and remembered trials respond
    more. With an `effect`, remembered items keep a pattern from one phase to the other.
    """
    stacks, labels, settings = [], {}, Glm(least_squares=least_squares)
    spacing, volumes = {"all": (8.0, 60), "separate": (4.0, 40)}[least_squares]
    for subject in range(8):
        remembered = rng.permutation(24) < 15
        truth = np.tile(effect * remembered[:, None] * smooth(rng, 24, 1), (2, 1))
        truth += 0.5 * smooth(rng, 48, 1) + 0.5 * smooth(rng, 2, 1)[np.arange(48) // 12 % 2]
        truth += np.tile(1 + remembered, 2)[:, None] * (1 + 0.5 * smooth(rng, 1, 1))
        runs, series = [], {}
        for number, shown in enumerate(np.arange(48).reshape(4, 3, 4)):
            order = rng.permuted(rng.permutation(shown), axis=1).ravel()
            events = Events(4 + spacing * np.arange(12), np.ones(12), [TRIALS[at] for at in order])
            none, timing = events.where(np.zeros(12, bool)), Timing(volumes, TR, 0, "")
            files = {"run": str(number), "bold": number}
            runs.append(
                run := LoadedRun(
                    files, settings, timing, events, none, None, np.zeros(volumes, bool)
                )
            )
            signal = 4 * run.predictors(events, TRIALS) @ truth
            series[number] = (signal + in_time(volumes) @ smooth(rng, volumes, 1), 1.0)
        session, who = Session(runs, None, TRIALS, series.__getitem__), Member(f"{subject:02}")
        observed = observe(session, Distance(distance="correlation"), who)
        stacks.append(stack_of(observed, "correlation", "a", subject, TRIALS))
        labels[who] = dict(
            zip(TRIALS, np.where(np.tile(remembered, 2), "hit", "miss").tolist(), strict=True)
        )
    job = Job({"a": (stack := Stack.of_members(stacks))})
    job.conditions = Conditions("", TRIALS, MEMORY)
    spec = reinstatement.Reinstatement(rdm="a", split="memory")
    step = labelled(reinstatement.TestReinstatement, labels)(explained=["a"], spec=spec)
    rows = {row["level"]: row["p"] for row in job.rows(step, "reinstatement")}
    tables = compared({"a": stacks}, MEMORY, ids=TRIALS, generalise="subjects")
    asked = Question("category_effect", permutations=199, seed=int(rng.integers(2**31)))
    return {
        "same item": rows["all items"],
        "remembered": rows["hit"],
        "remembered − forgotten": rows.get("hit - miss", rows.get("miss - hit")),
        "categories as a model": tables["model_scores"][0]["p"],
        "category effect": evaluate(stack, {"": Model.of_categories(MEMORY["kind"])}, asked)[""].p[
            0
        ],
    }


SIDES = {"paired": "Two ROIs or sessions", "groups": "Two groups", "covariate": "A covariate"}
UNEQUAL = {"distance": "correlation", "trials": 1 + (np.arange(24) < 1)}
FITS = {"effects": (0.3, 0.3)}
CONTRASTS = {
    "no effect; noise differs": {},
    "the same, by 1 − r, with unequal trials": UNEQUAL,
    "the model fits; noise differs": FITS,
    "the same, by 1 − r": FITS | {"distance": "correlation"},
    "the same, by τa": FITS | {"comparator": "tau_a"},
    "the same, with five times the noise": FITS | {"noises": (1, 5)},
}
# Where the model fits, noise does lower the scores: only the relative test has a null there.
NULLS = {
    **{
        (label, null): (partial(contrasted, kind=kind, **how), ["p"] * ("effects" in how))
        for kind, label in SIDES.items()
        for null, how in CONTRASTS.items()
    },
    ("Each lacks 3 of 24", "noise differs"): (partial(incomplete, counterbalanced=False), []),
    ("Each lacks 3 of 24", "the same, by 1 − r"): (
        partial(incomplete, counterbalanced=False, distance="correlation"),
        [],
    ),
    ("Two counterbalanced sets", "noise differs"): (partial(incomplete, counterbalanced=True), []),
    ("Own models", "unrelated"): (own_models, []),
    ("Own labels", "noise differs by label"): (own_labels, []),
    ("Own labels", "the same, by 1 − r"): (partial(own_labels, distance="correlation"), []),
    ("4 ROIs × 3 models", "no effect"): (many_rdms, []),
    **{
        (f"Single trials, {name}", "cycles and blocks"): (
            partial(single_trials, least_squares=name),
            [],
        )
        for name in ("all", "separate")
    },
    ("Pairs between phases", "noise differs"): (chosen_pairs, []),
}
PLANTED = {
    **{
        (label, "the model fits better; equal noise"): partial(
            contrasted, kind=kind, effects=(0.4, 0.1), noises=(1, 1)
        )
        for kind, label in SIDES.items()
    },
    ("Each lacks 3 of 24", "categories"): partial(incomplete, counterbalanced=False, effect=0.4),
    ("Two counterbalanced sets", "categories"): partial(
        incomplete, counterbalanced=True, effect=0.5
    ),
    ("Own models", "they fit"): partial(own_models, effect=0.15),
    ("Own labels", "they fit"): partial(own_labels, effect=0.3),
    **{
        (f"Single trials, {name}", "remembered items return"): partial(
            single_trials, least_squares=name, effect=0.4
        )
        for name in ("all", "separate")
    },
}


def ps(case, sets, first=0):
    """For each test, its p in each of so many data sets."""
    found = [case(np.random.default_rng([15, seed])) for seed in range(first, first + sets)]
    return {test: np.array([row[test] for row in found], dtype=float) for test in found[0]}
