"""The V1 and HMAX RDMs of the demo's 96 pictures, from their files, against plain SciPy."""

import sys
import tempfile
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image
from scipy.ndimage import maximum_filter, uniform_filter
from scipy.signal import fftconvolve
from timing import report, seconds

from rsaflow.models import hmax, v1
from rsaflow.models.catalogue import ModelSettings
from rsaflow.models.compute import compute_model
from rsaflow.models.hmax import load_photographs
from rsaflow.models.imaging import GREY_WEIGHTS
from rsaflow.models.stimuli import load_stimuli
from rsaflow.models.v1 import ORIENTATIONS, gabor
from rsaflow.simulate.pictures import draw_pictures

FILTERS = {n: np.array([gabor(n, angle) for angle in ORIENTATIONS]) for n in range(7, 38, 2)}


def read_grey(file):
    return np.asarray(Image.open(file)) @ GREY_WEIGHTS


def simple(image, size):
    """The four orientations share the image's transform and its patch norms."""
    inside = slice(size // 2, -(size // 2))
    norms = size * np.sqrt(uniform_filter(image**2, size)[inside, inside].clip(1e-9))
    return fftconvolve(image[None], FILTERS[size], "valid", axes=(1, 2)) / norms


def plain_v1(images):
    vectors = np.empty((len(images), 64 * 175 * 175), np.float32)
    for vector, file in zip(vectors, images.values(), strict=True):
        image, maps = read_grey(file), []
        for window, sizes in v1.GROUPS.items():
            padded = [np.pad(image, n // 2, constant_values=image[0, 0]) for n in sizes]
            group = [simple(own, n).clip(0) for own, n in zip(padded, sizes, strict=True)]
            maps += [*group, maximum_filter(np.max(group, axis=0), (1, window, window))]
        values = np.ravel(maps)
        values -= values.mean()
        vector[:] = values / np.linalg.norm(values)
    return 1 - vectors @ vectors.T


def plain_c1(image, window, sizes):
    s1 = [np.pad(np.abs(simple(image, n)), [(0, 0), (n // 2,) * 2, (n // 2,) * 2]) for n in sizes]
    step = window // 2
    pooled = maximum_filter(np.maximum(*s1), window, mode="constant", origin=-step, axes=(1, 2))
    return pooled[:, ::step, ::step].astype(np.float32)


def plain_hmax(images, prototypes):
    c2 = []
    for file in images.values():
        image = read_grey(file)
        bands, nearest = [plain_c1(image, *band) for band in hmax.BANDS], []
        for own in prototypes:
            side, flat = own.shape[-1], own.reshape(len(own), -1)
            padding, lowest = [(0, 0), *[((side - 1) // 2, side // 2)] * 2], np.inf
            for band in bands:
                windows = sliding_window_view(np.pad(band, padding), own.shape[1:])
                x = windows.reshape(-1, flat.shape[1])
                scores = np.einsum("ij,ij->i", x, x)[:, None] - 2 * (x @ flat.T)
                lowest = np.minimum(lowest, scores.min(axis=0))
            nearest.append(lowest + np.einsum("ij,ij->i", flat, flat))
        c2.append(np.concatenate(nearest))
    return 1 - np.corrcoef(c2)


def compare(name, plain, images):
    def ours(threads):
        return compute_model(name, images, ModelSettings(threads=threads)).rdm.matrix

    results = []
    theirs = seconds(lambda: results.append(plain()), 2)
    difference = np.abs(ours(1) - results[0]).max()
    print(f"{name}: largest difference from SciPy's RDM {difference:.1e}")
    one, two = seconds(lambda: ours(1)), seconds(lambda: ours(2))
    return [
        difference < 1e-4,
        report(f"{name}, one thread", one, "SciPy", theirs, 2),
        report(f"{name}, two threads", two, "on one thread", one, 1.7),
    ]


with tempfile.TemporaryDirectory() as folder:
    images = {}
    for picture in draw_pictures():
        images[picture.id] = Path(folder, f"{picture.id}.png")
        picture.image.save(images[picture.id])
    # SciPy's version is handed the prototypes; rsaflow's time includes cutting them.
    photographs = load_photographs(ModelSettings(), load_stimuli(images, ModelSettings()))
    prototypes = hmax.cut_prototypes(photographs, np.random.default_rng(0))
    met = [
        *compare("v1", lambda: plain_v1(images), images),
        *compare("hmax", lambda: plain_hmax(images, prototypes), images),
    ]
sys.exit(not all(met))
