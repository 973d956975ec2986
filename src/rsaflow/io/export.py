"""RDMs in the HDF5 layout that `rsatoolbox.rdm.load_rdm` opens."""

from collections.abc import Mapping, Sequence

import numpy as np

from rsaflow.arrays import Floats
from rsaflow.io.files import FilePath, replacing


def write_rsatoolbox(
    path: FilePath,
    pairs: Floats,
    measure: str,
    descriptors: Mapping[str, str],
    rdm_descriptors: Mapping[str, Sequence[str]],
    pattern_descriptors: Mapping[str, Sequence[str]],
) -> None:
    """`pairs` is (RDMs, pairs of conditions)."""
    import h5py  # not every job needs it

    with replacing(path) as partial, h5py.File(partial, "w") as file:
        file.attrs["dissimilarity_measure"] = measure
        file["dissimilarities"] = pairs
        file.create_group("descriptors").attrs.update(descriptors)
        lists = {"rdm_descriptors": rdm_descriptors, "pattern_descriptors": pattern_descriptors}
        for name, columns in lists.items():
            # rsatoolbox decodes data sets as ASCII, but attributes as UTF-8. Tracking their
            # order lifts HDF5's limit of 64 kB on an attribute.
            group = file.create_group(name, track_order=True)
            for key, values in columns.items():
                group.attrs[key] = np.array(values, h5py.string_dtype())
