"""All that stands in a results folder is current, and none of it gives away the disk."""

import os
import shutil

import numpy as np
import pytest
from recordings import record, save_nwb
from studies import IDS, cli, put, run, save_rows, save_study, save_table, square, stamps

FEW = {"permutations": 99, "bootstraps": 100}
CLAIM = {
    "claim": "The two are related",
    "published": "r > 0",
    "checks": [{"label": "r", "table": "relatedness", "column": "r", "above": -1}],
}
TABLES = ["rdms", "stats"]


def files(folder):
    return {name for name in stamps(folder) if not name.startswith("superseded")}


@pytest.mark.studies
def test_what_a_study_no_longer_makes_is_moved_aside_and_the_users_files_stay(here, rng):
    save_table("conditions.tsv", {"id": IDS, "kind": list("aaabbb")})
    for name in ("sub-01", "sub-02", "sub-03", "net"):
        save_rows(f"{name}.tsv", rng.normal(size=(6, 9)), IDS)
    sources = {"IT": {"file": "sub-{subject}.tsv"}, "net": {"file": "net.tsv"}}
    study = {"patterns": sources, "compare": [["IT", "net"]], "inference": FEW}
    save_study(here, **study, claims=[CLAIM])
    run(here, *TABLES, "results/s/claims.tsv", "category_effect_kind")
    results = here / "results/s"
    before = {name: (results / name).read_bytes() for name in files(results)}
    mine = {"notes.txt", "rdms/mine.tsv", "figures/poster.png"}
    for name in mine:
        put(results / name, "mine")
    (here / "sub-03.tsv").unlink()
    save_table("conditions.tsv", {"id": IDS})
    save_study(here, **study)
    assert "no longer current" in run(here, *TABLES)
    gone = {"claims.tsv", "rdms/IT_sub-03.tsv", "figures/category_effect_kind.png"}
    assert gone <= before.keys() - files(results)
    for name in before.keys() - files(results):
        assert (results / "superseded" / name).read_bytes() == before[name]
    shutil.copytree(
        here, fresh := here.with_name("fresh"), ignore=shutil.ignore_patterns("results", ".*")
    )
    run(fresh, *TABLES)
    assert files(results) == files(fresh / "results/s") | mine
    for name in files(fresh / "results/s"):
        assert (results / name).read_bytes() == (fresh / "results/s" / name).read_bytes()


def test_a_result_of_changed_inputs_does_not_stand_beside_a_new_one(here, rng):
    save_table("conditions.tsv", {"id": IDS})
    for name in "ab":
        save_rows(f"{name}.tsv", rng.normal(size=(6, 9)), IDS)
    sources = {name: {"file": f"{name}.tsv"} for name in "ab"}
    save_study(here, patterns=sources, compare=[["a", "b"]], inference=FEW)
    run(here, "rdms", tested := "results/s/stats/relatedness.tsv")
    save_rows("a.tsv", rng.normal(size=(6, 9)), IDS)
    run(here, "rdms")
    assert not (here / tested).exists()
    assert (here / "results/s/superseded/stats/relatedness.tsv").exists()


def test_a_second_study_of_the_same_name_is_refused_until_it_gets_its_own(here, rng, capsys):
    save_table("conditions.tsv", {"id": IDS})
    save_rows("a.tsv", rng.normal(size=(6, 9)), IDS)
    text = save_study(here, patterns={"a": {"file": "a.tsv"}}).read_text()
    run(here, "rdms")
    before = stamps(here / "results/s")
    put("pilot.yaml", text.replace("a.tsv", "a.tsv\n    distance: euclidean"))
    said = run(here, "rdms", study="pilot.yaml", fails=True)
    assert "holds the results of study.yaml, which has the same `name`" in said
    assert stamps(here / "results/s") == before
    put("other.yaml", text.replace("name: s", "name: pilot"))
    assert cli(capsys, "check", "other.yaml")[0] == 0
    (here / "study.yaml").rename("renamed.yaml")
    assert "Nothing to be done" in run(here, "rdms", study="renamed.yaml")


def test_a_large_input_replaced_by_one_of_the_same_size_and_date_reruns(here, rng):
    save_table("conditions.tsv", {"id": IDS})
    np.save("a.npy", values := rng.normal(size=(6, 100_000)))
    save_study(here, patterns={"a": {"file": "a.npy", "ids": IDS}})
    run(here, "rdms", hashes := "results/s/stats/inputs.tsv")
    listed, status = (here / hashes).read_text(), (here / "a.npy").stat()
    values[3, 50_000] = 1000
    np.save("a.npy", values)
    os.utime("a.npy", ns=(status.st_atime_ns, status.st_mtime_ns))
    run(here, "rdms", hashes)
    np.testing.assert_allclose(square("results/s/rdms/a.tsv"), 1 - np.corrcoef(values), atol=1e-9)
    assert (here / hashes).read_text() != listed


def test_nothing_meant_for_sharing_holds_a_path_outside_the_study(here, tmp_path, rng):
    home, recording = tmp_path / "home/maryam", record(rng)
    ids = sorted(set(recording.labels))
    conditions = save_table(home / "data/conditions.tsv", {"id": ids})
    save_rows(home / "data/net.tsv", rng.normal(size=(5, 9)), ids)
    trials = {"start_time": recording.onsets, "condition": recording.labels}
    files = []
    for day, trains in enumerate([recording.trains, record(rng).trains]):
        (home / f"day{day}").mkdir()
        files.append(str(save_nwb(home / f"day{day}/a.nwb", trials, trains, invalid=[(3.0, 4.0)])))
    sources = {"spikes": {"IT": {"nwb": files}}, "patterns": {"net": {"file": "~/data/net.tsv"}}}
    figures = {"draw": {}}
    save_study(here, conditions=str(conditions), **sources, inference=FEW, figures=figures)
    run(here, env=os.environ | {"HOME": str(home)})
    shared = {name: (here / "results/s" / name).read_bytes() for name in stamps(here / "results/s")}
    assert "…/net.tsv" in shared["stats/inputs.tsv"].decode()
    assert "…/day1/a.nwb" in shared["stats/notes.tsv"].decode()
    assert [name for name in shared if b"maryam" in shared[name]] == []
