"""An atlas of 400 parcels: one session beside nilearn and rsatoolbox, and a study of 30 subjects.

Usage: bench_parcels.py [session] [runs] [betas]. A study needs 12 GB of disk.
"""

import re
import subprocess
import sys
import tempfile
import warnings
from contextlib import chdir
from pathlib import Path
from types import SimpleNamespace

import nibabel as nib
import numpy as np
import pandas as pd
import yaml
from timing import RSAFLOW, command, report, seconds

from rsaflow.distances import distance_matrix
from rsaflow.io.atlases import read_atlas
from rsaflow.rdm import upper
from rsaflow.sources.fmri.observing import Observer
from rsaflow.sources.fmri.rois import save_voxels
from rsaflow.sources.fmri.source import FmriSource
from rsaflow.sources.parcels import parcel_voxels
from rsaflow.workflow.plan import load_plan

SHAPE, VOLUMES, RUNS, TR = (40, 40, 25), 272, 6, 2.0
IDS = [f"c{number:02}" for number in range(92)]
AFFINE = np.diag([3.0, 3, 3, 1])
LABELS = np.arange(1, 401, dtype=np.int16).reshape(8, 10, 5).repeat(5, 0).repeat(4, 1).repeat(5, 2)
rng = np.random.default_rng(0)


def save(path, columns):
    pd.DataFrame(columns).to_csv(path, sep="\t", index=False)


def save_runs(subjects):
    rows = []
    for subject, run in np.ndindex(subjects, RUNS):
        onsets, stem = 8 + 4.0 * np.sort(rng.permutation(130)[: len(IDS)]), f"{subject}_{run}"
        save(f"{stem}.tsv", {"onset": onsets, "duration": 1, "trial_type": rng.permutation(IDS)})
        series = rng.integers(950, 1050, (VOLUMES, *SHAPE[::-1]), np.int16).T
        nib.save(nib.Nifti1Image(series, AFFINE), f"{stem}.nii.gz")
        rows.append(
            {"subject": subject, "run": run, "bold": f"{stem}.nii.gz", "events": f"{stem}.tsv"}
        )
    save("runs.tsv", rows)
    model = {"tr_s": TR, "response": "spm", "drift": "cosine"}
    return {"fmri": {"runs": "runs.tsv", **model, "rois": {"cortex": {"atlas": "atlas.nii.gz"}}}}


def save_betas(subjects):
    save("ids.tsv", {"id": IDS * RUNS, "run": np.repeat(range(RUNS), len(IDS))})
    for subject in range(subjects):
        betas = rng.standard_normal((RUNS * len(IDS), *SHAPE[::-1]), np.float32).T
        nib.save(nib.Nifti1Image(betas, AFFINE), f"sub-{subject}.nii")
    source = {"file": "sub-{subject}.nii", "ids": "ids.tsv", "atlas": "atlas.nii.gz"}
    return {"patterns": {"cortex": source}}


def save_study(sources):
    nib.save(nib.Nifti1Image(LABELS, AFFINE), "atlas.nii.gz")
    columns = {
        name: rng.choice(list("abcd")[:count], len(IDS))
        for name, count in (("kind", 2), ("set", 4))
    }
    save("conditions.tsv", {"id": IDS, **columns})
    study = {"name": "s", "conditions": "conditions.tsv", "simulated": True, **sources}
    study["model_comparisons"] = {"main": {"rdm": "cortex", "models": list(columns)}}
    Path("study.yaml").write_text(yaml.safe_dump(study))


def ours(whole_job):
    """The RDMs, as the peers give them; or with their halves and noise, as a session's job does."""
    plan = load_plan(Path("study.yaml").absolute())
    (step, *_), fmri = plan.sources["_fmri"].steps, plan.part(FmriSource)
    files = SimpleNamespace(voxels="voxels.npz")
    job = SimpleNamespace(conditions=plan.conditions, input=files, note=lambda *_: None)

    def task():
        atlas = read_atlas(*fmri.imaging.atlases["cortex"].values())
        if whole_job:
            save_voxels("voxels.npz", parcel_voxels("cortex", step.places, atlas))
            return [stack.pairs[0, 0] for stack in step.stacks(job)]
        session = step.session(job)
        at = Observer(session, step.groups[0].how, step.member).of(session)
        observed = map(at, atlas.voxels.values())
        return [upper(distance_matrix(own.ensembles, "crossnobis")) for own in observed]

    return task


