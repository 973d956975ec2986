import nibabel as nib
import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score
from studies import run, square, table


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    run(folder, "rdms", "stats", study="demo")
    return folder / "results/demo"


def correlation(first, second):
    ids = first.index.intersection(second.index)
    upper = np.triu_indices(len(ids), 1)
    return np.corrcoef(*(own.loc[ids, ids].to_numpy()[upper] for own in (first, second)))[0, 1]


@pytest.mark.parametrize(
    ("rdm", "planted", "other"),
    [
        ("IT_size-316", "humanIT", "EVC"),
        ("IT_size-10000", "humanIT", "EVC"),
        ("leftIT_size-266", "humanIT", "EVC"),
        ("restIT_size-316", "humanIT", "EVC"),
        ("monkeyIT", "monkeyIT", "EVC"),
        ("EVC_size-1057", "EVC", "IT"),
    ],
)
def test_the_planted_geometry_is_recovered(demo, rdm, planted, other):
    found = square(demo / f"rdms/{rdm}.tsv")
    assert correlation(found, square(demo / f"inputs/truth/{planted}.tsv")) > 0.85
    assert correlation(found, square(demo / f"inputs/truth/{other}.tsv")) < 0.3


@pytest.mark.parametrize(("roi", "size"), [("FFA", 300), ("PPA", 400)])
def test_the_localizer_finds_the_planted_areas(demo, roi, size):
    def mask(name):
        return nib.load(demo / f"{name}.nii.gz").get_fdata() > 0

    found = mask(f"rois/sub-02_ses-1_roi-{roi}_size-{size}_mask")
    assert found[:24].sum() == found[24:].sum() == size / 2
    assert (found & mask(f"inputs/truth/sub-02_{roi}")).sum() > 0.9 * size
    assert not (found & mask("rois/sub-02_ses-1_roi-restIT_size-316_mask")).any()


def test_four_pictures_are_excluded_and_listed(demo):
    ids = table(demo / "inputs/conditions.tsv").id
    excluded = table(demo / "stats/exclusions.tsv").id
    assert (len(ids), len(excluded)) == (96, 4)
    assert list(square(demo / "rdms/monkeyIT.tsv").index) == list(ids[~ids.isin(excluded)])


def test_every_table_is_marked_as_simulated(demo):
    marks = {path.stem: set(table(path).data) for path in demo.glob("stats/*.tsv")}
    assert len(marks) >= 4
    # Sound data raises none, but for the stronger response to faces that is planted there.
    cautions = table(demo / "stats/cautions.tsv")
    assert cautions[["check", "about"]].to_numpy().tolist() == [["amplitude", "FFA_size-300"]]
    assert all(mark == {"simulated"} for mark in marks.values())


def test_the_monkeys_have_a_stable_forest_of_the_planted_animacy(demo):
    assert list(table(demo / "stats/cluster_verdicts.tsv").answer) == ["yes"] * 3
    assert set(table(demo / "stats/cluster_settings.tsv").d_max) == set(range(2, 10))
    trees = table(demo / "stats/clusters.tsv").query("method == 'D-MST'")
    both = trees.merge(table(demo / "inputs/conditions.tsv"), on="id")
    assert adjusted_rand_score(both.cluster, both.animacy) > 0.8
