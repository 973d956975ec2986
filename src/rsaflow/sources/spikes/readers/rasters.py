"""The Neural Decoding Toolbox's rasters: a MATLAB file for each unit."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy import sparse

from rsaflow.arrays import Array, Floats, Ints
from rsaflow.errors import InputError, Problems, about
from rsaflow.io.files import FilePath
from rsaflow.io.tables import Table
from rsaflow.io.variables import field, read_matlab
from rsaflow.sources.spikes.readers import columns
from rsaflow.sources.spikes.readers.trials import Trials
from rsaflow.sources.spikes.settings import Spikes


def open_raster(path: FilePath) -> tuple[Array, Table, float | None]:
    """The spikes (trials, bins), the labels, and the stimulus's bin counted from 0."""
    content = read_matlab(path)
    with about(path):
        raster = np.atleast_2d(field(content, "raster_data"))
        if raster.ndim != 2 or raster.dtype.kind not in "biuf":
            raise InputError("`raster_data` must be a full matrix of numbers, trials × bins.")
        fields = field(content, "raster_labels")
        named = fields.items() if isinstance(fields, dict) else ()
        labels = {name: np.array(values, dtype=object).ravel() for name, values in named}
        table = columns.stored_table(path, labels, len(raster))
        if not table.header:
            raise InputError(
                f"`raster_labels` has no field with a label for each of the {len(raster)} rows "
                "of `raster_data`, which must be trials × bins."
            )
    site = content.get("raster_site_info")
    aligned = site.get("alignment_event_time") if isinstance(site, dict) else None
    return raster, table, float(aligned) - 1 if isinstance(aligned, int | float) else None


def read_raster(
    path: FilePath, spec: Spikes, ids: Sequence[str], edges_ms: Floats, prefix: str = ""
) -> Trials:
    raster, table, onset_bin = open_raster(path)
    table = columns.wanted_trials(table, spec)
    problems = Problems()
    with problems.noted(), about(path):
        edges = _edge_bins(edges_ms, spec, onset_bin, raster.shape[1])
    with problems.noted():
        conditions = columns.condition_codes(table, spec, ids)
    problems.raise_any()
    span = raster[table.lines - 1, edges[0] : edges[-1]]
    counts = np.add.reduceat(span, edges[:-1] - edges[0], axis=1, dtype=float)
    recorded = np.isfinite(counts.sum(axis=1))
    return Trials(
        [prefix + Path(path).stem],
        np.zeros(len(table), np.int32),
        conditions,
        columns.run_codes(table, spec),
        recorded,
        edges_ms,
        sparse.csr_array(np.where(recorded[:, None], counts, 0)),
    )


def _edge_bins(edges_ms: Floats, spec: Spikes, onset_bin: float | None, bins: int) -> Ints:
    if spec.onset_ms is not None:
        onset_bin = spec.onset_ms / spec.bin_ms
    if onset_bin is None:
        raise InputError(
            "`raster_site_info` has no `alignment_event_time`. Set `onset_ms` on this "
            "source: the time from the start of a raster to the stimulus."
        )
    exact = onset_bin + edges_ms / spec.bin_ms
    edges = np.round(exact).astype(int)
    if np.abs(exact - edges).max() > 1e-6 or edges[0] < 0 or edges[-1] > bins:
        raise InputError(
            f"the windows ({edges_ms[0]:g} to {edges_ms[-1]:g} ms) must lie on the edges of the "
            f"raster's {spec.bin_ms:g} ms bins, which span {-onset_bin * spec.bin_ms:g} to "
            f"{(bins - onset_bin) * spec.bin_ms:g} ms."
        )
    return edges
