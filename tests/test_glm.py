import weakref

import numpy as np
import pandas as pd
import pytest
from nilearn.glm import compute_contrast
from nilearn.glm.first_level import run_glm
from scipy.integrate import quad
from scipy.linalg import block_diag
from studies import literal_drift, literal_predictors

from rsaflow.errors import InputError
from rsaflow.io.nifti import Grid
from rsaflow.sources.fmri.design import (
    RunDesign,
    boxcar_response,
    drift_predictors,
    event_predictors,
)
from rsaflow.sources.fmri.glm import SessionModel
from rsaflow.sources.fmri.rois import hemisphere_parts, select_voxels, split_runs

IDS = list("abcdefgh")


def boynton(t):
    u = max(t - 2.5, 0) / 1.25
    return u**2 * np.exp(-u) / 2.5


def make_runs(rng, lengths=(100, 120, 90)):
    """Our designs, and the full block design built without them. Run 2 lacks condition c."""
    ours, shared, own = [], [], []
    for run, volumes in enumerate(lengths):
        names = [name for name in rng.permutation(IDS * 3) if (run, name) != (1, "c")]
        onsets = 3.1 + 6.7 * np.arange(len(names))
        times, motion = 1.97 * np.arange(volumes), rng.normal(size=(volumes, 6))
        conditions = event_predictors(times, onsets, np.full(len(names), 0.3), names, IDS)
        ours.append(RunDesign(conditions, np.hstack([drift_predictors(volumes), motion])))
        events = pd.DataFrame({"onset": onsets, "duration": 0.3, "trial_type": names})
        shared.append(literal_predictors(events, times, IDS))
        own.append(np.hstack([literal_drift(volumes), motion]))
    return ours, np.hstack([np.vstack(shared), block_diag(*own)]), np.cumsum(lengths)[:-1]


@pytest.mark.parametrize("duration", [0.3, 22.5])
def test_the_response_is_the_boxcar_convolved_with_boyntons(duration):
    times = 1.97 * np.arange(25) - 3.1
    expected = [quad(boynton, t - duration, t, points=[2.5])[0] for t in times]
    np.testing.assert_allclose(boxcar_response(times, np.array(duration)), expected, atol=1e-8)


def test_a_duration_of_zero_is_an_impulse():
    times = np.linspace(-3, 30, 50)
    np.testing.assert_allclose(boxcar_response(times, np.array(0)), [boynton(t) for t in times])


@pytest.mark.parametrize(
    ("baseline", "noise", "drift", "kind"),
    [
        (0, 1, 1, "f8"),
        (10_000, 30, 30, "f4"),
        (10_000, 30, 30, "i2"),
        (10_000, 30, 300, "u2"),
        (1e6, 1, 500, "f8"),
    ],
)
def test_t_maps_agree_with_nilearn(rng, baseline, noise, drift, kind):
    designs, full, starts = make_runs(rng)
    betas = np.vstack([rng.normal(0, 15 * noise, (8, 700)), rng.normal(0, drift, (42, 700))])
    data = (baseline + full @ betas + rng.normal(0, noise, (len(full), 700))).astype(kind)
    labels, fits = run_glm(data.astype(float), full, noise_model="ols")
    contrasts = np.vstack([np.eye(8), np.full(8, 1 / 8), rng.normal(size=8)])
    expected = [compute_contrast(labels, fits, np.pad(c, (0, 42))).stat() for c in contrasts]
    model, runs = SessionModel(designs, IDS), np.split(data, starts)
    np.testing.assert_allclose(model.fit(runs).t_maps(), expected[:8], rtol=0, atol=1e-3)
    np.testing.assert_allclose(model.fit(runs).t_maps(contrasts), expected, rtol=0, atol=1e-3)


def test_each_runs_scale_factor_is_applied(rng):
    designs, full, starts = make_runs(rng)
    runs = np.split(rng.normal(size=(len(full), 20)), starts)
    model = SessionModel(designs, IDS)
    stored = [(run / scale, scale) for run, scale in zip(runs, (0.5, 3, 10), strict=True)]
    np.testing.assert_allclose(model.fit(stored).t_maps(), model.fit(runs).t_maps(), atol=1e-4)


def test_voxels_without_signal_get_nan(rng):
    designs, full, starts = make_runs(rng)
    runs = np.split(rng.normal(100, 1, (len(full), 5)), starts)
    runs[0][:, 0], runs[1][7, 1], runs[2][0, 2] = 100.1, np.nan, np.inf
    maps = SessionModel(designs, IDS).fit(runs).t_maps()
    assert np.isnan(maps[:, :3]).all()
    assert np.isfinite(maps[:, 3:]).all()


def test_one_run_is_in_memory_at_a_time(rng):
    designs, _, _ = make_runs(rng)
    earlier = []

    def read(design):
        assert all(reference() is None for reference in earlier)
        run = rng.normal(size=(len(design.conditions), 10))
        earlier.append(weakref.ref(run))
        return run

    SessionModel(designs, IDS).fit(map(read, designs)).t_maps()
    assert len(earlier) == 3


def test_empty_motion_columns_cost_no_degrees_of_freedom(rng):
    designs, full, _ = make_runs(rng)
    padded = [RunDesign(d.conditions, np.pad(d.nuisance, ((0, 0), (0, 3)))) for d in designs]
    assert SessionModel(padded, IDS).dof == len(full) - full.shape[1]


def test_conditions_always_shown_together_are_named(rng):
    designs, _, _ = make_runs(rng)
    for design in designs:
        design.conditions[:, 4] = design.conditions[:, 1]
    with pytest.raises(InputError, match="responses to 'b', 'e' cannot be told apart"):
        SessionModel(designs, IDS)


@pytest.mark.parametrize("count", range(2, 14))
def test_the_sets_of_runs_never_overlap(count):
    parts = split_runs(range(1, count + 1))
    assert parts["selection"] == list(range(1, count + 1, 3))
    assert sorted(parts["selection"] + parts["analysed"]) == list(range(1, count + 1))
    assert sorted(parts["half1"] + parts["half2"]) == parts["analysed"]


def test_the_highest_usable_voxels_are_chosen():
    scores = np.array([9, np.nan, 1, 5, 3, 4.0])
    parts = {"whole": np.array([0, 1, 1, 1, 1, 1], bool)}
    assert np.flatnonzero(select_voxels(scores, parts, 2)).tolist() == [3, 5]
    with pytest.raises(InputError, match=r"5 voxels are needed .* only 4 usable"):
        select_voxels(scores, parts, 5)


@pytest.mark.parametrize(("step", "left"), [(2, [0, 1]), (-2, [3, 4])])
def test_hemispheres_follow_the_affine(step, left):
    affine = np.diag([step, 1, 1, 1.0])
    affine[0, 3] = -2 * step
    parts = hemisphere_parts(np.ones(5, bool), Grid((5, 1, 1), affine, 1), "balanced", 0)
    assert np.flatnonzero(parts["left"]).tolist() == left
    assert np.flatnonzero(parts["right"]).tolist() == sorted(4 - np.array(left))
    with pytest.raises(InputError, match="left and right are unknown"):
        hemisphere_parts(np.ones(5, bool), Grid((5, 1, 1), affine, 0), "left", 0)
