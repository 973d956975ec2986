"""Arrangements beside scikit-learn's, and triptychs beside a plain matplotlib script's.

Both sides run on one thread. A triptych's time runs from the RDM and the image files to a PNG at
300 dpi and a PDF with editable text. The plain script draws the same panels and pictures on a page
of the same size, but makes only 4 starts, and does not keep the pictures from hiding each other.
"""

import sys
import tempfile
from functools import partial
from pathlib import Path

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.offsetbox import AnnotationBbox, OffsetImage
from PIL import Image
from scipy.cluster.hierarchy import dendrogram, linkage
from scipy.spatial.distance import squareform
from scipy.stats import rankdata
from sklearn.manifold import smacof
from timing import report, seconds

from rsaflow.analyses.layouts import triptych_rows
from rsaflow.analyses.overview.figures import triptychs
from rsaflow.geometry.scaling import arrange, stress
from rsaflow.io.conditions import read_conditions
from rsaflow.io.results import write_table
from rsaflow.rdm import RDM
from rsaflow.simulate.pictures import draw_pictures
from rsaflow.viz.page import Material
from rsaflow.viz.stimuli import Stimuli

SIZES, CATEGORIES, CHANNELS = (92, 500), 6, 100
TARGET = 2


def study(folder, size, pictures):
    """An RDM of noisy categories, and its conditions, each with an image file of its own."""
    rng, ids = np.random.default_rng(size), [f"c{index}" for index in range(size)]
    codes = np.arange(size) * CATEGORIES // size
    patterns = rng.normal(size=(CATEGORIES, CHANNELS))[codes] + rng.normal(size=(size, CHANNELS))
    rows = []
    for index, (name, code) in enumerate(zip(ids, codes, strict=True)):
        pictures[index % len(pictures)].image.save(folder / f"{name}.png")
        rows.append({"id": name, "image": f"{name}.png", "kind": f"kind {code}"})
    write_table(folder / "conditions.tsv", rows)
    return RDM.from_patterns(patterns, ids), read_conditions(folder / "conditions.tsv"), codes


def best_of(starts, rdm):
    return smacof(rdm.matrix.copy(), n_init=starts, random_state=0)[0]


def our_triptych(folder, rdm, conditions):
    rdms, stimuli = {"a": rdm}, Stimuli(conditions, "kind")
    table = pd.DataFrame(triptych_rows(rdms, 0))
    material = Material(table, rdms, {"a": "RDM"}, stimuli, False, None)
    triptychs(material).save(folder / "ours.png", folder / "ours.pdf", folder / "ours.txt")


@mpl.rc_context({"pdf.fonttype": 42, "font.size": 7})
def plain_triptych(folder, rdm, conditions, codes):
    figure = Figure(figsize=(7.1, 2.77), dpi=300)
    left, middle, right = figure.subplots(1, 3, width_ratios=(2, 2.9, 1.8))
    shown = left.imshow(squareform(100 * rankdata(rdm.pairs) / len(rdm.pairs)))
    figure.colorbar(shown, location="bottom", label="dissimilarity (percentile)")
    left.set(title="RDM", xticks=[], yticks=[])
    points = best_of(4, rdm)
    dots = middle.scatter(*points.T, s=7, c=codes)
    figure.legend(*dots.legend_elements(), loc="lower center", ncols=CATEGORIES)
    middle.set(aspect="equal", xticks=[], yticks=[])
    for name, point in zip(rdm.ids, points, strict=True):
        with Image.open(conditions.images[name]) as image:
            image.thumbnail((48, 48))
            picture = OffsetImage(np.asarray(image), dpi_cor=True, zoom=72 / 300)
        middle.add_artist(AnnotationBbox(picture, point, frameon=False))
    dendrogram(linkage(rdm.pairs, "average"), orientation="right", no_labels=True, ax=right)
    right.set_xlabel("mean dissimilarity")
    figure.savefig(folder / "plain.png")
    figure.savefig(folder / "plain.pdf")


def compare(folder, size, pictures):
    rdm, conditions, codes = study(folder, size, pictures)
    ours, theirs = stress(rdm, arrange(rdm)), stress(rdm, best_of(12, rdm))
    print(f"Stress, {size} conditions: rsaflow {ours:.6f}, scikit-learn's best of 12 {theirs:.6f}")
    yield ours <= theirs
    yield report(
        f"Arrangement, {size} conditions",
        seconds(partial(arrange, rdm)),
        "scikit-learn with 12 starts",
        seconds(partial(best_of, 12, rdm)),
        TARGET,
    )
    yield report(
        f"Triptych, {size} conditions",
        seconds(partial(our_triptych, folder, rdm, conditions)),
        "plain script",
        seconds(partial(plain_triptych, folder, rdm, conditions, codes)),
        TARGET,
    )


if __name__ == "__main__":
    pictures = draw_pictures()
    with tempfile.TemporaryDirectory() as folder:
        met = [verdict for size in SIZES for verdict in compare(Path(folder), size, pictures)]
    sys.exit(not all(met))
