"""The models against their authors' own results."""

import numpy as np
import pytest
from PIL import Image
from scipy.io import loadmat

from rsaflow.datasets.kriegeskorte2008 import SUPPLEMENT
from rsaflow.models.catalogue import ModelSettings
from rsaflow.models.compute import compute_model
from rsaflow.models.scielab import OPPONENT_TO_XYZ, SpatialLab

LMS_TO_OPPONENT = [[0.990, -0.106, -0.094], [-0.669, 0.742, -0.027], [-0.212, -0.354, 0.911]]


@pytest.fixture(scope="module")
def ours(public_data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("stimuli")
    supplement = loadmat(public_data(f"kriegeskorte2008/{SUPPLEMENT}.mat"), squeeze_me=True)
    files = {str(index): folder / f"{index}.png" for index in range(92)}
    for file, pixels in zip(files.values(), supplement["stimuli_92objs"]["image"], strict=True):
        Image.fromarray(pixels).save(file)
    return lambda name, **settings: compute_model(name, files, ModelSettings(**settings)).rdm.pairs


@pytest.fixture(scope="module")
def authors(public_data):
    models = loadmat(public_data("kriegeskorte2008/92_modelRDMs.mat"), squeeze_me=True)["Models"]
    rdms = {model["name"]: model["RDM"] for model in models}
    name = "rdm92_HMAXnatImPatch"
    rdms[name] = loadmat(public_data(f"kriegeskorte2008/{name}.mat"))[name]
    return {name: matrix[np.triu_indices(92, 1)] for name, matrix in rdms.items()}


def test_silhouette_equals_the_authors(ours, authors):
    assert np.abs(ours("silhouette") - authors["Silhouette"]).max() < 1e-9


def test_the_authors_v1_is_the_framed_one(ours, authors):
    assert np.corrcoef(ours("v1_framed"), authors["V1"])[0, 1] >= 0.98
    assert abs(np.corrcoef(ours("v1"), authors["V1"])[0, 1]) < 0.1


@pytest.mark.parametrize("seed", range(5))
def test_hmax_agrees_with_the_authors(ours, authors, seed):
    assert np.corrcoef(ours("hmax", seed=seed), authors["rdm92_HMAXnatImPatch"])[0, 1] >= 0.80


@pytest.mark.references
def test_scielab_finds_its_authors_173_pixels(public_data):
    tables = {}
    for file in public_data("formats/scielab").glob("*.mat"):
        tables |= loadmat(file)
    to_xyz = OPPONENT_TO_XYZ @ LMS_TO_OPPONENT @ tables["cones"].T @ tables["displaySPD"]

    def seen(name, unit_gain=False):
        levels = np.dstack([np.rint(255 * tables[gun + name]).astype(int) for gun in "rgb"])
        xyz = tables["gammaTable"][levels, [0, 1, 2]] @ to_xyz.T
        return SpatialLab(23, xyz.shape[:2], unit_gain)(xyz, white=to_xyz.sum(axis=1))

    delta_e = np.linalg.norm(seen("Hats") - seen("Hatsc"), axis=2)
    assert (delta_e > 20).sum() == 173
    assert delta_e.mean() == pytest.approx(3.391, abs=5e-4)
    rescaled = np.linalg.norm(seen("Hats", True) - seen("Hatsc", True), axis=2)
    assert rescaled.mean() == pytest.approx(delta_e.mean(), rel=0.01)


def test_scielab_needs_no_rescaling_at_the_papers_size(rng):
    xyz = rng.uniform(0, 1, (175, 175, 3))
    rescaled, published = (SpatialLab(175 / 2.9, (175, 175), own)(xyz) for own in (True, False))
    np.testing.assert_allclose(rescaled, published, atol=1e-9)
