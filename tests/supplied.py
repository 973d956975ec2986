"""Supplied patterns and RDMs, read as a job reads them; and MATLAB 7.3 files."""

import h5py
import numpy as np
from stacks import matrix_of
from studies import IDS

from rsaflow.sources.patterns.measuring import observations_of, stack_of
from rsaflow.sources.patterns.reading import read_patterns
from rsaflow.sources.patterns.settings import Patterns
from rsaflow.sources.rdms.reading import ReadyRdm, read_ready_rdm


def rdm(file, known=IDS, **keys):
    return read_ready_rdm(ReadyRdm(file=str(file), **keys), known)


def observed(file, known=IDS, **keys):
    spec = Patterns(file=str(file), **{"distance": "correlation"} | keys)
    return observations_of(read_patterns(spec, known), known), spec


def pairs(file, known=IDS, **keys):
    return estimated(file, known, **keys).pairs[0, 0]


def estimated(file, known=IDS, **keys):
    return stack_of(*observed(file, known, **keys))[0]


def half_rdm(file, half, **keys):
    return matrix_of(estimated(file, **keys).halves[half])


def save_v73(path, variables):
    """As MATLAB does: axes reversed, text as UTF-16 codes, and cells as references."""

    def put(group, name, value):
        if isinstance(value, str):
            kind, data = "char", np.array([[ord(letter)] for letter in value], np.uint16)
        elif np.asarray(value).dtype == object:
            cells = group.file.require_group("#refs#")
            references = [[put(cells, str(len(cells)), item).ref] for item in value]
            kind, data = "cell", np.array(references, h5py.ref_dtype)
        else:
            kind, data = "double", np.atleast_2d(value).T.astype(float)
        group[name] = data
        group[name].attrs["MATLAB_class"] = np.bytes_(kind)
        return group[name]

    with h5py.File(path, "w", userblock_size=512) as file:
        for name, value in variables.items():
            put(file, name, value)
    with open(path, "r+b") as stream:  # noqa: PTH123
        stream.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")
