"""What runs and betas share: where their images lie, and which parcels they have."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from rsaflow.errors import InputError, Problems, about
from rsaflow.io.atlases import read_atlas
from rsaflow.io.brains import AnyGrid, described, is_surface, read_grid
from rsaflow.io.meshes import read_drawn, read_meshes
from rsaflow.io.parcel_names import named_parcels
from rsaflow.io.paths import Member, all_there, entities, parcel_name
from rsaflow.io.surfaces import Surface
from rsaflow.study.imaging import TEMPLATE, Anatomy, AtlasFile
from rsaflow.workflow.plan import Plan
from rsaflow.workflow.source import Place


@dataclass(frozen=True)
class Imaging:
    """A source of images, with all paths filled in for each subject or session."""

    images: Mapping[Member, str]  # one on the grid of each
    anatomy: Mapping[Member, Anatomy]
    atlases: Mapping[str, Mapping[Member, AtlasFile]]  # by their keys
    means: Mapping[Member, str] = field(default_factory=dict)  # images that jobs make of runs

    @property
    def most_drawn(self) -> int:
        """Maps in one figure. Surfaces are slow to draw."""
        return 6 if any(map(is_surface, self.images.values())) else 12

    def backdrop(self, member: Member) -> Anatomy:
        """What a member's maps are drawn on. By default the template, or else the mean image."""
        anatomy, image = self.anatomy[member], self.images[member]
        if anatomy.draw_on or is_surface(image):
            return anatomy
        in_template = entities(image).get("space", "").upper().startswith("MNI")
        return Anatomy(draw_on=TEMPLATE if in_template else self.means.get(member))

    def grids(self, plan: Plan) -> dict[Member, AnyGrid]:
        """Those that can be read before any job. The source lists the others' faults."""
        grids: dict[Member, AnyGrid] = {}
        for member, image in self.images.items():
            with suppress(InputError):
                grids |= {member: read_grid(image)} if at_hand(plan, [image]) else {}
        return grids

    def problems(self, plan: Plan, where: str) -> list[str]:
        """With the mesh and what figures are drawn on."""
        found, tried = Problems(), set()
        for member, grid in (
            self.grids(plan).items() if any(map(_stated, self.anatomy.values())) else ()
        ):
            anatomy = self.anatomy[member]
            if (case := (anatomy, described(grid))) not in tried and at_hand(
                plan, anatomy.drawn_files
            ):
                tried.add(case)
                with found.noted(), about(f"{plan.file}: {where}"):
                    _check_anatomy(anatomy, grid)
        return found


def _stated(anatomy: Anatomy) -> bool:
    return bool(anatomy.mesh or anatomy.draw_on)


def _check_anatomy(anatomy: Anatomy, grid: AnyGrid) -> None:
    if isinstance(grid, Surface):
        if anatomy.mesh:
            read_meshes(anatomy.mesh, grid)
        read_drawn(anatomy, grid)
    elif anatomy.mesh:
        raise InputError("`mesh` is for data on a surface, and these are volumes. Remove it.")
    elif anatomy.draw_on != TEMPLATE and (
        not anatomy.drawn_files or isinstance(read_grid(anatomy.drawn_files[0]), Surface)
    ):
        raise InputError("for volumes, `draw_on` is an anatomical image in their space.")


def at_hand(plan: Plan, files: Iterable[str]) -> bool:
    """A missing file is reported with all others, and an imported one is yet to be made."""
    return not any(map(plan.is_imported, files := list(files))) and all_there(files)


def parcel_places(plan: Plan, key: str, atlases: Iterable[AtlasFile]) -> dict[str, Place]:
    """The parcels that any subject's atlas has."""
    titles, problems = dict[str, str](), Problems()
    for atlas in dict.fromkeys(atlases):
        with problems.noted():
            made = plan.is_imported(atlas.atlas)
            titles |= named_parcels(str(atlas.names)) if made else read_atlas(atlas).titles
    problems.raise_any(10)
    return {
        parcel_name(key, name): Place(key, title, parcel=name) for name, title in titles.items()
    }


def named_in_study(plan: Plan, parcels: Iterable[str]) -> list[str]:
    """Those that any key but `labels` names, for the group or for a subject."""
    written = plan.study.model_dump_json(exclude={"labels"})
    return [name for name in parcels if f'"{name}"' in written or f'"{name}_sub-' in written]
