"""Tables of spike counts, a row for each unit and trial."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from rsaflow.arrays import Floats, codes
from rsaflow.errors import Problems
from rsaflow.io.files import FilePath
from rsaflow.io.tables import Table, read_table
from rsaflow.sources.spikes.readers import columns
from rsaflow.sources.spikes.readers.trials import Trials
from rsaflow.sources.spikes.settings import Spikes


def read_counts(path: FilePath, spec: Spikes, ids: Sequence[str], prefix: str = "") -> Trials:
    table = read_table(path, [*spec.label, "count"])
    table = columns.wanted_trials(table.where(columns.selected(table, spec.select_units)), spec)
    read = ["count", "trial", "repeat", spec.run_column or "run", *spec.label, *spec.select_trials]
    problems = Problems()
    with problems.noted():
        keys = columns.row_keys(table, columns.unit_columns(table, spec, read))
    with problems.noted():
        conditions = columns.condition_codes(table, spec, ids)
    with problems.noted():
        runs = columns.run_codes(table, spec)
    with problems.noted():
        counts = _counts(table)
    problems.raise_any()
    return Trials(
        [prefix + "/".join(key) for key in dict.fromkeys(keys)],
        codes(keys),
        conditions,
        runs,
        ~np.isnan(counts),
        np.array(spec.window_ms, dtype=float),
        sparse.csr_array(np.nan_to_num(counts)[:, None]),
    )


def _counts(table: Table) -> Floats:
    counts = table.numbers(["count"], missing=True)[:, 0]
    message = "a count is negative. Write n/a for a missing trial."
    table.refuse(np.flatnonzero(counts < 0), lambda _: message)
    return counts
