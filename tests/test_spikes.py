"""Count tables and rasters, the rules for too few trials, and the distances."""

import numpy as np
import pandas as pd
import pytest
import rsatoolbox
from recordings import estimated, load, rates, whole_rdm
from scipy.io import savemat
from scipy.spatial.distance import pdist, squareform
from stacks import matrix_of
from studies import save_table

from rsaflow.analyses.quality.analysis import trial_cautions
from rsaflow.errors import InputError
from rsaflow.sources.spikes.observing import measured, without_z_score
from rsaflow.sources.spikes.readers.source import read_raster
from rsaflow.sources.spikes.settings import Spikes

IDS = ["1", "2", "10"]
PLAIN = {"distance": "crossnobis", "noise": "none"}


def poisson_counts(rng, units=20, trials=6, mean=5.0):
    index = pd.MultiIndex.from_product(
        [range(units), range(trials), IDS], names=["unit", "trial", "condition"]
    )
    return index.to_frame(index=False).assign(count=rng.poisson(mean, len(index)).astype(float))


@pytest.fixture
def counts(rng):
    return poisson_counts(rng)


@pytest.fixture
def source(tmp_path):
    return lambda frame: {"ids": IDS, "file": str(save_table(tmp_path / "c.tsv", frame))}


def means(frame):
    return frame.pivot_table("count", "condition", "unit", sort=False).loc[IDS] / 0.14


def rdm(**keys):
    spec, population = load(**keys)
    return whole_rdm(population, spec)


def half_rdm(population, spec, half):
    stack, notes = estimated(population, spec)
    return matrix_of(stack.halves[half]), [note for note in notes if note["id"] == str(half + 1)]


def test_rates_are_means_over_the_recorded_trials(source, counts):
    counts.loc[4, "count"] = np.nan
    shuffled = counts.sample(frac=1, random_state=0)
    np.testing.assert_allclose(rates(**source(shuffled)), means(counts)[shuffled.unit.unique()])


@pytest.mark.parametrize(("short", "ids", "units"), [(2, IDS, 18), (3, ["1", "10"], 20)])
def test_a_condition_goes_if_over_a_tenth_of_the_units_lack_trials(
    source, counts, short, ids, units
):
    kept = counts.query(f"not (unit < {short} and condition == '2' and trial > 0)")
    _, found = load(**source(kept), min_trials=2)
    assert (found.ids, len(found.unit_names)) == (ids, units)
    listed = [(note["kind"], note["id"]) for note in found.notes]
    assert listed == ([("unit", "0"), ("unit", "1")] if short == 2 else [("condition", "2")])


def test_units_that_were_never_recorded_cost_no_condition(source, counts):
    counts.loc[counts.unit < 5, "count"] = np.nan
    _, found = load(**source(counts))
    assert (found.ids, len(found.unit_names), len(found.notes)) == (IDS, 15, 5)


def test_z_scores_leave_out_a_unit_that_never_varies(source, counts):
    counts.loc[counts.unit == 3, "count"] = 2
    spec, population = load(**source(counts), zscore=True, distance="euclidean")
    assert [note["id"] for note in without_z_score(population, spec)] == ["3"]
    rest = means(counts).drop(columns=3)
    expected = pdist((rest - rest.mean()) / rest.std(ddof=0), "sqeuclidean") / 19
    np.testing.assert_allclose(whole_rdm(population, spec), squareform(expected))


@pytest.mark.parametrize("keys", [{}, {"distance": "crossnobis"}])
def test_halves_are_the_rdms_of_alternate_trials(source, counts, keys):
    spec, population = load(**source(counts), **keys)
    for half in (0, 1):
        expected = rdm(**source(counts[counts.trial % 2 == half]), **keys)
        np.testing.assert_allclose(half_rdm(population, spec, half)[0], expected)
    spec, population = load(**source(counts))
    (even,) = next(measured(population, spec).half(1)).ensembles
    np.testing.assert_allclose(even.patterns, means(counts[counts.trial % 2 == 1]))


