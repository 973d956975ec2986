"""Small studies on disk, written without rsaflow's own writers, and a way to run them."""

import json
import subprocess
import sys
from pathlib import Path

import nibabel as nib
import numpy as np
import pandas as pd
import yaml
from scipy import stats

from rsaflow.cli import main
from rsaflow.errors import InputError
from rsaflow.workflow.checks import check_plan
from rsaflow.workflow.plan import load_plan

CHECKOUT = Path(__file__).parents[1]
IDS = ["s1", "s2", "s10", "01", "face 1", "é"]
SHAPE = (8, 6, 2)
AFFINE = np.array([[2, 0, 0, -7], [0, 2, 0, 0], [0, 0, 2, 0], [0, 0, 0, 1]], dtype=float)


def command(study, *options):
    return [sys.executable, "-c", "from rsaflow.cli import main; main()", "run", study, *options]


def run(folder, *options, study="study.yaml", fails=False, env=None):
    """Run the workflow in a folder, and return all that it printed."""
    done = subprocess.run(
        command(study, *options), cwd=folder, capture_output=True, text=True, env=env
    )
    output = done.stdout + done.stderr
    assert (done.returncode != 0) == fails, output
    assert "Traceback" not in output, output
    return output


def cli(capsys, *arguments):
    """The exit status, and all that was printed."""
    try:
        main([str(argument) for argument in arguments])
    except SystemExit as stop:
        return 1, str(stop.code)
    return 0, capsys.readouterr().out


def problems(folder, **keys):
    """What `check` says of a study with these keys; '' if it passes."""
    try:
        check_plan(load_plan(save_study(folder, **keys)))
    except InputError as error:
        return str(error)
    return ""


def put(path, content=""):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(content if isinstance(content, str) else json.dumps(content))
    return path


def drafted():
    return yaml.safe_load(Path("study.yaml").read_bytes())


def table(path):
    text = dict.fromkeys(["id", "a", "b", "rdm", "first", "second"], str)
    return pd.read_csv(
        path,
        sep="\t",
        dtype=text,
        na_values=["n/a"],
        keep_default_na=False,
    )


def square(path):
    return table(path).set_index("id")


def save_table(path, data):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    pd.DataFrame(data).to_csv(path, sep="\t", index=False, na_rep="n/a")
    return path


def save_rows(path, values, ids, columns=None):
    frame = pd.DataFrame(values, columns=columns)
    frame.insert(0, "id", ids)
    return save_table(path, frame)


def save_study(folder, **keys):
    study = {"name": "s", "conditions": "conditions.tsv", **keys}
    (folder / "study.yaml").write_text(yaml.safe_dump(study, sort_keys=False), encoding="utf-8")
    return folder / "study.yaml"


def save_image(path, data, affine=AFFINE, tr=None, units=("mm", "sec")):
    image = nib.Nifti1Image(data, affine)
    image.header.set_xyzt_units(*units)
    if tr is not None:
        image.header["pixdim"][4] = tr
    nib.save(image, path)
    return path


def literal_predictors(events, times, ids):
    response = stats.gamma(3, loc=2.5, scale=1.25).cdf
    columns = np.zeros((len(times), len(ids)))
    for onset, duration, name in events[["onset", "duration", "trial_type"]].itertuples(
        index=False
    ):
        columns[:, ids.index(name)] += response(times - onset) - response(times - onset - duration)
    return columns


def literal_drift(volumes):
    phase = np.arange(volumes) / volumes
    waves = [wave(2 * np.pi * k * phase) for k in (1, 2, 3) for wave in (np.sin, np.cos)]
    return np.column_stack([np.ones(volumes), phase, *waves])


def save_run(folder, stem, responses, rng, ids=IDS, volumes=80):
    order = rng.permutation(np.repeat(ids, 3))
    events = pd.DataFrame(
        {"onset": 3.1 + 7.3 * np.arange(len(order)), "duration": 1.0, "trial_type": order}
    )
    signal = literal_predictors(events, 2.0 * np.arange(volumes), list(ids)) @ responses
    bold = (1000 + signal + rng.normal(size=signal.shape)).T.reshape(*SHAPE, volumes)
    bold[0, 0] = 0  # outside the head
    save_image(folder / f"{stem}.nii.gz", bold.astype(np.float32), tr=2)
    save_table(folder / f"{stem}.tsv", events)
    np.savetxt(folder / f"{stem}.par", rng.normal(size=(volumes, 6)))
    return {"bold": f"{stem}.nii.gz", "events": f"{stem}.tsv", "motion": f"{stem}.par"}


def save_fmri(folder, rng, subjects=("01",), runs=4):
    """Conditions, a mask of everything, and runs. Returns the runs table's rows."""
    save_table(folder / "conditions.tsv", {"id": IDS})
    save_image(folder / "mask.nii.gz", np.ones(SHAPE, np.uint8))
    responses = rng.normal(4, 4, (len(IDS), np.prod(SHAPE)))
    rows = [
        {"subject": subject, "run": run, **save_run(folder, f"{subject}_{run}", responses, rng)}
        for subject in subjects
        for run in range(1, runs + 1)
    ]
    save_table(folder / "runs.tsv", rows)
    return rows


def stamps(folder):
    """When each result was written."""
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    named = {str(path.relative_to(folder)): path.stat().st_mtime_ns for path in files}
    return {
        name: time for name, time in named.items() if not name.startswith(("logs", "work", "."))
    }


def rewritten(folder, before):
    return {name for name, time in stamps(folder).items() if before.get(name) != time}
