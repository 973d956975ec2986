"""report.html: one page that needs no other file."""

import base64
import io
import platform
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple, Self

import jinja2
from PIL import Image

from rsaflow.io.files import read_text, write_text
from rsaflow.io.results import Row, read_frame, read_rows
from rsaflow.report.numbers import cell_text
from rsaflow.study.comparators import COMPARATOR_LABELS
from rsaflow.study.distance import CROSS_VALIDATED, distance_phrase
from rsaflow.viz.wording import series
from rsaflow.workflow.fingerprints import LIBRARIES, installed
from rsaflow.workflow.resources import Size, drawing
from rsaflow.workflow.runtime import Running
from rsaflow.workflow.schedule import Schedule
from rsaflow.workflow.schema import MODULES, study_model
from rsaflow.workflow.step import Step

TEMPLATES = ("page.html", "page.css", "page.js", "methods.html")
SOFTWARE = ("rsaflow", "snakemake", *sorted(LIBRARIES.values()))
PICTURE_WIDTH = 1600
# The works that several parts cite. A part gives any other in full, where it cites it.
REFERENCES = {
    "Nichols and Holmes 2002": (
        "Nichols TE, Holmes AP (2002). Nonparametric permutation tests for functional "
        "neuroimaging: a primer with examples. Hum Brain Mapp 15:1–25."
    ),
    "Smith and Nichols 2009": (
        "Smith SM, Nichols TE (2009). Threshold-free cluster enhancement: addressing problems of "
        "smoothing, threshold dependence and localisation in cluster inference. NeuroImage "
        "44:83–98."
    ),
}


class Picture(NamedTuple):
    title: str
    file: str
    source: str
    size: tuple[int, int]
    caption: str


class Listing(NamedTuple):
    name: str
    header: list[str]
    numeric: list[bool]
    rows: list[list[str]]
    total: int


class WriteReport(Step):
    study: str  # as JSON
    pictures: dict[str, dict[str, str]]  # for each section, its figures' names and titles
    headings: dict[str, tuple[str, int]]  # of the tables, with the rows to show
    methods: list[tuple[str, dict[str, Any]]]  # each part's template and facts
    categories: list[str]
    averaged: bool

    @classmethod
    def of(cls, schedule: Schedule) -> Self:
        plan = schedule.plan
        pictures: dict[str, dict[str, str]] = {"figures": {}, "triptychs": {}, "quality": {}}
        for name, figure in schedule.figures.items():
            pictures["quality" if figure.quality else "figures"][name] = name.replace("_", " ")
        for source in plan.sources.values() if plan.study.figures.triptychs != "none" else ():
            pictures["triptychs"] |= {
                f"triptych_{name}": plan.label(name) for name in source.regions
            }
        return cls(
            study=plan.study.model_dump_json(exclude_unset=True),
            pictures=pictures,
            headings={name: (t.about, t.most_shown) for name, (t, _) in schedule.tables.items()},
            methods=[(part.methods(), dict(part.facts())) for part in plan.parts],
            categories=plan.categories,
            averaged=any(len(source.members) > 1 for source in plan.sources.values()),
            columns=["twin"],
            modules=MODULES,
        )

    def needs(self, size: Size) -> tuple[float, float]:
        return drawing(size)

    def run(self, job: Running) -> None:
        study = study_model().model_validate_json(self.study)
        files = {Path(file).stem: file for file in job.input.tables}
        listed = [(name, *both) for name, both in self.headings.items() if both[0]]
        rows = cache(lambda table: read_rows(files[table]) if table in files else [])
        sources = {name: read_text(Path(__file__).with_name(name)) for name in TEMPLATES}
        environment = jinja2.Environment(
            loader=jinja2.DictLoader(sources), autoescape=True, undefined=jinja2.StrictUndefined
        )

        def used(source: str) -> Row:
            """The distance that a source's data allowed."""
            row = next(row for row in rows("distances") if row["source"] == source)
            return row | {"phrase": distance_phrase(row["distance"], row["noise"])}

        environment.filters |= {"used": used, "file_name": lambda path: Path(path).name}
        bibliography: dict[str, str] = {}
        # What every part's methods text can use, besides its own `facts`.
        environment.globals |= {
            "study": study,
            "categories": self.categories,
            "twins": bool(job.conditions.cells("twin")),
            "rows": rows,
            "used": used,
            "distance_phrase": distance_phrase,
            "cross_validated": CROSS_VALIDATED,
            "cite": lambda short, full="": bibliography.setdefault(
                full or REFERENCES[short], short
            ),
            "count": "{:,}".format,
            "names": lambda keys: series(study.labels.get(key, key) for key in keys),
            "comparators": COMPARATOR_LABELS | {"partial": "partial correlation"},
            "versions": {"Python": platform.python_version()}
            | {name: found for name in SOFTWARE if (found := installed(name))},
        }
        pictures = {
            section: [
                _picture(title, f"{job.folder}/figures/{name}") for name, title in titles.items()
            ]
            for section, titles in self.pictures.items()
        }
        page = environment.get_template("page.html").render(
            **pictures,
            script=sources["page.js"],
            script_hash=base64.b64encode(sha256(sources["page.js"].encode()).digest()).decode(),
            conditions=len(job.conditions.ids),
            averaged=self.averaged,
            methods=[
                environment.from_string(text).render(facts=facts) for text, facts in self.methods
            ],
            references=bibliography,
            claims=[row for file in job.input.get("claims", ()) for row in read_rows(file)],
            cautions=rows("cautions") if "cautions" in files else None,
            tables=[(_listing(name, files[name], most), about) for name, about, most in listed],
            inputs=rows("inputs"),
        )
        write_text(job.output.report, page)


def _picture(title: str, stem: str) -> Picture:
    with Image.open(f"{stem}.png") as stored:
        image = stored.convert("RGB")
    scale = min(PICTURE_WIDTH / image.width, 16_000 / image.height, 1)  # WebP's limit is 16,383
    image = image.resize(
        (round(image.width * scale), round(image.height * scale)), Image.Resampling.HAMMING
    )
    image.save(encoded := io.BytesIO(), "WEBP", quality=88, method=1)
    source = "data:image/webp;base64," + base64.b64encode(encoded.getvalue()).decode()
    return Picture(title, Path(stem).name, source, image.size, read_text(f"{stem}.txt").strip())


def _listing(name: str, file: str, most: int) -> Listing:
    frame = read_frame(file)
    numeric = [kind.kind in "if" for kind in frame.dtypes]
    rows = [
        [
            "" if cell != cell else cell_text(cell) if number else str(cell)
            for cell, number in zip(row, numeric, strict=True)
        ]
        for row in frame.head(most).itertuples(index=False)
    ]
    return Listing(name, list(frame.columns), numeric, rows, len(frame))
