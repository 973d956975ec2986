"""The public plots on a user's axes: true to their data, and leaving all else alone."""

import io
import subprocess
import sys
from itertools import combinations

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.text import Text
from PIL import Image
from scipy.cluster.hierarchy import dendrogram, linkage
from scipy.spatial.distance import pdist, squareform
from scipy.stats import rankdata

from rsaflow.errors import InputError
from rsaflow.rdm import RDM
from rsaflow.viz.rdms import plot_arrangement, plot_pairs, plot_rdm, plot_tree
from rsaflow.viz.scores import COLOURS, plot_bars, plot_model_scores, plot_time_course
from rsaflow.viz.stimuli import Stimuli
from rsaflow.viz.style import GREY, PALETTE

ODD = r"$\no$"  # an error, if it were read as mathematics
IDS = ["a", "b", "c", "d", "e", ODD]
POINTS = np.random.default_rng(0).normal(size=(6, 2))
FLAT = RDM(squareform(pdist(POINTS)), IDS)
SQUARED = RDM(FLAT.matrix**2, IDS)
KINDS = Stimuli.of(IDS, category=["x", "x", "x", ODD, ODD, ODD])
SCORES = pd.DataFrame({"model": ["low", ODD, "mid"], "score": [0.1, 0.5, 0.3]})
COURSES = pd.DataFrame(
    {"model": ["m"] * 3 + [ODD] * 3, "end_ms": [20, 0, 10] * 2, "score": [3, 1, 2, 6, 4, 5]}
)
PLOTS = {
    "rdm": lambda **ax: plot_rdm(FLAT, **ax),
    "arrangement": lambda **ax: plot_arrangement(FLAT, **ax),
    "tree": lambda **ax: plot_tree(FLAT, KINDS, **ax),
    "pairs": lambda **ax: plot_pairs(FLAT, SQUARED, KINDS, names=[ODD, ODD], **ax),
    "bars": lambda **ax: plot_bars([1, 2], ["a", ODD], remarks=[ODD, "b"], label=ODD, **ax),
    "model_scores": lambda **ax: plot_model_scores(SCORES, **ax),
    "time_course": lambda **ax: plot_time_course(COURSES, **ax),
}


@pytest.fixture(autouse=True)
def default_style():
    with mpl.style.context("default"):
        yield


@pytest.fixture
def ax():
    return Figure(layout="constrained").subplots()


def texts(labels):
    return [label.get_text() for label in labels]


def drawn_texts(figure, monkeypatch):
    drawn, draw = [], Text.draw

    def record(text, renderer):
        draw(text, renderer)
        if text.get_visible() and text.get_text():
            drawn.append((text.get_text(), text.get_window_extent(renderer)))

    with monkeypatch.context() as patch:
        patch.setattr(Text, "draw", record)
        figure.draw_without_rendering()
    return drawn


@pytest.mark.parametrize("kind", PLOTS)
def test_a_plot_keeps_to_its_axes_at_any_size_and_changes_no_setting(kind, monkeypatch):
    before, figure = dict(mpl.rcParams), Figure((9, 4), dpi=60, layout="constrained")
    ax, neighbour = figure.subplots(1, 2)
    neighbour.set_axis_off()
    assert PLOTS[kind](ax=ax) is ax
    for size, dpi in (((9, 4), 60), ((12, 3), 130)):
        figure.set(size_inches=size, dpi=dpi)
        for suffix in ("png", "pdf"):
            figure.savefig(io.BytesIO(), format=suffix)
        drawn = drawn_texts(figure, monkeypatch)
        assert any(ODD in text for text, _ in drawn)
        for text, box in drawn:
            assert figure.bbox.contains(*box.min) and figure.bbox.contains(*box.max), text
            assert box.x1 <= neighbour.bbox.x0, text
        for (first, a), (second, b) in combinations(drawn, 2):
            assert not a.padded(-1).overlaps(b.padded(-1)), (first, second)
    assert figure.axes == [ax, neighbour] and not neighbour.has_data()
    assert not (figure.texts or figure.legends or figure.artists)
    assert dict(mpl.rcParams) == before


@pytest.mark.parametrize("kind", PLOTS)
def test_without_an_axes_a_plot_makes_a_pyplot_figure(kind):
    import matplotlib.pyplot as plt

    figure = PLOTS[kind]().figure
    assert figure is plt.gcf()
    plt.close(figure)


def test_the_plots_import_neither_pyplot_nor_the_workflow():
    modules = "page rdms scores"
    code = "".join(f"import rsaflow.viz.{name}\n" for name in modules.split())
    output = subprocess.check_output(
        [sys.executable, "-c", code + "import sys; print(*sys.modules)"]
    )
    unwanted = {"matplotlib.pyplot", "rsaflow.analyses", "rsaflow.sources", "rsaflow.workflow"}
    assert not unwanted & set(output.decode().split())


