"""Surfaces and their files, written with nibabel alone, and smooth null maps."""

from importlib.resources import files

import nibabel as nib
import numpy as np
from scipy import sparse

from rsaflow.analyses.searchlight.layout import Layout
from rsaflow.io.meshes import Mesh
from rsaflow.io.surfaces import Structure, Surface

SIDES = {"L": "CortexLeft", "R": "CortexRight"}


def sheet(columns, rows, step=2.0):
    """A plane of equilateral triangles, numbered row by row."""
    x, y = np.meshgrid(np.arange(columns), np.arange(rows))
    points = step * np.column_stack([(x + y / 2).ravel(), 0.75**0.5 * y.ravel(), 0 * x.ravel()])
    corner = (x + columns * y)[:-1, :-1].reshape(-1, 1)
    triangles = np.vstack(
        [corner + np.array([0, 1, columns]), corner + 1 + np.array([0, columns, columns - 1])]
    )
    return points, triangles


def fsaverage5(kind, side):
    file = files("nilearn") / f"datasets/data/fsaverage5/{kind}_{side}.gii.gz"
    return nib.load(file).agg_data()


def layout_of(points, triangles, name="CortexLeft"):
    structure = Structure(name, np.arange(len(points)), len(points))
    return Layout(Surface([structure]), {structure: Mesh(points.astype(float), triangles)})


def members(layout, mask, radius):
    """Each centre's set of voxels, by their numbers on the whole grid."""
    voxels = np.flatnonzero(mask)
    return {
        int(voxels[centre]): set(voxels[tile.voxels[row[:size]]].tolist())
        for tile in layout.tiles(mask, radius)
        for centre, row, size in zip(tile.centres, tile.members, tile.sizes, strict=True)
    }


def smoother(neighbours, steps):
    """A matrix that spreads noise over a graph, and keeps its variance."""
    step = neighbours + sparse.eye_array(neighbours.shape[0])
    kernel = sparse.linalg.matrix_power(step / step.sum(axis=1)[:, None], steps).tocsr()
    return (kernel / np.sqrt(kernel.power(2).sum(axis=1))[:, None]).tocsr()


def save_gifti(path, maps, structure=None, names=None):
    kind, intent = (np.int32, "NIFTI_INTENT_LABEL") if names else (np.float32, "NIFTI_INTENT_NONE")
    arrays = [nib.gifti.GiftiDataArray(row.astype(kind), intent) for row in np.atleast_2d(maps)]
    meta = {"AnatomicalStructurePrimary": structure} if structure else {}
    image = nib.GiftiImage(darrays=arrays, meta=nib.gifti.GiftiMetaData(meta))
    for key, name in (names or {}).items():
        image.labeltable.labels.append(label := nib.gifti.GiftiLabel(key, 1, 0, 0, 1))
        label.label = name
    path.parent.mkdir(parents=True, exist_ok=True)
    nib.save(image, path)
    return path


def save_both(path, maps, names=None):
    """The first half of the vertices is the left hemisphere."""
    for (side, structure), half in zip(SIDES.items(), np.split(maps, 2, axis=-1), strict=True):
        save_gifti(path.with_name(path.name.replace("{hemi}", side)), half, structure, names)
    return path


def save_mesh(path, points, triangles, structure=None):
    meta = {"AnatomicalStructurePrimary": structure} if structure else {}
    arrays = [
        nib.gifti.GiftiDataArray(points.astype(np.float32), "NIFTI_INTENT_POINTSET", meta=meta),
        nib.gifti.GiftiDataArray(triangles.astype(np.int32), "NIFTI_INTENT_TRIANGLE"),
    ]
    path.parent.mkdir(parents=True, exist_ok=True)
    nib.save(nib.GiftiImage(darrays=arrays), path)
    return path


def cortex_axis(kept):
    """Of the vertices that are kept of two hemispheres."""
    left, right = (
        nib.cifti2.BrainModelAxis.from_mask(half, name)
        for half, name in zip(np.split(kept, 2), SIDES.values(), strict=True)
    )
    return left + right


def save_cifti(path, maps, axis, tr=None, names=None):
    maps = np.atleast_2d(maps).astype(np.float32)
    titles = [f"map {number}" for number in range(len(maps))]
    rows = nib.cifti2.SeriesAxis(0, tr, len(maps)) if tr else nib.cifti2.ScalarAxis(titles)
    if names:
        rows = nib.cifti2.LabelAxis(titles, {k: (name, (1, 0, 0, 1)) for k, name in names.items()})
    path.parent.mkdir(parents=True, exist_ok=True)
    nib.save(nib.Cifti2Image(maps, (rows, axis)), path)
    return path
