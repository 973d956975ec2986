"""MEG and EEG: their files, their distances, and time courses over subjects."""

from pathlib import Path

import mne
import numpy as np
import pandas as pd
import pytest
from epochs import (
    IDS,
    KINDS,
    NULLS,
    TIMES,
    in_memory,
    noise,
    null_study,
    planted,
    rdms_of,
    save_epochs,
    save_fieldtrip,
    sensors_of,
)
from scipy import io, stats
from scipy.spatial.distance import pdist, squareform
from studies import cli, drafted, problems, put, run, save_study, save_table, square, table

from rsaflow.distances.whitening import _precision, fold_precisions
from rsaflow.errors import InputError
from rsaflow.inference.comparators import Scorer
from rsaflow.io.paths import existing_form, find_members
from rsaflow.sources.meeg.discover import _column
from rsaflow.sources.meeg.settings import Meeg
from rsaflow.sources.meeg.trials import Trials, chosen_channels, open_recording
from rsaflow.sources.rdms.reading import ReadyRdm, read_rdms_over_time, read_ready_rdm
from rsaflow.study.timing import Timing

MODEL = pdist(KINDS[:, None])
TYPES = ["mag"] * 4 + ["grad"] * 4 + ["eeg"] * 4


def read(path, known=IDS, **keys):
    spec = Meeg(epochs=str(path), **keys)
    return sensors_of(open_recording(spec), known, **keys)


def test_crossnobis_without_normalisation_is_rsatoolboxs(rng):
    from rsatoolbox.data import Dataset
    from rsatoolbox.rdm import calc_rdm

    values, labels = planted(rng, repeats=6)
    folds = pd.Series(labels).groupby(labels).cumcount().to_numpy()
    ours = rdms_of(sensors_of(in_memory(values, labels), IDS, noise="none"))
    for at in (0, 25):
        data = Dataset(values[..., at], obs_descriptors={"id": labels, "fold": folds})
        theirs = calc_rdm(data, "crossnobis", "id", cv_descriptor="fold")
        np.testing.assert_allclose(ours[at], theirs.dissimilarities[0], atol=1e-12)


def test_each_folds_precision_is_that_of_the_other_folds_residuals(rng):
    samples, conditions = rng.normal(size=(3, 40, 5)), rng.integers(0, 4, 40)
    folds = np.arange(40) % 3
    for fold, precision in fold_precisions(samples, conditions, folds, "shrinkage").items():
        own = [samples[:, (folds != fold) & (conditions == at)] for at in range(4)]
        rows = np.vstack([(x - x.mean(axis=1, keepdims=True)).reshape(-1, 5) for x in own])
        dof = len(rows) // 3 - 4
        np.testing.assert_allclose(
            precision, _precision(rows.T @ rows / (3 * dof), dof, "shrinkage")
        )


def test_normalised_distances_of_pure_noise_average_0_with_many_channels(rng):
    labels = np.tile(IDS, 4)
    means = [
        rdms_of(sensors_of(in_memory(noise(rng, 32, 60, 4), labels))).mean() for _ in range(150)
    ]
    assert stats.ttest_1samp(means, 0).pvalue > 0.01


@pytest.mark.parametrize(
    "keys", [{}, {"noise": "none"}, {"distance": "correlation"}, {"distance": "mahalanobis"}]
)
def test_the_unit_of_one_type_of_channel_changes_nothing(tmp_path, rng, keys):
    values, labels = planted(rng)
    values *= np.repeat([1e-13, 1e-11, 1e-6], 4)[:, None]
    plain = rdms_of(read(save_epochs(tmp_path / "a-epo.fif", values, labels, TYPES), **keys))
    values[:, :4] *= 1e6
    scaled = rdms_of(read(save_epochs(tmp_path / "b-epo.fif", values, labels, TYPES), **keys))
    np.testing.assert_allclose(scaled, plain, atol=1e-9)
    assert stats.pearsonr(plain[25], MODEL)[0] > 0.8


def test_emptied_directions_add_nothing_but_their_rounding(rng):
    values, labels = planted(rng, channels=20)
    basis = np.linalg.qr(np.column_stack([np.ones(20), rng.normal(size=(20, 11))]))[0]
    values -= basis @ (basis.T @ values)  # an average reference, and 11 components removed
    exact, rounded = (
        rdms_of(sensors_of(in_memory(x, labels), IDS)) for x in (values, values.astype("f4"))
    )
    np.testing.assert_allclose(rounded, exact, atol=1e-5)
    assert stats.pearsonr(exact[25], MODEL)[0] > 0.8


