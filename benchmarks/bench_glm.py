"""t maps of 96 conditions from 6 runs × 272 volumes × 40,000 voxels, against nilearn."""

import sys
import tempfile
import warnings
from pathlib import Path

import nibabel as nib
import numpy as np
import pandas as pd
from nilearn.glm.first_level import FirstLevelModel, run_glm
from nilearn.maskers import NiftiMasker
from scipy.linalg import block_diag
from timing import report, seconds

from rsaflow.io.nifti import Grid
from rsaflow.simulate import brain
from rsaflow.sources.fmri.glm import SessionModel
from rsaflow.sources.fmri.readers.runs import Run
from rsaflow.sources.fmri.session import load_session
from rsaflow.sources.fmri.settings import Glm

warnings.simplefilter("ignore")
rng = np.random.default_rng(1)
grid = Grid((40, 40, 25), np.diag([2.0, 2, 2, 1]), 1)
ids = [f"c{index:02d}" for index in range(96)]
settings = Glm()
responses, baseline = rng.normal(2, 3, (96, 40_000)), np.full(40_000, 10_000.0)

with tempfile.TemporaryDirectory() as folder:
    runs, series = [], []
    for number in range(6):
        stem, events = Path(folder, str(number)), brain.rapid_events(ids, rng)
        bold, motion = brain.scan(events, ids, responses, baseline, 272, rng)
        brain.write_run(stem, events, bold, motion, grid)
        files = [f"{stem}_{end}" for end in ("bold.nii.gz", "events.tsv", "motion.txt")]
        runs.append(
            Run(run=str(number), bold=files[0], events=files[1], motion=files[2], sidecars=[])
        )
        series.append(np.rint(bold))
    designs = load_session(runs, ids, settings).designs
    full = np.hstack(
        [np.vstack([d.conditions for d in designs]), block_diag(*(d.nuisance for d in designs))]
    )
    stacked = np.vstack(series)
    image = nib.Nifti1Image(stacked.T.reshape(*grid.shape, -1, order="F"), grid.affine)
    masker = NiftiMasker(nib.Nifti1Image(np.ones(grid.shape, np.uint8), grid.affine)).fit()

    def first_level(image):
        model = FirstLevelModel(mask_img=masker, noise_model="ols", signal_scaling=False)
        model.fit(image, design_matrices=pd.DataFrame(full).add_prefix("x"))
        return [
            model.compute_contrast(row, output_type="stat") for row in np.eye(96, full.shape[1])
        ]

    expected = np.array([own.get_fdata().ravel(order="F") for own in first_level(image)])
    difference = np.abs(SessionModel(designs, ids).fit(series).t_maps() - expected).max()
    print(f"Largest difference from nilearn's t values: {difference:.1e}")
    ours = seconds(lambda: SessionModel(designs, ids).fit(series).t_maps())
    met = [
        difference < 1e-3,
        report(
            "t maps in memory", ours, "FirstLevelModel", seconds(lambda: first_level(image), 2), 20
        ),
        report(
            "t maps in memory", ours, "run_glm", seconds(lambda: run_glm(stacked, full, "ols")), 4
        ),
        report(
            "t maps from gzipped files",
            seconds(lambda: load_session(runs, ids, settings).fit().t_maps()),
            "FirstLevelModel",
            seconds(
                lambda: first_level(nib.concat_images([run["bold"] for run in runs], axis=3)), 1
            ),
            2,
        ),
    ]
sys.exit(not all(met))
