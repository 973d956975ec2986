"""The job that draws a triptych, and saves the table behind it, for each of some RDMs."""

import gc

import pandas as pd
from tqdm import tqdm

from rsaflow.analyses.layouts import triptych_rows
from rsaflow.analyses.overview.figures import triptychs
from rsaflow.analyses.overview.settings import Triptychs, triptych_files
from rsaflow.viz.page import Material
from rsaflow.viz.stimuli import Stimuli
from rsaflow.workflow.runtime import Running


def draw_triptychs(job: Running, settings: Triptychs) -> None:
    stimuli = Stimuli(job.conditions, settings.colour_by)
    gc.disable()  # it would spend a fifth of the job on searching the libraries' objects
    for name in tqdm(settings.labels, desc="Drawing triptychs", unit="figure", delay=15):
        gc.collect(0)  # the previous figure
        files = triptych_files(job.orders.folder, name, settings.individual)
        rdms = {name: job.stack(name).rdm()}
        rows = triptych_rows(rdms, settings.seed)
        job.write_table(files["tsv"], rows)
        material = Material(
            pd.DataFrame(rows), rdms, settings.labels, stimuli, bool(job.mark), None
        )
        triptychs(material).save(files["png"], files.get("pdf"), files["txt"])
