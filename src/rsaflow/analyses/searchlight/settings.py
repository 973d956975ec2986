"""The study file's keys for searchlights, and the names of their maps."""

from typing import Self

from pydantic import Field, PositiveFloat, model_validator

from rsaflow.analyses.shuffled import GroupTests, Mapped
from rsaflow.study.base import Key, Mask, StudyKeys, Text, Texts
from rsaflow.study.comparators import Scoring
from rsaflow.study.distance import BoldDistance
from rsaflow.study.imaging import Anatomy, AtlasKeys
from rsaflow.workflow.step import Settings

GROUP = "group"
GROUP_STATS = ("score", "t", "p", "pfwe", "tfce", "ptfce")


class Scan(BoldDistance, Scoring):
    """What a session's maps depend on."""

    models: Texts = Field(min_length=1, max_length=24)
    """Names of RDMs, or columns of the conditions table."""
    radius_mm: PositiveFloat = 8
    """A sphere holds the voxels of the mask whose centres are at most this far from its own; on a
    surface, a disc the vertices that are this far along it."""


class Searchlight(AtlasKeys, GroupTests, Scan):
    source: Text | None = None
    """`fmri`, or a source of images under `patterns`; by default, `fmri` or else the only such."""
    mask: Mask | None = None
    """Where spheres may lie; by default, the mask of the betas, or all voxels with signal."""
    group: bool = True
    """Average sessions and test over subjects. All data must then be in one space, on one grid."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if (self.differences or self.contrasts) and not self.group:
            raise ValueError("`differences` and `contrasts` are tests of a group. Remove `group`.")
        seen: dict[str, Mapped] = {}
        for one in self.maps:
            if (first := seen.setdefault(one.in_file_names.casefold(), one)) is not one:
                raise ValueError(
                    f"'{first.model}' and '{one.model}' would share a file. Rename one."
                )
        return self

    @property
    def scan(self) -> Scan:
        return Scan.model_validate(self.model_dump(include=set(Scan.model_fields)))


class Keys(StudyKeys):
    searchlights: dict[Key, Searchlight] = Field(default_factory=dict)
    """Maps of how well models explain the RDM around each voxel."""


class MapFiles(Settings):
    """Where a searchlight's maps go."""

    folder: str
    name: str
    ending: str

    def of(self, member: str, mapped: Mapped | None, stat: str = "score") -> str:
        what = f"_{mapped.in_file_names}" if mapped else ""
        stem = f"{member}_" * bool(member) + f"searchlight-{self.name}{what}_stat-{stat}_statmap"
        return f"{self.folder}/maps/{stem}{self.ending}"


class SearchlightPage(Settings):
    spec: Searchlight
    files: MapFiles
    panels: list[tuple[str, Mapped, Anatomy]]  # whose map, of what, and drawn on what
    left_out: int
