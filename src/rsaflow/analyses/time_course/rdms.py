"""The files of a time course's windows, and of its mean RDMs."""

import zipfile
from collections.abc import Iterable

import numpy as np
from numpy.lib import format as npy

from rsaflow.arrays import Floats
from rsaflow.io.files import replacing, save_arrays
from rsaflow.io.results import read_rows
from rsaflow.rdm import reordered, square
from rsaflow.stacks.stack import Stack
from rsaflow.study.timing import Windows

SNAPSHOTS = 7


def read_windows(path: str) -> Windows:
    return [[float(row["start_ms"]), float(row["end_ms"])] for row in read_rows(path)]


def save_rdms(
    path: str, snapshots: str, stacks: Iterable[Stack], windows_ms: Windows, simulated: bool
) -> None:
    """An .npz file that is written a window at a time, and a second of just a few for figures."""
    shown, kept = np.linspace(0, len(windows_ms) - 1, SNAPSHOTS).round(), dict[int, Floats]()
    with replacing(path) as partial, zipfile.ZipFile(partial, "w") as archive:
        with archive.open("rdms.npy", "w", force_zip64=True) as stream:
            for at, stack in enumerate(stacks):
                if not at:
                    ids = stack.conditions
                    shape = len(windows_ms), len(ids), len(ids)
                    header = {"descr": "<f8", "fortran_order": False, "shape": shape}
                    npy.write_array_header_1_0(stream, header)
                (pairs,) = stack.mean()
                rdm = reordered(square(pairs), stack.ids, ids) * (
                    np.nan if np.isnan(pairs).all() else 1
                )
                stream.write(rdm.astype("<f8").tobytes())
                kept |= {at: rdm.astype(np.float32)} if at in shown else {}
        described = {"ids": ids, "windows_ms": np.array(windows_ms, float), "simulated": simulated}
        for name, values in described.items():
            with archive.open(f"{name}.npy", "w") as stream:
                npy.write_array(stream, np.asarray(values))
    few = {"rdms": list(kept.values()), "windows_ms": [windows_ms[at] for at in kept]}
    save_arrays(snapshots, described | few)
