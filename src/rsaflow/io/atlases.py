"""An atlas: which parcel each voxel is in, and what the parcels are called."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import nibabel as nib
import numpy as np
from nibabel.freesurfer import io as freesurfer

from rsaflow.arrays import Array, Bools, Floats, Ints
from rsaflow.errors import InputError, about, listing, suggestion
from rsaflow.io.brains import AnyGrid, is_surface, read_grid, read_maps
from rsaflow.io.files import read_text
from rsaflow.io.masks import beyond, placed
from rsaflow.io.paths import hemispheres
from rsaflow.io.surfaces import Surface, is_annotation, is_cifti, open_cifti, opening
from rsaflow.io.tables import read_table
from rsaflow.study.imaging import AtlasFile

MOST_PARCELS, LONGEST_NAME = 2000, 80
NO_PARCEL = re.compile(r"(?i)\?+|none|.*background.*|(.*[\W_])?(unknown|medial[\W_]?wall)")
LOOKUP_LINE = re.compile(r"^[ \t]*(\d+)[ \t]+(\S+)(?:[ \t]+\d+){3,4}[ \t\r]*$", re.MULTILINE)
Names = Mapping[int, str]


@dataclass(frozen=True)
class Parcellation:
    grid: AnyGrid
    numbers: Array  # for each voxel, its parcel's position counted from 1; 0 where there is none
    titles: Mapping[str, str]  # each parcel's name, under the form of it that suits file names
    unnamed: Sequence[int] = ()  # labels that the table of names lacks

    @cached_property
    def voxels(self) -> dict[str, Ints]:
        inside = np.flatnonzero(self.numbers)
        inside = inside[np.argsort(self.numbers[inside], kind="stable")]
        ends = np.searchsorted(self.numbers[inside], np.arange(len(self.titles) + 1), "right")
        return {name: inside[a:b] for name, (a, b) in zip(self.titles, pairwise(ends), strict=True)}

    def within(self, mask: Bools) -> Parcellation:
        return replace(self, numbers=self.numbers * mask)

    def painted(self, values: Mapping[str, float]) -> Floats:
        """For each voxel, the value of its parcel, or NaN."""
        return np.array([np.nan, *(values.get(name, np.nan) for name in self.titles)])[self.numbers]


def read_atlas(spec: AtlasFile, grid: AnyGrid | None = None) -> Parcellation:
    """The parcels that the image has: on the data's grid, or else on its own."""
    stored, maps = read_grid(spec.atlas), read_maps(spec.atlas)
    which = _chosen_map(spec, len(maps))
    labels = np.round(values := np.nan_to_num(maps[which])).astype(np.int32)
    if not np.allclose(values, labels, rtol=0, atol=0.05):
        raise InputError(
            f"{spec.atlas}: its values are not whole numbers, so it is no atlas. Resample an atlas "
            "by nearest neighbour, and turn probabilities into the most probable label."
        )
    files = hemispheres(spec.atlas)
    places: list[slice] = (
        [at for _, at in stored.parts]
        if isinstance(stored, Surface) and files[1:]
        else [slice(None)]
    )
    given = read_names(spec.names) if spec.names else {}
    present = [np.unique(labels[place]).tolist() for place in places]
    tables = [
        given or _own_names(file, which) or {label: str(label) for label in found if label > 0}
        for file, found in zip(files, present, strict=True)
    ]
    sides = [_parcels(table) for table in tables]
    kept = [[k for k in side if k in found] for side, found in zip(sides, present, strict=True)]
    unnamed = {k for table, found in zip(tables, present, strict=True) for k in {*found} - {*table}}
    titles = [{side[k][1] for k in own} for side, own in zip(sides, kept, strict=True)]
    # Annotations give the two hemispheres the same names.
    prefixes = ["L_", "R_"] if files[1:] and titles[0] & titles[1] else [""] * len(files)
    with about(spec.atlas):
        _require_fitting(given, kept, unnamed - {0})
    numbers, named = np.zeros(len(labels), np.int16), dict[str, str]()
    for place, side, own, prefix in zip(places, sides, kept, prefixes, strict=True):
        lookup = np.zeros(max(own, default=0) + 2, np.int16)
        lookup[own] = len(named) + 1 + np.arange(len(own))
        numbers[place] = lookup[labels[place].clip(0, len(lookup) - 1)]
        named |= {prefix + side[k][0]: prefix + side[k][1] for k in own}
    with about(spec.atlas):
        numbers = placed(numbers, stored, grid or stored, spec.same_space)
        if not numbers.any():
            raise InputError("no parcel lies on the data's grid. Check that both are in one space.")
    return Parcellation(grid or stored, numbers, named, sorted(unnamed - {0}))


