"""The workflow on the authors' RDMs, against values measured independently from the same files."""

import numpy as np
import pandas as pd
import pytest
from scipy.io import loadmat
from scipy.spatial.distance import pdist, squareform
from sklearn.manifold import smacof
from studies import run, square, table

from rsaflow.models.catalogue import MODELS


@pytest.fixture(scope="module")
def results(public_data, tmp_path_factory):
    public_data("kriegeskorte2008")
    folder = tmp_path_factory.mktemp("paper")
    # The claims need every table that is read here, and not the slow clustering.
    run(folder, "rdms", "claims", "F2", "S08", study="kriegeskorte2008")
    return folder / "results/kriegeskorte2008"


def test_the_mean_of_the_sessions_is_the_published_rdm(results, public_data):
    file = public_data("kriegeskorte2008/Kriegeskorte_Neuron2008_supplementalData.mat")
    published = loadmat(file, squeeze_me=True)["RDMs_mIT_hIT_fig1"]["RDM"][1]
    np.testing.assert_allclose(
        square(results / "rdms/humanIT.tsv"), squareform(published), atol=2e-7
    )


def test_monkey_and_human_it_are_related(results):
    rows = table(results / "stats/relatedness.tsv").query("subset == 'all'").set_index(["a", "b"])
    assert rows.r["monkeyIT", "humanIT"] == pytest.approx(0.4912, abs=5e-5)
    assert rows.p["monkeyIT", "humanIT"] == 1 / 10001
    assert rows.r["EVC", "humanIT"] == pytest.approx(0.373, abs=5e-4)
    assert np.isnan(rows.p["EVC", "humanIT"])


def test_relatedness_by_category(results):
    rows = table(results / "stats/relatedness.tsv").query(
        "a == 'monkeyIT' and b == 'humanIT' and category == 'animacy'"
    )
    expected = {"within animate": 0.5127, "within inanimate": 0.2007, "between": 0.1865}
    assert dict(zip(rows.subset, rows.r, strict=True)) == pytest.approx(expected, abs=5e-5)


def test_category_effects(results):
    effects = (
        table(results / "stats/category_effects.tsv")
        .query("category == 'animacy'")
        .set_index("rdm")
        .effect
    )
    np.testing.assert_allclose(
        effects[["humanIT", "monkeyIT", "EVC"]], [0.1059, 0.0768, 0.0067], atol=5e-5
    )


def test_single_stimuli(results):
    rows = table(results / "stats/single_conditions.tsv").query(
        "a == 'monkeyIT' and b == 'humanIT'"
    )
    rows = rows.set_index(rows.id.astype(int))
    significant = rows.significant.astype(str) == "True"
    assert 61 <= significant.sum() <= 64
    assert (rows.above_bonferroni.astype(str) == "True").sum() == 61
    assert [face for face in (*range(13, 25), *range(37, 49)) if not significant[face]] == [43]
    assert rows.r[43] == pytest.approx(0.19, abs=0.005)
    assert rows.r.nsmallest(2).index.tolist() == [60, 5]
    assert (rows.lower_than[1], rows.higher_than[1]) == pytest.approx((0.14, 0.72), abs=0.015)
    # The eleventh lies within the threshold's Monte Carlo error.
    highest = rows.r.nlargest(11)
    assert highest.min() == pytest.approx(rows.higher_than[1], abs=0.01)
    assert highest.index.isin(range(13, 25)).sum() == 9


@pytest.mark.parametrize(
    ("scaling", "expected"),
    [
        ("raw", (0.50, 0.009, 0.007)),
        ("percentiles", (0, 0.23, 0.10)),
        ("z", (0, 0.45, 0.008)),
        ("mean", (0, 0.12, 0.012)),
    ],
)
def test_the_comparison_of_faces(results, scaling, expected):
    found = table(results / "stats/set_contrasts.tsv").query("scaling == @scaling").p_percentile
    for p, reference in zip(found, expected, strict=True):
        # Three standard errors of the difference of two runs of 10,000 draws; 0 stands for < 0.001.
        assert abs(p - reference) < (3 * np.sqrt(2 * reference * (1 - reference) / 10_000) or 0.001)


def test_the_discriminant_of_subject_be(results):
    (row,) = (
        table(results / "stats/discriminants.tsv").query("rdm == 'humanIT_sub-BE'").itertuples()
    )
    assert (row.t, row.p) == (pytest.approx(12.3, abs=0.05), 1 / 10001)


def test_what_does_not_reproduce_is_said(results):
    verdicts = table(results / "claims.tsv").set_index("claim").verdict
    assert verdicts["Monkey and human IT have related dissimilarities."] == "reproduced"
    assert verdicts["Those stimuli include all the faces."] == "not reproduced"
    assert (
        verdicts["The p values of the comparison of human with monkey faces."] == "not reproduced"
    )
    assert verdicts["Left and right IT are both categorical."] == "not testable"


def test_stress_is_no_worse_than_scikit_learns_best_of_12(results):
    whole = table(results / "stats/figure_F2_arrangements.tsv").assign(quartet=0)
    quartets = table(results / "stats/figure_S08_quartets.tsv").query("part == 'arrangement'")
    arrangements = pd.concat([whole, quartets]).groupby(["quartet", "rdm"])
    assert len(arrangements) == 32
    for (_, name), rows in arrangements:
        matrix = square(results / f"rdms/{name}.tsv").loc[rows.id, rows.id].to_numpy()
        given = squareform(matrix)

        def stress(points, given=given):
            distances = pdist(points)
            return 1 - (distances @ given) ** 2 / (distances @ distances) / (given @ given)

        assert (
            stress(rows[["x", "y"]]) <= stress(smacof(matrix, n_init=12, random_state=0)[0]) + 1e-9
        )


def test_every_model_is_tested_against_it(results):
    rows = table(results / "stats/models.tsv").query("brain == 'humanIT' and category == 'animacy'")
    assert set(MODELS) <= set(rows.model)
    brain = squareform(square(results / "rdms/humanIT.tsv"))
    for row in rows.itertuples():
        model = squareform(square(results / f"rdms/{row.model}.tsv"))
        assert row.r == pytest.approx(np.corrcoef(model, brain)[0, 1], abs=1e-9)
