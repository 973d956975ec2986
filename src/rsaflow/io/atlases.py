"""An atlas: which parcel each voxel is in, and what the parcels are called."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from rsaflow.arrays import Array, Bools, Floats, Ints
from rsaflow.errors import InputError, about, listing, suggestion
from rsaflow.io.brains import AnyGrid, read_grid, read_maps
from rsaflow.io.masks import beyond, placed
from rsaflow.io.parcel_names import (
    NO_PARCEL,
    Names,
    map_names,
    own_names,
    parcels_of,
    read_names,
    require_agreement,
    side_of,
)
from rsaflow.io.paths import hemispheres
from rsaflow.io.surfaces import CORTEX, Surface, is_annotation
from rsaflow.study.imaging import AtlasFile

MOST_PARCELS = 2000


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
    files, given = hemispheres(spec.atlas), read_names(spec.names) if spec.names else {}
    parts = [("", slice(None))]
    if isinstance(stored, Surface) and len(stored.structures) == len(files):
        parts = [(structure.name, place) for structure, place in stored.parts]
    sides = [
        _parcels_in(file, structure, labels[place], which, given)
        for file, (structure, place) in zip(files, parts, strict=True)
    ]
    unnamed = sorted({label for _, lacking in sides for label in lacking})
    titles = [{title for _, title in parcels.values()} for parcels, _ in sides]
    sided = len(files) > 1 and (spec.sides or bool(titles[0] & titles[1]))
    with about(spec.atlas):
        _require_fitting(given, sum(map(len, titles)), unnamed)
        numbers, named = np.zeros(len(labels), np.int16), dict[str, str]()
        for (_, place), (parcels, _), side in zip(parts, sides, ("L_", "R_"), strict=False):
            lookup = np.zeros(max(parcels, default=0) + 2, np.int16)
            lookup[list(parcels)] = len(named) + 1 + np.arange(len(parcels))
            numbers[place] = lookup[np.minimum(labels[place], len(lookup) - 1).clip(-1)]
            for name, title in parcels.values():
                said = side_of(title) and not all(title in own for own in titles)
                prefix = side * (sided and not said)
                named[prefix + name] = prefix + title
        numbers = placed(numbers, stored, grid or stored, spec.same_space)
        if not numbers.any():
            raise InputError("no parcel lies on the data's grid. Check that both are in one space.")
    return Parcellation(grid or stored, numbers, named, unnamed)


def _parcels_in(
    file: str, structure: str, labels: Ints, which: int, given: Names
) -> tuple[dict[int, tuple[str, str]], set[int]]:
    """Of one file: the `parcels_of` its labels, and the labels that have no name."""
    present, own = set(np.unique(labels).tolist()), own_names(file, which)
    table = given or own or {label: str(label) for label in sorted(present)}
    # An annotation's labels are positions in its own table, and only −1 is none.
    listed = parcels_of(table, first=0 if is_annotation(file) else 1)
    parcels = {label: names for label, names in listed.items() if label in present}
    crossed = [t for _, t in parcels.values() if side_of(t) and not structure.endswith(side_of(t))]
    with about(file):
        require_agreement(given, own, present, strict=is_annotation(file))
        if structure in CORTEX and len(crossed) > len(parcels) / 2:
            raise InputError(
                f"this is {structure}, and its parcels would be called {listing(crossed, 3)}. "
                "Check that it is that hemisphere's file, and that `names` numbers it rightly."
            )
    return parcels, {label for label in present - set(table) if label > 0}


def shares_outside(spec: AtlasFile, grid: AnyGrid) -> dict[str, float]:
    """Of each parcel's voxels: those beyond the data's field of view."""
    if read_grid(spec.atlas).matches(grid):
        return {}
    atlas = read_atlas(spec)
    numbers = atlas.numbers[inside := atlas.numbers > 0]
    shares = np.bincount(numbers, beyond(atlas.grid, grid, inside))[1:] / np.bincount(numbers)[1:]
    return dict(zip(atlas.titles, shares.tolist(), strict=True))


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


def _require_fitting(given: Names, count: int, unnamed: Collection[int]) -> None:
    if not 0 < count <= MOST_PARCELS:
        examples = f", whose values, such as {listing(sorted(unnamed), 3)}, are the table's `index`"
        raise InputError(
            f"it has {count:,} parcels{' that `names` lists' * bool(given)}, and an atlas needs 1 "
            f"to {MOST_PARCELS:,}. Check that it is an image of labels{examples * bool(unnamed)}."
        )
    if 0 in given and not NO_PARCEL.fullmatch(given[0]) and max(given) + 1 in unnamed:
        raise InputError(
            f"`names` counts from 0 and the image from 1, so every parcel would get the name of "
            f"the next. Add 1 to each `index`: '{given[0]}' is 1."
        )