def theirs(lean):
    """Each run is fitted once. A lean script skips `FirstLevelModel` and its contrasts."""
    from nilearn.glm.first_level import FirstLevelModel, make_first_level_design_matrix, run_glm
    from rsatoolbox.data import Dataset
    from rsatoolbox.rdm import calc_rdm

    betas, variances, mask = [], [], nib.Nifti1Image(np.ones(SHAPE, np.int8), AFFINE)
    for run in range(RUNS):
        events, image = pd.read_csv(f"0_{run}.tsv", sep="\t"), nib.load(f"0_{run}.nii.gz")
        design = make_first_level_design_matrix(
            TR * np.arange(VOLUMES), events, "spm", high_pass=1 / 128
        )
        if lean:
            (fit,) = run_glm(image.get_fdata().reshape(-1, VOLUMES).T, design.to_numpy(), "ols")[
                1
            ].values()
            betas.append(fit.theta[: len(IDS)])
        else:
            model = FirstLevelModel(mask_img=mask, noise_model="ols", signal_scaling=False)
            model.fit(image, design_matrices=design)
            maps = (model.compute_contrast(name, output_type="effect_size") for name in IDS)
            betas.append([own.get_fdata().ravel() for own in maps])
            (fit,) = model.results_[0].values()
        variances.append(fit.dispersion)
    betas, variance, rdms = np.vstack(betas), np.mean(variances, axis=0), []
    described = {"id": IDS * RUNS, "run": np.repeat(range(RUNS), len(IDS))}
    for inside in (LABELS.ravel() == label for label in range(1, 401)):
        data, noise = (
            Dataset(betas[:, inside], obs_descriptors=described),
            np.diag(1 / variance[inside]),
        )
        rdms.append(calc_rdm(data, "crossnobis", "id", noise, "run").dissimilarities[0])
    return np.array(rdms)


def session():
    save_study(save_runs(1))
    rdms, job, found, met = ours(False), ours(True), {}, []
    np.testing.assert_allclose(rdms(), job())
    for lean, peer, target in ((False, "FirstLevelModel", 10), (True, "run_glm", 2)):
        with warnings.catch_warnings(action="ignore"):
            time = seconds(lambda lean=lean: found.update(theirs=theirs(lean)), 2)
        assert np.corrcoef(np.ravel(rdms()), found["theirs"].ravel())[0, 1] > 0.99
        peer += " and rsatoolbox"
        met.append(report("400 parcels' RDMs", seconds(rdms), peer, time, target))
        met.append(report("With their halves and noise too", seconds(job), peer, time, 2))
    return all(met)


def study(kind):
    save_study({"runs": save_runs, "betas": save_betas}[kind](30))
    planned = subprocess.run([*RSAFLOW, "run", "study.yaml", "-n"], capture_output=True, text=True)
    jobs = int(re.search(r"total +(\d+)", planned.stdout + planned.stderr)[1])
    rdms, rest = (command([*RSAFLOW, "run", "study.yaml", *own], Path()) for own in (["rdms"], []))
    memory, page = max(rdms.megabytes, rest.megabytes), Path("results/s/report.html").stat().st_size
    print(
        f"30 subjects' {kind} × 400 parcels: {jobs} jobs (at most 300), RDMs {rdms.seconds:.0f} s, "
        f"the rest {rest.seconds:.0f} s; largest job {memory:,.0f} MB (under 2,000), report "
        f"{page / 1e6:.1f} MB (under 20)"
    )
    return jobs <= 300 and memory < 2000 and page < 20e6


if __name__ == "__main__":
    met = []
    for case in sys.argv[1:] or ("session", "runs", "betas"):
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            met.append(session() if case == "session" else study(case))
    sys.exit(not all(met))
