"""The searchlight beside rsatoolbox's on one thread, and its memory on a whole brain.

Both sides find the spheres, compute their RDMs and correlate them with one model.
"""

import contextlib
import io
import resource
import sys
import time
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits
from timing import report, seconds

from rsaflow.analyses.searchlight.layout import Layout
from rsaflow.analyses.searchlight.scanning import searchlight
from rsaflow.distances import Observations
from rsaflow.inference.comparators import Scorer
from rsaflow.io.nifti import Grid

CONDITIONS, RUNS, RADIUS = 92, 6, 3
IDS = [f"{number:02}" for number in range(CONDITIONS)]
rng = np.random.default_rng(0)
MODEL = rng.random(CONDITIONS * (CONDITIONS - 1) // 2)


def ellipsoid(shape):
    places = np.meshgrid(*(np.linspace(-1, 1, side) for side in shape), indexing="ij")
    return np.sum(np.square(places), axis=0) <= 1


def ours(data, mask, distance, noise=None, radius=RADIUS):
    grid = Layout(Grid(mask.shape, np.eye(4), 1))
    score = Scorer(MODEL)
    return searchlight(data, mask.ravel(order="F"), grid, radius, score, distance, noise).scores[0]


def theirs(patterns, ids, mask, distance):
    from rsatoolbox.rdm import compare
    from rsatoolbox.util.searchlight import get_searchlight_RDMs, get_volume_searchlight

    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        centres, spheres = get_volume_searchlight(mask, RADIUS, 0, truncate_at_boundary=True)
        rdms = get_searchlight_RDMs(patterns, centres, spheres, np.array(ids), distance)
    # One call for all spheres, which is much quicker than its `evaluate_models_searchlight`.
    return compare(rdms, MODEL[None], "corr")[:, 0]


def whole_brain():
    mask = ellipsoid((70, 86, 67))
    patterns = rng.standard_normal((RUNS * CONDITIONS, mask.sum()), dtype=np.float32)
    cases = {
        "correlation": Observations(patterns[:CONDITIONS], IDS, IDS),
        "crossnobis": Observations(
            patterns, IDS, IDS * RUNS, np.repeat(range(RUNS), CONDITIONS), patterns[:10], 10
        ),
    }
    for distance, data in cases.items():
        start = time.process_time()
        with threadpool_limits(1):
            ours(data, mask, distance)
        print(f"{mask.sum():,} voxels, {distance}: {time.process_time() - start:.1f} s")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    print(f"Peak memory with {RUNS} runs: {peak:.2f} GB (the target is under 2)", flush=True)
    return peak < 2


def beside_rsatoolbox(distance, runs, side):
    mask = ellipsoid((side,) * 3)
    volume = rng.normal(size=(runs * CONDITIONS, *mask.shape))
    data = Observations(volume.T[mask.T].T, IDS, IDS * runs, np.repeat(range(runs), CONDITIONS))
    # rsatoolbox leaves out the voxels at exactly the radius, and its searchlight takes no noise.
    own = partial(ours, data, mask, distance, "none", RADIUS - 1e-3)
    peer = partial(theirs, volume.reshape(len(volume), -1), data.conditions, mask, distance)
    np.testing.assert_allclose(own().reshape(mask.shape, order="F")[mask], peer(), atol=1e-10)
    task = f"{distance}, {mask.sum():,} spheres of {CONDITIONS} conditions"
    return report(task, seconds(own), "rsatoolbox", seconds(peer, 1), 20)


if __name__ == "__main__":
    met = [
        whole_brain(),  # first, so that the peak memory is its own
        beside_rsatoolbox("correlation", 1, 24),
        beside_rsatoolbox("crossnobis", RUNS, 14),
    ]
    sys.exit(not all(met))
