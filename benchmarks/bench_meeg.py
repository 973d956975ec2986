"""Time courses from epochs beside mne-rsa and MNE, on one thread each; and one very large subject.

Usage: bench_meeg.py [steps] [large]. The large subject needs 6 GB of disk.
"""

import sys
import tempfile
from pathlib import Path

import mne
import numpy as np
import pandas as pd
import yaml
from scipy import ndimage, sparse
from timing import RSAFLOW, command, report, seconds

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from epochs import each_sample, in_memory, save_epochs, sensors_of

from rsaflow.inference.comparators import Scorer
from rsaflow.inference.shuffling import Shuffles, shuffle_test

rng = np.random.default_rng(0)


def scores(conditions=92, trials=10, channels=64, times=100):
    from mne_rsa import rsa_array, searchlight

    order = rng.permutation(np.arange(conditions * trials) % conditions)
    values = rng.normal(size=(len(order), channels, times))
    model, labels = rng.random(conditions * (conditions - 1) // 2), [f"{k:04}" for k in order]

    def ours(noise):
        sensors = sensors_of(in_memory(values, labels), sorted(set(labels)), noise=noise)
        score = Scorer(model)
        return [score(rdms) for rdms in sensors.rdms(each_sample(sensors))]

    def theirs():
        patches = searchlight(values.shape, temporal_radius=0)
        how = {"data_rdm_metric": "sqeuclidean", "rsa_metric": "pearson", "n_folds": trials}
        return rsa_array(values, model, patches, y=order, **how)

    peer, task = seconds(theirs), f"{conditions} × {trials} × {channels} × {times}"
    return [
        report(
            f"Cross-validated scores, {task}", seconds(lambda: ours("none"), 9), "mne-rsa", peer, 10
        ),
        report(
            "With the noise normalised too",
            seconds(lambda: ours("shrinkage"), 9),
            "mne-rsa",
            peer,
            2,
        ),
    ]


def group(subjects=24, times=257, flips=1000):
    values = ndimage.gaussian_filter1d(rng.normal(size=(subjects, times)), 4)
    chain = sparse.diags_array([1.0, 1.0], offsets=[-1, 1], shape=(times, times)).tocsr()

    def ours():
        return shuffle_test(values[:, None], Shuffles.of_signs(subjects, flips), neighbours=chain)

    def theirs():
        threshold = {"start": 0, "step": 0.2}
        return mne.stats.permutation_cluster_1samp_test(
            values, threshold, flips, 1, verbose="error"
        )

    return [
        report(
            f"{flips:,} enhanced flips of {subjects} × {times}",
            seconds(ours, 9),
            "MNE",
            seconds(theirs),
            20,
        )
    ]


def large(folder, conditions=1854, trials=12, channels=64, times=100):
    ids = np.array([f"c{number}" for number in range(conditions)])
    table = pd.DataFrame({"id": ids, "kind": rng.choice(["a", "b"], conditions)})
    table.to_csv(folder / "conditions.tsv", sep="\t", index=False)
    labels = rng.permutation(ids.repeat(trials))
    save_epochs(folder / "a-epo.fif", rng.normal(size=(len(labels), channels, times)), labels)
    study = {"name": "s", "conditions": "conditions.tsv", "simulated": True, "categories": []}
    study |= {"meeg": {"eeg": {"epochs": "a-epo.fif"}}, "time_courses": {"t": {"models": "kind"}}}
    (folder / "study.yaml").write_text(yaml.safe_dump(study))
    cost = command([*RSAFLOW, "run", "study.yaml"], folder)
    print(
        f"{conditions:,} × {trials} × {channels} × {times} to the report: {cost.seconds:.0f} s; "
        f"largest job {cost.megabytes:,.0f} MB (under 4,000)"
    )
    return [cost.megabytes < 4000]


if __name__ == "__main__":
    cases, met = sys.argv[1:] or ("steps", "large"), []
    met += scores() + group() if "steps" in cases else []
    with tempfile.TemporaryDirectory() as name:
        met += large(Path(name)) if "large" in cases else []
    sys.exit(not all(met))
