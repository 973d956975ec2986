"""A fault ends in a clear message or a clean resume, never in a wrong result.

A killed job and two runs in one folder are in test_reruns.py, and a wrong hash in test_download.py.
"""

import os
import resource
import shutil
import subprocess

import numpy as np
import pytest
from studies import (
    CHECKOUT,
    IDS,
    command,
    run,
    save_fmri,
    save_rows,
    save_study,
    save_table,
    square,
)


def test_a_run_that_is_cut_short_is_named_and_the_mended_study_resumes(tmp_path, rng):
    save_fmri(tmp_path, rng, runs=2)
    save_study(tmp_path, fmri={"runs": "runs.tsv", "rois": {"IT": {"sizes": [20]}}})
    whole = (bold := tmp_path / "01_2.nii.gz").read_bytes()
    bold.write_bytes(whole[:-3000])
    assert "01_2.nii.gz: this cannot be read as NIfTI" in run(tmp_path, "rdms", fails=True)
    assert not list(tmp_path.glob("results/s/rdms/*.tsv"))
    bold.write_bytes(whole)
    run(tmp_path, "rdms")
    assert square(tmp_path / "results/s/rdms/IT_size-20.tsv").shape == (6, 6)


@pytest.mark.parametrize(
    ("room", "file"), [(1_000_000, "work/stacks/net.h5"), (1_400_000, "rdms/net.tsv")]
)
def test_a_write_that_fails_half_way_leaves_nothing_and_resumes(tmp_path, rng, room, file):
    ids, patterns = [f"c{number}" for number in range(300)], rng.normal(size=(300, 5))
    save_table(tmp_path / "conditions.tsv", {"id": ids})
    save_rows(tmp_path / "net.tsv", patterns, ids)
    save_study(tmp_path, patterns={"net": {"file": "net.tsv"}})

    def fill_the_disk():  # as a quota does; a file system of its own would need root
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    done = subprocess.run(
        command("study.yaml", "rdms"),
        cwd=tmp_path,
        capture_output=True,
        text=True,
        preexec_fn=fill_the_disk,
    )
    assert done.returncode != 0
    assert f"{file}: this could not be written (File too large)" in done.stderr
    assert "Traceback" not in done.stderr
    assert not list(tmp_path.glob("results/s/rdms/*net*"))
    assert not list(tmp_path.glob("results/s/work/stacks/*"))
    run(tmp_path, "rdms")
    found = square(tmp_path / "results/s/rdms/net.tsv")
    np.testing.assert_allclose(found, 1 - np.corrcoef(patterns), atol=1e-12)


@pytest.fixture
def read_only(tmp_path):
    """An installation and a home folder in which even root can make no file."""
    copy = tmp_path / "installed"
    for name in ("src", "scripts", "workflow", "profiles", "envs", "config"):
        shutil.copytree(CHECKOUT / name, copy / name, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(CHECKOUT / "Snakefile", copy)
    for folder in {path.parent for path in copy.rglob("*.py")}:
        (folder / "__pycache__").touch()
    kept = {k: v for k, v in os.environ.items() if not k.startswith(("XDG_", "NUMBA_", "MPL"))}
    return copy, kept | {"PYTHONPATH": str(copy / "src"), "HOME": f"{os.devnull}/home"}


def test_a_read_only_installation_and_home_folder(tmp_path, rng, read_only):
    (folder := tmp_path / "study").mkdir()
    save_table(folder / "conditions.tsv", {"id": IDS, "kind": list("aaabbb")})
    save_rows(folder / "net.tsv", rng.normal(size=(6, 9)), IDS)
    save_study(folder, patterns={"net": {"file": "net.tsv"}})
    before = sorted(read_only[0].rglob("*"))
    output = run(folder, "category_effect_kind", env=read_only[1])
    assert (folder / "results/s/figures/category_effect_kind.png").is_file()
    assert "writable" not in output
    assert sorted(read_only[0].rglob("*")) == before