def test_an_impossible_half_is_missing_and_says_why(source, counts):
    spec, population = load(**source(counts.query("trial == 0")))
    matrix, notes = half_rdm(population, spec, 1)
    assert np.isnan(squareform(matrix, checks=False)).all()
    assert "no RDM from half" in notes[0]["note"]


def test_units_of_two_animals_stay_apart(source, counts):
    both = pd.concat([counts.assign(animal="A"), counts.assign(animal="B")])
    assert rates(**source(both)).shape == (3, 40)
    with pytest.raises(InputError, match="whether column 'rat' tells units apart"):
        rates(**source(both.rename(columns={"animal": "rat"})))


def test_a_rasters_window_includes_its_start_and_not_its_end(tmp_path):
    def read(label="shown", end=211):
        spec = Spikes(rasters="here", label=label)
        return read_raster(tmp_path / "u.mat", spec, IDS, np.array([71.0, end]))

    raster = np.zeros((3, 1000))
    raster[0, [570, 571, 710, 711]] = 1
    raster[2, 600] = np.nan
    content = {"raster_data": raster, "raster_labels": {"shown": [10.0, 1.0, 2.0]}}
    savemat(tmp_path / "u.mat", content | {"raster_site_info": {"alignment_event_time": 501}})
    trials = read()
    assert trials.conditions.tolist() == [2, 0, 1]
    assert trials.spikes.toarray()[trials.recorded, 0].tolist() == [2, 0]
    assert trials.recorded.tolist() == [True, True, False]
    with pytest.raises(InputError, match="span -500 to 500 ms"):
        read(end=611)
    with pytest.raises(InputError, match="Did you mean 'shown'"):
        read("show")
    savemat(tmp_path / "u.mat", content)
    with pytest.raises(InputError, match="Set `onset_ms`"):
        read()


@pytest.mark.parametrize(
    ("keys", "method"),
    [
        (PLAIN, "crossnobis"),
        ({"distance": "poisson_cv"}, "poisson_cv"),
        ({"distance": "euclidean"}, "euclidean"),
    ],
)
def test_distances_equal_rsatoolboxs(source, counts, keys, method):
    wide = counts.pivot(index=["trial", "condition"], columns="unit", values="count") / 0.14
    labels = {name: wide.index.get_level_values(name).tolist() for name in wide.index.names}
    data = rsatoolbox.data.Dataset(np.array(wide), obs_descriptors=labels)
    # Its balanced version of the Poisson distance keeps only the last fold.
    calculate = getattr(rsatoolbox.rdm, "calc_rdm" + "_unbalanced" * (method == "poisson_cv"))
    folds = {} if method == "euclidean" else {"cv_descriptor": "trial"}
    theirs = calculate(data, method=method, descriptor="condition", **folds)
    order = [list(theirs.pattern_descriptors["condition"]).index(name) for name in IDS]
    expected = theirs.get_matrices()[0][np.ix_(order, order)]
    np.testing.assert_allclose(rdm(**source(counts), **keys), expected, atol=1e-8)


def test_crossnobis_of_units_with_unequal_runs_is_the_literal_one(source, counts, rng):
    kept = counts[(counts.trial < 2) | (rng.random(len(counts)) < 0.7)]
    kept = kept.assign(run=kept.trial.clip(upper=4))
    expected = np.zeros((20, 3, 3))
    for unit, own in kept.groupby("unit"):
        cells = own.pivot_table("count", "run", "condition")[IDS].to_numpy() / 0.14
        for i, j in np.ndindex(3, 3):
            differences = (cells[:, i] - cells[:, j])[~np.isnan(cells[:, i] + cells[:, j])]
            products = np.outer(differences, differences)
            expected[unit, i, j] = products[~np.eye(len(products), dtype=bool)].mean()
    np.testing.assert_allclose(rdm(**source(kept), **PLAIN), expected.mean(axis=0), atol=1e-9)


