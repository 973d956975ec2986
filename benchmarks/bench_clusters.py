"""The group test with cluster enhancement beside nilearn's, on one thread each."""

import sys

import nibabel as nib
import numpy as np
from nilearn.maskers import NiftiMasker
from nilearn.mass_univariate import permuted_ols
from scipy import ndimage
from timing import report, seconds

from rsaflow.analyses.searchlight.layout import Layout
from rsaflow.inference.shuffling import Shuffles, shuffle_test
from rsaflow.io.nifti import Grid


def beside_nilearn(subjects, side, ours, theirs):
    """Each side's time for so many flips, per flip."""
    shape = (side,) * 3
    noise = np.random.default_rng(0).normal(size=(subjects, *shape))
    maps = ndimage.gaussian_filter(noise, (0, 1.5, 1.5, 1.5))
    masker = NiftiMasker(nib.Nifti1Image(np.ones(shape, np.int8), np.eye(4))).fit()
    values, found = maps.reshape(subjects, -1), {}

    def own():
        neighbours = Layout(Grid(shape, np.eye(4), 1)).neighbours(np.ones(side**3, bool))
        shuffles = Shuffles.of_signs(subjects, ours)
        found["ours"] = shuffle_test(values[:, None], shuffles, neighbours=neighbours).enhanced[0]

    def peer():
        how = {"n_perm": theirs, "two_sided_test": False, "tfce": True, "masker": masker}
        found["theirs"] = permuted_ols(np.ones((subjects, 1)), values, **how)["tfce"][0]

    times = seconds(own) / (ours + 1), seconds(peer, 1) / (theirs + 1)
    assert np.corrcoef(*found.values())[0, 1] > 0.999
    return report(
        f"A flip of {subjects} subjects × {side**3:,} voxels", times[0], "nilearn", times[1], 40
    )


if __name__ == "__main__":
    sys.exit(not all([beside_nilearn(20, 40, 2000, 50), beside_nilearn(30, 60, 1000, 15)]))
