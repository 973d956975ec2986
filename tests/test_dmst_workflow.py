import dmst_problems as problems
import numpy as np
import pytest
from scipy.spatial.distance import pdist
from studies import run, save_rows, save_study, save_table, table

from rsaflow.geometry.tree import forest_layout

KINDS = ("sweep", "forest", "scores", "comparison")


def test_planted_clusters_are_found_in_small_and_negative_distances(tmp_path, rng):
    # Cross-validated distances of MEG data are this small, and fall below 0 within a cluster.
    ids, kinds = [f"c{number:02}" for number in range(30)], np.arange(30) % 5
    points = 4 * np.eye(5, 8)[kinds] + 0.4 * rng.normal(size=(30, 8))
    matrix = 1e-24 * (problems.rdm_of(points, "sqeuclidean").matrix - 3 * (1 - np.eye(30)))
    assert (matrix < 0).sum() > 60
    save_rows(tmp_path / "brain.tsv", matrix, ids, ids)
    columns = {"kind": [f"kind {own}" for own in kinds], "half": ["early"] * 15 + ["late"] * 15}
    save_table(tmp_path / "conditions.tsv", {"id": ids, **columns})
    sweep = {"depths": [3], "runs": 4, "coarseness": 2, "surrogates": 39, "draws": 2000}
    save_study(
        tmp_path,
        categories=list(columns),
        rdms={"brain": {"file": "brain.tsv"}},
        clustering={"rdms": ["brain"], **sweep},
        figures={"draw": {kind: {"kind": f"cluster_{kind}", "rdms": ["brain"]} for kind in KINDS}},
    )
    results = tmp_path / "results/s"
    tables = ("clusters", "cluster_regions", "cluster_scores", "cluster_verdicts")
    run(tmp_path, *KINDS, *(f"results/s/stats/{name}.tsv" for name in tables), "--cores", "1")
    clusters, regions, scores, verdicts = (table(results / f"stats/{name}.tsv") for name in tables)

    assert regions.iloc[0][["stable", "chosen", "clusters"]].tolist() == [True, True, 5]
    assert verdicts.answer.tolist() == ["yes", "yes", "not tested"]
    assert clusters.groupby("method").cluster.agg(list).tolist() == [list(kinds + 1)] * 3
    assert set(scores.set[(scores.p_holm <= 0.05) & (scores.score == 1)]) == set(columns["kind"])
    assert (scores.p[scores.set.isin(columns["half"])] > 0.05).all()
    for kind in KINDS:
        caption = (results / f"figures/{kind}.txt").read_text(encoding="utf-8")
        assert "The stable region has 5 clusters" in caption
        assert "Replicates: not tested." in caption


@pytest.mark.parametrize("reach", [1, 2, 5, 100])
def test_drawn_nodes_keep_apart_and_no_links_cross(rng, reach):
    for size in (2, 3, 4, 9, 30, 80, 80, 80):
        links = np.array([(i, rng.integers(max(0, i - reach), i)) for i in range(1, size)])
        links = links[rng.random(len(links)) > 0.05]
        points = forest_layout(size, links)
        assert pdist(points).min() >= 1
        start, end = (points @ (1, 1j))[links.T]
        sides = [((own[:, None] - start) / (end - start)).imag for own in (start, end)]
        straddles = sides[0] * sides[1] < -1e-9
        assert not (straddles & straddles.T).any()
