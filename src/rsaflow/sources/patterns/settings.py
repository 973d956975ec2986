"""The study file's keys for response patterns that were made elsewhere."""

from typing import Literal, Self

from pydantic import Field, model_validator

from rsaflow.io.files import BRAIN_SUFFIXES
from rsaflow.io.paths import HEMI, each_hemisphere
from rsaflow.sources.patterns import glmsingle
from rsaflow.sources.supplied.source import ReadySource
from rsaflow.study.base import Key, Mask, StudyKeys, Text, Texts
from rsaflow.study.distance import Distance
from rsaflow.study.imaging import Anatomy, AtlasKeys


class Patterns(Anatomy, AtlasKeys, ReadySource, Distance):
    run_from: Text | None = None
    """The column, variable or descriptor that holds the runs, if it is not `run`."""
    conditions_in: Literal["rows", "columns"] | None = None
    """For an array: where its conditions are. Needed if in columns, or if it is square."""
    mask: Mask | None = None
    """For images: the voxels to use."""
    reference: Text | None = None
    """For GLMsingle's volumes, which hold no position: an image on their grid, such as a run."""
    drop_columns: Texts = Field(default_factory=list)
    """Columns of a table that are no channels, such as reaction times."""
    keep_columns: Texts = Field(default_factory=list)
    """Columns that are channels, though their names suggest otherwise."""
    zeros: Literal["missing", "values"] | None = None
    """What a pattern of zeros is, or a channel's run of them. By default missing, for images and
    for estimates that are otherwise hardly ever 0."""
    two_sets: bool = False
    """Also compare patterns across odd and even runs or trials."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.two_sets and self.distance != "correlation":
            raise ValueError("`two_sets` needs `distance: correlation`.")
        if HEMI in self.file and glmsingle.is_glmsingle(self.file):
            raise ValueError("GLMsingle's files take no {hemi}. Give each hemisphere a source.")
        if self.two_sets and self.atlas:
            raise ValueError("`two_sets` is for one `mask`, and not for an `atlas`.")
        if bool(self.reference) != bool(
            (self.mask or self.atlas or self.mesh) and glmsingle.is_glmsingle(self.file)
        ):
            raise ValueError(
                "GLMsingle's files hold no position, so a `mask`, `atlas` or `mesh` for them "
                "needs a `reference`: an image on the grid of the data that it was given. No other "
                "source takes one."
            )
        return self

    @property
    def files(self) -> list[str]:
        images = filter(
            None, [self.mask.file if self.mask else "", self.atlas, self.names, self.reference]
        )
        return each_hemisphere([*super().files, *images, *glmsingle.design_files(self.file)])

    @property
    def is_one_image(self) -> bool:
        return self.file.lower().endswith(BRAIN_SUFFIXES) or glmsingle.is_glmsingle(self.file)

    @property
    def holds_images(self) -> bool:
        return self.is_one_image or bool(self.mask or self.atlas or self.mesh)

    @property
    def run_variable(self) -> str:
        return self.run_from or ""


class Keys(StudyKeys):
    patterns: dict[Key, Patterns] = Field(default_factory=dict)
