"""The whole workflow, start-up included, against `baseline.py`; each side has every core."""

import sys
import tempfile
from pathlib import Path

import pandas as pd
import yaml
from timing import RSAFLOW, command, report

from rsaflow.workflow.location import ROOT

SIZES = {"IT": [100, 316, 1000, 3162, 10000], "EVC": [224, 1057, 5000]}

with tempfile.TemporaryDirectory() as name:
    folder = Path(name)
    first = command([*RSAFLOW, "run", "demo"], folder)
    again = min(command([*RSAFLOW, "run", "demo"], folder) for _ in range(3))
    print(f"The demo: {first.seconds:.0f} s, and {first.megabytes:.0f} MB in its largest job")
    print(f"The demo with nothing to do: {again.seconds:.1f} s")

    steps = {
        "Starting the command": ["--version"],
        "Building the demo's whole graph of jobs": ["run", "demo", "--dry-run", "--forceall"],
        "Writing its report again": ["run", "demo", "--forcerun", "write_report"],
    }
    for step, arguments in steps.items():
        print(f"{step}: {command([*RSAFLOW, *arguments], folder).seconds:.2f} s")

    inputs, runs = folder / "results/demo/inputs", ROOT / "config/demo/runs.tsv"
    (folder / "runs.tsv").write_text(runs.read_text().replace("{imported}", str(inputs)))
    study = {
        "name": "same",
        "conditions": str(inputs / "conditions.tsv"),
        "simulated": True,
        "categories": [],
        "fmri": {
            "runs": "runs.tsv",
            "rois": {
                roi: {
                    "mask": f"{inputs}/masks/sub-{{subject}}_{roi}.nii.gz",
                    "sizes": sizes,
                    "distance": "correlation",
                }
                for roi, sizes in SIZES.items()
            },
        },
        "rdms": {f"planted{roi}": {"file": f"{inputs}/truth/{roi}.tsv"} for roi in SIZES},
        "compare": [[f"{roi}_size-{k}", f"planted{roi}"] for roi in SIZES for k in SIZES[roi]],
    }
    (folder / "study.yaml").write_text(yaml.safe_dump(study))
    target = "results/same/stats/relatedness.tsv"
    ours = command([*RSAFLOW, "run", "study.yaml", target], folder)
    script = Path(__file__).with_name("baseline.py")
    theirs = command([sys.executable, script, runs, inputs, "baseline.tsv"], folder)
    found, expected = (
        pd.read_csv(folder / own, sep="\t", index_col="a") for own in (target, "baseline.tsv")
    )
    print(f"Largest difference in r: {(found.r - expected.r).abs().max():.1g}")
    met = report("Runs to tested RDMs", ours.seconds, "the baseline", theirs.seconds, 5)
sys.exit(not met)