def test_an_rdm_is_coloured_by_percentile_and_marked_by_category(ax):
    plot_rdm(FLAT, KINDS, ax=ax)
    (image,) = ax.images
    shown = squareform(image.get_array(), checks=False)
    np.testing.assert_allclose(shown, 100 * (rankdata(FLAT.pairs) - 0.5) / 15)
    assert image.get_clim() == (0, 100)
    assert image.colorbar.ax.get_xlabel() == "dissimilarity (percentile)"
    assert texts(ax.get_yticklabels()) == IDS
    assert [ax.format_ydata(y) for y in (0.8, 9)] == ["b", ""]
    for marks, along in zip(ax.collections, (1, 0), strict=True):
        assert [run[:, along].tolist() for run in marks.get_segments()] == [[-0.5, 2.5], [2.5, 5.5]]
        assert [to_hex(colour) for colour in marks.get_colors()] == list(PALETTE[:2])


def test_a_matrix_can_show_its_values_and_need_not_be_symmetric(ax):
    values = np.array([[1, 2], [np.nan, 4]])
    plot_rdm(pd.DataFrame(values, ["a", "b"]), percentiles=False, colorbar=False, ax=ax)
    np.testing.assert_array_equal(ax.images[0].get_array().filled(np.nan), values)
    assert ax.images[0].colorbar is None


def test_rows_are_named_only_while_they_have_room(ax, rng):
    plot_rdm(RDM.from_patterns(rng.normal(size=(60, 5)), range(60)), ax=ax)
    for inches, names in ((3, 0), (10, 60)):
        ax.figure.set_size_inches(inches, inches)
        ax.figure.draw_without_rendering()
        assert len(ax.get_yticklabels()) == names


def test_an_arrangement_of_a_flat_rdm_has_its_distances_on_equal_axes(ax):
    plot_arrangement(FLAT, ax=ax)
    ax.figure.draw_without_rendering()
    points = ax.collections[0].get_offsets()
    np.testing.assert_allclose(pdist(points), FLAT.pairs, rtol=1e-4)
    pixels = pdist(ax.transData.transform(points))
    np.testing.assert_allclose(pixels / pixels[0], FLAT.pairs / FLAT.pairs[0], rtol=1e-4)


@pytest.mark.parametrize(("size", "dpi"), [((4, 4), 100), ((7, 3), 250)])
def test_pictures_follow_ready_places_when_the_figure_changes(ax, tmp_path, size, dpi):
    shades = {"a": (255, 0, 0), "b": (0, 0, 255)}
    for name, shade in shades.items():
        Image.new("RGB", (9, 9), shade).save(tmp_path / f"{name}.png")
    stimuli = Stimuli.of(shades, image=[tmp_path / f"{name}.png" for name in shades])
    places = pd.DataFrame({"id": ["a", "b"], "x": [0, 3], "y": [1, 2]})
    plot_arrangement(places, stimuli, side=0.2, ax=ax).figure.draw_without_rendering()
    ax.figure.set(size_inches=size, dpi=dpi)
    ax.figure.savefig(tmp_path / "plot.png", dpi=dpi)
    with Image.open(tmp_path / "plot.png") as saved:
        pixels = np.asarray(saved.convert("RGB"))[::-1]
    for shade, point in zip(shades.values(), [(0, 1), (3, 2)], strict=True):
        found = np.argwhere((pixels == shade).all(axis=2))[:, ::-1] + 0.5
        assert len(found) == (0.2 * dpi) ** 2
        np.testing.assert_allclose(found.mean(axis=0), ax.transData.transform(point), atol=0.51)


def test_a_tree_is_scipys_dendrogram(ax):
    plot_tree(FLAT, ax=ax)
    order = [IDS.index(name) for name in texts(ax.get_yticklabels())]
    merges = linkage(FLAT.select(IDS[index] for index in order).pairs, "average")
    first_leaf = list(range(6))
    for merge in merges:  # turn each fork to have the leaves in the plot's order
        merge[:2] = sorted(merge[:2], key=lambda node: first_leaf[int(node)])
        first_leaf.append(first_leaf[int(merge[0])])
    truth = dendrogram(merges, no_plot=True)
    assert truth["leaves"] == list(range(6))
    rows, heights = (np.array(truth["icoord"]) - 5) / 10, np.array(truth["dcoord"])
    forks = zip(heights[:, 1:3].ravel(), rows[:, 1:3].ravel(), strict=True)
    drawn = [tuple(branch[1]) for branch in ax.collections[-1].get_segments()]
    np.testing.assert_allclose(sorted(drawn), sorted(forks))


