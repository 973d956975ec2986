"""NWB files and tables of spike times, against counting spike by spike."""

import numpy as np
import pandas as pd
import pytest
from recordings import IDS, load, rates, record, save_nwb, save_times

from rsaflow.errors import InputError
from rsaflow.sources.spikes.readers.source import read_source
from rsaflow.sources.spikes.settings import Spikes


@pytest.fixture
def recording(rng):
    return record(rng)


@pytest.fixture
def nwb(tmp_path, recording):
    def save(columns=(), trains=recording.trains, **options):
        trials = {"start_time": recording.onsets, "condition": recording.labels, **dict(columns)}
        return str(save_nwb(tmp_path / "a é.nwb", trials, trains, **options))

    return save


def recorded(population):
    return population.trials.recorded.reshape(len(population.trials.unit_names), -1)


def test_overlapping_trials_and_unsorted_spikes_are_counted(tmp_path, rng):
    recording = record(rng, gap=0.1)
    spikes, trials = (
        own.sample(frac=1, random_state=0) for own in (recording.spikes(), recording.trials())
    )
    windows = np.array([[-50.0, 250], [71, 211], [200, 201]])
    _, population = load(windows=windows, **save_times(tmp_path, spikes, trials))
    for window, found in zip(windows, population.mean_rates(windows), strict=True):
        np.testing.assert_allclose(found, recording.rates(*window)[:, spikes.unit.unique()])


def test_a_spike_on_the_windows_start_counts_and_one_on_its_end_does_not(tmp_path):
    onsets = np.round(1000.1 + 0.7 * np.arange(200), 3)
    times = np.round([onsets + 0.071, onsets + 0.211], 3).ravel()
    spikes = {"unit": np.repeat(["start", "end"], 200), "time": times}
    found = rates(**save_times(tmp_path, spikes, {"onset": onsets, "condition": IDS * 40}))
    np.testing.assert_allclose(found, [[1 / 0.14, 0]] * 5)


def test_any_table_and_columns_of_an_nwb_file_can_be_used(nwb, recording):
    columns = {
        "start_time": recording.onsets - 0.3,
        "shown": recording.onsets,
        "tags": [[name] for name in recording.labels],
    }
    file = nwb(columns, table="images", id=[7] * 12)
    found = rates(nwb=file, intervals="images", label="tags", onset_column="shown")
    np.testing.assert_allclose(found, recording.rates())
    with pytest.raises(InputError, match="no 'trials' table; the file's tables are 'images'"):
        rates(nwb=file)


def test_labels_are_joined_and_numbers_read_as_typed(nwb):
    columns = {"angle": np.tile([45.0, 0.1, np.nan, 45.0], 5), "side": ["l", "l", "l", "r"] * 5}
    keys = {"nwb": nwb(columns), "label": ["angle", "side"], "ids": ["45_l", "0.1_l", "45_r"]}
    assert load(**keys, ignore="n/a_l")[1].ids == keys["ids"]
    with pytest.raises(InputError, match="table 'trials', row 3: 'n/a_l' is not in the cond"):
        load(**keys)


def test_units_and_trials_are_selected(nwb, recording):
    units = {
        "quality": ["Good", "mua"] * 6,
        "snr": np.arange(12.0),
        "electrodes": [[1]] * 10 + [[0]] * 2,
    }
    file = nwb({"correct": np.arange(20) != 3}, **units)
    chosen = {"quality": "good", "snr": {"min": 2}, "location": "IT"}
    found = rates(nwb=file, select_units=chosen, select_trials={"correct": True})
    recording.labels[3] = ""
    np.testing.assert_allclose(found, recording.rates()[:, [2, 4, 6, 8]])
    with pytest.raises(InputError, match=r"'quality' of 'god'. Select among 'Good', 'mua'"):
        rates(nwb=file, select_units={"quality": "god"})


def test_a_trial_outside_a_units_observation_is_missing_not_silent(nwb, tmp_path, recording):
    intervals = [[[0.0, 10.0]], [[5.1, 30.0], [0.0, 5.1]], [[0.0, 12.2], [12.5, 30.0]]]
    intervals += [[[0.0, 30.0]]] * 9
    recording.trains[0] = recording.trains[0][recording.trains[0] < 10]
    rows = [(unit, *own) for unit, each in enumerate(intervals) for own in each]
    observed = pd.DataFrame(rows, columns=["unit", "start", "stop"])
    expected = np.ones((12, 20), dtype=bool)
    expected[0], expected[2] = recording.onsets < 10, recording.onsets != 12
    counts = np.where(expected, recording.counts(), np.nan) / 0.14
    means = pd.DataFrame(counts.T).groupby(recording.labels).mean().loc[IDS].dropna(axis=1)
    tables = save_times(tmp_path, recording.spikes(), recording.trials(), observed)
    for keys in ({"nwb": nwb(obs_intervals=intervals)}, tables):
        np.testing.assert_array_equal(recorded(load(**keys)[1]), expected)
        np.testing.assert_allclose(rates(**keys), means)