def test_every_form_of_the_same_epochs_gives_the_same_rdms(tmp_path, rng):
    values, labels = planted(rng)
    names = [f"C{at}" for at in range(12)] + ["VEOG", "bad", "heart"]
    wide = np.concatenate([values, 1e3 * rng.normal(size=(96, 3, 40))], axis=1)
    types = ["eeg"] * 14 + ["ecg"]
    save_epochs(tmp_path / "a-epo.fif", wide, labels, types, ["bad"], names=names)
    save_epochs(tmp_path / "b-epo.fif", values, ["x"] * 96, image=labels)
    np.savez(
        tmp_path / "c.npz",
        x=wide,
        labels=labels,
        times=TIMES,
        ch_names=names,
        ch_types=types,
        bads=["bad"],
    )
    padded = np.concatenate([values, np.full((1, 12, 40), np.nan)]).transpose(1, 2, 0)
    io.savemat(tmp_path / "d.mat", {"x": padded, "conds": [*labels, "a"], "time": 1000 * TIMES})
    np.save(tmp_path / "e.npy", values)
    numbers = np.array([[7, IDS.index(name)] for name in labels])
    save_fieldtrip(tmp_path / "f.mat", wide[:, :13], names[:13], trialinfo=numbers)
    texts = np.array(labels, object)
    save_fieldtrip(tmp_path / "g.mat", values, trialinfo=texts[:, None])
    save_fieldtrip(tmp_path / "h.mat", values, trialinfo=numbers, stim=texts)
    save_fieldtrip(tmp_path / "i.mat", values, trialinfo=np.array([{"a": 1}] * 96), stim=texts)
    grad = {"label": np.array(names[:12], object), "chantype": np.array(["megaxial"] * 12, object)}
    more = [*names[:12], "UPPT001", "AUX", "pulse"]
    save_fieldtrip(tmp_path / "j.mat", wide, more, trialinfo=texts[:, None], grad=grad)
    np.savez(tmp_path / "k.npz", x=values, ids=labels, times=TIMES, ch_types=["EEG"] * 12)
    expected = rdms_of(sensors_of(in_memory(values, labels), IDS))
    for name, keys in {
        "a-epo.fif": {},
        "b-epo.fif": {"label": "Image"},
        "c.npz": {},
        "d.mat": {},
        "e.npy": {"ids": list(labels), "start_ms": -100, "rate_hz": 100},
        "f.mat": {"label": "2", "known": list("01234567")},
        "g.mat": {},
        "h.mat": {"id_from": "stim"},
        "i.mat": {"id_from": "stim"},
        "j.mat": {},
        "k.npz": {},
    }.items():
        np.testing.assert_allclose(rdms_of(read(tmp_path / name, **keys)), expected, atol=1e-9)
        keys.pop("known", None)
        times = open_recording(Meeg(epochs=str(tmp_path / name), **keys)).times_ms
        np.testing.assert_allclose(times, 1000 * TIMES, atol=1e-6)


def test_an_array_of_several_types_must_say_which(tmp_path, rng):
    values, labels = planted(rng)
    np.savez(
        tmp_path / "a.npz", x=values * np.repeat([1e-13, 1e-5], 6)[:, None], ids=labels, t=TIMES
    )
    expected = rdms_of(sensors_of(in_memory(values, labels), IDS))
    np.testing.assert_allclose(rdms_of(read(tmp_path / "a.npz")), expected, atol=1e-9)
    with pytest.raises(InputError, match="several types"):
        read(tmp_path / "a.npz", distance="correlation")


def test_names_that_do_not_fit_the_channels_are_refused(tmp_path, rng):
    values, labels = planted(rng)
    np.savez(tmp_path / "a.npz", x=values.mT, ids=labels, ch_names=[f"C{n}" for n in range(12)])
    with pytest.raises(InputError, match="12 entries for 40 channels"):
        read(tmp_path / "a.npz", start_ms=-100, rate_hz=100)