def shares_outside(spec: AtlasFile, grid: AnyGrid) -> dict[str, float]:
    """Of each parcel's voxels: those beyond the data's field of view."""
    if read_grid(spec.atlas).matches(grid):
        return {}
    atlas = read_atlas(spec)
    numbers = atlas.numbers[inside := atlas.numbers > 0]
    shares = np.bincount(numbers, beyond(atlas.grid, grid, inside))[1:] / np.bincount(numbers)[1:]
    return dict(zip(atlas.titles, shares.tolist(), strict=True))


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
    return dict(_parcels(read_names(path)).values())


def _parcels(names: Names) -> dict[int, tuple[str, str]]:
    """For each label that is a parcel: its name in file names, and its name."""
    real = {k: name for k, name in names.items() if k > 0 and not NO_PARCEL.fullmatch(name)}
    safe = {
        k: re.sub(r"[^\w.-]+|_(?=sub-)", "-", name)[:LONGEST_NAME].strip("-.") or str(k)
        for k, name in real.items()
    }
    uses = Counter(name.casefold() for name in safe.values())
    return {
        k: (name, real[k]) if uses[name.casefold()] == 1 else (f"{name}-{k}", f"{real[k]} ({k})")
        for k, name in safe.items()
    }


def _own_names(file: str, which: int) -> Names:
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


def _chosen_map(spec: AtlasFile, count: int) -> int:
    numbers, names = [str(number + 1) for number in range(count)], map_names(spec.atlas)
    if spec.map is None and count > 1 and not names:
        raise InputError(
            f"{spec.atlas}: an atlas is one volume of labels, and this has {count}. Turn "
            "probabilities into the most probable label, or say which volume it is: `map: 1`."
        )
    for choices in (numbers, names):
        if (wanted := spec.map or "1") in choices:
            return choices.index(wanted)
    raise InputError(
        f"{spec.atlas}: there is no map '{wanted}'. {suggestion(wanted, names or numbers)}"
    )


def _require_fitting(given: Names, kept: Sequence[Sequence[int]], unnamed: set[int]) -> None:
    if not 0 < (count := sum(map(len, kept))) <= MOST_PARCELS:
        raise InputError(
            f"it has {count:,} parcels{' that `names` lists' * bool(given)}, and an atlas needs "
            f"1 to {MOST_PARCELS:,}. Check that it is an image of labels"
            + f", whose values, such as {listing(sorted(unnamed), 3)}, are the table's `index`"
            * bool(unnamed)
            + "."
        )
    if 0 in given and not NO_PARCEL.fullmatch(given[0]) and max(given) + 1 in unnamed:
        raise InputError(
            f"`names` counts from 0 and the image from 1, so every parcel would get the name of "
            f"the next. Add 1 to each `index`: '{given[0]}' is 1."
        )
    if kept[1:] and kept[0] == kept[1] and len(_parcels(given)) == count:
        raise InputError(
            "each hemisphere numbers its parcels anew, and `names` numbers them through. Remove "
            "`names`, so that the files' own names count."
        )
