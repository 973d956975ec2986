"""Every test in every design that has given false effects, and its power, as Markdown tables.

Usage: calibrate_designs.py [DATA SETS [WORD]], where a word picks the designs whose names hold it.
"""

import sys
from collections import defaultdict
from multiprocessing import Pool
from pathlib import Path

import numpy as np
from scipy import stats
from threadpoolctl import threadpool_limits
from tqdm import tqdm

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from every_test import CELLS, CONTROL, TESTS, null_ps, planted_ps
from null_designs import PLANTED

AT_ONCE = 20  # data sets that share their subjects' orders of trials


def batch(task):
    kind, *cell, number = task
    with threadpool_limits(1):
        return kind, list((null_ps if kind == "null" else planted_ps)(*cell, number, AT_ONCE))


def rate(p):
    """Rejected, and in brackets withheld, in percent."""
    withheld = np.isnan(p).mean()
    return f"{100 * np.mean(p <= 0.05):.1f}" + (
        f" ({100 * withheld:.0f})" if withheld > 0.005 else ""
    )


def print_table(columns, results):
    print(f"\n| Source | Design | Subjects | Distance | {' | '.join(columns)} |")
    print("|---|---|--:|---|" + "--:|" * len(columns))
    for cell, ps in sorted(results.items(), key=lambda item: item[0][0]):
        rates = (rate(np.array([p[name] for p in ps])) if name in ps[0] else "" for name in columns)
        print(f"| {' | '.join([*map(str, cell), *rates])} |")


if __name__ == "__main__":
    sets, word = int(sys.argv[1]) if sys.argv[1:] else 500, "".join(sys.argv[2:])
    cells = [*(("null", *cell) for cell in CELLS), *(("planted", *cell) for cell in PLANTED)]
    tasks = [(*cell, n) for cell in cells if word in str(cell) for n in range(sets // AT_ONCE)]
    results = defaultdict(lambda: defaultdict(list))
    with Pool() as pool:
        for kind, found in tqdm(pool.imap(batch, tasks), total=len(tasks), mininterval=30):
            for cell, p in found:
                results[kind][cell].append(p)
    print_table([CONTROL, *TESTS], results["null"])
    print_table(["before", "category", "model test"], results["planted"])
    liberal = [
        f"{test} in {cell}: {count} of {len(ps)}"
        for cell, ps in results["null"].items()
        for test in set(TESTS) & set(ps[0])
        for count in [sum(int(p[test] <= 0.05) for p in ps)]
        if stats.binomtest(count, len(ps), 0.05, "greater").pvalue < 0.001
    ]
    sys.exit("\n".join(["Too many rejections:", *liberal]) if liberal else 0)
