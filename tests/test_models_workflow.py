"""Image models through the command."""

import numpy as np
import pytest
from PIL import Image
from scipy.spatial.distance import pdist, squareform
from statsmodels.stats.multitest import multipletests
from studies import rewritten, run, save_rows, save_study, save_table, square, stamps, table

from rsaflow.errors import InputError
from rsaflow.inference.corrections import holm
from rsaflow.models.catalogue import MODELS
from rsaflow.workflow.plan import load_plan


def save_images(folder, images):
    ids = [f"i{number}" for number in range(len(images))]
    for name, pixels in zip(ids, images, strict=True):
        Image.fromarray(pixels.astype(np.uint8)).save(folder / f"{name}.png")
    kinds = ["wide", "tall"] * (len(ids) // 2)
    save_table(
        folder / "conditions.tsv",
        {"id": ids, "image": [f"{name}.png" for name in ids], "shape": kinds},
    )
    return ids


def test_holm_equals_statsmodels(rng):
    p = rng.random(20) ** 4
    np.testing.assert_allclose(holm([np.nan, *p]), [np.nan, *multipletests(p, method="holm")[1]])


@pytest.mark.studies
def test_the_model_that_made_the_data_is_found(tmp_path, rng):
    images = np.full((12, 175, 175, 3), 128)
    for number, pixels in enumerate(images):
        long, short = rng.integers(60, 80), rng.integers(8, 25)
        np.rot90(pixels, number % 2)[87 - short : 87 + short, 87 - long : 87 + long] = rng.integers(
            0, 256, 3
        )
    ids = save_images(tmp_path, images)
    outlines = squareform(pdist((images != 128).any(axis=3).reshape(12, -1), "correlation"))
    save_rows(tmp_path / "brain.tsv", outlines + squareform(rng.uniform(0, 0.05, 66)), ids, ids)
    keys = {
        "rdms": {"brain": {"file": "brain.tsv"}},
        "models": ["silhouette", "grey", "colour_histogram"],
    }
    save_study(tmp_path, **keys)
    run(tmp_path, "models_1", "stats")

    results = tmp_path / "results/s"
    np.testing.assert_allclose(square(results / "rdms/silhouette.tsv"), outlines, atol=1e-9)
    rows = table(results / "stats/models.tsv").set_index("model")
    assert rows.r.idxmax() == "silhouette"
    np.testing.assert_allclose(rows.p_holm, multipletests(rows.p, method="holm")[1])
    assert rows.shortfall_p_holm["colour_histogram"] < 0.05 < rows.shortfall_p_holm["silhouette"]

    before = stamps(results / "rdms")
    save_study(tmp_path, **keys, images={"degrees": 5}, seed=1)
    run(tmp_path, "rdms")
    assert rewritten(results / "rdms", before) == set()
    Image.fromarray(images[3].astype(np.uint8)).save(tmp_path / "i0.png")
    run(tmp_path, "rdms")
    assert rewritten(results / "rdms", before) == {f"{name}.tsv" for name in keys["models"]}


def test_photographs_get_all_the_models_that_need_no_figure(tmp_path, rng):
    save_images(tmp_path, rng.integers(0, 256, (4, 40, 40, 3)))
    file = save_study(tmp_path, models="all")
    assert set(MODELS) - set(load_plan(file).models) == {
        "silhouette",
        "colour_histogram",
    }
    assert "no figure on a plain background" in run(tmp_path, "-n")
    save_study(tmp_path, models=["silhouette"])
    assert "needs a figure on a plain background" in run(tmp_path, "rdms", fails=True)
    save_study(tmp_path, models=["silouette"])
    with pytest.raises(InputError, match="Did you mean 'silhouette'"):
        load_plan(file)
