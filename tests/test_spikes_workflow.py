"""The guides' own examples and commands, and Zhang's recordings by both ways in."""

import re
import subprocess
import sys
from itertools import groupby

import numpy as np
import pandas as pd
import pytest
import yaml
from recordings import IDS, record, save_nwb, save_rasters, save_times
from scipy.io import loadmat
from studies import CHECKOUT, run, save_study, save_table, square, table

from rsaflow.errors import InputError
from rsaflow.sources.spikes.discover import discover, label_columns, onset_lines
from rsaflow.sources.spikes.readers.columns import stored_table
from rsaflow.workflow.checks import check_plan
from rsaflow.workflow.plan import load_plan


def blocks(page, language):
    text = (CHECKOUT / "docs" / page).read_text("utf-8")
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


def rsaflow(folder, *arguments):
    command = [sys.executable, "-c", "from rsaflow.cli import main; main()", *arguments]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.fixture
def recording(tmp_path, rng):
    """In each form, under the names that the guide uses."""
    own = record(rng)
    trials = {"start_time": own.onsets - 0.3, "stim_on_time": own.onsets, "image": own.labels}
    trials |= {"correct": True, "block": np.arange(20) // 2}
    for subject, trains in (("A", own.trains[:7]), ("B", own.trains[7:])):
        units = {"quality": ["good"] * 7, "snr": [3.0] * 7}
        save_nwb(tmp_path / f"sub-{subject}.nwb", trials, trains, **units)
    save_table(tmp_path / "spikes.tsv", own.spikes().eval("time = 1000 * time"))
    save_table(tmp_path / "trials.tsv", own.trials())
    save_table(tmp_path / "observed.tsv", {"unit": range(12), "start": 0, "stop": 30_000})
    save_table(tmp_path / "counts.tsv", own.count_table())
    save_rasters(tmp_path / "rasters", own)
    return own


def test_every_way_in_of_the_guide_gives_the_same_rdm(tmp_path, recording):
    examples = [yaml.safe_load(block)["spikes"]["IT"] for block in blocks("spikes.md", "yaml")]
    sources = dict(zip(["nwb", "times", "counts", "rasters"], examples, strict=True))
    sources = {name: keys | {"distance": "correlation"} for name, keys in sources.items()}
    course = yaml.safe_load(blocks("time-courses.md", "yaml")[0])["time_courses"]
    course["identity"]["source"] = "nwb"
    save_table(
        tmp_path / "conditions.tsv", {"id": IDS, "object": [*"aabbc"], "position": [*"lrlrl"]}
    )
    save_study(tmp_path, spikes=sources, time_courses=course)
    run(tmp_path, "rdms", "time_course_identity", "--cores", "1")
    for name in sources:
        found = square(tmp_path / f"results/s/rdms/{name}.tsv")
        np.testing.assert_allclose(found.loc[IDS, IDS], recording.rdm(), atol=1e-12)
    with np.load(tmp_path / "results/s/rdms/time/identity.npz") as saved:
        np.testing.assert_allclose(saved["rdms"][-1], recording.rdm(350, 400), atol=1e-12)


def test_each_kind_of_file_is_discovered(tmp_path, recording):
    found = list(discover([tmp_path], None))
    nwb, rasters, counts, times = yaml.safe_load(
        "\n".join(line for own in found for line in own.lines)
    ).values()
    assert [set(own.ids) for own in found] == [set(IDS)] * 4
    assert (len(nwb["nwb"]), nwb["label"], nwb["onset_column"]) == (2, "image", "stim_on_time")
    assert any('Others: "block" (10)' in line for line in found[0].lines)
    assert rasters["label"] == "image"
    assert counts["file"].endswith("counts.tsv")
    assert times["trials"].endswith("trials.tsv")


@pytest.mark.parametrize("onset", ["stim_on", "stimOn_times", "Stimulus onset", "image_start_time"])
def test_the_onset_is_told_from_columns_with_similar_names(onset):
    trial = np.arange(40.0)
    columns = {"start_time": trial, "stim_orientation": trial % 8, "stim_position": trial % 2}
    tables = [stored_table("here", columns | {"reward_on": trial, onset: trial}, 40)]
    assert label_columns(tables) == ["stim_orientation", "stim_position"]
    assert list(onset_lines(tables, "start_time"))[-1] == f'onset_column: "{onset}"'


def test_all_problems_are_listed_at_once_by_file_and_row(tmp_path, recording):
    save_table(tmp_path / "conditions.tsv", {"id": IDS})
    counts, trials = recording.count_table(), recording.trials().astype(object)
    counts.loc[3, "count"], counts.loc[[5, 8], "condition"] = -1, ["fase 1", "11"]
    save_table(tmp_path / "counts.tsv", counts)
    trials.loc[2, "onset"] = "soon"
    sources = {
        "nwb": {"nwb": "sub-{subject}.nwb", "label": "imag"},
        "counts": {"file": "counts.tsv"},
        "times": save_times(tmp_path, {"unit": [1, ""], "time": 1}, trials),
        "rasters": {"rasters": "rasters", "label": "image"},
    }
    courses = {"t": {"source": "rasters", "models": "nwb", "span_ms": [-300, 300]}}
    plan = load_plan(save_study(tmp_path, spikes=sources, time_courses=courses))
    with pytest.raises(InputError) as error:
        check_plan(plan)
    found = str(error.value)
    for expected in (
        "sub-A.nwb, table 'trials': there is no column 'imag'. Did you mean 'image'?",
        f"The same goes for '{tmp_path}/sub-B.nwb",
        "counts.tsv, line 5: a count is negative",
        "counts.tsv, line 7: 'fase 1' is not in the conditions table. Did you mean 'face 1'?",
        "counts.tsv, line 10: '11' is not",
        "spike_times.tsv, line 3: 'unit' is empty",
        "trials.tsv, line 4: 'onset' must be a number",
        "unit0.mat: the windows (-300 to 300 ms)",
    ):
        assert expected in found


@pytest.fixture(scope="module")
def zhang(public_data, tmp_path_factory):
    public_data("zhang2011")
    folder = tmp_path_factory.mktemp("zhang")
    run(folder, "rdms", "results/zhang2011/stats/time_courses.tsv", study="zhang2011")
    return folder / "results/zhang2011"


def test_object_identity_is_significant_after_the_onset_and_not_before(zhang):
    rows = table(zhang / "stats/time_courses.tsv").query("model == 'object'")
    assert rows.before_onset.tolist() == (rows.end_ms <= 0).tolist()
    assert rows.groupby("before_onset").significant.any().to_dict() == {True: False, False: True}


def test_zhangs_rasters_as_nwb_go_through_init_and_run(zhang, public_data, tmp_path):
    files = sorted(public_data("zhang2011").glob("*.mat"))
    units = (loadmat(file, simplify_cells=True) for file in files)
    for session, own in groupby(units, lambda unit: unit["raster_site_info"]["session_ID"]):
        rasters = list(own)
        trials = pd.DataFrame(rasters[0]["raster_labels"])
        trials["start_time"] = 1.5 * np.arange(len(trials))
        trials = trials.eval("stop_time = start_time + 1").eval("stimulus_onset = start_time + 0.5")
        spiking = (np.nonzero(unit["raster_data"]) for unit in rasters)
        trains = [1.5 * trial + column / 1000 for trial, column in spiking]
        save_nwb(tmp_path / f"ses-{session}.nwb", trials, trains)
    (commands,) = blocks("spikes.md", "sh")
    for command in commands.splitlines():
        rsaflow(tmp_path, *command.split()[1:])
        draft = (tmp_path / "study.yaml").read_text().replace("\n    distance: correlation", "")
        stated = draft.replace("  neurons:", "  neurons:\n    distance: correlation")
        (tmp_path / "study.yaml").write_text(stated)
    (results,) = (tmp_path / "results").iterdir()
    for folder in ("rdms", "rdms/half1"):
        expected = square(zhang / folder / "monkeyIT.tsv")
        found = square(results / folder / "neurons.tsv").loc[expected.index, expected.index]
        np.testing.assert_allclose(found, expected, atol=1e-12)
    counts = table(results / "stats/spike_units.tsv").trials.value_counts()
    assert counts.to_dict() == {420: 125, 419: 7}
    assert "spike_trials_neurons" in (results / "report.html").read_text("utf-8")
