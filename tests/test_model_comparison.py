"""Group inference on models, against rsatoolbox, SciPy, literal resampling and planted effects."""

import warnings
from itertools import permutations

import numpy as np
import pytest
from rsatoolbox.inference import boot_noise_ceiling, eval_dual_bootstrap
from rsatoolbox.model import ModelFixed
from rsatoolbox.rdm import RDMs
from scipy import stats
from scipy.io import loadmat
from scipy.optimize import nnls
from scipy.spatial.distance import pdist, squareform
from test_comparators import PEER_NAMES

from rsaflow.errors import InputError
from rsaflow.inference.comparators import Scorer
from rsaflow.inference.drawn_scores import Design
from rsaflow.inference.model_comparison import compare_models
from rsaflow.inference.weighted import WeightedModel
from rsaflow.rdm import RDM


def named(rows):
    squares = [squareform(row, checks=False) for row in rows]
    return {str(number): RDM(own, range(len(own))) for number, own in enumerate(squares)}


def study(rng, size=12, subjects=5):
    """Subjects of unequal scale who follow the first of three models; the last has ties."""
    points = rng.normal(size=(3, size, 4))
    noisy = (points[0] + rng.normal(0, rng.uniform(0.3, 1), (size, 4)) for _ in range(subjects))
    data = np.array([pdist(own) * rng.uniform(1, 3) - 1 for own in noisy])
    models = np.array([pdist(own) for own in points])
    models[2] = models[2].round()
    return data, models


def plain_design(size, comparator="pearson"):
    pairs = size * (size - 1) // 2
    return Design(comparator, np.empty((0, pairs)), np.ones(pairs, bool), np.arange(size))


@pytest.mark.parametrize("comparator", PEER_NAMES)
def test_ceiling_equals_rsatoolbox(comparator, rng):
    data, models = study(rng)
    result = compare_models(named(data), named(models), comparator, "subjects")
    with warnings.catch_warnings(action="ignore"):
        expected = boot_noise_ceiling(RDMs(data), PEER_NAMES[comparator])
    np.testing.assert_allclose([result.lower.value, result.upper.value], expected, atol=1e-10)


def test_the_ceiling_of_human_it(public_data):
    sessions = loadmat(public_data("kriegeskorte2008/92_brainRDMs.mat"), squeeze_me=True)["RDMs"]
    subjects = named([squareform(own.sum() / 2, checks=False) for own in sessions["RDM"]])
    result = compare_models(subjects, {"any": subjects["0"]}, generalise="subjects")
    assert (result.lower.value, result.upper.value) == pytest.approx((0.394, 0.680), abs=5e-4)


@pytest.mark.parametrize("comparator", [*PEER_NAMES, "partial"])
def test_a_draw_scores_as_its_rdms_written_out(comparator, rng):
    data, models = study(rng)
    units = np.array([0, 1, 2, 0, 1, 3, 4, 5, 5, 5, 6, 7])
    rows, counts = np.vstack([data[:2], models]), np.array([2, 0, 1, 3, 0, 2, 1, 1])
    rows[:, [3, 40]] = np.nan
    given = data[3:] if comparator == "partial" else data[:0]
    design = Design(comparator, given, ~np.isnan(rows[0]), units)
    scores = design.scores(rows, np.repeat([0, 1], 3), np.tile([2, 3, 4], 2), counts[None] * 1.0)

    ids, copies = np.array([(i, c) for i in range(12) for c in range(counts[units[i]])]).T
    doubles = (units[ids, None] == units[ids]) & (copies[:, None] != copies)

    def written(own):
        squares = (squareform(row, checks=False)[np.ix_(ids, ids)] for row in own)
        return [squareform(np.where(doubles, np.nan, square), checks=False) for square in squares]

    expected = Scorer(written(rows[2:]), comparator, written(given))(written(rows[:2]))
    np.testing.assert_allclose(scores[0], expected.ravel(), atol=1e-10)


def test_over_subjects_it_is_the_t_test(rng):
    data, models = study(rng)
    result = compare_models(named(data), named(models), "tau_a", "subjects")
    scores = Scorer(models, "tau_a")(data)
    one = stats.ttest_1samp(scores[:, 1], 0, alternative="greater")
    two = stats.ttest_rel(scores[:, 0], scores[:, 2])
    assert result.above_chance("1").p == pytest.approx(one.pvalue)
    assert result.difference("0", "2").p_two_sided == pytest.approx(two.pvalue)
    assert result.difference("0", "2").interval == pytest.approx(tuple(two.confidence_interval()))


def test_two_factor_errors_are_near_rsatoolbox(rng):
    data, models = study(rng, 16, 6)
    np.random.seed(0)  # noqa: NPY002
    fixed = [ModelFixed(str(name), row) for name, row in enumerate(models[:2])]
    peer = eval_dual_bootstrap(fixed, RDMs(data), "corr", N=200, verbose=-1)
    result = compare_models(named(data), named(models[:2]))
    ours = [result.score("0").se, result.score("1").se, result.difference("0", "1").se]
    # The peer's 200 draws leave it a sampling error of about a tenth.
    np.testing.assert_allclose(ours, np.sqrt([*peer.model_var, *peer.diff_var]), rtol=0.25)
    assert result.score("0").df == peer.dof


