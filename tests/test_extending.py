"""A source and an analysis are one file each, and one line each in the registry."""

import os
import shutil

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from studies import CHECKOUT, IDS, run, save_study, save_table, square, table


@pytest.fixture(scope="module")
def env(tmp_path_factory):
    copy = tmp_path_factory.mktemp("checkout")
    for name in ("src", "scripts", "workflow", "profiles", "envs", "config"):
        shutil.copytree(CHECKOUT / name, copy / name, copy_function=shutil.copy)
    shutil.copy(CHECKOUT / "Snakefile", copy)
    package = copy / "src/rsaflow"
    registry = (package / "registry.py").read_text()
    for kind, name in (("source", "Dice"), ("analysis", "Ladder")):
        shutil.copy(CHECKOUT / f"tests/toys/{kind}.py", package / f"toy_{kind}.py")
        start = "SOURCES = (" if kind == "source" else "ANALYSES = ("
        registry = registry.replace(start, f'{start}\n    "rsaflow.toy_{kind}:{name}",')
    (package / "registry.py").write_text(registry)
    return os.environ | {"PYTHONPATH": str(copy / "src")}


@pytest.mark.studies
def test_a_toy_source_and_a_toy_analysis_reach_the_report(tmp_path, env):
    save_table(tmp_path / "conditions.tsv", {"id": IDS, "kind": list("aaabbb")})
    save_study(tmp_path, dice={"subjects": 6}, ladder="dice", figures={"triptychs": "group"})
    run(tmp_path, env=env)
    results, steps = tmp_path / "results/s", np.arange(6.0)

    def thrown(subject):
        rolls = np.random.default_rng(subject).normal(size=(4, 6, 30))
        return (rolls + steps[:, None] * np.linspace(-1, 1, 30)).mean(axis=0)

    each = [cdist(thrown(subject), thrown(subject), "sqeuclidean") / 30 for subject in range(6)]
    np.testing.assert_allclose(square(results / "rdms/dice_sub-2.tsv"), each[2], atol=1e-12)
    np.testing.assert_allclose(square(results / "rdms/dice.tsv"), np.mean(each, 0), atol=1e-12)
    upper = np.triu_indices(6, 1)
    scores = [np.corrcoef(rdm[upper], np.subtract(*upper[::-1]))[0, 1] for rdm in each]
    (row,) = table(results / "stats/ladder.tsv").itertuples()
    assert (row.score, row.p) == (pytest.approx(np.mean(scores)), 2**-6)
    # The analyses that were there take the new source as it is.
    assert table(results / "stats/category_effects.tsv").rdm.tolist() == ["dice"]
    assert table(results / "stats/reliability.tsv").split_half_r.min() > 0.5
    assert (results / "rsatoolbox/dice.hdf5").exists()
    report = (results / "report.html").read_text()
    for text in ("6 subjects threw dice", "The ladder model", "Flipped signs", "rung by rung"):
        assert text in report
    assert "figures/triptych_dice.pdf" in report


def test_their_keys_are_checked_like_any_other(tmp_path, env):
    save_table(tmp_path / "conditions.tsv", {"id": IDS})
    save_study(tmp_path, dice={"subject": 6})
    assert "Did you mean 'subjects'?" in run(tmp_path, fails=True, env=env)
    save_study(tmp_path, dice={"subjects": 2}, ladder="die")
    assert "ladder: there is no RDM 'die'" in run(tmp_path, fails=True, env=env)
