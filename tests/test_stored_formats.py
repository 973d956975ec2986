"""What a release stored still opens, and can be rerun in place.

`stored/format1.tar.xz` is a folder in which commit fcf1cd2 ran the targets `rdms` and `stats` of a
small simulated study, with Snakemake's records.
"""

import shutil
import tarfile
from pathlib import Path

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
import yaml
from studies import run, table

from rsaflow.io.matrices import read_rdm, square_of
from rsaflow.io.tables import read_table
from rsaflow.workflow.checks import check_plan
from rsaflow.workflow.plan import load_plan


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stored")
    with tarfile.open(Path(__file__).parent / "stored/format1.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder


def documented(results):
    files = (path.relative_to(results) for path in results.rglob("*.*") if path.is_file())
    return [path for path in files if path.parts[0] not in ("work", "logs", ".lock")]


def test_its_rdms_open(stored):
    files = list((stored / "results/s/rdms").glob("*.tsv"))
    assert len(files) == 17
    for file in files:
        expected = table(file).set_index("id")
        rdm = read_rdm(file)
        assert list(rdm.ids) == list(expected.index)
        np.testing.assert_allclose(rdm.matrix, expected, atol=1e-15)
    two_sets, _ = square_of(read_table(stored / "results/s/rdms/two_sets/IT_size-10.tsv"))
    assert two_sets.shape == (6, 6)


@pytest.mark.studies
def test_with_the_changelogs_line_it_reruns_in_place_to_the_same_estimates(stored, tmp_path):
    folder = shutil.copytree(stored, tmp_path / "study")
    before, after = stored / "results/s", folder / "results/s"
    check_plan(load_plan(folder / "study.yaml"))
    study = yaml.safe_load((folder / "study.yaml").read_text())
    for sources in (study["fmri"]["rois"], study.get("spikes", {}), study.get("patterns", {})):
        sources |= {key: {"distance": "correlation"} | sources[key] for key in sources}
    (folder / "study.yaml").write_text(yaml.safe_dump(study, sort_keys=False))
    run(folder)
    assert (after / "report.html").exists()
    files = documented(before)
    assert len(files) > 100
    for name in files:
        assert (after / name).stat().st_mtime > (before / name).stat().st_mtime, name
        if name.suffix == ".gz":
            old, new = (nib.load(results / name).get_fdata() for results in (before, after))
            if "group" in name.stem and "stat-t" in name.stem:
                # Two subjects' scores can nearly agree, and t then magnifies their rounding.
                old, new = np.arctan(old), np.arctan(new)
            np.testing.assert_allclose(new, old, atol=1e-4, err_msg=str(name))
        elif name.suffix == ".tsv":
            if name.stem in ("inputs", "notes", "exclusions"):
                # Their rows come in no order, and later releases may note more.
                old, new = (set((r / name).read_text().splitlines()) for r in (before, after))
                assert {line for line in old if not line.startswith("study.yaml")} <= new
            else:
                old, new = table(before / name), table(after / name)
                assert set(old.columns) <= set(new.columns)
                # The changelog lists these: they now come from the measured noise.
                old = old.drop(
                    columns=old.filter(
                        regex=r"^p$|p_corrected|^design_|significant|^chance|^threshold"
                    ).columns
                )
                if "se" in old:  # and this: an interval of no width is n/a
                    old.loc[old.se < 1e-9, old.filter(["se", "low", "high"]).columns] = np.nan
                # Another processor rounds single precision in its own way.
                pd.testing.assert_frame_equal(
                    new[old.columns], old, check_dtype=False, atol=1e-4, rtol=1e-4, obj=str(name)
                )
    assert "Nothing to be done" in run(folder)
