"""Simulated studies in designs that labs run, measured by rsaflow's own sources.

Every condition has a common response. In every other data set each also has a pattern of its own,
which is new for each subject and source, and so goes with no model.
"""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from scipy import linalg, sparse

from rsaflow.distances import Observations
from rsaflow.io.paths import Member
from rsaflow.rdm import RDM
from rsaflow.sources.fmri.observing import observe
from rsaflow.sources.fmri.readers.events import Events
from rsaflow.sources.fmri.readers.runs import Timing
from rsaflow.sources.fmri.session import LoadedRun, Session
from rsaflow.sources.fmri.settings import Glm
from rsaflow.sources.spikes.observing import measured, window_stack
from rsaflow.sources.spikes.population import population_of
from rsaflow.sources.spikes.readers.trials import Trials
from rsaflow.sources.spikes.settings import Spikes
from rsaflow.stacks.estimation import Measured, estimate
from rsaflow.stacks.stack import Stack
from rsaflow.study.distance import Distance

IDS = [f"c{number:02}" for number in range(24)]
KIND = np.arange(24) // 12
A, B = np.arange(12), np.arange(12, 24)
SIDE, UNITS, RUNS, TR = 10, 40, 4, 2.0
SETTINGS = {"default": {}, "correlation": {"distance": "correlation"}}
OWN = 0.25  # the size of a condition's own pattern, beside noise of 1 in a volume


def blocks(rng, length):
    """(categories, blocks, trials): each condition twice, in blocks of one category."""
    return np.array([np.r_[rng.permutation(c), rng.permutation(c)] for c in (A, B)]).reshape(
        2, -1, length
    )


def in_blocks(rng, length):
    return rng.permutation(np.vstack(blocks(rng, length))).ravel()


def shuffled(rng, a=2, b=2):
    return rng.permutation(np.r_[np.repeat(A, a), np.repeat(B, b)])


@dataclass(frozen=True)
class Design:
    """`order` gives the conditions of a run, from the generator and the run's number."""

    order: object = lambda rng, run: shuffled(rng)
    spacing: float = 4
    runs: int = RUNS
    folds: bool = True
    shared: bool = False  # one order for all subjects and runs
    lacking: int = 0  # conditions of the first subject, who is then the noisiest
    loner: bool = False  # the first subject alone has the category effect
    judged: bool = False  # the second source has each subject's own patterns
    offsets: float = 0  # of each run's betas
    features: int = 0  # of the stimuli, which give all subjects' own patterns one geometry

    @property
    def needs_group(self):
        return bool(self.lacking or self.loner or self.judged)


DESIGNS = {
    "balanced": Design(),
    "twice the trials": Design(lambda rng, run: shuffled(rng, 2, 1)),
    "10 trials against 8": Design(lambda rng, run: shuffled(rng, 2 + run % 2, 2)),
    "one shared order": Design(shared=True),
    "mini-blocks": Design(lambda rng, run: in_blocks(rng, 8)),
    "blocks of 6, 3 s apart": Design(lambda rng, run: in_blocks(rng, 6), 3),
    "mini-blocks, one run": Design(lambda rng, run: in_blocks(rng, 8), runs=1, folds=False),
    "categories 10 to 2 in two runs": Design(
        lambda rng, run: rng.permutation(np.repeat(np.roll(range(24), -2).reshape(2, 12)[run], 4)),
        runs=2,
        folds=False,
        offsets=0.3,
    ),
    "separate runs": Design(
        lambda rng, run: shuffled(rng, 4 - run % 2 * 4, run % 2 * 4), offsets=0.3
    ),
    "noisiest lacks 4": Design(lacking=4),
    "balanced, 8 runs": Design(runs=8),
    "balanced, one geometry": Design(features=12),
    "one subject's effect": Design(loner=True),
    "own judgements": Design(judged=True),
}


@cache
def in_time(volumes):
    lags = np.arange(volumes)
    return np.linalg.cholesky(linalg.toeplitz(0.8 * 0.3**lags + 0.2 * 0.95**lags)).astype("f4")


@cache
def in_space():
    """Smooths a slice by 1.9 voxels at half maximum, which leaves about 27 independent ones."""
    along = np.exp(-(linalg.toeplitz(np.arange(SIDE)) ** 2) / (2 * 0.8**2))
    both = np.kron(along, along)
    return (both / np.linalg.norm(both, axis=0)).astype("f4")