@pytest.mark.parametrize("distance", ["crossnobis", "poisson_cv", "euclidean"])
def test_only_cross_validated_distances_average_zero_with_unequal_trials(source, rng, distance):
    values = []
    for _ in range(30):
        counts = poisson_counts(rng, 12, 9, 1.0)
        kept = counts[counts.trial < 4 + counts.unit % 3 * (counts.condition == "1") * 2]
        values.append(squareform(rdm(**source(kept), distance=distance), checks=False).mean())
    t = np.mean(values) / np.std(values) * np.sqrt(len(values))
    assert t > 8 if distance == "euclidean" else abs(t) < 3


@pytest.mark.parametrize("distance", ["crossnobis", "mahalanobis"])
def test_a_silent_unit_with_trials_of_its_own_adds_nothing(source, counts, distance):
    silent = counts.query("unit == 0 and trial > 0").assign(unit=99, count=0)
    alone = rdm(**source(counts), distance=distance)
    both = rdm(**source(pd.concat([counts, silent])), distance=distance)
    np.testing.assert_allclose(both, alone * 20 / 21)


def test_a_condition_in_one_run_is_named_and_left_out(source, counts):
    kept = counts.assign(run=counts.trial // 3).query("condition != '2' or run == 0")
    _, population = load(**source(kept), **PLAIN)
    assert population.ids == ["1", "10"]
    assert "only one run" in population.notes[0]["note"]


def test_too_few_repeats_for_a_noise_estimate_are_an_error(source, counts):
    with pytest.raises(InputError, match="`noise: none`"):
        rdm(**source(counts.query("trial < 2")), distance="crossnobis")


def test_runs_that_cannot_be_folds(source, counts):
    one_run = rdm(**source(counts.assign(run=1)), **PLAIN)
    np.testing.assert_allclose(one_run, rdm(**source(counts), **PLAIN))
    with pytest.raises(InputError, match="'run' has 360 values"):
        rdm(**source(counts.assign(run=counts.index)), **PLAIN)


def test_a_unit_without_a_name_is_an_error(source, counts):
    counts["unit"] = counts.unit.where(counts.index != 4)
    with pytest.raises(InputError, match="line 6: 'unit' is n/a"):
        rates(**source(counts))


def test_one_unit_with_few_trials_does_not_cost_the_half(source, counts):
    spec, population = load(**source(counts.query("unit > 0 or trial < 4")), distance="crossnobis")
    expected = rdm(**source(counts.query("unit > 0 and trial % 2 == 0")), distance="crossnobis")
    np.testing.assert_allclose(half_rdm(population, spec, 0)[0], expected)


def test_equal_trials_are_spread_from_the_first_to_the_last(source, rng):
    repeats = rng.integers(1, 15, (40, 3))
    counts = poisson_counts(rng, 40, 14)
    counts = counts[counts.trial < repeats[counts.unit, counts.condition.map(IDS.index)]]
    _, population = load(**source(counts), equal_trials=True)
    for (unit, name), own in counts.iloc[population.entries].groupby(["unit", "condition"]):
        ideal = np.linspace(0, repeats[unit, IDS.index(name)] - 1, repeats[unit].min())
        np.testing.assert_allclose(own.trial, ideal, atol=0.5 + 1e-9)
    assert len(population.entries) == 3 * repeats.min(axis=1).sum()


def test_unequal_trials_are_warned_of(source, counts):
    def cautions(frame):
        spec, population = load(**source(frame))
        assert population.notes == []
        return [row.caution for _, row in trial_cautions(estimated(population, spec)[0])]

    assert cautions(counts) == []
    (warning,) = cautions(counts.query("condition != '2' or trial < 3"))
    assert "from 3 to 6 trials" in warning
