"""A triptych, and the table behind it, for each of a source's RDMs."""

# ruff: noqa: E402
import gc

gc.disable()  # it would spend a fifth of the job on searching the libraries' objects

import pandas as pd
from tqdm import tqdm

from rsaflow.analysis.layouts import triptych_rows
from rsaflow.figures import triptychs
from rsaflow.io.matrices import read_rdm
from rsaflow.viz.page import Material
from rsaflow.viz.stimuli import Stimuli
from rsaflow.workflow.runtime import running

with running(snakemake) as job:
    stimuli = Stimuli(job.conditions, job["colour_by"])
    names = tqdm(job["rdms"], desc="Drawing triptychs", unit="figure", delay=15)
    gc.freeze()
    for index, name in enumerate(names):
        gc.collect(0)  # the previous figure
        rdms = {name: read_rdm(job["rdms"][name])}
        rows = triptych_rows(rdms, job["seed"])
        job.write_table(job.output.tables[index], rows)
        material = Material(pd.DataFrame(rows), rdms, job["labels"], stimuli, job["simulated"])
        pdf = job.output.pdfs[index] if job.output.pdfs else None
        triptychs.draw(material).save(job.output.pngs[index], pdf, job.output.captions[index])
