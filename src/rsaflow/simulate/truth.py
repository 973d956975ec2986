"""The planted representations, as (pictures, features) arrays."""

from collections.abc import Sequence

import numpy as np
from PIL import Image

from rsaflow.arrays import Bools, Floats, codes
from rsaflow.simulate.pictures import Picture

RETINA_SIDE = 12
# Standard deviations of what makes up the categorical code.
ANIMACY, FACE, CATEGORY, OBJECT, EXEMPLAR = 0.7, 0.55, 0.5, 0.75, 0.3
SPECIES, KIN = 0.75, 0.6  # beside a shared code of 1


def is_animate(picture: Picture) -> bool:
    return not picture.category.endswith("object")


def categorical_features(pictures: Sequence[Picture], rng: np.random.Generator) -> Floats:
    """Inferior temporal cortex, alike in both species: nested categories, and graded likeness."""
    levels: list[tuple[float, list[object]]] = [
        (ANIMACY, [is_animate(picture) for picture in pictures]),
        (FACE, [picture.category.endswith("face") for picture in pictures]),
        (CATEGORY, [picture.category for picture in pictures]),
        (EXEMPLAR, [picture.id for picture in pictures]),
    ]
    blocks = [weight * np.eye(len(set(labels)))[codes(labels)] for weight, labels in levels]
    objects = codes(picture.twin for picture in pictures)
    likeness = rng.normal(0, OBJECT / np.sqrt(12), (objects.max() + 1, 12))
    return _standardised(np.hstack([*blocks, likeness[objects]]))


def species_features(
    shared: Floats, pictures: Sequence[Picture], kin: Bools, rng: np.random.Generator
) -> Floats:
    """The shared code, a weaker one of the species' own, and finer detail for the faces of kin."""
    objects = codes(picture.twin for picture in pictures)
    species_code = rng.normal(0, SPECIES / np.sqrt(8), (objects.max() + 1, 8))[objects]
    return _standardised(np.hstack([shared, species_code, KIN * np.diag(kin)]))


def retinotopic_features(pictures: Sequence[Picture]) -> Floats:
    """Early visual cortex: local brightness and edge strength, which know nothing of category."""
    maps = []
    for picture in pictures:
        grey = np.asarray(picture.image.convert("F"))
        edges = np.hypot(*np.gradient(grey))
        coarse = (
            Image.fromarray(plane).resize((RETINA_SIDE,) * 2, Image.Resampling.BOX)
            for plane in (grey, edges)
        )
        maps.append([np.asarray(plane, dtype=float).ravel() for plane in coarse])
    return _standardised(np.hstack([_standardised(planes) for planes in np.swapaxes(maps, 0, 1)]))


def planted_dissimilarities(features: Floats) -> Floats:
    """What 1 − r tends to over many noiseless channels that weigh the features at random."""
    unit = features / np.linalg.norm(features, axis=1, keepdims=True)
    return (1 - unit @ unit.T) * (1 - np.eye(len(unit)))


def _standardised(features: Floats) -> Floats:
    centred = features - features.mean(axis=0)
    return centred / np.sqrt(np.sum(centred**2, axis=1).mean())