def test_a_ready_trees_branches_keep_a_colour_while_their_leaves_share_it(ax):
    rows = pd.DataFrame({"id": ["d", "a", "b"], "leaf": [3, 1, 2], "joins_next": [np.nan, 1, 2]})
    branches = plot_tree(rows, KINDS, ax=ax).collections[-1]
    assert texts(ax.get_yticklabels()) == ["a", "b", "d"]
    assert [branch[-1, 0] for branch in branches.get_segments()] == [1, 1, 2, 2]
    assert [to_hex(colour) for colour in branches.get_colors()] == [PALETTE[0]] * 3 + [PALETTE[1]]


def test_pairs_are_matched_by_id_and_coloured_by_category(ax):
    plot_pairs(FLAT, SQUARED.select(IDS[::-1]), KINDS, ax=ax)
    between = np.linalg.norm(POINTS[:3, None] - POINTS[3:], axis=2).ravel()
    subsets = {GREY: between, PALETTE[0]: pdist(POINTS[:3]), PALETTE[1]: pdist(POINTS[3:])}
    for colour, distances in subsets.items():
        x, y = np.vstack([line.get_xydata() for line in ax.lines if line.get_color() == colour]).T
        np.testing.assert_allclose(np.sort(x), np.sort(distances))
        np.testing.assert_allclose(y, x**2)
    assert texts(ax.get_legend().texts) == ["between categories", "within x", f"within {ODD}"]


def test_bars_have_their_lengths_errors_names_and_remarks(ax):
    plot_bars([2, np.nan, -1], list("abc"), errors=[0.5, 1, np.nan], remarks=list("xyz"), ax=ax)
    assert [(bar.get_width(), bar.get_center()[1]) for bar in ax.patches] == [
        (2, 0),
        (0, pytest.approx(1)),
        (-1, pytest.approx(2)),
    ]
    assert ax.collections[0].get_segments()[0].tolist() == [[1.5, 0], [2.5, 0]]
    assert texts(ax.get_yticklabels()) == list("abc") and ax.yaxis_inverted()
    assert [(text.get_text(), text.xy[1]) for text in ax.texts] == [("x", 0), ("y", 1), ("z", 2)]
    assert ax.get_xlim()[0] < -1 and ax.get_xlim()[1] > 2.5


def test_models_are_ranked_under_the_ceiling_and_joined_to_those_they_beat(ax):
    scores = SCORES.assign(p_corrected=[0.2, 0.01, np.nan])
    differences = pd.DataFrame({"a": ["low", "low"], "b": [ODD, "mid"], "p_corrected": [0.01, 0.5]})
    plot_model_scores(
        scores, ceiling=(0.6, 0.7), differences=differences, labels={"low": "L"}, ax=ax
    )
    *bars, band = ax.patches
    assert [bar.get_height() for bar in bars] == [0.5, 0.3, 0.1]
    verdicts = ["above chance", "untested", "not significant"]
    assert [to_hex(bar.get_facecolor()) for bar in bars] == [COLOURS[name] for name in verdicts]
    assert texts(ax.get_xticklabels()) == [ODD, "mid", "L"]
    assert (band.get_y(), band.get_height()) == pytest.approx((0.6, 0.1))
    (win,) = [line for line in ax.lines if line.get_marker() == "o"]
    assert list(win.get_xdata()) == [0, 2]
    assert max(0.7, *ax.get_yticks()) < win.get_ydata()[0] < ax.get_ylim()[1]


def test_a_time_course_is_in_order_with_a_bar_over_each_significant_window(ax):
    plot_time_course(COURSES.assign(significant=COURSES.score > 4), labels={"m": "M"}, ax=ax)
    lines = {line.get_gid(): line.get_xydata().tolist() for line in ax.lines}
    assert lines["m"] == [[0, 1], [10, 2], [20, 3]] and lines[ODD] == [[0, 4], [10, 5], [20, 6]]
    assert [(bar.get_x(), bar.get_width()) for bar in ax.patches] == [(5, 10), (15, 10)]
    assert all(6 < bar.get_y() < ax.get_ylim()[1] for bar in ax.patches)
    assert texts(ax.get_legend().texts) == ["M", ODD]


def test_stimuli_and_matrices_that_do_not_fit_are_refused(ax):
    with pytest.raises(InputError, match="no condition 'e'"):
        plot_rdm(FLAT.select("abe"), Stimuli.of("ab"), ax=ax)
    with pytest.raises(InputError, match="'category' is not one"):
        Stimuli.of("ab", category=["x"])
    with pytest.raises(InputError, match="square"):
        plot_rdm(pd.DataFrame(np.zeros((2, 3))), ax=ax)
