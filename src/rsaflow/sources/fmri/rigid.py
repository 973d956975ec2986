"""Rigid registration of volumes to one reference.

A movement is three shifts in mm and three rotations in radians along the axes of the affine. The
head turns about the centre of the reference volume, around x, then y, then z, and is then shifted.
"""

from typing import Any

import numpy as np
import SimpleITK as sitk
from nibabel.affines import apply_affine, voxel_sizes

from rsaflow.arrays import Floats

# From coarse to fine: about how many points are compared, and the σ of the smoothing in mm.
LEVELS = ((3_000, 4.0), (25_000, 2.0))
# The radius at which a rotation and a shift are weighed alike.
RADIUS_MM = 40.0
FIRST_STEP_MM, LAST_STEP_MM, MOST_STEPS = 1.0, 0.002, 200
ROTATIONS_FIRST = [3, 4, 5, 0, 1, 2]  # ITK's order; it is its own inverse


class Aligner:
    def __init__(self, reference: Floats, affine: Floats) -> None:
        # Threads would add up the metric in an order that depends on their number.
        sitk.ProcessObject.SetGlobalDefaultNumberOfThreads(1)
        self.reference = _image(reference, affine)
        self.centre = apply_affine(affine, (np.array(reference.shape) - 1) / 2).tolist()
        strides = np.cbrt([reference.size / points for points, _ in LEVELS]).round()
        self.strides = np.clip(strides, 1, min(reference.shape) // 4).astype(int).tolist()
        # The outermost voxels are left out: what moves into them was not imaged.
        self.inner = _image(np.pad(np.ones(np.subtract(reference.shape, 2), np.uint8), 1), affine)

    def movement(self, volume: Floats, affine: Floats, guess: Floats) -> tuple[Floats, float]:
        """How the head has moved since the reference, and how well the two then correlate."""
        method = sitk.ImageRegistrationMethod()
        method.SetMetricAsCorrelation()
        method.SetMetricFixedMask(self.inner)
        method.MetricUseFixedImageGradientFilterOff()
        method.MetricUseMovingImageGradientFilterOff()
        method.SetInterpolator(sitk.sitkLinear)
        method.SetShrinkFactorsPerLevel(self.strides)
        method.SetSmoothingSigmasPerLevel([sigma for _, sigma in LEVELS])
        method.SetOptimizerAsRegularStepGradientDescent(
            FIRST_STEP_MM, LAST_STEP_MM, MOST_STEPS, 0.5, gradientMagnitudeTolerance=1e-12
        )
        method.SetOptimizerScales([RADIUS_MM**2] * 3 + [1.0] * 3)
        transform = self._transform(guess)
        method.SetInitialTransform(transform, inPlace=True)
        method.Execute(self.reference, _image(volume, affine))
        r = np.sqrt(max(0, -method.GetMetricValue()))  # ITK minimises −r²
        return np.array(transform.GetParameters())[ROTATIONS_FIRST], float(r)

    def undo(self, volume: Floats, affine: Floats, movement: Floats) -> Floats:
        """The volume on the reference's grid, as if the head had not moved."""
        moved = sitk.Resample(
            _image(volume, affine),
            self.reference,
            self._transform(movement),
            sitk.sitkBSpline,
            useNearestNeighborExtrapolator=True,
        )
        return sitk.GetArrayFromImage(moved).T

    def _transform(self, movement: Floats) -> Any:
        transform = sitk.Euler3DTransform()
        transform.SetCenter(self.centre)
        transform.SetComputeZYX(True)
        transform.SetParameters(movement[ROTATIONS_FIRST].tolist())
        return transform


def _image(volume: Any, affine: Floats) -> Any:
    image, sizes = sitk.GetImageFromArray(volume.T), voxel_sizes(affine)
    image.SetSpacing(sizes.tolist())
    image.SetDirection((affine[:3, :3] / sizes).ravel().tolist())
    image.SetOrigin(affine[:3, 3].tolist())
    return image
