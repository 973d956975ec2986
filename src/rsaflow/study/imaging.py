"""The keys that all sources of brain images share: an atlas, a mesh, and what to draw on."""

from collections.abc import Callable
from typing import Self

from pydantic import field_validator, model_validator

from rsaflow.study.base import Section, Text

FSAVERAGE5, FLAT, TEMPLATE = SHIPPED = "fsaverage5", "flat", "MNI152"


class AtlasKeys(Section):
    atlas: Text | None = None
    """An image of labels: NIfTI, FreeSurfer's .mgz or .annot, GIFTI or CIFTI. The path may hold
    {subject}, {session} and {hemi}."""
    names: Text | None = None
    """A table of `index` and `name`, or FreeSurfer's lookup table; by default, the file's own."""
    map: Text | None = None
    """Which of several parcellations in the file, by name or number; by default, the first."""
    sides: bool = False
    """With {hemi}, put L_ or R_ before names that give no side. That is done anyway if the two
    files share a name, or if each subject has their own."""
    same_space: bool = False
    """The atlas is in the data's space, whatever the files' names and transform codes say."""

    @model_validator(mode="after")
    def _with_atlas(self) -> Self:
        stated = [key for key in AtlasKeys.model_fields if getattr(self, key)]
        if stated and not self.atlas:
            raise ValueError(f"`{stated[0]}` is about an `atlas`, and there is none.")
        # Otherwise a parcel's name would depend on which others a subject has.
        if self.atlas and ("{subject}" in self.atlas or "{session}" in self.atlas):
            vars(self)["sides"] = True
        return self

    def atlas_file(self, locate: Callable[[str], str] = str) -> AtlasFile | None:
        """`locate` resolves a path and fills it in."""
        if not self.atlas:
            return None
        paths = {"atlas": locate(self.atlas), "names": self.names and locate(self.names)}
        return AtlasFile.model_validate(
            self.model_dump(include=set(AtlasKeys.model_fields)) | paths
        )


class AtlasFile(AtlasKeys):
    atlas: Text

    @property
    def files(self) -> list[str]:
        return list(filter(None, [self.atlas, self.names]))


class Anatomy(Section):
    mesh: Text | None = None
    """For surfaces: `fsaverage5`, or the file of a mesh in the shape of the brain, such as the
    midthickness. The path may hold {subject} and {hemi}."""
    draw_on: Text | None = None
    """For figures: an anatomical image in the data's space, or an inflated or flat mesh. `MNI152`
    is that template, and `flat` the flat map of fsaverage5."""

    @field_validator("mesh")
    @classmethod
    def _is_a_shape(cls, mesh: str | None) -> str | None:
        if mesh in (FLAT, TEMPLATE, "fsLR", "fsaverage", "fsaverage6", "fsnative"):
            raise ValueError(
                f"the only mesh that has a name is `{FSAVERAGE5}`. Give the path of your "
                "midthickness file; and what figures are drawn on as `draw_on`."
            )
        return mesh

    def anatomy(self, locate: Callable[[str], str] = str) -> Anatomy:
        """These keys alone, with their paths resolved and filled in."""
        named = {"mesh": self.mesh, "draw_on": self.draw_on}
        return Anatomy.model_validate(
            {key: locate(path) if _is_path(path) else path for key, path in named.items() if path}
        )

    @property
    def mesh_files(self) -> list[str]:
        return [self.mesh] if self.mesh and _is_path(self.mesh) else []

    @property
    def drawn_files(self) -> list[str]:
        return self.mesh_files + ([self.draw_on] if self.draw_on and _is_path(self.draw_on) else [])


def _is_path(written: str) -> bool:
    return written not in SHIPPED
