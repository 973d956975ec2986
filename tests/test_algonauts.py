"""The 15 subjects of the Algonauts Project, against values that were computed with SciPy alone."""

import pytest
from studies import run, table


@pytest.fixture(scope="module")
def tables(tmp_path_factory, public_data):
    public_data("algonauts2019")
    folder, names = (
        tmp_path_factory.mktemp("algonauts"),
        ["relatedness", "category_effects", "model_contrasts"],
    )
    files = {name: f"results/algonauts2019/stats/{name}.tsv" for name in names}
    run(folder, *files.values(), study="algonauts2019")
    return {name: table(folder / file) for name, file in files.items()}


def test_the_group_rdms_relate_to_those_of_2008(tables):
    r = tables["relatedness"].query("subset == 'all'").set_index(["b", "a"]).r
    found = [r[region, other] for region in ("IT", "EVC") for other in ("monkeyIT", "humanIT")]
    assert found == pytest.approx([0.5613, 0.5884, 0.2322, 0.1524], abs=5e-5)
    effects = tables["category_effects"].query("category == 'animacy'").set_index("rdm").effect
    assert pytest.approx([0.0645, 0.0074], abs=5e-5) == [effects.IT, effects.EVC]


@pytest.mark.parametrize(
    ("model", "scores", "t"),
    [
        ("animacy", [0.2478, 0.0207, 0.2271], 7.835),
        ("monkeyIT", [0.2975, 0.0949, 0.2025], 7.626),
        ("silhouette", [0.1598, 0.2157, -0.0559], -2.494),
    ],
)
def test_it_against_early_visual_cortex(tables, model, scores, t):
    row = tables["model_contrasts"].set_index("model").loc[model]
    assert [row.score_a, row.score_b, row.estimate] == pytest.approx(scores, abs=5e-5)
    assert row.t == pytest.approx(t, abs=5e-4)
