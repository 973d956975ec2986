"""Save the table behind a figure, then draw that table."""

# ruff: noqa: E402
import gc

gc.disable()  # it would spend a fifth of the job on searching the libraries' objects

from importlib import import_module

from rsaflow.analysis.figure_tables import Request
from rsaflow.errors import about
from rsaflow.io.frames import read_frame
from rsaflow.io.matrices import read_rdm
from rsaflow.io.results import read_rows
from rsaflow.rdm import in_common
from rsaflow.viz.page import Material
from rsaflow.viz.stimuli import Stimuli
from rsaflow.workflow.runtime import running

with running(snakemake) as job, about(f"figure '{job['name']}'"):
    read = [read_rdm(file) for file in job["rdms"].values()]
    rdms = dict(zip(job["rdms"], in_common(*read) if job["in_common"] else read, strict=True))
    results = {
        name: [row for file in files for row in read_rows(file)]
        for name, files in job["results"].items()
    }
    request = Request(rdms, job.conditions, job["options"], results, job["seed"])
    job.write_table(job.output.table, import_module(job["tabulator"]).tabulate(request))

    stimuli, table = Stimuli(job.conditions, job["colour_by"]), read_frame(job.output.table)
    material = Material(table, rdms, job["labels"], stimuli, job["simulated"], job["options"])
    drawing = import_module(job["drawer"]).draw(material)
    drawing.save(job.output.png, job.output.pdf, job.output.caption, job["options"]["note"])
