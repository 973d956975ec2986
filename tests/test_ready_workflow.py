import re
import shlex
import subprocess
import sys

import numpy as np
import rsatoolbox
import yaml
from scipy.spatial.distance import pdist, squareform
from studies import CHECKOUT, SHAPE, run, save_image, save_rows, save_study, save_table, square

from rsaflow.sources.patterns.source import PatternSources
from rsaflow.sources.rdms.source import RdmSources
from rsaflow.sources.supplied.discover import discover
from rsaflow.workflow.plan import load_plan

IDS = [*"abcd"]


def problems(folder, **sources):
    save_table(folder / "conditions.tsv", {"id": IDS})
    plan = load_plan(save_study(folder, **sources))
    found = (text for kind in (PatternSources, RdmSources) for text in plan.part(kind).problems())
    return [line for text in found for line in text.splitlines()]


def test_the_guide_works_as_written(tmp_path):
    (folder := tmp_path / "mon étude").mkdir()
    page = (CHECKOUT / "docs/patterns-and-rdms.md").read_text("utf-8")
    blocks = dict(re.findall(r"```(\w+)\n(.*?)```", page, re.DOTALL)[::-1])  # the first of each
    (folder / "example.py").write_text(blocks["python"])
    (folder / "study.yaml").write_text(blocks["yaml"])
    make, workflow = map(shlex.split, blocks["sh"].splitlines())
    subprocess.run([sys.executable, *make[1:]], cwd=folder, check=True)
    half = "results/example/rdms/half2/IT.tsv"
    run(folder, *workflow[3:], half, "--cores", "1", study=workflow[2])
    results = folder / "results/example"
    assert square(results / "rdms/judged.tsv").shape == (4, 4)
    assert square(folder / half).notna().all(axis=None)
    for source in ("network", "eeg", "IT", "judged"):
        theirs = rsatoolbox.rdm.load_rdm(str(results / f"rsatoolbox/{source}.hdf5"))
        ours = square(results / f"rdms/{theirs.rdm_descriptors['name'][0]}.tsv")
        np.testing.assert_allclose(theirs.get_matrices()[0], ours, atol=1e-12)
        assert theirs.pattern_descriptors["id"] == list(ours.index)
        assert theirs.rdm_descriptors["subject"] == ["01" if source == "IT" else ""]
        assert theirs.descriptors["data"] == "simulated"


def test_every_problem_is_listed_at_once(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_rows("p1.tsv", [[1, 2], ["x", 3], [1, 0], [2, "?"]], ["a", "B", "a", "e"])
    save_rows("p2.tsv", [[1, 2], [3, 3], [2, 1]], IDS[:3])
    np.savez("r.npz", s1=np.eye(4), s2=np.ones(5), ids=IDS)
    save_image("betas.nii", np.ones((*SHAPE, 4)))
    save_image("mask.nii", np.ones(SHAPE))
    roi = {"file": "betas.nii", "ids": "conditions.tsv", "mask": "mask.nii"}
    found = problems(
        tmp_path,
        patterns={"net": {"file": "p{subject}.tsv"}, "V1": roi, "IT": roi | {"ids": IDS[1:]}},
        rdms={"judged": {"file": "r.npz#s{subject}", "subjects": [1, 2]}},
    )
    expected = [
        "p1.tsv, line 3: 'B' is not in",
        "p1.tsv, line 5: 'e' is not in",
        "p1.tsv, line 4: 'a' is on line 2 too",
        "p1.tsv, line 3: '0' must be a number",
        "p1.tsv, line 5: '1' must be a number",
        "source 'net' sub-2: p2.tsv: the pattern of condition 'b'",
        "4 volumes for the 3 ids",
        "r.npz#s1: the diagonal must be 0",
        "r.npz, `s2`: the 4 ids",
    ]
    for problem, part in zip(found, expected, strict=True):
        assert part in problem
    assert problems(tmp_path, patterns={"V1": roi, "IT": roi}) == []


def test_what_is_discovered_is_a_study_without_problems(tmp_path, monkeypatch, rng):
    monkeypatch.chdir(tmp_path)
    for subject in ("01", "02"):
        save_rows(f"data/sub-{subject}_ses-a_layer 5.tsv", rng.random((4, 5)), IDS)
    save_rows("data/ratings.csv", 1 - squareform(pdist(rng.random((4, 2)))), IDS, IDS)
    np.savez("data/ratings.npz", d=pdist(rng.random((3, 2))), labels=IDS[1:])
    np.savez("data/eeg.npz", d=rng.random((9, 4)), labels=IDS)
    np.savez("data/unlabelled.npz", d=rng.random((4, 4)))
    save_rows("data/conditions.tsv", rng.random((4, 5)), IDS)
    save_table("data/counts.tsv", {"unit": [1, 1, 2], "condition": IDS[1:], "count": [0, 1, 2]})
    sources = {"patterns": {}, "rdms": {}}
    for found in discover([tmp_path / "data"], None):
        sources[found.section] |= yaml.safe_load("\n".join(found.lines))
    assert sources == {
        "patterns": {
            "eeg": {"file": "data/eeg.npz", "conditions_in": "columns"},
            "layer_5": {"file": "data/sub-{subject}_ses-{session}_layer 5.tsv"},
        },
        "rdms": {
            "ratings": {"file": "data/ratings.csv", "similarities": True},
            "ratings_2": {"file": "data/ratings.npz"},
        },
    }
    assert problems(tmp_path, **sources) == []
