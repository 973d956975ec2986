"""Reading a gzipped run, and the fit with AR(1) noise, against nibabel and nilearn."""

import sys
import tempfile
from pathlib import Path

import nibabel as nib
import numpy as np
from nilearn.glm import compute_contrast
from nilearn.glm.first_level import run_glm
from scipy.signal import lfilter
from timing import report, seconds

from rsaflow.io.nifti import read_stored
from rsaflow.sources.fmri.design import RunDesign, drift_predictors, event_predictors
from rsaflow.sources.fmri.glm import AutoregressiveFit

rng, met = np.random.default_rng(2), []
with tempfile.TemporaryDirectory() as folder:
    for shape in ((40, 40, 25, 120), (100, 80, 25, 300)):
        path = Path(folder, "bold.nii.gz")
        nib.save(nib.Nifti1Image(rng.normal(1000, 30, shape[::-1]).astype("i2").T, np.eye(4)), path)
        ours = seconds(lambda path=path: read_stored(path))
        theirs = seconds(lambda path=path: np.asarray(nib.load(path).dataobj))
        met.append(report(f"Reading a run of {shape}", ours, "nibabel", theirs, 2))

ids = [f"c{number}" for number in range(96)]
onsets = 4 + 5.5 * np.arange(96)
predictors = event_predictors(2.0 * np.arange(272), onsets, np.full(96, 0.3), ids, ids)
design = RunDesign(predictors, drift_predictors(272))
series = lfilter([1], [1, -0.3], rng.normal(size=(272, 40_000)), axis=0).astype(np.float32)
full = np.hstack([design.conditions, design.nuisance])


def nilearn_maps():
    fit = run_glm(series, full, noise_model="ar1")
    return [compute_contrast(*fit, row).stat() for row in np.eye(96, full.shape[1])]


ours = seconds(lambda: AutoregressiveFit([design], ids, lambda: iter([(series, 1.0)])).t_maps())
met.append(report("t maps with AR(1) noise", ours, "run_glm", seconds(nilearn_maps, 1), 2))
sys.exit(not all(met))