@pytest.mark.parametrize("runs", [1, 2, 4, 8])
def test_the_order_of_recording_survives_appending_and_sorting(tmp_path, rng, runs):
    values, shuffled = planted(rng)
    onsets = np.concatenate([rng.integers(90, 130, 96 // runs).cumsum() for _ in range(runs)])
    for labels in (shuffled, np.sort(shuffled)):
        orders = [np.arange(96)]
        if runs == 1:
            orders += [
                rng.permutation(96),
                *(np.argsort(by, kind="stable") for by in (labels, labels < "e")),
            ]
        for order in orders:
            info = {"trialinfo": labels[order, None].astype(object)}
            info["sampleinfo"] = onsets[order, None] + [0, 39]
            save_fieldtrip(tmp_path / "a.mat", values[order], **info)
            assert list(order[read(tmp_path / "a.mat").trials.rows]) == list(range(96))


def test_a_syllable_is_no_missing_label_and_averages_have_no_halves(rng):
    values, syllables = noise(rng, 32, 4), ["ba", "da", "ma", "na"]
    assert sensors_of(in_memory(values, syllables * 8)).trials.ids == syllables
    with pytest.raises(InputError, match="in both halves"):
        sensors_of(in_memory(values[:8], IDS), distance="correlation").half(0)


def test_a_subject_whose_file_is_split_stays_in_the_group(here, rng, capsys):
    for subject, channels in (("01", 12), ("02", 96)):
        path = here / f"bids/sub-{subject}/meg/sub-{subject}_task-see_proc-clean_epo.fif"
        epochs = mne.read_epochs(save_epochs(path, *planted(rng, channels)), verbose="error")
        path.unlink()
        epochs.save(path, split_size="2MB", split_naming="bids", verbose="error")
    assert not path.exists()
    assert cli(capsys, "init", "bids")[0] == 0
    template = drafted()["meeg"]["eeg"]["epochs"]
    files = [existing_form(member.fill(template)) for member in find_members(template)]
    assert [len(read(file).values[0, 0]) for file in files] == [12, 96]
    assert cli(capsys, "check", "study.yaml")[0] == 0


def test_windows_are_single_samples_or_means_of_them():
    times = 1000 * TIMES
    windows, samples = Timing(span_ms=(0, 50), step_ms=20).sampled(times)
    assert windows == [[0, 0], [20, 20], [40, 40]] and samples[1] == slice(12, 13)
    windows, samples = Timing(width_ms=30, step_ms=185).sampled(times)
    assert windows == [[-100, -70], [85, 115], [270, 300]]
    assert samples == [slice(0, 3), slice(19, 22), slice(37, 40)]


def test_rdms_over_time_are_read_along_either_axis(tmp_path, rng):
    pairs = rng.random((40, 28))
    squares = np.array(list(map(squareform, pairs)))
    np.savez(tmp_path / "a.npz", rdms=pairs, ids=IDS, when=TIMES)
    io.savemat(
        tmp_path / "b.mat",
        {"RDM": squares[:, ::-1, ::-1].T, "conds": IDS[::-1], "when": 1000 * TIMES},
    )
    for name in ("a.npz", "b.mat"):
        spec = ReadyRdm(file=str(tmp_path / name), times="when", window_ms=(0, 30))
        times, ids, found = read_rdms_over_time(spec, IDS)
        assert ids == IDS and np.allclose(times, 1000 * TIMES) and np.allclose(found, pairs)
        np.testing.assert_allclose(read_ready_rdm(spec, IDS).pairs, pairs[10:13].mean(axis=0))


@pytest.mark.references
def test_real_epochs_of_mne_and_eeglab_are_read(public_data):
    folder = public_data("formats/meeg")
    words = read(folder / "subject04-epo.fif", None)
    theirs = mne.read_epochs(folder / "subject04-epo.fif", verbose="error")
    np.testing.assert_array_equal(words.values, theirs.get_data().transpose(2, 0, 1))
    assert words.trials.counts == {"related": 100, "unrelated": 100}
    assert 0.25 < theirs.times[rdms_of(words).argmax()] < 0.65  # the N400
    assert _column(open_recording(Meeg(epochs=str(folder / "subject04-epo.fif"))), None) != "FAS"
    spec = Meeg(epochs=str(folder / "eeglab_data_epochs_ica.set"), label="position")
    recording = open_recording(spec)
    assert set(recording.events) == {"square"} and spec.files[1].endswith(".fdt")
    assert Trials.of(recording, spec, None).counts == {"2": 40, "1": 40}
    kept, (left_out,) = chosen_channels(recording, spec)
    assert (len(kept), left_out["id"]) == (30, "EOG1 EOG2")
    assert np.isfinite(rdms_of(sensors_of(recording, label="position"))).all()


@pytest.mark.references
def test_three_subjects_erps_score_as_in_rsatoolbox(tmp_path, public_data):
    from rsatoolbox.data import TemporalDataset
    from rsatoolbox.rdm import calc_rdm_movie, compare

    folder, numbers = public_data("spitzer2017"), np.tile(np.arange(1, 7), 2)
    ids = [f"{colour}{number}" for colour in "rg" for number in range(1, 7)]
    save_table(tmp_path / "conditions.tsv", {"id": ids})
    np.savez(tmp_path / "model.npz", ids=ids, rdm=(model := pdist(numbers[:, None])))
    save_study(
        tmp_path,
        meeg={"erp": {"epochs": f"{folder}/visERP{{subject}}.mat"}},
        rdms={"distance": {"file": "model.npz"}},
        time_courses={"t": {"models": "distance", "comparator": "spearman"}},
    )
    run(tmp_path, "results/s/stats/time_courses.tsv", "results/s/stats/time_course_subjects.tsv")
    theirs = []
    for subject in (1, 2, 3):
        stored = io.loadmat(folder / f"visERP0{subject}.mat", simplify_cells=True)
        erps = stored["ERPdat"][stored["Dset"]["badchannels"] == 0].transpose(2, 0, 1).astype(float)
        movie = calc_rdm_movie(TemporalDataset(erps), "correlation")
        theirs.append(compare(movie, model, "spearman").ravel())
    own = table(tmp_path / "results/s/stats/time_course_subjects.tsv").score.to_numpy()
    np.testing.assert_allclose(own.reshape(3, -1), theirs, rtol=0, atol=1e-9)
    rows = table(tmp_path / "results/s/stats/time_courses.tsv")
    np.testing.assert_allclose(rows.score, np.mean(theirs, axis=0), rtol=0, atol=1e-9)
    assert (rows.start_ms == rows.end_ms).all()


def test_spitzers_peak_and_auditory_null(tmp_path, public_data):
    public_data("spitzer2017")
    run(tmp_path, "results/spitzer2017/stats/time_course_peaks.tsv", study="spitzer2017")
    peaks = table(tmp_path / "results/spitzer2017/stats/time_course_peaks.tsv")
    seen, heard = peaks[peaks.model == "magnitude"].itertuples()
    assert (round(seen.peak_score, 4), round(seen.peak_end_ms)) == (0.2242, 430)
    assert seen.peak_p_corrected < 0.001 and heard.significant_windows == 0


@pytest.mark.studies
def test_a_planted_latency_comes_back_through_init_and_run(here, rng, capsys):
    root = here.parent / "bids/derivatives/mne-bids-pipeline"
    for subject in range(1, 11):
        values, labels = planted(rng, size=0.8 if subject % 2 else 0.6)
        tagged = [f"{'xy'[KINDS[IDS.index(name)]]}/{name}" for name in labels]
        stem = f"sub-{subject:02}/meg/sub-{subject:02}_task-see"
        save_epochs(root / f"{stem}_proc-clean_epo.fif", values, tagged, TYPES)
        save_epochs(root / f"{stem}_epo.fif", noise(rng, 96, 12), tagged, TYPES)
    assert cli(capsys, "init", "../bids")[0] == 0
    study, conditions = drafted(), table("conditions.tsv")
    assert study["time_courses"] == {"meg": {"source": "meg", "models": ["tag"]}}
    kinds = pdist((conditions.tag == "x").to_numpy(float)[:, None])
    for name, pairs in (("IT", kinds + 0.2 * rng.random(28)), ("EVC", rng.random(28))):
        np.savez(f"{name}.npz", ids=conditions.id.to_numpy(str), rdm=pairs)
    save_table(
        "people.tsv", {"subject": [f"{n:02}" for n in range(1, 11)], "group": list("ab" * 5)}
    )
    study["meeg"]["meg"]["window_ms"] = [130, 180]
    study["time_courses"]["fusion"] = {
        "models": ["IT", "EVC"],
        "width_ms": 20,
        "differences": [["IT", "EVC"]],
        "contrasts": {"who": {"column": "group", "groups": ["a", "b"]}},
        "generalisation": True,
    }
    study["time_courses"]["beyond"] = {"models": "IT", "comparator": "partial", "given": "EVC"}
    study["time_courses"]["alone"] = {"models": "tag", "group": False}
    more = {"rdms": {name: {"file": f"{name}.npz"} for name in ("IT", "EVC")}, "name": "s"}
    save_study(here, **study | more, participants="people.tsv", figures={"triptychs": "none"})
    run(here)
    peaks = table("results/s/stats/time_course_peaks.tsv").fillna({"contrast": ""})
    peaks = peaks.set_index(["time_course", "model", "contrast"])
    first = peaks.loc["meg", "tag", ""]
    assert first.peak_low_ms <= 150 <= first.peak_high_ms and abs(first.peak_end_ms - 150) <= 20
    assert first.significant_before_onset == 0 and pd.isna(first.first_significant_end_ms)
    planted_ones = [
        ("fusion", "IT", ""),
        ("fusion", "IT - EVC", ""),
        ("beyond", "IT", ""),
        ("alone", "tag", ""),
    ]
    assert (peaks.loc[planted_ones].peak_p_corrected <= 0.05).all()
    rows = table("results/s/stats/time_courses.tsv")
    scores = table("results/s/stats/time_course_subjects.tsv").query(
        "time_course == 'fusion' and model == 'IT'"
    )
    scores = scores.score.to_numpy().reshape(10, -1)
    own = rows.query("time_course == 'fusion' and model == 'IT'")
    test = stats.ttest_1samp(scores, 0)
    np.testing.assert_allclose(
        own[own.contrast.isna()][["low", "high"]].T, test.confidence_interval()
    )
    welch = stats.ttest_ind(scores[::2], scores[1::2], equal_var=False).statistic
    np.testing.assert_allclose(own[own.contrast == "who"].t, welch)
    assert (own.dropna(subset="lower_ceiling").eval("lower_ceiling < upper_ceiling")).all()
    cells = table("results/s/stats/time_generalisation.tsv").query("p_corrected <= 0.05")
    assert len(cells) and cells[["first_ms", "second_ms"]].stack().between(80, 240).all()
    assert stats.pearsonr(squareform(square("results/s/rdms/meg.tsv").to_numpy()), kinds)[0] > 0.95
    with np.load("results/s/rdms/time/meg.npz") as saved:
        assert saved["rdms"].shape == (40, 8, 8) and list(saved["windows_ms"][25]) == [150, 150]
        assert Scorer(kinds)(squareform(saved["rdms"][25])) > 0.9
    assert Path("results/s/figures/time_generalisation_fusion.pdf").is_file()


def test_null_studies_are_seldom_significant_and_blocks_get_no_p():
    rngs = map(np.random.default_rng, range(100))
    p = pd.DataFrame(
        null_study(next(rngs), null, "crossnobis", 8, flips=39) for null in [*NULLS] * 3
    )
    assert (p <= 0.05).to_numpy().mean() < 0.12
    assert p.model.isna().to_numpy().reshape(3, -1).all(axis=0).tolist() == [
        "in one order" in null or "4 alternating" in null for null in NULLS
    ]


@pytest.fixture
def two(tmp_path, rng):
    save_table(tmp_path / "conditions.tsv", {"id": IDS, "kind": KINDS})
    for subject in "12":
        save_epochs(tmp_path / f"sub-{subject}-epo.fif", *planted(rng, repeats=4))
    return {
        "meeg": {"eeg": {"epochs": "sub-{subject}-epo.fif"}},
        "time_courses": {"t": {"models": "kind"}},
    }


def test_other_times_get_a_message(tmp_path, two, rng):
    assert not problems(tmp_path, **two)
    values, labels = planted(rng, repeats=4)
    for own, rate, said in (
        (values, 200, "40 samples at 200 Hz"),
        (values[..., 1:], 100, "39 samples"),
    ):
        save_epochs(tmp_path / "sub-2-epo.fif", own, labels, rate=rate)
        assert f"sub-2-epo.fif: this has {said}" in problems(tmp_path, **two)
    put(tmp_path / "sub-2-epo.fif", "text")
    assert "cannot be read as epochs" in problems(tmp_path, **two)


def test_without_mne_the_message_says_what_to_install(tmp_path, two, monkeypatch):
    monkeypatch.setattr("rsaflow.sources.meeg.epochs.find_spec", lambda name: None)
    assert problems(tmp_path, **two).count('pip install ".[meeg]"') == 1


@pytest.mark.parametrize(
    ("source", "course", "message"),
    [
        ({"label": "image"}, {}, "its metadata has no column 'image'"),
        ({"window_ms": [0.1, 0.3]}, {}, "Windows are in milliseconds"),
        ({"window_ms": [100, 900]}, {}, "from -100 to 290 ms"),
        ({"channel_types": "mag"}, {}, "it has no 'mag' channel"),
        ({"bad_channels": "Cz"}, {}, "it has no channel 'Cz'"),
        ({"times": "t"}, {}, "is for arrays"),
        ({}, {"span_ms": [0, 0.3]}, "are in milliseconds"),
        ({}, {"leave_out": "2", "group": True}, "needs two subjects"),
    ],
)
def test_keys_that_do_not_fit_get_a_message(tmp_path, two, source, course, message):
    two["meeg"]["eeg"] |= source
    two["time_courses"]["t"] |= course
    assert message in problems(tmp_path, **two)
