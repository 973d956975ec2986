"""What an atlas's parcels are called: by its own files, or by a table."""

import re
from collections import Counter
from collections.abc import Collection, Mapping

import nibabel as nib
import numpy as np
from nibabel.freesurfer import io as freesurfer

from rsaflow.errors import InputError
from rsaflow.io.brains import is_surface
from rsaflow.io.files import read_text
from rsaflow.io.surfaces import is_annotation, is_cifti, open_cifti, opening
from rsaflow.io.tables import read_table

LONGEST_NAME = 80
NO_PARCEL = re.compile(r"(?i)\?+|none|.*background.*|(.*[\W_])?(unknown|medial[\W_]?wall)")
LOOKUP_LINE = re.compile(r"^[ \t]*(\d+)[ \t]+(\S+)(?:[ \t]+\d+){3,4}[ \t\r]*$", re.MULTILINE)
Names = Mapping[int, str]
SIDE = re.compile(r"(?<![^\W_])(?:(L|(?i:lh|left))|(R|(?i:rh|right)))(?![^\W_])")


def read_names(path: str) -> Names:
    """A table of `index` and `name`, or a lookup table as FreeSurfer writes them."""
    if path.lower().endswith((".txt", ".lut", ".ctab")):
        text = read_text(path)
        if not re.match(r"(?i)\W*index", text) and (lines := LOOKUP_LINE.findall(text)):
            return {int(index): name for index, name in lines}
    table = read_table(path, ["index", "name"])
    table.unique("index")
    indices = table.numbers(["index"])[:, 0]
    wrong = np.flatnonzero((indices % 1 != 0) | (indices < 0)).tolist()
    table.refuse(
        wrong, lambda _: "`index` must be a whole number: the parcel's value in the atlas."
    )
    return dict(zip(indices.astype(int).tolist(), table.text("name"), strict=True))


def named_parcels(path: str) -> dict[str, str]:
    """The `titles` that an atlas has if it holds all of this table."""
    return dict(parcels_of(read_names(path)).values())


def parcels_of(names: Names, first: int = 1) -> dict[int, tuple[str, str]]:
    """For each label that is a parcel: its name in file names, and its name."""
    real = {k: name for k, name in names.items() if k >= first and not NO_PARCEL.fullmatch(name)}
    safe = {
        k: re.sub(r"[^\w.-]+|_(?=sub-)", "-", name)[:LONGEST_NAME].strip("-.") or str(k)
        for k, name in real.items()
    }
    uses = Counter(name.casefold() for name in safe.values())
    return {
        k: (name, real[k]) if uses[name.casefold()] == 1 else (f"{name}-{k}", f"{real[k]} ({k})")
        for k, name in safe.items()
    }


def own_names(file: str, which: int) -> Names:
    if not is_surface(file):
        return {}
    with opening(file):
        if is_annotation(file):
            return dict(enumerate(name.decode() for name in freesurfer.read_annot(file)[2]))
        if is_cifti(file):
            table = list(open_cifti(file)[0].header.matrix.get_index_map(0).named_maps)[which:][:1]
            labels = table[0].label_table if table else None
            names = {key: label.label for key, label in (labels or {}).items()}
        else:
            names = nib.GiftiImage.from_filename(file).labeltable.get_labels_as_dict()
    return {key: str(name or key) for key, name in names.items()} if set(names) - {0} else {}


def map_names(file: str) -> list[str]:
    """Of the parcellations in a CIFTI file."""
    maps = open_cifti(file)[0].header.matrix.get_index_map(0).named_maps if is_cifti(file) else ()
    return [one.map_name for one in maps]


def side_of(name: str) -> str:
    """'Left' or 'Right' if the name says so, and else ''."""
    found = {"Left" if left else "Right" for left, _ in SIDE.findall(name)}
    return found.pop() if len(found) == 1 else ""


def require_agreement(given: Names, own: Names, present: Collection[int], strict: bool) -> None:
    """A table may rename a file's parcels, but one that is numbered otherwise would mix them up."""
    for label in (label for label in parcels_of(own) if label in present and label in given):
        if not given[label].endswith(name := own[label]) and (
            strict or (len(name) > 2 and any(other.endswith(name) for other in given.values()))
        ):
            raise InputError(
                f"its label {label} is '{name}', which `names` would call '{given[label]}', so the "
                "two are numbered differently. Remove `names`, so that the file's own names count."
            )
