"""Contrasts, subjects' own designs and single trials: false positives and power, as Markdown.

Usage: calibrate_groups.py [DATA SETS [WORD]], where a word picks the rows that hold it.
"""

import sys
from multiprocessing import Pool
from pathlib import Path

import numpy as np
from calibrate_designs import rate
from scipy import stats
from threadpoolctl import threadpool_limits

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from group_designs import NULLS, PLANTED, ps


def row(task):
    key, sets = task
    with threadpool_limits(1):
        return ps(NULLS[key][0], sets) if key in NULLS else ps(PLANTED[key], sets // 5)


if __name__ == "__main__":
    sets, word, liberal = int(sys.argv[1]) if sys.argv[1:] else 500, "".join(sys.argv[2:]), []
    with Pool() as pool:
        for heading, cases in (("Null", NULLS), ("Planted", PLANTED)):
            print(f"\n| Design | {heading} | Rejected |\n|---|---|---|")
            keys = [key for key in cases if word in str(key)]
            for key, found in zip(keys, pool.imap(row, [(k, sets) for k in keys]), strict=True):
                untrue = NULLS[key][1] if key in NULLS else found
                cells = (
                    f"{test} {rate(p)}" + " (no null)" * (key in NULLS and test in untrue)
                    for test, p in found.items()
                )
                print(f"| {' | '.join(key)} | {'; '.join(cells)} |", flush=True)
                liberal += [
                    f"{test} in {key}"
                    for test, p in found.items()
                    if test not in untrue
                    and stats.binomtest(int(np.sum(p <= 0.05)), sets, 0.05, "greater").pvalue
                    < 0.001
                ]
    sys.exit("\n".join(["Too many rejections:", *liberal]) if liberal else 0)
