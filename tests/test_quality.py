"""Quality control finds what was planted, and only that."""

import numpy as np
import pandas as pd
import pytest
from statsmodels.stats.outliers_influence import variance_inflation_factor
from studies import IDS, SHAPE, run, save_fmri, save_image, save_study, save_table, square, table

from rsaflow.io.brains import read_maps
from rsaflow.simulate import brain
from rsaflow.sources.fmri import quality
from rsaflow.sources.fmri.quality import design_rows, run_rows, scan_runs
from rsaflow.sources.fmri.readers.runs import Run, read_runs
from rsaflow.sources.fmri.session import load_session
from rsaflow.sources.fmri.settings import Glm


def cautions(session):
    shifts = scan_runs(session)[1]
    rows = quality.cautions("s", list(run_rows(session)), list(design_rows(session)), shifts)
    return {row.check for row in rows}, max(shifts, key=lambda row: row["t"])["shift_s"]


def test_a_planted_shift_of_the_onsets_is_found(tmp_path, rng):
    save_fmri(tmp_path, rng)
    (runs,) = read_runs(tmp_path / "runs.tsv").values()
    session = load_session(runs, IDS, Glm())
    assert cautions(session) == ({"motion"}, 0)
    assert cautions(load_session(runs, IDS, Glm(onset_shift_s=3))) == (
        {"motion", "onsets"},
        -3,
    )
    expected = np.mean([read_maps(own["bold"]) for own in runs], axis=(0, 1))
    np.testing.assert_allclose(scan_runs(session)[0], expected, rtol=1e-5)
    for own in runs:
        save_image(own["bold"], rng.normal(1000, 1, (*SHAPE, 80)), tr=2)
        np.savetxt(own["motion"], rng.normal(0, 1e-4, (80, 6)))
    assert cautions(load_session(runs, IDS, Glm()))[0] == set()


@pytest.mark.references
def test_late_events_are_flagged_on_the_haxby_runs(public_data):
    data, best = public_data("haxby2001"), []
    for folder in (data, public_data("formats/late_events")):
        runs = [
            Run(
                run=name,
                bold=f"{data}/{name}_bold.nii.gz",
                events=f"{folder}/{name}_events.tsv",
                motion=f"{data}/{name}_motion.txt",
                sidecars=[],
            )
            for name in (f"run-{number:02d}" for number in range(1, 13))
        ]
        found, shift = cautions(load_session(runs, None, Glm(motion_format="fsl")))
        best.append(shift)
    assert found == {"onsets"}
    assert 1 <= best[0] - best[1] <= 4.5


def test_variance_inflation_is_statsmodels(tmp_path, rng):
    save_fmri(tmp_path, rng, runs=1)
    session = load_session(*read_runs(tmp_path / "runs.tsv").values(), IDS, Glm())
    full = np.hstack([session.designs[0].conditions, session.designs[0].nuisance])
    expected = [variance_inflation_factor(full, column) for column in range(len(IDS))]
    np.testing.assert_allclose(
        [row["variance_inflation"] for row in design_rows(session)], expected
    )


def test_the_report_shows_that_a_rapid_design_shapes_an_rdm_of_noise(tmp_path, rng):
    ids, rows = [f"c{number}" for number in range(96)], []
    save_table(tmp_path / "conditions.tsv", {"id": ids})
    for number in range(4):
        events = brain.rapid_events(ids, rng)
        columns = {"onset": events.onsets, "duration": events.durations, "trial_type": events.names}
        save_table(tmp_path / f"{number}.tsv", pd.DataFrame(columns))
        save_image(
            tmp_path / f"{number}.nii", rng.normal(100, 1, (10, 10, 10, 272)).astype("f4"), tr=2
        )
        rows.append(
            {"subject": 1, "run": number, "bold": f"{number}.nii", "events": f"{number}.tsv"}
        )
    save_table(tmp_path / "runs.tsv", rows)
    rois = {"plain": {"two_sets": True}, "cv": {"distance": "crossnobis"}}
    save_study(
        tmp_path, fmri={"runs": "runs.tsv", "rois": rois}, figures={"triptychs": "none", "draw": {}}
    )
    results, halves = tmp_path / "results/s", [f"rdms/half{k}/plain_sub-1.tsv" for k in (1, 2)]
    output = run(tmp_path, "report", *(f"results/s/{file}" for file in halves))
    found = table(results / "stats/reliability.tsv").set_index("rdm")
    assert found.design_r["plain"] > 0.4
    assert np.isnan(found.design_r["cv"])
    first, second = (square(results / file).to_numpy()[np.triu_indices(96, 1)] for file in halves)
    assert found.split_half_r["plain"] == pytest.approx(np.corrcoef(first, second)[0, 1], abs=1e-5)
    sentence = f"alone predicts this RDM with r = {found.design_r['plain']:.2f}"
    assert sentence in output
    assert (results / "report.html").read_text().count(sentence) == 1
