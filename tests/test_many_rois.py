"""The work of a study grows with its subjects, and not with subjects × ROIs."""

import os
import re
import sys
from collections import Counter

from studies import IDS, run, save_fmri, save_study, save_table


def rois(count):
    kinds = [{"sizes": [10, 20]}, {"sizes": 10, "distance": "crossnobis"}, {"two_sets": True}]
    return {f"roi{k}": {"mask": "mask.nii.gz", **kinds[k % 3]} for k in range(count)}


def test_100_subjects_with_100_rois_plan_at_most_1000_jobs(tmp_path, rng):
    save_fmri(tmp_path, rng, subjects=[f"{number:03}" for number in range(100)], runs=3)
    save_table(tmp_path / "conditions.tsv", {"id": IDS, "kind": list("aaabbb")})
    fmri = {"runs": "runs.tsv", "rois": rois(100)}
    save_study(tmp_path, fmri=fmri, compare=[["roi0_size-10", "roi2"]])
    output = run(tmp_path, "--dry-run", "--quiet", "rules")
    assert re.search(r"^measure_session +100$", output, re.MULTILINE)
    assert int(re.search(r"^total +(\d+)$", output, re.MULTILINE)[1]) <= 1000


def test_a_run_is_read_as_often_for_many_rois_as_for_few(tmp_path, rng):
    save_fmri(tmp_path, rng, runs=4)
    # Every process lists the files whose voxels it inflates.
    (tmp_path / "sitecustomize.py").write_text(
        "from isal import igzip\n"
        "def counted(path, inflate=igzip.open):\n"
        "    print(path, file=open('reads.txt', 'a'))\n"
        "    return inflate(path)\n"
        "igzip.open = counted\n"
    )
    env = os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path), *sys.path])}
    reads = []
    for count in (3, 12):
        save_study(tmp_path, name=f"s{count}", fmri={"runs": "runs.tsv", "rois": rois(count)})
        run(tmp_path, "maps", "rdms", "stats", env=env)
        listed = (tmp_path / "reads.txt").read_text().split()
        reads.append(Counter(name for name in listed if name.startswith("01_")))
        (tmp_path / "reads.txt").unlink()
    assert reads[0] == reads[1]
    assert len(reads[0]) == 4


def test_a_file_that_was_deleted_or_is_named_is_made(tmp_path, rng):
    save_fmri(tmp_path, rng, subjects=("01", "02"), runs=2)
    save_study(tmp_path, fmri={"runs": "runs.tsv", "rois": {"IT": {"sizes": 10}}})
    names = ["rdms/IT_size-10_sub-02.tsv", "rois/sub-01_roi-IT_size-10_mask.nii.gz"]
    files = [tmp_path / "results/s" / name for name in (*names, "rdms/IT_size-10.tsv")]
    run(tmp_path, f"results/s/{names[0]}")
    assert files[0].exists()
    run(tmp_path, "maps", "rdms")
    saved = [file.read_bytes() for file in files]
    for file in files:
        file.unlink()
    run(tmp_path, "maps", "rdms")
    assert [file.read_bytes() for file in files] == saved
    assert "Nothing to be done" in run(tmp_path, "maps", "rdms")
