"""Image formats, sizes and backgrounds, and the low-level properties."""

import numpy as np
import pytest
from PIL import Image
from scipy.ndimage import binary_dilation, binary_erosion

from rsaflow.errors import InputError
from rsaflow.models.catalogue import ModelSettings
from rsaflow.models.compute import compute_model
from rsaflow.models.properties import low_level_properties
from rsaflow.models.stimuli import NoFigureGround, load_stimuli

ROWS, COLUMNS = np.indices((175, 175))
RADIUS = np.hypot(ROWS - 80, COLUMNS - 90)
RING = (RADIUS < 55) & (RADIUS > 20)


def painted(figure, colour=(200, 30, 30), ground=(128, 128, 128)):
    return Image.fromarray(np.where(figure[..., None], colour, ground).astype(np.uint8))


def saved(folder, *images, suffix="png", **options):
    files = {str(index): folder / f"{index}.{suffix}" for index in range(len(images))}
    for file, image in zip(files.values(), images, strict=True):
        image.save(file, **options)
    return files


def loaded(files, **settings):
    return load_stimuli(files, ModelSettings(**settings), with_figures=True)


def remarks(stimuli):
    return " | ".join(f"{note['id']}: {note['note']}" for note in stimuli.notes)


def assert_is_the_ring(figure, slack):
    assert not (figure & ~binary_dilation(RING, iterations=slack)).any()
    assert figure[binary_erosion(RING, iterations=slack)].all()


@pytest.mark.parametrize("suffix", ["png", "tiff"])
def test_every_lossless_form_gives_the_same_pixels(tmp_path, suffix):
    plain = painted(RING, (40, 40, 40))
    deep = Image.fromarray(np.asarray(plain)[..., 0].astype(np.uint16) * 257)
    cut_out = painted(RING, (40, 40, 40), (9, 200, 9))
    cut_out.putalpha(Image.fromarray(RING).convert("L"))
    forms = [plain, plain.convert("L"), plain.quantize(2), plain.convert("RGBA"), deep, cut_out]
    stimuli = loaded(saved(tmp_path, *forms, suffix=suffix))
    for rgb, figure in zip(stimuli.rgb, stimuli.figures, strict=True):
        assert np.array_equal(rgb, plain) and np.array_equal(figure, RING)


def test_transparency_finds_a_figure_of_the_backgrounds_colour(tmp_path):
    image = painted(RADIUS < 40, ground=(255, 255, 255))
    image.putalpha(Image.fromarray(RING).convert("L"))
    stimuli = loaded(saved(tmp_path, image), background=(255, 255, 255))
    assert np.array_equal(stimuli.figures[0], RING) and (stimuli.rgb[0][~RING] == 255).all()


@pytest.mark.parametrize("suffix", ["jpg", "webp"])
@pytest.mark.parametrize("quality", [60, 75, 95])
@pytest.mark.parametrize("ground", [(128, 128, 128), (255, 255, 255), (0, 0, 0)])
def test_a_silhouette_is_not_made_of_compression_noise(tmp_path, suffix, quality, ground):
    stimuli = loaded(saved(tmp_path, painted(RING, ground=ground), suffix=suffix, quality=quality))
    assert_is_the_ring(stimuli.figures[0], slack=3)
    assert "estimated" in remarks(stimuli)


def test_nor_of_a_jpeg_saved_again_as_png(tmp_path):
    jpeg = saved(tmp_path, painted(RING), suffix="jpg", quality=90)["0"]
    assert_is_the_ring(loaded(saved(tmp_path, Image.open(jpeg))).figures[0], slack=3)


def test_nor_of_a_noisy_background(tmp_path, rng):
    noisy = np.asarray(painted(RING)) + rng.integers(-3, 4, (175, 175, 3))
    stimuli = loaded(saved(tmp_path, Image.fromarray(noisy.astype(np.uint8))))
    assert np.array_equal(stimuli.figures[0], RING)


def test_nor_of_ringing_from_resizing(tmp_path):
    large = painted(RING).resize((700, 700), Image.Resampling.NEAREST)
    stimuli = loaded(saved(tmp_path, large))
    assert_is_the_ring(stimuli.figures[0], slack=1)
    assert "all: resized to 175 × 175" in remarks(stimuli)


def test_one_level_of_difference_is_figure_in_a_clean_image(tmp_path):
    stimuli = loaded(saved(tmp_path, painted(RING, (128, 128, 129))))
    assert np.array_equal(stimuli.figures[0], RING)
    assert "within 4 levels" in remarks(stimuli)


def test_unequal_shapes_are_centred_and_equal_ones_are_not_padded(tmp_path):
    square = painted(RING, ground=(255, 255, 255))
    wide = square.crop((0, 20, 175, 141))
    assert loaded(saved(tmp_path, wide, wide)).shape == (121, 175)
    stimuli = loaded(saved(tmp_path, square, wide))
    assert np.array_equal(stimuli.rgb[1], np.roll(square, 7, axis=0))
    assert np.array_equal(stimuli.figures[1], np.roll(RING, 7, axis=0))
    assert "1: padded" in remarks(stimuli)


def test_a_set_background_serves_where_the_figure_covers_the_border(tmp_path):
    figure = COLUMNS < 140
    files = saved(tmp_path, painted(figure))
    assert np.array_equal(loaded(files, background=(128, 128, 128)).figures[0], figure)
    with pytest.raises(NoFigureGround):
        loaded(files, background=(255, 255, 255))


def test_scenes_have_no_figure_but_suit_the_other_models(tmp_path, rng):
    scenes = rng.integers(0, 256, (2, 30, 30, 3), np.uint8)
    files, settings = saved(tmp_path, *map(Image.fromarray, scenes)), ModelSettings(pixels=30)
    for name in ("silhouette", "colour_histogram"):
        with pytest.raises(NoFigureGround, match=f"model '{name}'.*image '0', '1'"):
            compute_model(name, files, settings)
    assert compute_model("v1", files, settings).notes[0]["note"] == "no plain background"
    properties, greys = low_level_properties(files, settings), scenes @ [0.299, 0.587, 0.114] / 255
    assert list(properties) == ["luminance", "contrast"]
    assert properties["luminance"] == pytest.approx(greys.mean(axis=(1, 2)))
    assert properties["contrast"] == pytest.approx(greys.std(axis=(1, 2)))


def test_properties_of_known_shapes(tmp_path):
    bar = (abs(ROWS - 80) <= 7) & (abs(COLUMNS - 80) <= 37)
    two_tone = np.array(painted(bar.T, (0, 0, 0)))
    two_tone[bar.T & (ROWS < 58)] = 255
    tilted = np.hypot((ROWS + COLUMNS - 175) / 3, ROWS - COLUMNS) < 30
    images = [painted(bar, (51, 51, 51)), Image.fromarray(two_tone), painted(tilted, (0, 0, 0))]
    found = low_level_properties(saved(tmp_path, *images), ModelSettings())
    assert found["luminance"] == pytest.approx([0.2, 0.2, 0])
    assert found["contrast"] == pytest.approx([0, 0.4, 0])
    assert found["area"][:2] == pytest.approx([15 * 75 / 175**2] * 2)
    assert found["aspect_ratio"] == pytest.approx([5, 5, 3], rel=0.01)


def test_an_image_without_a_range_of_values_is_refused(tmp_path):
    with pytest.raises(InputError, match="which is black"):
        loaded(saved(tmp_path, Image.fromarray(RING.astype(np.float32)), suffix="tiff"))
