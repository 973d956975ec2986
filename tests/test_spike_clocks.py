"""Clocks that restart, recordings that pause, and NWB files as labs share them."""

import h5py
import numpy as np
import pytest
from pynwb import NWBHDF5IO
from recordings import load, rates, record, save_nwb, save_rasters, save_times
from scipy.io import loadmat, savemat
from studies import save_table

from rsaflow.errors import InputError

pytestmark = pytest.mark.usefixtures("here")


def as_nwb(recording, trials=(), **keys):
    trials = {"start_time": recording.onsets, "condition": recording.labels, **dict(trials)}
    return {"nwb": save_nwb("a.nwb", trials, recording.trains, **keys)}


@pytest.fixture(params=["nwb", "tables"])
def saved(request, here):
    if request.param == "nwb":
        return as_nwb
    return lambda recording: save_times(here, recording.spikes(), recording.trials())


def test_a_clock_that_restarts_is_named(rng, saved):
    recording = record(rng)
    recording.trains[3] = recording.trains[3] % 12
    with pytest.raises(InputError, match="unit 3: its spike times go back from 11"):
        rates(**saved(recording))


def test_merged_clusters_are_read_as_the_message_advises(rng, saved):
    recording = record(rng)
    recording.trains[3] = np.r_[recording.trains[3][::2], recording.trains[3][1::2]]
    with pytest.raises(InputError, match="set `unsorted: true`"):
        rates(**saved(recording))
    np.testing.assert_allclose(rates(**saved(recording), unsorted=True), recording.rates())


def test_a_pause_that_is_not_declared_is_missing(rng, saved):
    recording = record(rng, repeats=8)
    recording.trains[:] = [own[(own < 9.5) | (own > 15.5)] for own in recording.trains]
    np.testing.assert_allclose(rates(**saved(recording), zeros="values"), recording.rates())
    source, kept = saved(recording), (recording.onsets < 9.5) | (recording.onsets > 15.5)
    recording.onsets, recording.labels = recording.onsets[kept], recording.labels[kept]
    np.testing.assert_allclose(rates(**source), recording.rates())
    assert "6 of 40 trials, in a pause" in str(load(**source)[1].trials.notes)


@pytest.mark.parametrize("seed", range(5))
def test_the_silences_of_a_few_slow_units_are_no_pauses(seed, saved):
    recording = record(rng := np.random.default_rng(seed), units=3, repeats=30)
    recording.trains[:] = [own[rng.random(len(own)) < 0.05] for own in recording.trains]
    np.testing.assert_allclose(rates(**saved(recording)), recording.rates())


def test_onsets_may_count_from_another_column(rng):
    recording = record(rng)
    delays = rng.uniform(0.2, 0.4, 20)
    source = as_nwb(recording, {"start_time": recording.onsets - delays, "cue": delays})
    np.testing.assert_allclose(rates(**source, onset_column="cue"), recording.rates())
    source = as_nwb(
        recording, {"start_time": recording.onsets, "fix": recording.onsets - 9, "cue": 9}
    )
    with pytest.raises(InputError, match="name that in `onsets_from`"):
        rates(**source, onset_column="cue")
    found = rates(**source, onset_column="cue", onsets_from="fix")
    np.testing.assert_allclose(found, recording.rates())


@pytest.mark.parametrize("layout", ["no index", "peak channel"])
def test_units_find_their_electrodes(rng, layout):
    recording, sites = record(rng), [0, 1] * 6
    more = {"peak_channel_id": sites} if layout == "peak channel" else {}
    source = as_nwb(recording, electrodes=[[site] for site in sites], **more)
    with h5py.File("a.nwb", "r+") as file:
        units = file["units"]
        del units["electrodes_index"]
        if more:
            del units["electrodes"]
            units.attrs["colnames"] = [n for n in units.attrs["colnames"] if n != "electrodes"]
    found = rates(**source, select_units={"location": "IT"})
    np.testing.assert_allclose(found, recording.rates()[:, 1::2])


@pytest.mark.references
@pytest.mark.parametrize("name", ["sub-anm369962_ses-20170309", "sub-anm372904_ses-20170619"])
def test_real_files_with_cues_from_the_trials_start_give_the_counted_rates(public_data, name):
    file = str(public_data(f"formats/nwb/{name}.nwb"))
    with NWBHDF5IO(file) as stream:
        content = stream.read()
        trials, trains = content.trials.to_dataframe(), content.units["spike_times"][:]
    ids, cues = sorted(set(trials.type)), trials.start_time + trials.cue_start_time
    keys = {"label": "type", "onset_column": "cue_start_time", "window_ms": [0, 500]}
    _, population = load(ids, nwb=file, **keys)
    cues, kinds = np.sort(cues.dropna()), trials.type[cues.dropna().sort_values().index].to_numpy()
    seen = population.trials.recorded.reshape(len(trains), -1)
    assert seen.mean() > 0.95
    counts = np.array(
        [np.diff(np.searchsorted(np.sort(t), [cues, cues + 0.5]), axis=0)[0] for t in trains]
    )
    expected = [2 * np.mean(counts, axis=1, where=seen & (kinds == kind)) for kind in ids]
    np.testing.assert_allclose(rates(ids=ids, nwb=file, **keys), expected, atol=0.02)


def test_advice_on_columns_leads_to_the_counted_rates(rng, here):
    recording = record(rng)
    counts = recording.count_table()
    source = as_nwb(recording, {"picture": recording.labels})
    with pytest.raises(InputError, match="Set `label`"):
        rates(**source, label="image")
    np.testing.assert_allclose(rates(**source, label="picture"), recording.rates())
    probes = counts.assign(probe=counts.unit // 6, unit=counts.unit % 6)
    with pytest.raises(InputError, match="in this source's `unit_columns`"):
        rates(file=save_table("a.tsv", probes))
    found = rates(file="a.tsv", unit_columns=["probe", "unit"])
    np.testing.assert_allclose(found, recording.rates())
    with pytest.raises(InputError, match="Lower `min_trials`"):
        rates(file=save_table("a.tsv", counts), min_trials=5)
    np.testing.assert_allclose(rates(file="a.tsv", min_trials=4), recording.rates())
    folder = save_rasters(here / "rasters", recording)
    for file in folder.iterdir():
        content = loadmat(file)
        savemat(file, {key: content[key] for key in ("raster_data", "raster_labels")})
    with pytest.raises(InputError, match="Set `onset_ms`"):
        rates(rasters=str(folder), label="image")
    found = rates(rasters=str(folder), label="image", onset_ms=200)
    np.testing.assert_allclose(np.sort(found), np.sort(recording.rates()))
