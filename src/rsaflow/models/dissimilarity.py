"""What a model returns, and 1 − r between vectors too long to hold at once."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from rsaflow.arrays import Array, Floats
from rsaflow.errors import InputError, listing
from rsaflow.io.results import Note
from rsaflow.models.threads import in_threads

CHUNK = 4096  # columns held in double precision at a time
# A smaller variance, relative to the squared mean, is single-precision rounding.
CONSTANT = 1e-13


@dataclass(frozen=True)
class Dissimilarities:
    matrix: Floats
    features: Floats | None = None
    notes: Sequence[Note] = ()


def correlate(vector: Callable[[int], Array], ids: Sequence[str], threads: int) -> Dissimilarities:
    """1 − r between the vectors that a function gives for each image's index."""
    vectors = np.empty((len(ids), vector(0).size), np.float32)
    rows = range(len(ids))
    list(in_threads(lambda i: np.copyto(vectors[i], vector(i).ravel()), rows, threads, "Vectors"))
    return Dissimilarities(correlation_distances([vectors], ids, threads))


def correlation_distances(blocks: Iterable[Array], ids: Sequence[str], threads: int) -> Floats:
    """1 − r between the rows of (images, ...) blocks as if they were laid side by side."""
    products, sums, length = np.zeros((len(ids), len(ids))), np.zeros(len(ids)), 0
    for block in blocks:
        rows = block.reshape(len(ids), -1)
        if not length:  # moving each vector near its mean keeps the subtraction below accurate
            origin = rows.mean(axis=1, dtype=float)
        chunks = [rows[:, start : start + CHUNK] for start in range(0, rows.shape[1], CHUNK)]
        for chunk_products, chunk_sums in in_threads(partial(_moments, origin), chunks, threads):
            products += chunk_products
            sums += chunk_sums
        length += rows.shape[1]
    covariance = (products - np.outer(sums, sums) / length) / length
    variance = np.diag(covariance)
    refuse_constant(variance <= CONSTANT * (origin + sums / length) ** 2, ids)
    distances = np.clip(1 - covariance / np.sqrt(np.outer(variance, variance)), 0, 2)
    np.fill_diagonal(distances, 0)
    return distances


def refuse_constant(constant: Iterable[object], ids: Sequence[str]) -> None:
    if names := [name for name, flat in zip(ids, constant, strict=True) if flat]:
        raise InputError(
            f"image {listing(names)} is blank to this model: its vector is constant, and has no "
            "correlation. Check the image, or leave out the image or the model."
        )


def _moments(origin: Floats, chunk: Array) -> tuple[Floats, Floats]:
    moved = chunk.astype(float)
    moved -= origin[:, None]
    return moved @ moved.T, moved.sum(axis=1)
