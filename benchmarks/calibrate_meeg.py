"""How often the group's tests over time find anything in null EEG, at a family-wise 5%.

Usage: calibrate_meeg.py [DATA SETS [DISTANCE]]. Prints a Markdown table, with the share of tests
that were withheld in brackets. `tests/epochs.py` simulates the studies.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats
from threadpoolctl import threadpool_limits

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from epochs import NULLS, null_study

sets, liberal = int(sys.argv[1]) if sys.argv[1:] else 300, False
print("| Distance | Data | Model | Difference | Groups | Time × time |\n|---|---|" + "--:|" * 4)
for distance in sys.argv[2:] or ("crossnobis", "correlation"):
    for null, effect in (*((null, 0) for null in NULLS), ("smooth noise", 0.2)):
        with threadpool_limits(1):
            rngs = (np.random.default_rng([17, seed]) for seed in range(sets))
            p = pd.DataFrame(null_study(rng, null, distance, effect=effect) for rng in rngs)
        counts, withheld = (p <= 0.05).sum(), p.isna().mean()
        cells = (f"{counts[t] / sets:.1%}" + f" ({withheld[t]:.0%})" * bool(withheld[t]) for t in p)
        print(
            f"| {distance} | {'a planted effect' if effect else null} | {' | '.join(cells)} |",
            flush=True,
        )
        liberal |= (
            not effect and stats.binomtest(counts.max(), sets, 0.05, "greater").pvalue < 0.001
        )
sys.exit(bool(liberal))
