"""report.html: one page that needs no other file."""

import base64
import io
import platform
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from pathlib import Path

import jinja2
from PIL import Image

from rsaflow.io.files import read_text, write_text
from rsaflow.io.frames import read_frame
from rsaflow.io.results import read_rows
from rsaflow.report.numbers import cell_text
from rsaflow.report.references import Bibliography
from rsaflow.study.comparators import COMPARATOR_LABELS
from rsaflow.viz.wording import series
from rsaflow.workflow.runtime import Running
from rsaflow.workflow.schema import study_model
from rsaflow.workflow.settings import Report

TEMPLATES = ("page.html", "page.css", "methods.html")
LIBRARIES = (
    "rsaflow",
    "snakemake",
    "numpy",
    "scipy",
    "numba",
    "nibabel",
    "pynwb",
    "pandas",
    "matplotlib",
    "seaborn",
    "pillow",
    "scikit-image",
    "scikit-learn",
)
PICTURE_WIDTH = 1600
MOST_ROWS = 300


@dataclass(frozen=True)
class Picture:
    title: str
    file: str
    source: str
    size: tuple[int, int]
    caption: str


@dataclass(frozen=True)
class Listing:
    name: str
    header: list[str]
    numeric: list[bool]
    rows: list[list[str]]
    total: int


def write_report(job: Running, settings: Report) -> None:
    study = study_model().model_validate_json(settings.study)
    files = {Path(file).stem: file for file in job.input.tables}
    listings = {name: _listing(name, file) for name, file in files.items()}
    rows = cache(lambda table: read_rows(files[table]) if table in files else [])
    sources = {name: read_text(Path(__file__).with_name(name)) for name in TEMPLATES}
    environment = jinja2.Environment(
        loader=jinja2.DictLoader(sources), autoescape=True, undefined=jinja2.StrictUndefined
    )
    bibliography = Bibliography()
    # What every part's methods text can use, besides its own `facts`.
    environment.globals |= {
        "study": study,
        "categories": settings.categories,
        "twins": bool(job.conditions.cells("twin")),
        "rows": rows,
        "cite": bibliography.cite,
        "count": "{:,}".format,
        "names": lambda keys: series(study.labels.get(key, key) for key in keys),
        "comparators": COMPARATOR_LABELS,
        "versions": {"Python": platform.python_version()}
        | {name: metadata.version(name) for name in LIBRARIES},
    }
    pictures: dict[str, list[Picture]] = {"figures": [], "triptychs": [], "quality": []}
    for shown in settings.figures:
        stem = f"{job.orders.folder}/figures/{shown.name}"
        pictures[shown.section].append(_picture(shown.title, f"{stem}.png", f"{stem}.txt"))
    page = environment.get_template("page.html").render(
        **pictures,
        conditions=len(job.conditions.ids),
        averaged=settings.averaged,
        methods=[
            environment.from_string(text).render(facts=facts) for text, facts in settings.methods
        ],
        references=bibliography,
        claims=[row for file in job.input.get("claims", ()) for row in read_rows(file)],
        cautions=rows("cautions") if "cautions" in files else None,
        tables=[(listings[name], about) for name, about in settings.tables.items() if about],
        inputs=rows("inputs"),
    )
    write_text(job.output.report, page)


def _picture(title: str, png: str, caption: str) -> Picture:
    with Image.open(png) as stored:
        image = stored.convert("RGB")
    scale = min(PICTURE_WIDTH / image.width, 16_000 / image.height, 1)  # WebP's limit is 16,383
    image = image.resize(
        (round(image.width * scale), round(image.height * scale)), Image.Resampling.HAMMING
    )
    image.save(encoded := io.BytesIO(), "WEBP", quality=88, method=1)
    source = "data:image/webp;base64," + base64.b64encode(encoded.getvalue()).decode()
    return Picture(title, Path(png).stem, source, image.size, read_text(caption).strip())


def _listing(name: str, file: str) -> Listing:
    frame = read_frame(file)
    numeric = [kind.kind in "if" for kind in frame.dtypes]
    rows = [
        [
            "" if cell != cell else cell_text(cell) if number else str(cell)
            for cell, number in zip(row, numeric, strict=True)
        ]
        for row in frame.head(MOST_ROWS).itertuples(index=False)
    ]
    return Listing(name, list(frame.columns), numeric, rows, len(frame))
