"""Every kind of figure, on awkward studies: whole, legible, and true to its table."""

from itertools import combinations
from pkgutil import resolve_name

import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text
from PIL import Image
from studies import run, save_rows, save_study, save_table, table

from rsaflow.io.conditions import read_conditions
from rsaflow.io.images import read_image
from rsaflow.io.matrices import read_rdm
from rsaflow.io.results import read_frame
from rsaflow.viz.page import Box, Material, Page
from rsaflow.viz.panels import tree_panel
from rsaflow.viz.stimuli import Stimuli
from rsaflow.viz.style import bare
from rsaflow.viz.tags import Tags, place
from rsaflow.workflow.plan import load_plan
from rsaflow.workflow.schedule import Schedule

ODD = '<b>&"$x$'


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    """Four conditions with odd names, through the whole workflow with its default figures."""
    folder, rng = tmp_path_factory.mktemp("small"), np.random.default_rng(0)
    ids = [ODD, "01", "é 2", "a name that is far too long to fit beside any matrix"]
    save_table(folder / "conditions.tsv", {"id": ids, "kind": [ODD, ODD, "1", "1"]})
    for name in "ab":
        save_rows(folder / f"{name}.tsv", rng.normal(size=(4, 9)), ids)
    patterns = {name: {"file": f"{name}.tsv"} for name in "ab"}
    save_study(folder, patterns=patterns, compare=[["a", "b"]], labels={"a": ODD}, title=ODD)
    run(folder)
    return folder


@pytest.fixture
def drawings(small, monkeypatch):
    """The study's figures, drawn again from their saved tables."""
    monkeypatch.chdir(small)
    plan = load_plan(small / "study.yaml")
    stimuli, drawn = Stimuli(read_conditions("conditions.tsv"), "kind"), {}
    for name, figure in Schedule(plan).figures.items():
        rdms = {key: read_rdm(f"results/s/rdms/{key}.tsv") for key in figure.rdms}
        labels = {**{key: plan.label(key) for key in rdms}, **figure.labels}
        frame = read_frame(f"results/s/stats/figure_{name}.tsv")
        material = Material(frame, rdms, labels, stimuli, True, figure.options)
        drawn[name] = resolve_name(figure.page)(material)
    return drawn


def drawn_texts(figure, monkeypatch):
    texts, draw = [], Text.draw

    def record(text, renderer):
        if text.get_visible() and text.get_text():
            texts.append((text.get_text(), text.get_window_extent(renderer)))
        draw(text, renderer)

    with monkeypatch.context() as patch:
        patch.setattr(Text, "draw", record)
        figure.draw_without_rendering()
    return texts


def test_no_text_is_clipped_or_overlaps_and_names_show_as_typed(drawings, monkeypatch):
    assert len(drawings) >= 11
    for name, drawing in drawings.items():
        figure = drawing.page.figure
        texts = drawn_texts(figure, monkeypatch)
        for text, box in texts:
            assert figure.bbox.contains(*box.min) and figure.bbox.contains(*box.max), (name, text)
        for (first, a), (second, b) in combinations(texts, 2):
            assert not a.padded(-1).overlaps(b.padded(-1)), (name, first, second)
        assert any(ODD in text for text, _ in texts), name
        assert "SIMULATED DATA" in [text for text, _ in texts]


def test_a_rubber_bands_area_is_its_dissimilarity(drawings, small):
    axes = drawings["quartets"].page.figure.axes
    drawn = [(ax, part) for ax in axes for part in ax.collections if part.get_gid() == "bands"]
    corners = [
        ax.transData.transform(path.vertices[:4]).T
        for ax, part in drawn
        for path in part.get_paths()
    ]
    areas = np.array([abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2 for x, y in corners])
    true = np.concatenate([read_rdm(small / f"results/s/rdms/{name}.tsv").pairs for name in "ab"])
    np.testing.assert_allclose(areas / areas.sum(), true / true.sum(), rtol=1e-9)
    bands = table(small / "results/s/stats/figure_quartets.tsv").query("part == 'band'")
    np.testing.assert_allclose(bands.thickness * bands.length, true)


