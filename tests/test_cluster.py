"""What the SLURM profile asks for. `.ci/check-slurm` runs it on a real scheduler."""

import os
import re
import subprocess
import sys
import time
from collections import Counter

import nibabel as nib
import numpy as np
import pytest
from snakemake.profiles import ProfileConfigFileParser
from studies import CHECKOUT, IDS, command, put, run, save_fmri, save_rows, save_study, save_table

from rsaflow.sources.fmri.mapping import MapSession
from rsaflow.workflow.resources import measure, requests


def test_requests_grow_with_the_input_and_double_at_each_retry(tmp_path):
    asked = []
    for conditions, shape in ((8, (40, 20, 1, 121)), (720, (100, 100, 20, 300))):
        table = save_table(tmp_path / f"{conditions}.tsv", {"id": range(conditions)})
        header = nib.Nifti1Image(np.broadcast_to(np.int16(0), shape), np.eye(4)).header
        (bold := tmp_path / f"{conditions}.nii").write_bytes(header.binaryblock + bytes(4))
        size = measure([str(bold)] * 8, str(table), 10_000)
        needs = MapSession.model_construct().needs(size)
        asked.append(requests(needs, 1))
    small, large = asked
    # The large fit holds its maps twice in single precision.
    assert small["mem_mb"] < 1000 < 2 * 720 * 200_000 * 4 / 1e6 < large["mem_mb"] < 4000
    assert requests(needs, 3) == {name: 4 * amount for name, amount in large.items()}


def test_every_rule_asks_for_resources_or_is_local():
    files = [*CHECKOUT.glob("workflow/rules/*.smk"), *CHECKOUT.glob("src/**/rules.smk")]
    text = "".join(path.read_text() for path in files)
    rules = re.split(r"^ *rule\b.*:$", text, flags=re.MULTILINE)[1:]
    assert len(rules) == text.count("script:") > 20
    assert [rule for rule in rules if not re.search(r"\*\*\(?\w+\.resources|localrule", rule)] == []


def test_dozens_of_rois_become_a_few_submissions(tmp_path, rng):
    save_fmri(tmp_path, rng, subjects=("01", "02"), runs=2)
    rois = {f"roi{number}": {"sizes": [10 + number]} for number in range(40)}
    save_study(tmp_path, fmri={"runs": "runs.tsv", "rois": rois})
    output = run(tmp_path, "rdms", "--profile", "slurm", "--dry-run")
    jobs = Counter(re.findall(r"rule (\w+):", output))
    by_session = dict.fromkeys(
        ["sample_runs", "map_responsiveness", "select_rois", "measure_session"], 2
    )
    assert jobs == by_session | {"compare_sessions": 1, "join__fmri": 1, "rdms": 1}
    assert len(re.findall(r"Group job rois", output)) == 1


def test_the_profile_waits_for_an_output_that_appears_late(tmp_path, rng):
    save_table(tmp_path / "conditions.tsv", {"id": IDS})
    save_rows(tmp_path / "net.tsv", rng.normal(size=(6, 9)), IDS)
    save_study(tmp_path, patterns={"net": {"file": "net.tsv"}})
    # The job's own rename is diverted, as if the file system had not yet shown it.
    (tmp_path / "sitecustomize.py").write_text(
        "import os\n"
        "rename = os.replace\n"
        "os.replace = lambda a, b: rename(a, 'late' if str(b).endswith('stacks/net.h5') else b)\n"
    )
    env = os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path), *sys.path])}
    options = ["rdms", "--profile", "slurm", "--executor", "local", "--retries", "0"]
    with subprocess.Popen(command("study.yaml", *options), cwd=tmp_path, env=env) as process:
        while process.poll() is None and not (tmp_path / "late").exists():
            time.sleep(0.1)
        time.sleep(10)
        (tmp_path / "late").rename(tmp_path / "results/s/work/stacks/net.h5")
    assert process.returncode == 0


def test_tiny_jobs_in_a_group_share_their_least_time(tmp_path, rng):
    save_fmri(tmp_path, rng, subjects=[f"{number:02}" for number in range(15)], runs=2)
    save_study(tmp_path, fmri={"runs": "runs.tsv", "rois": {"IT": {"sizes": [10]}}})
    output = run(tmp_path, "rdms", "--profile", "slurm", "--dry-run", "--verbose")
    assert re.findall(r"^ {8}resources: .*runtime=(\d+)", output, re.MULTILINE) == ["1"] * 15


@pytest.mark.parametrize(("status", "chosen"), [(0, "sacct"), (1, "squeue")])
def test_the_profile_asks_the_accounting_database_where_there_is_one(
    tmp_path, monkeypatch, status, chosen
):
    put(tmp_path / "sacct", f"#!/bin/sh\nexit {status}\n").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    with (CHECKOUT / "profiles/slurm/config.yaml").open() as profile:
        assert ProfileConfigFileParser().parse(profile)["slurm-status-command"] == chosen
