"""How often the tests of maps find anything in smooth noise, and how often a faint blob.

Usage: calibrate_clusters.py [DATA SETS]. Prints Markdown tables.

A data set is 20 subjects' maps, on a 14 × 14 × 14 grid or on 2,562 vertices of fsaverage5's
sphere. Each is white noise spread over two steps of neighbours, and scaled for its subject.
"""

import sys
from collections import Counter
from pathlib import Path

import numpy as np
from scipy import spatial, stats
from threadpoolctl import threadpool_limits
from tqdm import trange

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from brains import fsaverage5, layout_of, smoother

from rsaflow.analyses.searchlight.layout import Layout
from rsaflow.inference.shuffling import Shuffles, shuffle_test
from rsaflow.io.nifti import Grid

SUBJECTS, SHUFFLES, ALPHA, BLOB, EFFECTS = 20, 199, 0.05, 400, (0.3, 0.4)
SPHERE, GRID = fsaverage5("sphere", "left")[0][:2562], Grid((14, 14, 14), np.eye(4), 1)
SPACES = {
    "volume": (Layout(GRID), GRID.positions(np.arange(GRID.size)), (6.5, 6.5, 6.5)),
    "surface": (layout_of(SPHERE, spatial.ConvexHull(SPHERE).simplices), SPHERE, SPHERE[0]),
}


def cases(rng, seed, smooth, blob):
    """Each with its name, its (subjects, places) values, its shuffles, and whether two-sided."""

    def noise(scales=1):
        return (smooth @ rng.normal(size=(smooth.shape[0], SUBJECTS)) * scales).T

    how, uneven = (SHUFFLES, seed), rng.uniform(0.5, 1.5, SUBJECTS)
    signs, common = Shuffles.of_signs(SUBJECTS, *how), 2.0 * blob
    yield "a model", noise(uneven), signs, False
    yield "a difference of models or sessions", noise(uneven) - noise(uneven), signs, True
    yield "groups of 10 and 10", noise(uneven) + common, Shuffles.of_groups(10, 10, *how), True
    for name, scale in (("smaller", 2), ("larger", 0.5)):
        values = noise(np.where(np.arange(SUBJECTS) < 7, scale, 1)) + common
        groups = Shuffles.of_groups(7, 13, *how)
        yield f"groups of 7 and 13, the {name} twice as variable", values, groups, True
    age = rng.normal(size=SUBJECTS)
    yield "a covariate", noise(uneven) + common, Shuffles.of_covariate(age, *how), True
    values = noise(np.exp(0.3 * age)) + common
    yield (
        "a covariate that the variability grows with",
        values,
        Shuffles.of_covariate(age, *how),
        True,
    )
    yield "groups of 3 and 3", noise(uneven)[:6] + common, Shuffles.of_groups(3, 3, *how), True
    for effect in EFFECTS:
        yield effect, noise() + effect * blob, signs, False


if __name__ == "__main__":
    sets, counts, names = int(sys.argv[1]) if sys.argv[1:] else 500, Counter(), {}
    for space, (layout, points, centre) in SPACES.items():
        neighbours = layout.neighbours(np.ones(layout.grid.size, bool))
        blob = np.linalg.norm(points - centre, axis=1).argsort(kind="stable").argsort() < BLOB
        smooth = smoother(neighbours, 2)
        with threadpool_limits(1):
            for seed in trange(sets, leave=False, disable=None):
                for name, values, shuffles, both in cases(
                    np.random.default_rng(seed), seed, smooth, blob
                ):
                    found = shuffle_test(
                        values[:, None], shuffles, two_sided=both, neighbours=neighbours
                    )
                    names[name] = name in EFFECTS
                    for test, (p,) in (("alone", found.p_family), ("clusters", found.p_enhanced)):
                        hits = (p <= ALPHA)[blob if name in EFFECTS else slice(None)]
                        counts[name, space, test] += int(hits.any())
                        counts[name, space, test, "share"] += hits.mean()
    columns = [(space, test) for space in SPACES for test in ("alone", "clusters")]
    print("| Case | " + " | ".join(map(", ".join, columns)) + " |\n|---|" + "--:|" * 4)
    liberal = False
    for name, planted in names.items():
        cells = [f"{counts[name, *own] / sets:.1%}" for own in columns]
        if planted:
            cells = [
                f"{c} ({counts[name, *own, 'share'] / sets:.0%})"
                for c, own in zip(cells, columns, strict=True)
            ]
        else:
            tests = (stats.binomtest(counts[name, *own], sets, ALPHA, "greater") for own in columns)
            liberal |= any(test.pvalue < 0.001 for test in tests)
        print(f"| {f'a blob of {name} SD' if planted else name} | {' | '.join(cells)} |")
    sys.exit(liberal)