def test_pdfs_embed_fonts_and_the_report_is_escaped_and_self_contained(small):
    results = small / "results/s"
    for png in results.glob("figures/*.png"):
        assert b"/FontFile2" in png.with_suffix(".pdf").read_bytes()
        assert png.with_suffix(".txt").read_text(encoding="utf-8").strip()
    page = (results / "report.html").read_text(encoding="utf-8")
    assert ODD not in page
    assert "<h1>&lt;b&gt;&amp;&#34;$x$</h1>" in page
    assert (
        page.count('src="data:') == page.count("src=") == len(list(results.glob("figures/*.png")))
    )
    assert str(small) not in page
    assert "10,000 permutations" in page
    assert set(table(results / "stats/inputs.tsv").file) == {
        "study.yaml",
        "conditions.tsv",
        "a.tsv",
        "b.tsv",
    }


def test_snakemakes_own_report_works_too(small):
    run(small, "--report", "snakemake.html")
    assert "scatter_a_vs_b" in (small / "snakemake.html").read_text(encoding="utf-8")


def test_a_figure_can_be_asked_for_by_name(small):
    (figure := small / "results/s/figures/trees.png").rename(small / "before.png")
    run(small, "trees")
    assert figure.read_bytes() == (small / "before.png").read_bytes()


@pytest.mark.parametrize("seed", range(5))
def test_placed_pictures_never_overlap_and_stay_near_their_points(seed):
    rng = np.random.default_rng(seed)
    points, sizes = rng.normal(1, 0.3, (80, 2)), rng.uniform(0.1, 0.25, (80, 2))
    centres = place(points, sizes, Box(0, 0, 2, 2), (0.2, 0.2))
    shown = np.flatnonzero(~np.isnan(centres[:, 0]))
    assert 20 < len(shown) < 80
    assert np.abs(centres - points)[shown].max() <= 0.2 + 1e-9
    for i, j in combinations(shown, 2):
        assert (np.abs(centres[i] - centres[j]) >= (sizes[i] + sizes[j]) / 2 - 1e-6).any()


@pytest.mark.parametrize("unit", [1, 1e-8])
def test_a_trees_joins_are_where_its_scale_says(tmp_path, unit):
    save_table(tmp_path / "conditions.tsv", {"id": ["a", "b", "c"]})
    page, stimuli = Page(2, False), Stimuli(read_conditions(tmp_path / "conditions.tsv"))
    rows = {"id": list("abc"), "leaf": [1, 2, 3], "joins_next": np.array([2, 7, np.nan]) * unit}
    tree_panel(page, Box(1, 0, 4, 1.5), pd.DataFrame(rows), stimuli)
    page.figure.draw_without_rendering()
    (ax,) = page.figure.axes
    assert ax.get_xlabel().endswith("dissimilarity")
    assert ax.xaxis.get_offset_text().get_text() == ("" if unit == 1 else "1e−8")
    ticks = ax.get_xticklabels()
    places = [tick.get_position()[0] for tick in ticks]
    scale = np.polyfit(places, [float(tick.get_text()) for tick in ticks], 1)
    joins = [branch[-1, 0] for branch in ax.collections[-1].get_segments()]
    np.testing.assert_allclose(np.polyval(scale, joins), [2, 2, 7, 7])


@pytest.mark.parametrize("simulated", [False, True])
def test_a_picture_is_saved_upright_at_its_place(tmp_path, rng, simulated):
    pixels = rng.integers(0, 256, (20, 30, 3), np.uint8)
    page = Page(1, simulated)
    Image.fromarray(pixels).save(tmp_path / "x.png")
    ax = bare(page.axes(Box(0, 0, 4, 1), xlim=(0, 4), ylim=(1, 0)))
    Tags(ax, Stimuli.of("x", image=[tmp_path / "x.png"]), ["x"], np.array([[2, 0.5]]), 0.1)
    page.save(tmp_path / "a.png", None)
    with Image.open(tmp_path / "a.png") as saved:
        top = 140 + 48 * simulated
        np.testing.assert_array_equal(np.asarray(saved)[top : top + 20, 585:615], pixels)
        assert saved.info["dpi"] == pytest.approx((300, 300), abs=0.01)


def test_sixteen_bit_images_are_scaled_not_clipped(tmp_path):
    Image.fromarray(np.array([[0, 128 * 257, 65535]], np.uint16)).save(tmp_path / "a.png")
    assert np.asarray(read_image(tmp_path / "a.png"))[0, :, 0].tolist() == [0, 128, 255]
