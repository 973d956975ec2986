from itertools import permutations

import numpy as np
import pytest
from recordings import IDS, load, record, save_rasters, save_times, whole_rdm
from scipy import stats
from scipy.spatial.distance import pdist, squareform
from stacks import of_windows
from studies import run, save_study, save_table, table

from rsaflow.analyses.time_course import pooled
from rsaflow.engine.question import Model, Question
from rsaflow.errors import InputError
from rsaflow.inference.permutation import permute
from rsaflow.inference.relabelling import Categories
from rsaflow.rdm import RDM, square
from rsaflow.sources.spikes.observing import window_stack
from rsaflow.study.timing import Timing
from rsaflow.workflow.checks import check_plan
from rsaflow.workflow.plan import load_plan

WINDOWS = np.array(Timing(span_ms=(-100, 215), width_ms=100, step_ms=70).sliding())


def rdms_of(patterns):
    return np.array([squareform(pdist(own)) for own in patterns])


def model_of(labels):
    return 1.0 * (labels[:, None] != labels)


def test_windows_stay_inside_the_span():
    assert WINDOWS.tolist() == [[-100, 0], [-30, 70], [40, 140], [110, 210]]


@pytest.mark.parametrize("distance", ["correlation", "crossnobis", "poisson_cv"])
def test_each_window_is_the_rdm_of_that_window_alone(tmp_path, rng, distance):
    recording = record(rng)
    rasters = {"rasters": str(save_rasters(tmp_path / "r", recording)), "label": "image"}
    times = save_times(tmp_path, recording.spikes(), recording.trials())
    alone = [load(**times, distance=distance, window_ms=tuple(own)) for own in WINDOWS]
    for keys in (rasters, times):
        spec, population = load(windows=WINDOWS, distance=distance, **keys)
        found = square(window_stack(population, spec, WINDOWS)[0].pairs[0])
        np.testing.assert_allclose(found, [whole_rdm(own, spec) for spec, own in alone], atol=1e-9)