def smooth(rng, rows, regions):
    white = rng.standard_normal((rows * regions, SIDE**2), np.float32)
    return (white @ in_space()).reshape(rows, -1)


def responses(rng, regions, effect, design, seed):
    """(conditions, voxels). Two neighbouring regions make a data set."""
    with_own = np.repeat(np.arange(regions) // 2 % 2 | design.judged, SIDE**2)
    own = OWN * (1 + design.judged) * smooth(rng, 24, regions) * with_own
    if design.features:
        stimuli = np.random.default_rng(seed).normal(size=(regions, 24, design.features))
        tuning = np.split(smooth(rng, design.features, regions), regions, axis=1)
        own = OWN * np.hstack(stimuli @ tuning) / design.features**0.5
    if design.judged:
        own.reshape(24, -1, 2, SIDE**2)[:, :, 1] = own.reshape(24, -1, 2, SIDE**2)[:, :, 0]
    return 1 + 0.5 * smooth(rng, 1, regions) + own + effect * smooth(rng, 2, regions)[KIND]


def session_of(design, rng, orders, truth, noise, kept):
    runs, series = [], {}
    for number in range(design.runs):
        order = design.order(orders(), number)
        steps = np.arange(len(order))
        onsets = 4 + design.spacing * steps
        events = Events(onsets, np.full(len(order), 1.0), [IDS[at] for at in order])
        events = events.where(np.isin(order, kept))
        timing, none = (
            Timing(int(onsets[-1] / TR) + 10, TR, 0, ""),
            Events(onsets[:0], onsets[:0], []),
        )
        files = {"run": str(number), "bold": number}
        runs.append(
            run := LoadedRun(
                files, Glm(), timing, events, none, None, np.zeros(timing.volumes, bool)
            )
        )
        errors = in_time(timing.volumes) @ smooth(rng, timing.volumes, truth.shape[1] // SIDE**2)
        series[number] = (
            4 * run.predictors(events, IDS).astype("f4") @ truth.astype("f4") + noise * errors,
            1.0,
        )
    return Session(runs, None, IDS, series.__getitem__)


def stack_of(observed, how, member, source):
    (stack, _) = estimate(Measured(observed, lambda _: iter(())), how, source, member)
    stack.provenance[0, 0] = replace(stack.provenance[0, 0], recordings=[(source, *member.path)])
    return replace(stack, halves=()).over(IDS)


def scanned(design, rng, sets, subjects, effect=0.0, cells=None):
    """For each kind of source and setting, `sets` pairs of stacks with independent noise."""
    made, seed = {}, rng.integers(2**32)
    orders = (lambda: np.random.default_rng(seed)) if design.shared else (lambda: rng)
    for number in range(subjects):
        member, odd = Member(str(number)), number == 0
        truth = responses(rng, 2 * sets, effect + 0.6 * (design.loner and odd), design, seed)
        kept = np.arange(design.lacking * odd, 24)
        session = session_of(design, rng, orders, truth, 1 + 2 * bool(design.lacking and odd), kept)
        pooled = observe(session, Distance(distance="correlation"), member)
        by_run = observe(session, Distance(), member) if design.folds else pooled
        (data,) = by_run.ensembles
        if not design.folds:  # one pattern for each condition, with its run
            runs = [int(pooled.provenance.runs[name][0]) for name in data.ids]
            data = Observations(data.patterns, data.ids, data.ids, runs)
        shifted = (
            data.patterns + design.offsets * 4 * smooth(rng, design.runs, 2 * sets)[data.folds]
        )
        betas = Observations(shifted, data.ids, data.conditions, data.folds)
        for region in range(2 * sets):
            voxels, source = slice(region * SIDE**2, (region + 1) * SIDE**2), "ab"[region % 2]
            for kind, setting in cells:
                how = Distance(**SETTINGS.get(setting, {"distance": setting}))
                how = how if design.folds else how.choices[-1]
                if kind == "betas":
                    observed = Measured.of_repeats(betas.of_channels(voxels)).whole
                else:
                    whole = by_run if how.cross_validated else pooled
                    observed = replace(whole, ensembles=[whole.ensembles[0].of_channels(voxels)])
                stack = stack_of(observed, how, member, source)
                if kind == "RDM files":
                    rdm = stack.rdm()
                    stack = Stack.of(RDM(rdm.matrix, rdm.ids), source, member).over(IDS)
                made.setdefault((kind, setting), {}).setdefault(region, []).append(stack)
    return {
        cell: [(regions[2 * at], regions[2 * at + 1]) for at in range(sets)]
        for cell, regions in made.items()
    }


def cycles(rng, count=8):
    return np.concatenate([rng.permutation(24) for _ in range(count)])


# The order of trials, and whether the units drift.
SPIKE_DESIGNS = {
    "balanced": (cycles, False),
    "twice the trials": (lambda rng: shuffled(rng, 12, 6), False),
    "10 trials against 8": (lambda rng: shuffled(rng, 10, 8), False),
    "drift, interleaved": (lambda rng: shuffled(rng, 8, 8), True),
    "drift, a fixed cycle": (lambda rng: np.tile(np.arange(24), 8), True),
    "drift, mini-blocks": (
        lambda rng: np.ravel([blocks(rng, 12).swapaxes(0, 1) for _ in range(4)]),
        True,
    ),
    "drift, A before B": (lambda rng: np.r_[shuffled(rng, 8, 0), shuffled(rng, 0, 8)], True),
    "drift, a block for each condition": (lambda rng: np.repeat(np.arange(24), 8), True),
}
WINDOWS = np.array([[0.0, 100], [100, 200], [0, 200]])


def recorded(name, rng, number, setting, effect=0.0):
    """Two populations that saw one order, and the first one's stack over time."""
    order, drifts = SPIKE_DESIGNS[name]
    shown, stacks = order(rng), []
    spec = Spikes(file="counts", window_ms=(0, 200), **SETTINGS.get(setting, {"distance": setting}))
    for source in "ba":
        logs = (
            rng.normal(0, 0.1 * (number % 2), (24, UNITS))
            + effect * rng.normal(size=(2, UNITS))[KIND]
        )
        walks = np.cumsum(rng.normal(0, 0.5 / len(shown) ** 0.5, (len(shown), UNITS + 1)), axis=0)
        shared = 0.1 * rng.normal(size=(len(shown), 1))  # the units' noise is correlated too
        logs = logs[shown] + shared + drifts * (walks[:, 1:] + 0.5 * walks[:, :1])
        rates = rng.gamma(4, 0.5, UNITS) * np.exp(logs)
        counts = rng.poisson(rates.T.reshape(-1, 1), (rates.size, 2)).astype(float)
        trials = Trials(
            list(map(str, range(UNITS))),
            np.repeat(np.arange(UNITS), len(shown)),
            np.tile(shown, UNITS),
            np.full(rates.size, -1),
            np.tile(np.arange(len(shown)), UNITS),
            np.ones(rates.size, bool),
            np.array([0.0, 100, 200]),
            sparse.csr_array(counts),
        )
        population = population_of(trials, IDS, spec)
        stacks.append(stack_of(measured(population, spec).whole, spec, Member(), source))
    thinned = population_of(trials, IDS, spec.model_copy(update={"equal_trials": True}))
    return stacks[1], stacks[0], window_stack(thinned, spec, WINDOWS)[0]


# The size of the category effect that is planted in a cell, where its power is measured.
PLANTED = {
    (False, "balanced", 1): 0.135,
    (False, "balanced", 10): 0.068,
    (False, "balanced, one geometry", 10): 0.093,
    (False, "balanced, 8 runs", 1): 0.102,
    (False, "balanced, 8 runs", 10): 0.053,
    **{(False, name, 1): 0.3 for name in ("twice the trials", "one shared order")},
    (False, "mini-blocks", 1): 0.4,
    **{(False, name, 10): 0.12 for name in ("twice the trials", "one shared order")},
    (False, "mini-blocks", 10): 0.2,
    (False, "noisiest lacks 4", 10): 0.12,
    (False, "separate runs", 10): 0.6,
    (True, "balanced", 1): 0.054,
    (True, "twice the trials", 1): 0.1,
    (True, "drift, mini-blocks", 1): 0.1,
}