@pytest.mark.parametrize("comparator", ["cosine", "whitened_cosine"])
def test_chance_for_a_cosine_is_the_mean_over_all_relabellings(comparator, rng):
    data, models = study(rng, 5)
    square = squareform(models[0])
    shuffled = [squareform(square[np.ix_(own, own)]) for own in permutations(range(5))]
    scores = Scorer(shuffled, comparator)(data).mean(axis=0)
    result = compare_models(named(data), named(models[:1]), comparator, "subjects")
    assert result.above_chance("0").value == pytest.approx(scores[0] - scores.mean())


def test_weights_equal_nonnegative_least_squares(rng):
    data, models = study(rng)
    weights = nnls(stats.zscore(models.T), stats.zscore(data.T).mean(axis=1))[0]
    shares = WeightedModel(models[:, None], data, plain_design(12), 0).shares
    np.testing.assert_allclose(shares, weights / weights.sum(), atol=1e-10)


@pytest.mark.parametrize("comparator", ["pearson", "whitened_cosine"])
def test_a_prediction_sees_neither_its_subject_nor_its_conditions(comparator, rng):
    data, models = study(rng)
    data += models[1] + models[2]

    def predicted():
        model = WeightedModel(models[:, None], data, plain_design(12, comparator), 0)
        return model.predictions(np.arange(5))[0]

    before = predicted()
    data[0] = rng.random(66)
    np.testing.assert_allclose(predicted(), before)
    data[:, :21] = rng.random((5, 21))  # all pairs of the first two conditions
    after = predicted()
    assert after[0] == pytest.approx(before[0])
    assert not np.allclose(after[21:], before[21:])


@pytest.mark.parametrize("comparator", [*PEER_NAMES, "partial"])
def test_a_planted_mixture_beats_its_parts(comparator, rng):
    models = np.array([pdist(own, "sqeuclidean") for own in rng.normal(size=(4, 40, 3))])
    data = models[0] + models[1] + rng.normal(0, 3, (8, 780))
    *parts, other = named(models).items()
    given = [other[1]] if comparator == "partial" else []
    result = compare_models(
        named(data), dict(parts), comparator, given=given, weighted={"w": dict(parts)}, draws=100
    )
    assert result.above_chance("0").p < 0.05 < result.above_chance("2").p
    assert result.difference("w", "0").p < 0.05
    assert result.below_ceiling("0").p < 0.05 < result.below_ceiling("w").p
    assert result.shares["w"][2] < 0.05


def test_weights_fitted_to_noise_have_honest_errors(rng):
    t = []
    for seed in range(120):
        # Some conditions stand out from all others, which weights can fit by chance.
        data, *models = (squareform(own + own.T, checks=False) for own in rng.random((7, 20, 1)))
        weighted = {"w": named(models)}
        result = compare_models(
            named([data]), {}, generalise="conditions", weighted=weighted, draws=100, seed=seed
        )
        t.append(result.above_chance("w").t)
    assert np.mean(t) < 0.2 and np.std(t) < 1.15


def test_rdms_are_joined_by_id_on_the_pairs_that_all_models_have(rng):
    data, models = study(rng)
    data[1, :11] = models[0, 30] = np.nan
    backwards = {name: own.select(own.ids[::-1]) for name, own in named(models).items()}
    result = compare_models(named(data), backwards, twins={"10": "a", "11": "a"}, draws=100)
    kept = ~np.isnan(data + models[0]) & (np.arange(66) < 65)
    expected = [np.corrcoef(models[1, k], row[k])[0, 1] for row, k in zip(data, kept, strict=True)]
    np.testing.assert_allclose(result.subject_scores("1"), expected)
    assert (len(result.ids), result.pairs, result.samples.units) == (12, 64, 11)


def test_what_cannot_be_tested_is_refused_or_has_no_p(rng):
    data, models = study(rng)
    with pytest.raises(InputError, match="one subject"):
        compare_models(named(data[:1]), named(models))
    with pytest.raises(InputError, match="'1' does not vary"):
        compare_models(named(data), named([models[0], np.ones(66)]))
    with pytest.raises(InputError, match="share 4 conditions"):
        compare_models(named(data), named(models), twins={str(i): i // 3 for i in range(12)})
    alone = compare_models(named(data[:1]), named(models), "tau_a", "conditions", draws=100)
    assert np.isnan([alone.lower.value, alone.upper.value]).all()
    assert alone.above_chance("0").p < 0.05
    two = compare_models(named(data[:2]), named(models[[0, 0]]), draws=100)
    assert np.isnan([two.below_ceiling("0").p, two.difference("0", "1").p]).all()