def test_invalid_times_and_trials_after_the_recording_are_missing(nwb, recording):
    trains = [train[train < 18.5] for train in recording.trains]
    _, population = load(nwb=nwb(trains=trains, invalid=[(3.2, 4.05)]))
    assert recording.onsets[~recorded(population).any(axis=0)].tolist() == [3, 19, 20, 21]
    assert "1 of 20 trials, in a pause" in population.trials.notes[0]["note"]


@pytest.mark.parametrize(
    ("spikes", "onsets", "message", "keys"),
    [
        (1000, 1, "spike times in milliseconds", {"spike_times_in": "ms"}),
        (30_000, 1, "spike times in samples", {"spike_times_in": 30_000}),
        (1, 1e6, "onsets in microseconds", {"onsets_in": "us"}),
        (1000, 1000, "both in milliseconds", {"spike_times_in": "ms", "onsets_in": "ms"}),
    ],
)
def test_another_time_unit_is_suggested(nwb, tmp_path, recording, spikes, onsets, message, keys):
    expected = recording.rates()
    recording.trains[:] = [spikes * train for train in recording.trains]
    recording.onsets *= onsets
    for source in ({"nwb": nwb()}, save_times(tmp_path, recording.spikes(), recording.trials())):
        with pytest.raises(InputError, match=message):
            rates(**source)
        np.testing.assert_allclose(rates(**source, **keys), expected)


def test_trials_on_another_clock_are_an_error(nwb, recording):
    with pytest.raises(InputError, match="Most trials are outside the recording"):
        rates(nwb=nwb({"start_time": recording.onsets + 500}))
    with pytest.raises(InputError, match="row 2: an earlier trial has the same 'delay'"):
        rates(nwb=nwb({"delay": 300}), onset_column="delay")


def test_sessions_in_one_table_keep_their_own_trials(tmp_path, rng):
    days = {"a": record(rng), "b": record(rng, 5, 3)}
    spikes = pd.concat(own.spikes().assign(Session=day) for day, own in days.items())
    trials = pd.concat(own.trials().assign(session=day, animal="M") for day, own in days.items())
    expected = np.hstack([own.rates() for own in days.values()])
    np.testing.assert_allclose(rates(**save_times(tmp_path, spikes, trials)), expected)
    with pytest.raises(InputError, match=r"spike_times.tsv: there is no column 'session'"):
        rates(**save_times(tmp_path, spikes.drop(columns="Session"), trials))
    with pytest.raises(InputError, match="there is no trial of 'b'"):
        rates(**save_times(tmp_path, spikes, trials.query("session == 'a'")))


@pytest.mark.references
def test_a_real_file_without_trials_lists_its_tables(public_data):
    file = str(public_data("formats/nwb/A8604-211122.nwb"))
    with pytest.raises(InputError, match="no 'trials' table; the file's tables are 'epochs', 'un"):
        rates(nwb=file)


def test_a_damaged_nwb_file_is_named(tmp_path):
    (tmp_path / "cut.nwb").write_bytes(b"\x89HDF\r\n")
    with pytest.raises(InputError, match=r"cut.nwb: this cannot be read as an NWB 2 file"):
        rates(nwb=str(tmp_path / "cut.nwb"))


def test_a_session_without_the_selected_units_is_passed_over(tmp_path, recording):
    trials = {"start_time": recording.onsets, "condition": recording.labels}
    files = [
        str(save_nwb(tmp_path / f"{area}.nwb", trials, recording.trains, area=[area] * 12))
        for area in ("V4", "IT")
    ]
    spec = Spikes(nwb=files, select_units={"area": "IT"})
    found = read_source(spec, [("", [file]) for file in files], IDS, [spec.window_ms])
    assert len(found.unit_names) == 12
    assert (found.notes[0]["kind"], found.notes[0]["id"]) == ("file", files[0])


def test_unsorted_nwb_trains_lose_no_trial(nwb, recording):
    trains = [np.roll(train, len(train) // 5) for train in recording.trains]
    trains[0] = np.roll(recording.trains[0], -len(recording.trains[0]) // 5)
    np.testing.assert_allclose(rates(nwb=nwb(trains=trains)), recording.rates())