def test_a_window_without_spikes_is_missing(tmp_path, rng):
    recording = record(rng)
    spec, population = load(
        windows=WINDOWS,
        **save_times(tmp_path, recording.spikes().query("time % 1 < 0.5"), recording.trials()),
    )
    stack, notes = window_stack(population, spec, WINDOWS)
    rdms = square(stack.pairs[0])
    assert [note["id"] for note in notes] == ["-100 to 0 ms"]
    result = permute([(rdms, model_of(np.arange(5) // 2))])
    assert np.isnan(result.corrected()[2]).tolist() == [True, False, False, False]


@pytest.mark.parametrize(
    ("comparator", "score"), [("pearson", stats.pearsonr), ("spearman", stats.spearmanr)]
)
def test_p_values_are_those_of_listing_every_permutation(rng, comparator, score):
    patterns = rng.normal(size=(4, 5, 6))
    rdms, model = rdms_of(patterns), rdms_of([patterns[2] + 0.2 * rng.normal(size=(5, 6))])[0]
    null = np.array(
        [
            [score(squareform(rdm), squareform(model[np.ix_(order, order)]))[0] for rdm in rdms]
            for order in permutations(range(5))
        ]
    )
    z, result = stats.zscore(null), permute([(rdms, model)], comparator)
    np.testing.assert_allclose(result.scores, null[0])
    np.testing.assert_allclose(result.p, np.mean(null >= null[0] - 1e-9, axis=0))
    corrected = np.mean(z.max(axis=1)[:, None] >= z[0] - 1e-9, axis=0)
    np.testing.assert_allclose(result.corrected()[2], corrected)
    assert (corrected <= 0.05).tolist() == (result.scores > result.corrected()[1] + 1e-9).tolist()


def test_twins_alone_do_not_make_a_category(rng):
    twins = np.arange(24) // 2
    labels, rejected = twins % 2, []
    for seed in range(60):
        rdms = rdms_of(rng.normal(size=(5, 12, 30))[:, twins] + 0.1 * rng.normal(size=(5, 24, 30)))
        results = (
            permute(
                [(rdms, model_of(labels))], "pearson", 99, seed, categories=Categories(labels, own)
            )
            for own in (twins, None)
        )
        rejected.append([result.corrected()[2].min() <= 0.05 for result in results])
    aware, ignoring = np.mean(rejected, axis=0)
    assert aware < 0.15 < 0.5 < ignoring


def test_partial_keeps_only_the_window_that_the_given_model_leaves_unexplained(rng):
    fine = np.arange(24) // 4
    coarse = fine // 3
    patterns = [
        rng.normal(size=(6, 200))[own] + rng.normal(size=(24, 200)) for own in (coarse, fine)
    ]
    rdms, model = rdms_of(patterns), model_of(fine)
    plain = permute([(rdms, model)], permutations=199)
    partial = permute([(rdms, model)], "partial", 199, given=model_of(coarse)[None])
    assert (plain.corrected()[2] <= 0.05).tolist() == [True, True]
    assert (partial.corrected()[2] <= 0.05).tolist() == [False, True]


def test_a_model_rdm_is_joined_by_id(rng):
    rdms, ids = rdms_of(rng.normal(size=(4, 7, 5))), list("abcdefg")
    model = RDM(rdms[2], ids).select("gbdaf")
    found = pooled.over_time(of_windows(rdms, ids), "m", Model(model), Question(permutations=999))
    rows = pooled.window_rows(found, WINDOWS, 0.05)
    peak = pooled.peak_row(found, rows)
    assert (peak["conditions"], peak["peak_end_ms"]) == (5, 140)
    assert (peak["peak_score"], rows[2]["p"]) == pytest.approx((1, 1 / 120))
    assert [row["before_onset"] for row in rows] == [True, False, False, False]


@pytest.mark.parametrize(
    ("course", "message"),
    [
        ({"source": "counts"}, "holds counts, which have no times"),
        ({}, "`source` must name a source"),
        ({"source": "IT", "models": "knid"}, "Did you mean 'kind'"),
        ({"source": "IT", "span_ms": [-0.1, 0.4]}, "in milliseconds"),
        (
            {"source": "IT", "comparator": "partial"},
            "`comparator: partial` and `given` go together",
        ),
    ],
)
def test_bad_settings_are_refused_before_any_job(tmp_path, course, message):
    save_table(tmp_path / "conditions.tsv", {"id": IDS, "kind": list("aabbb")})
    spikes = {"IT": {"nwb": "a.nwb"}, "counts": {"file": "c.tsv"}}
    study = save_study(tmp_path, spikes=spikes, time_courses={"t": {"models": "kind", **course}})
    with pytest.raises(InputError, match=message):
        check_plan(load_plan(study))


@pytest.mark.studies
def test_animals_are_pooled_unless_they_are_tested_as_a_group(tmp_path, rng):
    save_table(tmp_path / "conditions.tsv", {"id": IDS, "kind": list("aabbb")})
    animals = {name: record(rng) for name in "AB"}
    for name, recording in animals.items():
        save_table(tmp_path / f"{name}_spikes.tsv", recording.spikes())
        save_table(tmp_path / f"{name}_trials.tsv", recording.trials())
    source = {"spike_times": "{subject}_spikes.tsv", "trials": "{subject}_trials.tsv"}
    course = {"models": "kind", "span_ms": [0, 200], "width_ms": 100, "step_ms": 100}
    save_study(
        tmp_path,
        spikes={"IT": source | {"distance": "correlation"}},
        time_courses={"pooled": course, "each": course | {"group": True}},
    )
    run(tmp_path, "results/s/stats/time_courses.tsv", "time_course_each")
    rows = table(tmp_path / "results/s/stats/time_courses.tsv").query("end_ms == 200")
    rates = [recording.rates(100, 200) for recording in animals.values()]
    model = squareform(model_of(np.array(list("aabbb"))))
    a, b, both = (
        stats.pearsonr(pdist(x, "correlation"), model)[0] for x in (*rates, np.hstack(rates))
    )
    assert list(rows.score) == pytest.approx([both, (a + b) / 2])
