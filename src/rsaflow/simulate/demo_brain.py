"""The whole-brain demo's betas and atlas, in the template's volume and on fsaverage5."""

from pathlib import Path

import numpy as np
import scipy
from tqdm import tqdm

from rsaflow.arrays import Bools, Floats, codes
from rsaflow.io.brains import AnyGrid, write_maps
from rsaflow.io.files import write_text
from rsaflow.io.meshes import medial_wall, read_meshes
from rsaflow.io.nifti import Grid
from rsaflow.io.surfaces import CORTEX, Structure, Surface
from rsaflow.io.tables import read_table
from rsaflow.study.imaging import FSAVERAGE5
from rsaflow.workflow.location import ROOT

SEED, VOXEL_MM, PARCELS_A_SIDE = 2008, 6, 24
# Each patch's column of the conditions, its centre and radius in mm, and the groups that have it.
PATCHES = (
    ("animacy", (-42, -52, -18), 18, ("expert", "novice")),
    ("animacy", (42, -52, -18), 18, ("expert", "novice")),
    ("animacy", (42, -52, 48), 20, ("expert",)),
    ("shape", (0, -92, 4), 22, ("expert", "novice")),
)
SIGNAL, WANDER_MM = 0.5, 3  # in standard deviations of the noise; of a subject's patches


def write_inputs(folder: Path) -> None:
    rng, tables = np.random.default_rng(SEED), ROOT / "config" / "demo_brain"
    conditions, people = (read_table(tables / f"{n}.tsv") for n in ("conditions", "participants"))
    rows = [
        conditions.text("id").index(name) for name in read_table(tables / "betas.tsv").text("id")
    ]
    spaces = {
        "space-MNI152_{}.nii.gz": _volume(),
        "hemi-{{hemi}}_space-fsaverage5_{}.func.gii": _cortex(),
    }
    for name, (grid, points, inside) in spaces.items():
        write_maps(folder / name.format("dseg"), _atlas(grid, points, inside), grid, "simulated")
        subjects = zip(people.text("participant_id"), people.text("group"), strict=True)
        for subject, group in tqdm(list(subjects), "Simulating betas", delay=2):
            betas = rng.standard_normal((len(rows), grid.size), np.float32)
            for column, centre, radius, groups in PATCHES:
                distance = np.linalg.norm(points - rng.normal(centre, WANDER_MM), axis=1)
                patch = (distance < radius) & (group in groups)
                patterns = rng.normal(0, SIGNAL, (2, patch.sum()))
                betas[:, patch] += patterns[codes(conditions.text(column))[rows]]
            write_maps(
                folder / f"{subject}_{name.format('betas')}", betas * inside, grid, "simulated"
            )
    write_text(folder / "SIMULATED.txt", "Every file in this folder is simulated.\n")


def _volume() -> tuple[AnyGrid, Floats, Bools]:
    from nilearn.datasets import load_mni152_brain_mask  # slow to import

    mask = load_mni152_brain_mask(VOXEL_MM)
    grid = Grid(mask.shape, mask.affine, 4)
    return grid, grid.positions(np.arange(grid.size)), mask.get_fdata().ravel(order="F") > 0


def _cortex() -> tuple[AnyGrid, Floats, Bools]:
    surface = Surface([Structure(name, np.arange(10_242), 10_242) for name in CORTEX])
    meshes = read_meshes(FSAVERAGE5, surface)
    return surface, np.vstack([m.points for m in meshes.values()]), ~medial_wall(surface, meshes)


def _atlas(grid: AnyGrid, points: Floats, inside: Bools) -> Floats:
    """Compact parcels, numbered on each side from back to front."""
    labels = np.zeros(len(points), np.float32)
    left = points[:, 0] < 0 if isinstance(grid, Grid) else np.arange(grid.size) < grid.size / 2
    for side, half in enumerate((left, ~left)):
        own = points[inside & half]
        centres, nearest = scipy.cluster.vq.kmeans2(own, PARCELS_A_SIDE, minit="++", rng=SEED)
        labels[inside & half] = (
            centres[:, 1].argsort().argsort()[nearest] + 1 + side * PARCELS_A_SIDE
        )
    return labels
