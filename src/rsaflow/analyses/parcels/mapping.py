"""The step that paints a model comparison's scores into an atlas."""

from collections.abc import Iterator, Mapping, Sequence
from typing import ClassVar

from rsaflow.analyses.model_comparison.rows import TESTS
from rsaflow.analyses.model_comparison.settings import ModelComparison
from rsaflow.io.atlases import read_atlas
from rsaflow.io.brains import read_grid, write_maps
from rsaflow.io.paths import parcel_name
from rsaflow.io.results import Row, read_rows
from rsaflow.study.imaging import Anatomy, AtlasFile
from rsaflow.workflow.runtime import Running
from rsaflow.workflow.step import Settings, Step, Table

STATS = {"score": "score", "pcorrected": "p_corrected"}  # the maps, and their columns
READ = ("model_scores", "model_contrasts", "noise_ceiling")


class Painted(Settings):
    """One model's scores, or one contrast of them."""

    model: str
    contrast: str | None
    files: dict[str, str]  # for each of `STATS`


class ParcelPage(Settings):
    maps: list[Painted]
    left_out: int
    backdrop: Anatomy
    whose: str  # atlas it shows, if each subject has their own
    spec: ModelComparison


class MapParcels(Step):
    tables: ClassVar = {
        "parcel_scores": Table(
            "Each model's score in each parcel",
            ["comparison", "atlas", "parcel", "model"],
            most_shown=20_000,
        )
    }
    comparison: str
    family: str
    titles: Mapping[str, str]  # of its RDMs
    atlas: AtlasFile
    image: str  # on the grid of the maps
    maps: Sequence[Painted]

    def run(self, job: Running) -> None:
        atlas, rows = read_atlas(self.atlas, read_grid(self.image)), list(self._rows())
        names = {parcel_name(self.family, name): name for name in atlas.titles}
        for one in self.maps:
            own = [r for r in rows if (r["model"], r["contrast"]) == (one.model, one.contrast)]
            for stat, column in STATS.items():
                known = (row for row in own if row["rdm"] in names and row[column] != "n/a")
                values = atlas.painted({names[row["rdm"]]: float(row[column]) for row in known})
                write_maps(one.files[stat], values.astype("f4"), atlas.grid, job.mark)
        job.write_rows("parcel_scores", rows)

    def _rows(self) -> Iterator[Row]:
        scores, contrasts, ceilings = map(read_rows, self.results)
        by_rdm = {row["rdm"]: row for row in ceilings}
        for row in (row for row in (*scores, *contrasts) if row["rdm"] in self.titles):
            key = {"comparison": self.comparison, "atlas": self.family}
            key |= {"parcel": self.titles[row["rdm"]], "model": row["model"]}
            ceiling = by_rdm[row["rdm"]]
            yield key | {
                "contrast": row.get("contrast"),
                "score": row.get("estimate") or row["score"],
                **{name: row[name] for name in ("p", "p_corrected", "withheld", "cure")},
                "lower_ceiling": None if "contrast" in row else ceiling["lower"],
                "subjects": row.get("subjects") or _contrasted(row),
                "rdm": row["rdm"],
            }


def _contrasted(row: Row) -> int:
    """Only two groups have different subjects on their sides."""
    return int(row["subjects_a"]) + (
        int(row["subjects_b"]) if row["test"] == TESTS["groups"] else 0
    )
