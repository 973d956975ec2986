"""The models against slow literal versions, other libraries, and what their cells should do."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from scipy.ndimage import gaussian_filter
from scipy.spatial.distance import pdist
from skimage.color import deltaE_cie76, rgb2lab

from rsaflow.errors import InputError
from rsaflow.models import hmax, v1
from rsaflow.models.catalogue import MODELS, ModelSettings
from rsaflow.models.compute import compute_model
from rsaflow.models.dissimilarity import correlation_distances
from rsaflow.models.hmax import load_photographs, shipped_photographs
from rsaflow.models.imaging import rgb_to_lab
from rsaflow.models.stimuli import load_stimuli
from rsaflow.simulate.pictures import draw_pictures

WEIGHTS = [0.299, 0.587, 0.114]
ANGLES = (0, 90, 45, -45)


def saved(folder, pictures):
    files = {f"s{len(pictures) - i}": folder / f"{i}.png" for i in range(len(pictures))}
    for file, pixels in zip(files.values(), pictures, strict=True):
        Image.fromarray(np.asarray(pixels, np.uint8)).save(file)
    return files


def patches(rng, shape, count=4, ground=128):
    """Coloured noise of different extents on a plain ground."""
    pictures = np.full((count, *shape, 3), ground, np.uint8)
    for index, picture in enumerate(pictures):
        part = picture[2 + index : -2, 2 : -2 - 2 * index]
        part[:] = rng.integers(0, 256, part.shape)
    return pictures


def literal_gabor(n, degrees):
    wavelength, angle = 2 * n / (4 - 0.05 * (n - 7) / 2), np.radians(degrees)
    weights = np.zeros((n, n))
    for row, column in np.ndindex(n, n):
        x, y = column - n // 2, n // 2 - row
        if np.hypot(x, y) <= n / 2:
            u, v = x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle)
            envelope = np.exp(-(u**2 + 0.09 * v**2) / (2 * (0.8 * wavelength) ** 2))
            weights[row, column] = envelope * np.cos(2 * np.pi * u / wavelength)
    weights -= weights.mean()
    return weights / np.sqrt((weights**2).sum())


def literal_simple(image, n, outside):
    filters = np.array([literal_gabor(n, angle) for angle in ANGLES])
    padded, maps = np.pad(image, n // 2, constant_values=outside), np.zeros((4, *image.shape))
    for y, x in np.ndindex(image.shape):
        patch = padded[y : y + n, x : x + n]
        if patch.any():
            maps[:, y, x] = (filters * patch).sum(axis=(1, 2)) / np.sqrt((patch**2).sum())
    return maps


def literal_v1(image, outside):
    maps = []
    for first, last, window in [(7, 9, 4), (11, 15, 6), (17, 21, 9), (23, 29, 12)]:
        group = np.array([literal_simple(image, n, outside) for n in range(first, last + 1, 2)])
        group, pooled = group.clip(0), np.zeros((4, *image.shape))
        for y, x in np.ndindex(image.shape):
            top, left = y - window // 2, x - window // 2
            near = group[:, :, max(top, 0) : top + window, max(left, 0) : left + window]
            pooled[:, y, x] = near.max(axis=(0, 2, 3))
        maps += [*group, pooled]
    return np.concatenate(maps)


def literal_c1(image, band):
    window, s1 = 8 + 2 * band, []
    for n in (7 + 4 * band, 9 + 4 * band):
        maps, half = np.abs(literal_simple(image, n, 0)), n // 2
        maps[:, :half] = maps[:, -half:] = maps[:, :, :half] = maps[:, :, -half:] = 0
        s1.append(maps)
    tops, lefts = (range(0, side, window // 2) for side in image.shape)
    s1 = np.array(s1)
    c1 = [
        [s1[..., y : y + window, x : x + window].max(axis=(0, 2, 3)) for x in lefts] for y in tops
    ]
    return np.moveaxis(c1, 2, 0)


def literal_c2(image, prototypes):
    bands, c2 = [literal_c1(image, band) for band in range(8)], []
    for own in prototypes:
        side, distances = own.shape[-1], []
        for band in bands:
            padded = np.pad(band, [(0, 0), *[((side - 1) // 2, side // 2)] * 2])
            for y, x in np.ndindex(band.shape[1:]):
                window = padded[:, y : y + side, x : x + side]
                distances.append(((own - window) ** 2).sum(axis=(1, 2, 3)))
        c2.append(np.min(distances, axis=0))
    return np.concatenate(c2)


def grating(degrees, wavelength, side=64, phase=0.0):
    """Stripes turned anticlockwise from vertical."""
    rows, columns = np.indices((side, side))
    across = columns * np.cos(np.radians(degrees)) - rows * np.sin(np.radians(degrees))
    return (128 + 100 * np.cos(2 * np.pi * across / wavelength + phase)).astype(np.float32)


@pytest.mark.parametrize("ground", [128, 0])
def test_v1_equals_a_literal_version(tmp_path, rng, ground):
    pictures = patches(rng, (17, 22), 3, ground)
    pictures[0, 4:14, 5:16] = 0
    pictures[0, 9, 9, 2] = 1  # the faintest light that a black patch can hold
    files, settings = saved(tmp_path, pictures), ModelSettings(pixels=22)
    continued = np.array([literal_v1(picture @ WEIGHTS, ground) for picture in pictures])
    framed = np.array([literal_v1(picture @ WEIGHTS, 0) for picture in pictures])
    assert continued.shape[1] == 64
    for name, maps in {
        "v1": continued,
        "v1_framed": framed,
        "v1_averaged": continued.mean(1),
    }.items():
        expected = pdist(maps.reshape(3, -1), "correlation")
        assert compute_model(name, files, settings).rdm.pairs == pytest.approx(expected, abs=1e-6)


def test_hmax_equals_a_literal_version(tmp_path, rng):
    pictures = patches(rng, (39, 46), 3)
    files, settings = saved(tmp_path, pictures), ModelSettings(pixels=46, seed=3)
    photographs = load_photographs(settings, load_stimuli(files, settings))
    prototypes = hmax.cut_prototypes(photographs, np.random.default_rng(3))
    assert [own.shape for own in prototypes] == [(250, 4, n, n) for n in (4, 8, 12, 16)]
    expected = np.array([literal_c2(picture @ WEIGHTS, prototypes) for picture in pictures])
    result = compute_model("hmax", files, settings)
    np.testing.assert_allclose(result.features, expected, rtol=1e-4, atol=1e-6)
    assert result.rdm.pairs == pytest.approx(pdist(expected, "correlation"), abs=1e-6)


def test_prototypes_are_fragments_of_the_second_band(rng):
    photograph = rng.uniform(0, 255, (80, 80))
    largest = hmax.cut_prototypes([photograph], rng)[-1]
    np.testing.assert_allclose(largest[0], literal_c1(photograph, 1), atol=1e-6)


@pytest.mark.parametrize("preferred", range(4))
def test_cells_prefer_their_own_orientation(preferred):
    sizes = range(7, 30, 2)
    images = [grating(ANGLES[preferred], 2 * n / (4 - 0.05 * k)) for k, n in enumerate(sizes)]
    # Each block of cells, shown the wavelength of its own size or of its group's smallest.
    shown = [0, 1, 0, 2, 3, 4, 2, 5, 6, 7, 5, 8, 9, 10, 11, 8]
    cells = [block[k].copy() for block, k in zip(v1.cell_maps(images), shown, strict=True)]
    for maps in [*cells, hmax.c1_band(images[2], *hmax.BANDS[1])]:
        means = maps.mean(axis=(1, 2))
        assert means[preferred] > 5 * np.delete(means, preferred).max()


def test_complex_cells_ignore_the_phase_that_simple_cells_follow():
    images = [grating(0, 6, phase=phase) for phase in (0, np.pi)]
    blocks = [block[:, 0, 18, 16].copy() for block in v1.cell_maps(images)]
    simple, pooled = blocks[3], blocks[6]
    assert simple[0] > 0.1 and simple[1] == 0
    assert pooled[1] == pytest.approx(pooled[0], rel=0.01)


def test_hmax_tolerates_a_shift_that_pixels_do_not(tmp_path):
    small = [np.asarray(picture.image.resize((80, 80))) for picture in draw_pictures()[::18]]
    placed = [
        np.pad(own, [(25 + shift, 70 - shift)] * 2 + [(0, 0)], constant_values=128)
        for shift in (0, 37)
        for own in small
    ]
    files, count = saved(tmp_path, placed), len(small)
    found = {
        name: compute_model(name, files, ModelSettings()).rdm.matrix[:count, count:].argmin(axis=1)
        for name in ("hmax", "grey")
    }
    assert found["hmax"].tolist() == list(range(count))
    assert found["grey"].tolist() != list(range(count))


def test_lab_equals_scikit_image(rng):
    colours = rng.integers(0, 256, (100, 100, 3), np.uint8)
    # Its white differs from its matrix's in the fifth digit, which gives greys a slight hue.
    np.testing.assert_allclose(rgb_to_lab(colours), rgb2lab(colours), atol=0.01)


def test_pixel_models_equal_plain_versions(tmp_path, rng):
    pictures = patches(rng, (70, 70))
    greys, figures = pictures @ WEIGHTS, (pictures != 128).any(axis=3)
    blurred = gaussian_filter(greys, (0, 2, 2), mode="reflect")
    labs = [rgb_to_lab(own[figure]) for own, figure in zip(pictures, figures, strict=True)]
    span = np.column_stack([np.vstack(labs).min(axis=0), np.vstack(labs).max(axis=0)])

    def reduced(pixels):
        return np.asarray(Image.fromarray(pixels).resize((28, 28), Image.Resampling.BICUBIC))

    expected = {
        "colour": rgb2lab(pictures),
        "colour_low": [rgb2lab(reduced(own)) for own in pictures],
        "grey": greys,
        "grey_low": [reduced(own.astype(np.float32)) for own in greys],
        "silhouette": figures,
        "colour_histogram": [np.histogramdd(lab, 6, span)[0] for lab in labs],
        "low_pass": blurred,
        "high_pass": greys - blurred,
    }
    files = saved(tmp_path, pictures)
    for name, vectors in expected.items():
        pairs = pdist(np.array(vectors, float).reshape(4, -1), "correlation")
        found = compute_model(name, files, ModelSettings(pixels=70)).rdm.pairs
        assert found == pytest.approx(pairs, abs=1e-4 if name in ("colour", "colour_low") else 1e-6)


def test_grey_pictures_fill_only_the_lightness_bins(tmp_path, rng):
    pictures = patches(rng, (30, 30))[..., :1].repeat(3, axis=3)
    lightness = [rgb2lab(own)[own[..., 0] != 128, 0] for own in pictures]
    span = min(map(min, lightness)), max(map(max, lightness))
    counts = [np.pad(np.histogram(own, 6, span)[0], (0, 210)) for own in lightness]
    result = compute_model("colour_histogram", saved(tmp_path, pictures), ModelSettings(pixels=30))
    assert result.rdm.pairs == pytest.approx(pdist(counts, "correlation"))


@pytest.mark.parametrize("degrees", [0.1, 2.9, 30])
def test_scielab_is_plain_delta_e_on_uniform_fields(tmp_path, rng, degrees):
    colours = rng.integers(0, 256, (11, 1, 1, 3), np.uint8)
    files = saved(tmp_path, np.tile(colours, (1, 30, 40, 1)))
    found = compute_model("scielab", files, ModelSettings(degrees, pixels=40)).rdm.matrix
    lab = rgb2lab(colours).reshape(-1, 3)
    np.testing.assert_allclose(found, deltaE_cie76(lab[:, None], lab[None]), atol=0.01)
    np.testing.assert_allclose(
        found[np.triu_indices(11, 1)], pdist(rgb_to_lab(colours).reshape(-1, 3)), rtol=1e-5
    )


def test_correlations_survive_a_large_mean_and_any_cut_into_blocks(rng):
    vectors = rng.normal(1e5, 1, (5, 9000))
    found = correlation_distances(np.split(vectors, [10, 5000], axis=1), list("abcde"), 1)
    assert found[np.triu_indices(5, 1)] == pytest.approx(pdist(vectors, "correlation"), abs=1e-12)


@pytest.mark.parametrize("name", MODELS)
def test_only_its_declared_settings_change_a_model(tmp_path, rng, name):
    files, settings = saved(tmp_path, patches(rng, (40, 48), 10)), ModelSettings(pixels=48)
    result = compute_model(name, files, settings)
    assert result.rdm.ids == tuple(files)
    assert (result.features is not None) == (name == "hmax")
    changes = {"degrees": 9, "seed": 1, "prototype_images": shipped_photographs()[:1], "threads": 2}
    unused = {key: value for key, value in changes.items() if key not in MODELS[name].settings}
    same = compute_model(name, files, replace(settings, **unused))
    assert np.array_equal(same.rdm.matrix, result.rdm.matrix)
    for key in changes.keys() - unused.keys():
        other = compute_model(name, files, replace(settings, **{key: changes[key]}))
        assert not np.allclose(other.rdm.matrix, result.rdm.matrix)


@pytest.mark.parametrize("name", [name for name in MODELS if name != "scielab"])
def test_a_blank_image_is_refused(tmp_path, rng, name):
    pictures = patches(rng, (20, 20))
    pictures[1] = 128
    with pytest.raises(InputError, match=f"model '{name}': image 's3' is blank") as caught:
        compute_model(name, saved(tmp_path, pictures), ModelSettings(pixels=20))
    assert caught.type is InputError


@pytest.mark.parametrize("name", ["grey", "high_pass", "v1", "v1_framed", "hmax"])
def test_colours_of_one_grey_level_are_blank_to_grey_models(tmp_path, rng, name):
    pictures = patches(rng, (20, 20))
    pictures[1] = 128
    pictures[1, 5:10] = (128 + 15, 128 - 9, 128 + 7)
    with pytest.raises(InputError, match="image 's3' is blank"):
        compute_model(name, saved(tmp_path, pictures), ModelSettings(pixels=20))


def test_a_constant_vector_is_refused():
    with pytest.raises(InputError, match="image 'b'"):
        correlation_distances([np.array([[1, 2, 4], [0.1, 0.1, 0.1]])], ["a", "b"], 1)


def test_a_stimulus_is_never_a_prototype_image(tmp_path, rng):
    files = saved(tmp_path, patches(rng, (40, 40)))
    files["cat"] = tmp_path / "cat.jpg"
    Image.open(shipped_photographs()[3]).resize((180, 120)).save(files["cat"])
    with pytest.raises(InputError, match=r"chelsea.*stimulus 'cat'"):
        compute_model("hmax", files, ModelSettings())
    (tmp_path / "copy.png").write_bytes(files["s2"].read_bytes())
    with pytest.raises(InputError, match=r"copy.*stimulus 's2'"):
        compute_model("hmax", files, ModelSettings(prototype_images=(tmp_path / "copy.png",)))


def test_mistaken_names_and_settings_are_refused():
    with pytest.raises(InputError, match="Did you mean 'colour'"):
        compute_model("color", {}, ModelSettings())
    for wrong in ({"degrees": 0}, {"pixels": 3}, {"background": (0.5, 0.5, 0.5)}, {"threads": 0}):
        with pytest.raises(InputError, match=next(iter(wrong))):
            ModelSettings(**wrong)


def test_the_catalogue_imports_no_numpy():
    code = "import sys, rsaflow.models.catalogue; sys.exit('numpy' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
